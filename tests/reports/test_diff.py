import json

import pytest
from support import DATA, output, rows, run


def test_added_removed_and_changed_whatever_the_order_case_and_spacing(tmp_path):
    (tmp_path / "a").write_text('Gone = 1\nSame = a+1\nFlag = TRUE\nText = "x"\nStats = [ a = 1; b = 2 ]\n')
    after = b'Stats = [ b = 3; a = 1 ]\r\nNew = {1}\r\nText = "X"\r\nflag = true\r\nSAME = a + 1\r\n'
    assert output("diff", tmp_path / "a", "-", stdin=after).splitlines() == [
        "- Gone = 1",
        "+ New = { 1 }",
        "~ Stats.b = 2 → 3",
        '~ Text = "x" → "X"',
        "",
        "1 added, 1 removed, 2 changed",
    ]
    found = json.loads(output("diff", tmp_path / "a", "-", "--format", "json", stdin=after))
    assert found[0] == {"name": "Gone", "before": "1", "after": None} and len(found) == 4


@pytest.mark.parametrize("suffix", ["json", "xml", "new"])
def test_one_ad_in_two_syntaxes_is_the_same(suffix):
    dump = DATA / "htcondor/dumps/queue.ads"
    job = rows(dump, "--select", "ClusterId", "--select", "ProcId", "--limit", 1)[0]
    where = "ClusterId == {ClusterId} && ProcId == {ProcId}".format(**job)
    assert output("diff", dump, dump.with_suffix(f".{suffix}"), "--where", where) == "The ads are the same.\n"


def test_bytes_that_are_not_utf8_are_compared_and_control_bytes_are_shown(tmp_path):
    (tmp_path / "a").write_bytes(b'Name = "caf\xe9"\nText = "a"\n')
    text = output("diff", tmp_path / "a", "-", stdin=b'Name = "caf\xe8"\nText = "\x1b[2J"\n')
    assert "2 changed" in text and "\x1b" not in text


def test_each_side_must_be_one_ad(examples):
    several, none = (run("diff", examples / "before.ad", other) for other in (examples / "history", "-"))
    assert several.returncode == none.returncode == 1
    assert b"several ads" in several.stderr and b"no ad" in none.stderr
    assert run("diff", "-", "-").returncode == 2


def test_where_leaves_a_file_of_one_ad_alone(tmp_path):
    (tmp_path / "several").write_text("Id = 1\n***\nId = 2\n***\n")
    text = output("diff", "-", tmp_path / "several", "--where", "Id == 2", stdin=b"Id = 7\n")
    assert text.startswith("~ Id = 7 → 2\n")
