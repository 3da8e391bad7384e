"""Event logs, against the answers of htcondor2.JobEventLog 25.14.1."""

import json
import os
from datetime import datetime, timezone

import pytest
from support import DATA

import fastlog

HTCONDOR = DATA / "htcondor"
ANSWERS = {
    next(HTCONDOR.glob(f"*/{answer.stem}")): answer
    for answer in sorted((HTCONDOR / "expected/events").iterdir())
} | {DATA / "events/rare.log": DATA / "events/rare.log.jsonl"}


def events(path, **options):
    rows = fastlog.scan(path, **{"tz": "UTC", **options})
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


def events_of(tmp_path, text):
    (tmp_path / "job.log").write_text(text, encoding="utf-8")
    return events(tmp_path / "job.log")


def evaluated(answer):
    """The reader leaves references unevaluated. Those in the logs name attributes that are not there."""
    return None if "_expr" in answer else answer


@pytest.mark.filterwarnings("ignore:withheld 1 unfinished record.*cut_mid_event")
@pytest.mark.parametrize("log", ANSWERS, ids=lambda log: log.name)
def test_every_field_of_the_official_reader(log):
    lines = ANSWERS[log].read_text(encoding="utf-8").splitlines()
    found = events(log, year=2027)
    assert len(found) == len(lines)
    for event, line in zip(found, lines):
        expected = json.loads(line, object_hook=evaluated)
        assert int(event["timestamp"]) == expected.pop("_timestamp")
        if expected["EventTypeNumber"] == 33 and "PriorValue" not in event:
            # The reader loses these two when an attribute is first set. See test_attribute_updates.
            assert (expected.pop("Attribute"), expected.pop("Value")) == ("", "")
        assert {name: event.get(name) for name in expected} == expected


def test_attribute_updates(tmp_path):
    found = events_of(
        tmp_path,
        "033 (071.001.000) 2027-01-01 23:11:49 Setting job attribute Progress to 0.5\n...\n"
        '033 (071.001.000) 2027-01-01 23:11:50 Changing job attribute A from "up to 1" to "up to 2"\n...\n',
    )
    assert [(event["Attribute"], event.get("PriorValue"), event["Value"]) for event in found] == [
        ("Progress", None, "0.5"),
        ("A", '"up to 1"', '"up to 2"'),
    ]


def test_who_ended_a_job_is_as_in_the_ad_that_repeats_the_event():
    found = events(HTCONDOR / "logs/fmt_utc.log")
    pairs = [(event, ad) for event, ad in zip(found, found[1:]) if ad.get("TriggerEventTypeNumber") == 5]
    assert pairs
    for event, ad in pairs:
        assert event["ToE"] == ad["ToE"]


@pytest.mark.parametrize(
    ("code", "text", "fields"),
    [
        (
            9,
            "Job was aborted.\n\tvia condor_rm\n\n"
            "\tJob terminated by the startd at 2024-03-05T09:00:00Z (using method 1: DEACTIVATE_CLAIM).",
            {
                "Reason": "via condor_rm",
                "ToE": {"Who": "the startd", "How": "DEACTIVATE_CLAIM", "HowCode": 1, "When": 1709629200},
            },
        ),
        (7, "Shadow exception!\n\tLost the starter", {"Message": "Lost the starter"}),
        (12, "Job was held.\n\tTwo\n\tlines", {"HoldReason": "Two\nlines"}),
        (
            17,
            "Job submitted to Globus\n    RM-Contact: gate\n    JM-Contact: gate:4000\n    Can-Restart-JM: 1",
            {
                "EventHead": "Job submitted to Globus",
                "RMContact": "gate",
                "JMContact": "gate:4000",
                "RestartableJM": True,
            },
        ),
        (
            41,
            "\n\tBytes reserved: 1024\n\tReservation Expiration: 1709632800\n\tReservation UUID: 5e6f",
            {"ReservedSpace": 1024, "ExpirationTime": 1709632800, "UUID": "5e6f"},
        ),
        (
            43,
            "\n\tBytes: 2048\n\tChecksum Value: 9c0d\n\tChecksum Type: sha256\n\tUUID: 5e6f",
            {"Size": 2048, "Checksum": "9c0d", "ChecksumType": "sha256", "UUID": "5e6f"},
        ),
    ],
)
def test_what_the_official_reader_drops_or_invents(tmp_path, code, text, fields):
    [event] = events_of(tmp_path, f"{code:03} (001.000.000) 2024-03-05 09:00:00 {text}\n...\n")
    common = {"MyType", "EventTypeNumber", "Cluster", "Proc", "Subproc", "EventTime", "timestamp"}
    assert {name: value for name, value in event.items() if name not in common} == fields


def test_an_eviction_keeps_its_resource_table():
    eviction = events(DATA / "reports/16-evict-resource-table.log")[-1]
    assert (eviction["CpusUsage"], eviction["MemoryUsage"], eviction["RequestMemory"]) == (0.75, 2300, 2048)


def test_the_zone_applies_only_to_dates_without_one():
    for name, shift in [("fmt_subsec.log", -8 * 3600), ("fmt_utc.log", 0)]:
        [utc, singapore] = (
            events(HTCONDOR / "logs" / name, tz=zone)[0] for zone in ["UTC", "Asia/Singapore"]
        )
        assert singapore["timestamp"] - utc["timestamp"] == shift


@pytest.mark.parametrize("modified", ["2025-01-01", "2025-01-02", "2025-07-01", "2025-12-31"])
def test_time_runs_forward_over_new_year_in_a_long_log(tmp_path, modified):
    days = ["12/30", "12/31", "01/01", "01/02"]
    log = tmp_path / "job.log"
    log.write_text(
        "".join(f"011 (001.000.000) {day} 12:00:00 Job was unsuspended.\n...\n" * 20_000 for day in days)
    )
    seconds = datetime.fromisoformat(modified).replace(tzinfo=timezone.utc).timestamp()
    os.utime(log, (seconds, seconds))
    counts = list(fastlog.scan(log, tz="UTC").group_by("EventTime").agg(n="count()"))
    assert [row["EventTime"][5:10].replace("-", "/") for row in counts] == days
    assert [row["n"] for row in counts] == [20_000] * 4


@pytest.mark.parametrize("code", [-1, -1073741819])
@pytest.mark.parametrize(
    "event",
    [
        "004 {} Job was evicted.\n\t(0) Job terminated and was requeued",
        "005 {} Job terminated.",
        "015 {} Node 0 terminated.",
        "016 {} POST Script terminated.",
    ],
)
def test_a_negative_return_value_is_kept(tmp_path, event, code):
    start = event.format("(1.000.000) 2026-03-02 08:00:00")
    [found] = events_of(tmp_path, f"{start}\n\t(1) Normal termination (return value {code})\n...\n")
    assert (found["TerminatedNormally"], found["ReturnValue"]) == (True, code)


@pytest.mark.parametrize("name", ["lifecycle.log", "holds.log", "adinfo.log"])
@pytest.mark.parametrize("width", [80, 100, 132])
def test_a_log_copied_from_a_terminal_reads_as_written(tmp_path, name, width):
    path = HTCONDOR / "logs" / name
    lines = path.read_text().expandtabs().splitlines()
    rows = (line[at : at + width] for line in lines for at in range(0, len(line), width))
    assert events_of(tmp_path, "\n".join(rows) + "\n") == events(path)
