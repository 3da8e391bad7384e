"""Usage: with_htcondor.py TASK PATH"""

import os
import sys
from collections import Counter


def count_jobs(path):
    from htcondor2 import JobEventLog, JobEventType

    submit = JobEventType.SUBMIT
    print(sum(event.type == submit for event in JobEventLog(path).events(stop_after=0)))


def exit_codes(folder):
    from htcondor2 import JobEventLog, JobEventType

    terminated = JobEventType.JOB_TERMINATED
    counts = Counter()
    for entry in os.scandir(folder):
        log = JobEventLog(entry.path)
        counts.update(
            event.get("ReturnValue") for event in log.events(stop_after=0) if event.type == terminated
        )
        log.close()
    del counts[None]
    for code, count in counts.items():
        print(code, count)


def parse_ads(path):
    """`parseAds` would read a history file as one ad. The ads are not even turned into dicts."""
    from classad2 import ParserType, parseOne

    ads = wall = 0
    lines = []
    with open(path, encoding="utf-8", errors="replace") as file:
        for line in file:
            if line.startswith("***"):
                wall += parseOne("".join(lines), ParserType.Old).get("RemoteWallClockTime", 0)
                ads += 1
                lines.clear()
            else:
                lines.append(line)
    print(ads, wall)


globals()[sys.argv[1]](*sys.argv[2:])
