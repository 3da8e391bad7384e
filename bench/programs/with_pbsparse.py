"""Usage: with_pbsparse.py FILE

Prints each account's jobs that exited with a code, and their core and CPU seconds over all runs.
"""

import sys
from collections import defaultdict

from pbsparse import get_pbs_records


def seconds(duration):
    hours, minutes, rest = duration.split(":")
    return int(hours) * 3600 + int(minutes) * 60 + int(rest)


totals = defaultdict(lambda: [0, 0, 0])
earlier_runs = {}
# Converting only these values is quicker than `process=True`, which converts them all.
for record in get_pbs_records(sys.argv[1], type_filter="ER"):
    core, cpu = earlier_runs.pop(record.id, (0, 0))
    core += seconds(record.resources_used["walltime"]) * int(record.Resource_List["ncpus"])
    cpu += seconds(record.resources_used["cput"])
    if record.type == "R":
        earlier_runs[record.id] = core, cpu
    elif 0 <= int(record.Exit_status) <= 255:
        total = totals[record.account.strip('"')]
        total[:] = total[0] + 1, total[1] + core, total[2] + cpu
for account, total in totals.items():
    print(account, *total, sep="\t")
