"""What a notebook expects of a scan, a summary and a plot."""

import os
from pathlib import Path

import pytest
from support import history

import fastlog
from fastlog import notebook

EXAMPLES = Path(__file__).parents[2] / "examples"
ADS = history({"n": n, "Owner": "<b>ann</b>"} for n in range(30))


def test_head_and_count():
    scan = fastlog.scan(ADS)
    assert [row["n"] for row in scan.head()] == [0, 1, 2, 3, 4]
    assert [
        each.count() for each in (scan, scan.head(7), scan.where("n < 0"), scan.group_by("Owner").agg())
    ] == [30, 7, 0, 1]


def test_with_columns_adds_and_replaces_in_place():
    scan = fastlog.scan(ADS).where("n % 2 == 1").with_columns(twice="2 * n", N="n + 100")
    assert [[*row.values()] for row in scan.head(2)] == [[101, "<b>ann</b>", 2], [103, "<b>ann</b>", 6]]
    assert [*scan.where("twice > 50").agg(n="sum(n)", twice="max(twice)")] == [{"n": 256, "twice": 58}]
    assert [row["twice"] for row in scan.sort("twice", descending=True).head(2)] == [58, 54]
    assert [*scan.select("twice").with_columns(more="twice + 1").where("more < 4")] == [
        {"twice": 2, "more": 3}
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["csv", "jsonl", "long", "parquet"])
@pytest.mark.parametrize(
    ("name", "view"), [("history", "records"), ("accounting", "records"), ("jobs.log", "jobs")]
)
def test_an_added_column_reaches_every_output(name, view, format, tmp_path):
    scan = fastlog.scan(EXAMPLES / name, view=view).with_columns(added='strcat("x", 77)')
    scan.write(path := tmp_path / "out", format)
    if format == "parquet":
        assert {row["added"] for row in fastlog.scan(path)} == {"x77"}
    else:
        assert path.read_text().count("x77") == scan.count()


@pytest.mark.filterwarnings("error")
def test_with_columns_keeps_a_views_unlisted_columns():
    jobs = fastlog.scan(EXAMPLES / "jobs.log", view="jobs")
    added = jobs.with_columns(hours="wall_time / 3600")
    assert [*next(iter(added))] == [*next(iter(jobs)), "hours"]
    assert [*added.where("hours > 1").agg("sum(core_time)")] == [
        *jobs.where("wall_time > 3600").agg("sum(core_time)")
    ]
    assert fastlog.summary(added).usage == fastlog.summary(jobs).usage


def test_a_scan_shows_its_first_rows_as_text():
    page = fastlog.scan(ADS).with_columns(**{"<i>": "1"})._repr_html_()
    assert (
        page.count("&lt;b&gt;ann") == 10
        and "<b>" not in page
        and "<i>" not in page
        and "The first 10 rows" in page
    )
    assert fastlog.scan(ADS).head(20)._repr_html_().count("&lt;b&gt;ann") == 20
    assert "2026-01-05 08:04:21" in fastlog.scan(EXAMPLES / "jobs.log", view="jobs", tz="UTC")._repr_html_()
    assert "No such file" in fastlog.scan("<missing>")._repr_html_()


def test_showing_a_scan_stops_reading(monkeypatch, tmp_path):
    (tmp_path / "history").write_bytes(ADS * 20_000)
    monkeypatch.setattr(notebook, "_MOST_BYTES", 0)
    scan = fastlog.scan(tmp_path / "history", threads=1)
    # To the end, this would take far longer than the engine goes between its reports of progress.
    slow = scan.where('size(split(join(" ", {n, n, n, n, n, n, n, n, n, n, n, n, random()}))) < 0')
    assert "Stopped after reading" in slow._repr_html_()
    assert "12 rows" in scan.head(12)._repr_html_()


def test_showing_and_counting_use_nothing_up(tmp_path):
    (tmp_path / "history").write_bytes(ADS)
    scan = fastlog.scan(tmp_path / "history", checkpoint=tmp_path / "seen.json")
    assert "it has a checkpoint" in scan._repr_html_()
    assert (scan.count(), len([*scan]), scan.count()) == (30, 30, 0)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        assert "only once" in fastlog.scan(tmp_path / "pipe")._repr_html_()


@pytest.mark.parametrize("by", [None, "owner"])
def test_a_summary_shows_as_text(by):
    ads = history(
        [
            {
                "ClusterId": 1,
                "ProcId": 0,
                "JobStatus": 5,
                "Owner": "<b>",
                "HoldReason": "<b>",
                "HoldReasonCode": 3,
                "NumHolds": 1,
            }
        ]
    )
    page = fastlog.summary(ads, by=by)._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page


def test_plot_gives_a_figure():
    figure_type = pytest.importorskip("matplotlib.figure").Figure
    figure = fastlog.plot("usage", EXAMPLES / "jobs.log", per="hour", by="host")
    hours = sum(bar.get_height() for bar in figure.axes[0].patches)
    assert isinstance(figure, figure_type) and figure._repr_png_().startswith(b"\x89PNG")
    assert hours == pytest.approx(fastlog.summary(EXAMPLES / "jobs.log").usage.core_hours)
    runs = fastlog.scan(EXAMPLES / "jobs.log", view="runs")
    assert fastlog.plot("hist", runs, of="outcome").axes[0].get_title("left") == "Runs by outcome"
    for kind, options in (("hist", {}), ("memory", {"per": "day"}), ("starts", {"per": "year"}), ("pie", {})):
        with pytest.raises(fastlog.QueryError):
            fastlog.plot(kind, EXAMPLES / "jobs.log", **options)
