"""Failed nodes, causes, and bad hosts."""

from random import Random

import pytest

import fastlog

SUCCESS = [("run", "e1"), ("exit", 0)]


def test_a_dag_leads_with_its_nodes_and_names_those_that_failed(log):
    tries = [("fit", 1), ("fit", 1), ("fit", 0), ("plot", 0), ("merge", 3), ("merge", 2)]
    found = fastlog.summary(log([("node", name), ("run", "e1"), ("exit", code)] for name, code in tries))
    assert found.nodes == {"succeeded": 2, "failed": 1}
    assert [(node.node, node.tries, node.job_id, node.exit_code) for node in found.failed_nodes] == [
        ("merge", 2, "6.0", 2)
    ]
    assert [finding.text for finding in found.findings] == ["1 of 3 DAG nodes failed: merge."]
    headline, nodes, failed, jobs = str(found).split("\n\n")[:4]
    assert (
        headline.startswith("3 DAG nodes; 6 jobs") and nodes.startswith("Nodes") and jobs.startswith("Jobs")
    )
    assert "merge  exit code 2, 2 tries" in failed


def test_only_some_of_many_failed_nodes_are_named(log):
    found = fastlog.summary(log([("node", f"n{number}"), ("run", "e1"), ("exit", 1)] for number in range(30)))
    assert (found.nodes, len(found.failed_nodes)) == ({"failed": 30}, 20)
    assert "and 22 others" in str(found)


def test_holds_are_grouped_by_what_they_say(log):
    missing = "Transfer failure at slot1_{0}@e{0}.example.org: reading /scratch/dir_{0}/out: No such file"
    reasons = [*map(missing.format, range(4)), *["Transfer failure: Disk quota exceeded"] * 2]
    found = fastlog.summary(log([("run", "e1"), ("hold", reason, 12)] for reason in reasons))
    assert [(hold.code, hold.jobs, hold.held_now, hold.message, hold.job_id) for hold in found.holds] == [
        (12, 4, 4, "Transfer failure at * reading * No such file", "1.0"),
        (12, 2, 2, reasons[-1], "5.0"),
    ]
    assert found.holds[0].example == reasons[0] and reasons[0] in " ".join(str(found).split())


def test_shadow_exceptions_are_grouped_by_what_they_say(log):
    lost = "Can no longer talk to condor_starter <192.0.2.{}:9618>"
    reasons = [*map(lost.format, range(3)), "Starter could not create the sandbox"]
    found = fastlog.summary(log([("run", "e1"), ("exception", reason), *SUCCESS] for reason in reasons))
    assert [(each.runs, each.message) for each in found.exceptions] == [
        (3, "Can no longer talk to condor_starter *"),
        (1, reasons[-1]),
    ]


def test_failures_are_grouped_by_ending_and_reason(accounting):
    rows = [{"exit": 1}] * 4 + [{"failed": 26}] * 3 + [{"failed": 28}] * 2 + [{"exit": 2}, {}]
    failures = fastlog.summary(accounting(rows)).failures
    assert [failure.jobs for failure in failures] == [4, 3, 2, 1]
    assert "opening input/output file" in failures[1].message


@pytest.mark.parametrize(
    ("trouble", "is_bad"),
    [
        ([("exit", 127)], True),
        ([("hold", "Error from slot1@bad: the scratch disk is read-only", 21), ("release",)], True),
        ([("exception", "Starter could not create the sandbox")], True),
        ([("evict",)], False),
    ],
)
def test_hosts_are_judged_on_runs(log, trouble, is_bad):
    found = fastlog.summary(log([[("run", "bad"), *trouble, *SUCCESS]] * 7 + [SUCCESS] * 10))
    assert found.statuses == {"succeeded": 17}
    assert [(host.name, host.runs, host.failed) for host in found.failing_hosts] == [("bad", 7, 7)] * is_bad


def test_no_host_is_blamed_for_failures_that_fall_at_random(history):
    rng = Random(2)
    jobs = [{"ExitCode": int(rng.random() < 0.05), "LastRemoteHost": f"node{n % 200}"} for n in range(6000)]
    assert fastlog.summary(history(jobs)).failing_hosts == []
