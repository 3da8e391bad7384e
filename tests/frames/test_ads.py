from pathlib import Path

import pytest

import fastlog

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("name", ["history", "jobs.log", "accounting", "slots.ads"])
def test_an_ad_answers_alike_before_and_after_it_is_listed(name):
    scan = fastlog.scan(EXAMPLES / name).limit(20)
    for asked, listed in zip(scan.ads(), scan.ads()):
        names = list(listed)
        assert len(asked) == len(names) and "Nothing" not in asked and asked.get(5) is None
        assert [(asked[name], asked.expr(name)) for name in names] == [
            (listed[name], listed.expr(name)) for name in names
        ]
