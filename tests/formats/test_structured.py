"""Ads in JSON, XML and new syntax, against the same queue in long form."""

import json
import re

import pytest
from support import DATA

import fastlog

DUMPS = DATA / "htcondor/dumps"


def rows(path, **options):
    # Each dump was taken at its own moment, and lists attributes in its own order.
    return [
        {name: row[name] for name in row if name != "ServerTime"} for row in fastlog.scan(path, **options)
    ]


@pytest.mark.parametrize("name", ["queue.json", "queue.xml", "queue.new", "slots.json"])
def test_a_dump_equals_its_long_form(name):
    assert rows(DUMPS / name) == rows((DUMPS / name).with_suffix(".ads"))


@pytest.mark.parametrize(
    "write",
    [
        lambda ads: json.dumps(ads, separators=(",", ":")),
        lambda ads: json.dumps(ads, indent=4),
        lambda ads: json.dumps(ads, indent="\t"),
        lambda ads: json.dumps(ads, indent=0),
        lambda ads: "".join(json.dumps(ad) + "\n" for ad in ads),
        lambda ads: "".join(json.dumps([ad], indent=2) for ad in ads),
    ],
    ids=["minified", "indented", "tabs", "flush", "lines", "arrays"],
)
def test_json_in_any_layout_and_over_many_chunks(tmp_path, write):
    ads = json.loads((DUMPS / "queue.json").read_bytes())
    (tmp_path / "ads").write_text(write(ads * 12))
    assert rows(tmp_path / "ads") == rows(DUMPS / "queue.json") * 12


def test_expressions_keep_their_text():
    texts = [
        list(fastlog.scan(DUMPS / f"queue.{kind}").select(text="unparse(RequestDisk)"))
        for kind in ["ads", "json", "xml", "new"]
    ]
    assert {"text": "DiskUsage"} in texts[0]
    assert all(other == texts[0] for other in texts)


@pytest.mark.parametrize("name", ["queue.json", "queue.xml", "queue.new"])
def test_damage_costs_one_ad(tmp_path, name):
    text = (DUMPS / name).read_bytes()
    third = list(re.finditer(rb"\bClusterId\b", text))[2].start()
    (tmp_path / name).write_bytes(text[:third] + bytes(64) + text[third + 64 :])
    expected = rows(DUMPS / name)
    del expected[2]
    with pytest.warns(fastlog.DamagedRecordWarning):
        assert rows(tmp_path / name) == expected


def test_other_json_and_xml_in_a_folder_is_passed_over(tmp_path):
    (tmp_path / "queue.json").write_bytes((DUMPS / "queue.json").read_bytes())
    (tmp_path / "metrics.json").write_text('{"loss": 0.25}\n')
    (tmp_path / "plot.xml").write_text('<?xml version="1.0"?>\n<svg></svg>\n')
    with pytest.warns(fastlog.FastlogWarning, match="passed over 2 files"):
        assert rows(tmp_path) == rows(DUMPS / "queue.json")
