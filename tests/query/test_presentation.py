"""Raw output, Markdown, and tables of whole records."""

from pathlib import Path

import pytest
from support import history, output

EXAMPLES = Path(__file__).parents[2] / "examples"


def shown(ads, format, *words):
    return output("query", "-", "--format", format, *words, stdin=history(ads)).splitlines()


def test_raw_has_one_field_for_each_column_and_all_digits():
    ads = [{"a": "x\ty", "b": 1 / 3, "end_time": 1767614400}, {"a": "=1", "end_time": 1767614400}]
    assert shown(ads, "raw") == ["x\\ty\t0.3333333333333333\t1767614400", "=1\tundefined\t1767614400"]


def test_markdown_keeps_text_as_text():
    assert shown([{"job_name": "a|b *c* <i>", "n": 12}, {"job_name": "_[x](y)"}], "markdown") == [
        r"| job_name          |  n |",
        r"|-------------------|---:|",
        r"| a\|b \*c\* &lt;i> | 12 |",
        r"| \_\[x\](y)        |    |",
    ]


@pytest.mark.parametrize(
    ("name", "view", "column"),
    [
        ("history", "jobs", "status"),
        ("jobs.log", "runs", "outcome"),
        ("history", "records", "ClusterId"),
        ("accounting", "records", "job_number"),
        ("jobs.log", "records", "MyType"),
    ],
)
def test_a_table_of_whole_records_fits_a_screen_and_says_what_it_left_out(name, view, column):
    lines = output("query", EXAMPLES / name, "--view", view, "--format", "table", "--limit", 5).splitlines()
    assert len(lines) == 7 and max(map(len, lines)) <= 120
    assert column in lines[0].split() and lines[-1].startswith(f"({len(lines[0].split())} of ")


def test_chosen_columns_are_all_shown():
    assert shown([{"a": "x" * 200, "b": 1}], "table", "--select", "a,b")[1:] == ["x" * 200 + "  1"]
