"""Makes up a workload from a seed."""

import itertools
import random
from dataclasses import replace

from simulator.lives import DAG_NUMBER, SUBMIT_HOST, Cause, Ending, Hold, Job, Node, Run, Try, Workload

# Things happen on a grid and removals halfway between, since no file can tell a removal just after an
# eviction from one that caused it.
STEP = 20
# Each begins two hours before the clocks change, or the year does.
CALENDARS = [
    ("UTC", 1_704_060_000),
    ("Europe/Berlin", 1_761_433_200),
    ("America/Chicago", 1_741_500_000),
]
SETBACKS = [e for e in Ending if e not in (Ending.EXITED, Ending.REMOVED, Ending.RUNNING)]


def simulate(seed, submissions=40, most_runs=4, hours=4):
    """Jobs that are submitted over some hours. With odd seeds, sending a job's input takes time."""
    zone, begin = CALENDARS[seed % len(CALENDARS)]
    now = begin + hours * 3600 + STEP * 3 // 4
    generator = _Generator(random.Random(seed), most_runs, longest_transfer=8 * (seed % 2))
    nodes = [generator.node(f"node{n}", begin + generator.seconds(9000)) for n in range(submissions // 3)]
    jobs = [job for node in nodes for attempt in node.tries for job in attempt.jobs]
    jobs += [_dag_manager(begin, nodes)] if nodes else []
    for _ in range(submissions):
        jobs += generator.submission(begin + generator.seconds(min(hours, 4) * 3600))
    # A log then runs to the same moment as a dump of the queue.
    jobs.append(Job(next(generator.numbers), 0, "wren", now, 1, 1024))
    return Workload(
        tuple(job.until(now) for job in jobs if (job.created or job.submitted) <= now),
        tuple(node.until(now) for node in nodes if node.ready <= now),
        now,
        zone,
    )


def _dag_manager(begin, nodes):
    end = max(node.decided for node in nodes) + STEP
    run = Run(SUBMIT_HOST, begin, end, Ending.EXITED, 1, 0, 1, 1, exit_code=0)
    return Job(DAG_NUMBER, 0, "wren", begin, 1, 1, on_submit_host=True, manages_dag=True, runs=(run,))


class _Generator:
    def __init__(self, source, most_runs, longest_transfer):
        self.random, self.most_runs, self.longest_transfer = source, most_runs, longest_transfer
        self.numbers = itertools.count(DAG_NUMBER + 1)

    def chance(self, probability):
        return self.random.random() < probability

    def seconds(self, most):
        return self.random.randint(1, most // STEP) * STEP

    def submission(self, time, node=None):
        kind = self.random.choice(["serial"] * 5 + ["array", "growing", "parallel", "local"])
        job = Job(
            next(self.numbers),
            0,
            "wren" if node else self.random.choice(["wren", "finch"]),
            time,
            cores_requested=self.random.choice([1, 1, 2, 8]),
            memory_requested_mb=self.random.choice([1024, 4096]),
            request_follows_usage=kind == "growing",
            machines=self.random.randint(2, 4) if kind == "parallel" else 1,
            on_submit_host=kind == "local",
            node=node,
            stays_in_queue=not node and self.chance(0.1),
        )
        jobs = [replace(job, index=index) for index in range(3 if kind == "array" else 1)]
        if kind == "array" and not node and self.chance(0.5):
            jobs = [replace(job, created=time + job.index * 30 * STEP) for job in jobs]
        return [self.life(job) for job in jobs]

    def life(self, job):
        runs, holds = [], []
        time = created = job.created or job.submitted
        saves_work = job.machines == 1 and not job.on_submit_host and self.chance(0.25)
        setbacks = 0 if job.on_submit_host or self.chance(0.3) else self.random.randrange(self.most_runs)
        for left in reversed(range(setbacks + 1)):
            if self.chance(0.1):
                time += self.seconds(200)
                holds.append(Hold(time, time := time + self.seconds(400), Cause.USER))
            ending = self.random.choice(SETBACKS) if left else Ending.EXITED
            runs.append(self.run(job, runs, time + self.seconds(400), ending, saves_work))
            time = runs[-1].end
            if ending in (Ending.HELD, Ending.NOT_STARTED):
                causes = [Cause.USER, Cause.MEMORY_LIMIT, Cause.MEMORY_POLICY]
                cause = self.random.choice(causes) if ending is Ending.HELD else Cause.INPUT
                holds.append(Hold(time, time := time + self.seconds(900), cause))
        job = replace(job, runs=tuple(runs), holds=tuple(holds))
        if not job.on_submit_host and (job.stays_in_queue or self.chance(0.15)):
            lifetime = (time - created) * (2 if job.stays_in_queue else 1)
            return job.removed_at(created + self.seconds(lifetime) - STEP // 2)
        return job

    def run(self, job, earlier, start, ending, saves_work):
        request = job.memory_requested_mb
        used = [run.memory_used_mb for run in earlier if run.started]
        if job.request_follows_usage and used:
            request = max(request, used[-1] * 3 // 2)
        host = SUBMIT_HOST if job.on_submit_host else f"n{self.random.randint(1, 6)}.example.org"
        cores = job.cores_requested * (2 if not job.on_submit_host and self.chance(0.1) else 1)
        if ending is Ending.NOT_STARTED:
            return Run(host, start, start, ending, cores, 0, request, 0)
        end = start + STEP + self.seconds(2000)
        moments = range(start + STEP, end, STEP)
        exit_code, signal = None, None
        if ending is Ending.EXITED:
            exit_code, signal = self.random.choice([(0, None)] * 5 + [(1, None), (3, None), (None, 11)])
        run = Run(
            host,
            start,
            end,
            ending,
            cores,
            cpu=self.random.randrange((end - start) * cores),
            memory_requested_mb=request,
            memory_used_mb=self.random.randint(10, job.memory_requested_mb),
            exit_code=2 if ending is Ending.RETRIED else exit_code,
            signal=signal,
        )
        if job.on_submit_host:
            return run
        return replace(
            run,
            transfer=self.random.randint(0, self.longest_transfer),
            checkpoints=tuple(moments[12::25]) if saves_work else (),
            reconnected=self.random.choice(moments) if job.machines == 1 and self.chance(0.1) else None,
        )

    def node(self, name, ready):
        tries, time, has_post = [], ready, self.chance(0.3)
        for _ in range(self.random.choice([0, 1, 1, 2, 3, 3])):
            jobs = self.submission(time + STEP, name)
            if failures := [job.end for job in jobs if job.status != "succeeded"]:
                # The first job to fail has the others removed.
                jobs = [job.removed_at(min(failures) // STEP * STEP + STEP * 3 // 2) for job in jobs]
            time = (max(job.end for job in jobs) // STEP + 1) * STEP
            tries.append(Try(tuple(jobs), time, self.random.choice([0, 4]) if has_post else None))
            if tries[-1].succeeded:
                break
        return Node(name, ready, tuple(tries), time)
