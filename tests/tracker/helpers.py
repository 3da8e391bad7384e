"""Short events, and logs that grow."""

from views.builders import cells, event

SUBMIT = "Job submitted from host: <192.0.2.1:9618>"
EXECUTE = "Job executing on host: <192.0.2.2:9618>"


def submit(job, time=0):
    return event(0, time, SUBMIT, job)


def end(job, time=20, code=0):
    return event(5, time, f"Job terminated.\n\t(1) Normal termination (return value {code})", job)


def life(job):
    return submit(job) + event(1, 10, EXECUTE, job) + end(job)


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)
    return path


def statuses(rows):
    return cells(rows, "job_id status")


def in_order(rows):
    return sorted(rows, key=repr)
