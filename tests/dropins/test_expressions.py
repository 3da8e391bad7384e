"""The ClassAd language through `fastlog history`, against what `condor_history` printed."""

from collections import defaultdict

import pytest
from support import DATA, json_lines

from fastlog import QueryError, _core, _plan
from fastlog.cli.history.options import Options

ADS = (DATA / "classad" / "ads.history").read_bytes()
TOPICS = defaultdict(list)
for row in json_lines((DATA / "classad" / "expressions.jsonl").read_bytes()):
    TOPICS[row["topic"]].append(row)


def history(ads, *args):
    """In process, since there are thousands of calls."""
    options = Options()
    options.read(["-forwards", *args])
    return b"".join(_core.History(options).list(_plan.plan([ads], threads=1), False)).decode(errors="replace")


@pytest.mark.parametrize("topic", TOPICS)
def test_expressions_are_evaluated_and_printed_as_htcondor_does(topic):
    for row in TOPICS[topic]:
        # The space keeps a leading minus from being an option.
        evaluate = ("-af:V", " " + row["expr"])
        if row.get("parse_error"):
            with pytest.raises(QueryError):
                history(ADS, *evaluate)
            continue
        values = row.get("value_25_14", row["value"])
        assert history(ADS, *evaluate) == "".join(f"{value}\n" for value in values), row["expr"]
        if "\n" not in row["expr"]:
            stored = f"Stored = {row['expr']}\n***\n".encode()
            assert history(stored, "-af:r", "Stored") == row["unparsed"] + "\n", row["expr"]
