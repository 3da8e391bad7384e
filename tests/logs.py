"""Small logs of each format. Record number n is job n."""

import warnings
from contextlib import contextmanager

import fastlog

START = 1_767_225_600
ID = "id=ClusterId ?: job_number ?: Cluster"


def ad(n):
    return (
        f'ClusterId = {n}\nProcId = 0\nOwner = "u{n % 3}"\nJobStatus = 4\nCompletionDate = {START + n}\n'
        f"*** Offset = 0 ClusterId = {n} ProcId = 0 CompletionDate = {START + n}\n"
    )


def row(n):
    times = f"{START + n}:{START + n + 100}:{START + n + 3700}"
    return (
        f"all.q:node1:physics:u{n % 3}:step:{n}:sge:0:{times}:0:0:3600:3000.0:0.0:4716.0:0:0:0:0:381:0:0:0.0"
        ":16:0:0:0:4:3:NONE:defaultdepartment:NONE:1:0:3000.0:0.0:0.0:-q all.q:0.0:NONE:0.0:0:0\n"
    )


def event(n):
    return f"000 ({n:03}.000.000) 2026-01-01 10:00:00 Job submitted from host: <192.0.2.1:9618>\n...\n"


FORMATS = [ad, row, event]


def text(make, numbers):
    return "".join(map(make, numbers)).encode()


def append(path, make, numbers):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        file.write(text(make, numbers))
    return path


@contextmanager
def notices():
    """A list that has the text of each warning once the block has ended."""
    texts = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield texts
    texts += [str(warning.message) for warning in caught]


def ids(paths, **options):
    """The job of each record, sorted."""
    with notices():
        return sorted(record["id"] for record in fastlog.scan(paths, **options).select(ID))
