"""Skipping what cannot match changes neither the rows nor the notices."""

import warnings

import pytest
from support import DATA

import fastlog

LOG = (DATA / "htcondor/logs/holds.log").read_bytes()
DAMAGED = LOG + b"005 (001.000.000) torn\n" + LOG


def outcome(source, condition, columns):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rows = list(fastlog.scan(source).where(condition).select(*columns))
    # One notice quotes the condition.
    return rows, sorted("".join(str(warning.message).split("`")[::2]) for warning in caught)


@pytest.mark.parametrize("stored", ["text", "parquet"])
@pytest.mark.parametrize(
    "condition",
    [
        "EventTypeNumber == 5",
        "EventTypeNumber > 100",
        'MyType == "jobheldevent" || EventTypeNumber < 1',
        "member(EventTypeNumber, {1, 12})",
        "EventTypeNumber == 12 && HoldReason > 1",
        "EventTypeNumber == 5 && HoldReason > 1",
        'EventTypeNumber == "five"',
    ],
)
def test_same_rows_and_notices_as_without_skipping(tmp_path, stored, condition):
    source = DAMAGED * 200
    if stored == "parquet":
        fastlog.scan(LOG).write(source := tmp_path / "events.parquet")
    # Nothing can be known in advance of a condition that reads the clock.
    opaque = " && ".join(f"(time() > 0 ? ({part}) : false)" for part in condition.split(" && "))
    for columns in (["Cluster"], ["Cluster", "HoldReason", "SubmitHost"]):
        assert outcome(source, condition, columns) == outcome(source, opaque, columns)


def test_a_field_of_skipped_events_is_not_called_missing():
    assert outcome(LOG, "EventTypeNumber == 5", ["HoldReason"])[1] == []
    assert "has the field HoldReasn" in outcome(LOG, "EventTypeNumber == 5", ["HoldReasn"])[1][0]


def test_a_row_that_another_condition_rejects_gives_no_notice():
    assert outcome(LOG, "HoldReason > 1 && EventTypeNumber == 5", ["Cluster"]) == ([], [])
    assert len(outcome(LOG, "HoldReason > 1 && EventTypeNumber == 12", ["Cluster"])[1]) == 1
