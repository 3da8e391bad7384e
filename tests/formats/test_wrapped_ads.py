"""Ads whose lines were broken by a terminal or a mail program."""

import textwrap

import pytest

import fastlog

AD = """\
Args = "--label crème-brûlée --set Name = value --then Other = \\"x y\\" # not a comment -- nor a title"
ClusterId = {id}
CumulativeRemoteUserCpu = 3000.123456789
Environment = "A=1 B=2 PATH=/usr/local/bin:/usr/bin:/bin HOME=/home/wren LANG=C TERM=xterm SHELL=/bin/sh"
GlobalJobId = "ap1.example.org#{id}.0#1772438400"
JobStatus = 4
Owner = "wren"
ProcId = 0
QDate = 1772438400
Requirements = (QDate >= 1772438400) && (Owner == "wren") && (ProcId isnt undefined) && (JobStatus =?= 4)
UserLog = "/home/wren/projects/galaxy-survey/2026/reprocessing/third-pass/calibration/night-0412.log"
"""
TITLE = "-- Schedd: ap1.example.org : <192.0.2.10:9618?addrs=192.0.2.10-9618&noUDP> @ 05/06/24 10:00:00\n"
BANNER = '*** Offset = 0 ClusterId = {id} ProcId = 0 Owner = "wren" CompletionDate = 1772442000\n'
DUMP = TITLE + "".join((AD + "\n").format(id=id) for id in (9, 961))
HISTORY = "".join((AD + BANNER).format(id=id) for id in (9, 961, 10)).replace("1772442000", "-1", 1)


def read(tmp_path, text):
    (tmp_path / "ads").write_bytes(text.encode())
    return list(fastlog.scan(tmp_path / "ads", strict=True))


def on_terminal(text, width):
    return [line[at : at + width] for line in text.splitlines() for at in range(0, len(line) or 1, width)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [DUMP, HISTORY], ids=["dump", "history"])
@pytest.mark.parametrize(
    "copy",
    [lambda row: row + "\n", lambda row: row + "\r\n", lambda row: row.rstrip() + "\n"],
    ids=["exact", "crlf", "trimmed"],
)
def test_a_terminal_of_any_width_changes_nothing(tmp_path, text, copy):
    if copy("a ") == "a\n":
        # A row that lost a space and has one accent is as long, in bytes, as a full row from `fold`.
        text = text.replace("crème-brûlée", "custard")
    clean = read(tmp_path, text)
    for width in range(12, 100):
        assert read(tmp_path, "".join(map(copy, on_terminal(text, width)))) == clean, width


@pytest.mark.parametrize("indent", ["", "    "])
def test_an_expression_wrapped_at_spaces_reads_well(tmp_path, indent):
    ad = "".join(line for line in AD.format(id=1).splitlines(True) if line[0] in "JOPQR")
    clean = read(tmp_path, ad)
    assert clean[0]["Requirements"] is True
    for width in range(24, 100):
        lines = (textwrap.fill(line, width, subsequent_indent=indent) for line in ad.splitlines())
        assert read(tmp_path, "\n".join(lines)) == clean, width


def test_a_string_wrapped_at_spaces_keeps_them(tmp_path):
    reason = "Error from slot1: the job has gone over its memory limit of 2048 megabytes, and so it was held"
    ad = textwrap.fill(f'HoldReason = "{reason}"', 36) + "\nProcId = 0\n"
    assert read(tmp_path, ad)[0]["HoldReason"] == reason


def test_a_stray_line_is_still_damage(tmp_path):
    with pytest.raises(fastlog.FastlogError, match="not a whole expression"):
        read(tmp_path, AD.format(id=1).replace("Owner =", "stray\nOwner =", 1))
