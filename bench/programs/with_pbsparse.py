"""Usage: with_pbsparse.py processed|raw FILE

Prints each account's jobs that exited with a code, and their core and CPU seconds over all runs.
With `processed`, pbsparse converts the values. With `raw` this program converts only those that it needs.
"""

import sys
from collections import defaultdict

from pbsparse import get_pbs_records


def seconds(text):
    hours, minutes, rest = text.split(":")
    return int(hours) * 3600 + int(minutes) * 60 + int(rest)


is_processed = sys.argv[1] == "processed"
duration = float if is_processed else seconds
totals = defaultdict(lambda: [0, 0, 0])
earlier_runs = {}
for record in get_pbs_records(sys.argv[2], process=is_processed, type_filter="ER"):
    core, cpu = earlier_runs.pop(record.id, (0, 0))
    core += duration(record.resources_used["walltime"]) * int(record.Resource_List["ncpus"])
    cpu += duration(record.resources_used["cput"])
    if record.type == "R":
        earlier_runs[record.id] = core, cpu
    elif 0 <= int(record.Exit_status) <= 255:
        total = totals[record.account.strip('"')]
        total[:] = total[0] + 1, total[1] + core, total[2] + cpu
for account, total in totals.items():
    print(account, *total, sep="\t")
