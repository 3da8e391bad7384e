import sys
from html.parser import HTMLParser

from support import output, run

import fastlog

MARKUP = "<script>alert(1)</script><img src=x>&amp;'"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_the_page_has_tables_and_charts_and_needs_nothing_else(examples, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    summary = fastlog.summary(examples / "jobs.log", html=tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert page.tags.count("svg") == 4 and "table" in page.tags
    assert all(finding.text in page.text for finding in summary.findings)
    assert not page.attributes & {"src", "href"} and "url(" not in page.text and "@import" not in page.text


def test_text_from_files_stays_text(history, tmp_path):
    held = {"NumHolds": 1, "LastHoldReasonCode": 1, "LastHoldReason": MARKUP}
    failing = {"Owner": MARKUP, "LastRemoteHost": MARKUP, "ExitCode": 1}
    wasteful = {"Owner": MARKUP, "Cmd": MARKUP, "RequestMemory": 8192}
    node = {"DAGManJobId": 900, "DAGNodeName": MARKUP, "ExitCode": 1}
    data = history([held] * 30 + [failing] * 10 + [wasteful] * 5 + [node])
    output(
        "summary",
        "-",
        "--by",
        "owner",
        "--where",
        f'"{MARKUP}" != ""',
        "--html",
        tmp_path / "p.html",
        stdin=data,
    )
    page = Page(tmp_path / "p.html")
    assert not {"script", "img"} & {*page.tags}
    assert page.text.count(MARKUP) >= 5


def test_a_page_for_no_jobs(tmp_path):
    output("summary", "-", "--html", tmp_path / "page.html")
    assert "No jobs" in Page(tmp_path / "page.html").text


def test_an_input_is_never_overwritten(history, tmp_path):
    path = tmp_path / "history"
    path.write_bytes(history([{}]))
    assert run("summary", path, "--html", path).returncode == 2
    assert path.read_bytes() == history([{}]) and [*tmp_path.iterdir()] == [path]
