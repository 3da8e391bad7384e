"""A saved tracker opens whole or is refused, stays small, and is as private as its logs."""

import random
import shutil

import pytest
from logs import notices
from support import DATA
from tracker.helpers import append, end, in_order, life, statuses, submit
from views.builders import jobs

import fastlog


@pytest.fixture
def saved(tmp_path):
    log, state = append(tmp_path / "log", life(1) + submit(2)), tmp_path / "state"
    tracker = fastlog.Tracker(log, state)
    tracker.poll()
    tracker.save()
    return log, state


def test_changes_that_were_not_saved_are_returned_again(saved):
    append(saved[0], end(2))
    assert statuses(fastlog.Tracker(*saved).poll()) == [("2.0", "succeeded")]
    assert statuses(fastlog.Tracker(*saved).poll()) == [("2.0", "succeeded")]


def test_jobs_that_were_read_but_not_returned_are_returned_after_a_restart(tmp_path):
    paths = append(tmp_path / "log", life(1)), tmp_path / "state"
    tracker = fastlog.Tracker(*paths)
    assert len(list(tracker.jobs())) == 1
    tracker.save()
    assert len(fastlog.Tracker(*paths).poll()) == 1


def test_any_damage_is_refused_and_the_file_is_left_alone(saved):
    log, state = saved
    whole, chance = state.read_bytes(), random.Random(0)
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
        for at in range(len(whole))
    ]
    for damaged in [
        *flipped,
        *(whole[:at] for at in range(1, len(whole), 7)),
        whole + b"\n",
        log.read_bytes(),
    ]:
        state.write_bytes(damaged)
        with pytest.raises(fastlog.FormatError, match=r"state: .*(damaged|format version)"):
            fastlog.Tracker(log, state)
        assert state.read_bytes() == damaged


def test_a_later_format_is_named(saved):
    log, state = saved
    state.write_bytes(state.read_bytes().replace(b"tracker\0\1", b"tracker\0\2"))
    with pytest.raises(fastlog.FormatError, match="format version 2; this fastlog reads version 1"):
        fastlog.Tracker(log, state)


def test_it_is_replaced_in_one_step_and_no_more_readable_than_a_log_that_is_gone(saved, tmp_path):
    log, state = saved
    private = append(tmp_path / "logs" / "private.log", submit(3))
    private.chmod(0o600)
    tracker, before = fastlog.Tracker([log, private.parent], state), state.read_bytes()
    tracker.poll()
    private.unlink()
    tracker.poll()
    with open(state, "rb") as old:
        tracker.save()
        assert old.read() == before != state.read_bytes()
    assert state.stat().st_mode & 0o077 == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log", "logs", "state"]


def test_forgetting_keeps_it_small(tmp_path):
    log, state = append(tmp_path / "log", "".join(map(life, range(1, 3001)))), tmp_path / "state"
    tracker = fastlog.Tracker(log, state)
    tracker.poll()
    tracker.save()
    full = state.stat().st_size
    assert tracker.forget() == 3000
    tracker.save()
    assert state.stat().st_size < 3000 * 4 < full  # Only the ids stay.
    assert fastlog.Tracker(log, state).poll() == []


#: `version-1/tracker` was saved after a read of the first half of each, under these names.
VERSION_1 = {
    "late.log": "pool/logs/late.log",
    "held.log": "pool/logs/held.log",
    "sweep.dag.nodes.log": "pool/logs/sweep.dag.nodes.log",
    "history": "pool/cpu/history",
    "accounting": "gridengine/real.acct",
}


def test_version_1_opens_whole_and_goes_on(tmp_path):
    state, logs = shutil.copy(DATA / "version-1" / "tracker", tmp_path), tmp_path / "logs"
    for name, original in VERSION_1.items():
        append(logs / name, (DATA / original).read_bytes())
    tracker = fastlog.Tracker(logs, state, tz="UTC")
    with notices():
        before, changed = list(tracker.jobs()), tracker.poll()
        assert in_order(tracker.jobs()) == in_order(jobs(logs))
    assert len(before) > 10 and 0 < len(changed) < len(jobs(logs))
