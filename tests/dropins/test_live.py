"""Live pools and the site's configuration, through stand-ins that replay what a real pool's tools printed."""

import json
import os
import sys
from pathlib import Path

import pytest
from support import DATA, output, run

RECORDED = Path(__file__).parent / "recorded"
POOL = ["-pool", "127.0.0.1", "-name", "ap1.example.org"]

STAND_IN = """\
#!{python}
import json, sys
with open({calls!r}, "a") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
{body}
"""


class Site:
    """A machine whose only programs are the stand-ins."""

    def __init__(self, folder):
        self.folder, self.log = folder, folder / "calls"
        self.env = {**os.environ, "PATH": str(folder)}

    def install(self, tool, body):
        program = self.folder / tool
        program.write_text(STAND_IN.format(python=sys.executable, calls=str(self.log), body=body))
        program.chmod(0o755)

    def replay(self, tool, status=0):
        self.install(
            tool, f"sys.stdout.write(open({str(RECORDED / tool)!r} + '.long').read()); exit({status})"
        )

    def configure(self, **settings):
        self.install(
            "condor_config_val", f"value = {settings!r}.get(sys.argv[1]); print(value); exit(not value)"
        )

    def calls(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_a_pool_is_listed_in_the_order_that_it_sends(site):
    site.replay("condor_history")
    assert output("history", *POOL, env=site.env).splitlines() == [
        " ID          OWNER            SUBMITTED   RUN_TIME   ST   COMPLETED CMD",
        "1.2          alice           1/2  03:39   0+00:00:01 C   1/2  03:39 true",
        "1.1          alice           1/2  03:39   0+00:00:01 C   1/2  03:39 true",
        "1.0          alice           1/2  03:39   0+00:00:00 C   1/2  03:39 true",
    ]
    assert site.calls() == [["-long", *POOL]]


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        (["-m", "2", "-scan", "9", "-since", "1.0"], ["-since", "1.0", "-limit", "2", "-scanlimit", "9"]),
        (["-ep", "-dir", "-forw"], ["-epochs", "-directory", "-forwards"]),
        (["-tr:io"], ["-epochs", "-type", "INPUT,OUTPUT"]),
        (["-ep", "-type", "all"], ["-epochs", "-type", "ALL"]),
        (["-forw", "-type", "job"], ["-type", "JOB", "-forwards"]),
        (["-startd"], ["-startd"]),
        (
            ["1.1", "alice", "-c", "ExitCode==0"],
            ["-constraint", '(ClusterId == 1 && ProcId == 1 || Owner == "alice") && ExitCode == 0'],
        ),
        (
            ["-batchname", '$(touch x); " || true'],
            ["-constraint", 'JobBatchName == "$(touch x); \\" || true"'],
        ),
    ],
)
def test_the_pool_does_the_selecting(site, given, sent):
    site.replay("condor_history")
    output("history", *POOL, *given, "-af", "Owner", env=site.env)
    assert site.calls() == [["-long", *POOL, *sent]]


def test_a_name_that_could_escape_its_quotes_is_not_sent(site):
    site.replay("condor_history")
    done = run("history", *POOL, "alice\\", "bob", env=site.env)
    assert done.returncode == 1 and b"backslash" in done.stderr and not site.log.exists()


def test_a_pool_that_fails_half_way_gives_no_rows(site):
    site.replay("condor_history", status=1)
    done = run("history", *POOL, "-json", env=site.env)
    assert (done.returncode, done.stdout) == (1, b"") and b"condor_history failed" in done.stderr


@pytest.mark.parametrize(("args", "problem"), [(POOL, b"not installed"), ([], b"HISTORY")])
def test_without_htcondor_the_file_options_are_shown(site, args, problem):
    done = run("history", *args, env=site.env)
    assert done.returncode == 1 and problem in done.stderr and b"-file" in done.stderr


def test_a_wrapper_that_runs_fastlog_does_not_loop(site):
    site.install("condor_history", "from fastlog.cli import main; exit(main(['history', *sys.argv[1:]]))")
    done = run("history", *POOL, env=site.env)
    assert done.returncode == 1 and b"runs fastlog" in done.stderr and len(site.calls()) == 1


@pytest.mark.parametrize(
    ("args", "setting", "path"),
    [
        ([], "HISTORY", "history/history"),
        (["-startd"], "STARTD_HISTORY", "startd/startd_history"),
        (["-epochs"], "JOB_EPOCH_HISTORY", "epochs/epoch_history"),
        (["-epochs", "-dir"], "JOB_EPOCH_HISTORY_DIR", "epochdir"),
        (["-daemon"], "SCHEDD_DAEMON_HISTORY", "derived/schedd_daemon_history"),
    ],
)
def test_the_configuration_names_the_history(site, args, setting, path):
    path = str(DATA / "htcondor" / path)
    expected = output("history", *args, "-search", path)
    assert len(expected.splitlines()) > 1
    assert output("history", *args, env={**site.env, f"_CONDOR_{setting}": path}) == expected
    site.configure(**{setting: path})
    assert output("history", *args, env=site.env) == expected


def test_a_configured_schedd_is_asked_unless_local_is_given(site):
    site.configure(SCHEDD_HOST="ap1.example.org", HISTORY=str(DATA / "htcondor/history/history"))
    site.replay("condor_history")
    first = ["-limit", "1", "-af:j", "Owner"]
    assert output("history", *first, env=site.env) == "1.2 alice\n"
    assert output("history", "-local", *first, env=site.env) == "79.2 bob\n"


def test_q_with_no_file_asks_the_queue(site):
    site.replay("condor_q")
    assert output("q", "-af:j", "Owner", "JobStatus", env=site.env) == "2.0 alice 1\n"
    assert output("q", *POOL, "alice", "-af", "RequestMemory", env=site.env) == "8000000\n"
    assert site.calls() == [["-long"], ["-long", *POOL, "-allusers", "-constraint", 'Owner == "alice"']]


def test_q_without_htcondor_shows_the_file_options(site):
    done = run("q", env=site.env)
    assert done.returncode == 1 and b"not installed" in done.stderr and b"-jobads" in done.stderr
