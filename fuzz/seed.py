"""Starts each fuzz target's corpus from short stretches of the test data."""

import json
from pathlib import Path

HERE = Path(__file__).parent
DATA = HERE.parent / "tests" / "data"
SOURCES = {
    "ads": ["htcondor/derived/[bdmp]*", "htcondor/dumps/*.ads", "reports/*.ad", "reports/*.history"],
    "structured": ["htcondor/dumps/*.json", "htcondor/dumps/*.xml", "htcondor/dumps/*.new"],
    "events": ["htcondor/logs/*", "htcondor/eventlog/*", "reports/*.log"],
    "accounting": ["gridengine/*.acct", "gridengine/*.reporting", "reports/*.acct"],
    "pbs": ["pbs/*.log", "pbs/openpbs/*"],
    "sacct": ["slurm/*.txt"],
    "jobcomp": ["slurm/*.log"],
}


def seeds(target):
    if target == "expression":
        rows = (DATA / "classad" / "expressions.jsonl").read_bytes().splitlines()
        yield from (json.loads(row)["expr"].encode() for row in rows)
    for pattern in SOURCES.get(target, []):
        for text in map(Path.read_bytes, DATA.glob(pattern)):
            yield text[:600] + text[-600:]
            yield from (text[start : start + 1500] for start in range(0, min(len(text), 15000), 1500))


for target in [*SOURCES, "expression"]:
    folder = HERE / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (folder / f"seed-{number}").write_bytes(seed)
