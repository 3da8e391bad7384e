"""Usage: idle_poll.py fastlog|htcondor FOLDER

Reads 5,000 logs, and then times a poll that finds nothing new in them.
"""

import os
import resource
import sys
import time

LOGS = 5000
POLLS = 20


def fastlog(paths):
    from fastlog import Tracker

    tracker = Tracker(paths)
    return lambda: len(tracker.poll())


def htcondor(paths):
    from htcondor2 import JobEventLog, JobEventType

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * LOGS), most))
    logs, submit = [JobEventLog(path) for path in paths], JobEventType.SUBMIT
    return lambda: sum(event.type == submit for log in logs for event in log.events(stop_after=0))


poll = globals()[sys.argv[1]](sorted(entry.path for entry in os.scandir(sys.argv[2]))[:LOGS])
jobs = poll()
began = time.perf_counter()
news = sum(poll() for _ in range(POLLS))
print((time.perf_counter() - began) / POLLS, file=sys.stderr)
print(jobs, news)
