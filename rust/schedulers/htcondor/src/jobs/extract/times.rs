//! A job ad's status, and when its runs began and how long they took.

use jobs::facts::Fact::*;
use jobs::facts::{Facts, State, elapsed};

use super::Ad;
use super::keys::Key;
use crate::jobs::update::UpdateKind;
use crate::jobs::{SAME_MOMENT, TOTAL_SAVED};

const RUNNING: i64 = 2;
const REMOVED: i64 = 3;
const COMPLETED: i64 = 4;

/// What an ad records of the time that all of its job's runs took.
struct Recorded {
    /// It leaves out a run under way, and the part of a run before a reconnection.
    wall: Option<f64>,
    /// The part of the wall time whose work was kept.
    committed: Option<f64>,
    /// Shadows, each of which is a run unless it reconnected to one.
    shadows: Option<f64>,
    has_reconnected: bool,
}

/// Sets the states, times and counts of the job and its latest run. The job's `Run` is 0 if it has had none.
/// Returns the latest time that the ad tells of.
pub fn read(ad: &Ad<'_>, kind: UpdateKind, job: &mut Facts<'_>, run: &mut Facts<'_>) -> Option<f64> {
    let (starts, reconnects) = (ad.amount(Key::NumJobStarts), ad.positive(Key::NumJobReconnects));
    let recorded = Recorded {
        wall: ad.number(Key::RemoteWallClockTime),
        committed: ad.amount(Key::CommittedTime),
        shadows: ad.positive(Key::NumShadowStarts),
        has_reconnected: reconnects.is_some(),
    };
    let runs = recorded.shadows.map(|shadows| {
        (shadows - reconnects.unwrap_or(0.0)).max(starts.unwrap_or(0.0).min(shadows)).max(1.0)
    });
    run.set(Run, runs.or(starts));
    run.set(Start, ad.positive(Key::JobCurrentStartDate));
    job.set(Start, ad.positive(Key::JobStartDate));
    job.set(Starts, starts);

    let (time, earlier) = match kind {
        UpdateKind::JobAd => from_queue(ad, &recorded, job, run),
        _ => (from_run(ad, job, run), recorded.wall),
    };
    job.set(AsOf, time.filter(|_| !job.has(End)));
    totals(ad, &recorded, earlier, job, run);
    if kind != UpdateKind::StartdAd && ad.wanted.wants(1 << Wasted as u8) {
        run.set(TOTAL_SAVED, recorded.committed);
    }

    let has_run = run.has(Start) || job.get(Wall).or(run.get(Wall)).is_some_and(|wall| wall != 0.0);
    let has_earlier = recorded.shadows.is_none() && earlier > Some(0.0);
    let count = run.get(Run).unwrap_or(0.0).max(f64::from(has_run) + f64::from(has_earlier && run.has(Wall)));
    if run.has(Run) || kind != UpdateKind::JobAd {
        counts(ad, job, run);
    }
    job.set(Run, count);
    run.set(Run, count);
    if count <= 1.0 {
        run.set(Start, run.get(Start).or(job.get(Start)));
        job.set(Start, job.get(Start).or(run.get(Start)));
    }
    time
}

/// An ad from the queue or its history. Returns the latest time that it tells of, and the earlier runs' wall time.
fn from_queue(
    ad: &Ad<'_>,
    recorded: &Recorded,
    job: &mut Facts<'_>,
    run: &mut Facts<'_>,
) -> (Option<f64>, Option<f64>) {
    let (since, completed) = (ad.positive(Key::EnteredCurrentStatus), ad.positive(Key::CompletionDate));
    let (previous, now) = (ad.integer(Key::LastJobStatus), ad.positive(Key::ServerTime));
    let code = match ad.integer(Key::JobStatus) {
        // A completed job that was left in the queue keeps its result when it is removed.
        Some(REMOVED) if previous == Some(COMPLETED) => Some(COMPLETED),
        code => code.or(completed.map(|_| COMPLETED)),
    };
    job.status = match code {
        Some(1 | 9 | 10) => Some(State::Idle),
        Some(RUNNING | 6) => Some(State::Running),
        Some(REMOVED) => Some(State::Removed),
        Some(COMPLETED) => exit(ad, job),
        Some(5) => Some(State::Held),
        Some(7) => Some(State::Suspended),
        _ => None,
    };
    if matches!(job.status, Some(State::Running | State::Suspended)) {
        run.outcome = Some(State::Running);
        run.set(Wall, elapsed(run.get(Start), now));
        return (now.or(since), recorded.wall);
    }
    job.set(End, completed.or(since).filter(|_| matches!(code, Some(REMOVED | COMPLETED))));

    let has_exited = code == Some(COMPLETED);
    let is_only_run = |&wall: &f64| match run.get(Run) {
        Some(runs) => runs <= 1.0,
        None => recorded.committed.is_none_or(|kept| kept == 0.0 || kept >= wall),
    };
    let wall = (ad.number(Key::LastRemoteWallClockTime))
        .or(recorded.wall.filter(is_only_run))
        .or_else(|| elapsed(run.get(Start), job.get(End)).or(recorded.committed).filter(|_| has_exited));
    let earlier = recorded.wall.zip(wall).map(|(all, last)| all - last);
    run.set(Wall, wall.filter(|&wall| wall != 0.0 || run.has(Start) || run.get(Run) > Some(0.0)));
    if recorded.has_reconnected {
        let vacated = ad.positive(Key::LastVacateTime).filter(|&time| Some(time) >= run.get(Start));
        let end =
            if has_exited { job.get(End) } else { vacated.or(since.filter(|_| previous == Some(RUNNING))) };
        run.set(Wall, elapsed(run.get(Start), end).filter(|&whole| Some(whole) > wall));
    }
    if has_exited {
        run.set(End, job.get(End));
        run.outcome = job.status;
    } else {
        run.set(End, run.get(Start).zip(run.get(Wall)).map(|(start, wall)| start + wall));
        let ended_by_status = run.get(End).zip(since).is_some_and(|(end, since)| since - end <= SAME_MOMENT);
        let outcome = if job.status == Some(State::Idle) { Some(State::Evicted) } else { job.status };
        run.outcome = outcome.filter(|_| ended_by_status);
    }
    run.set(Wasted, has_exited.then_some(0.0));
    (job.get(End).or(now).or(since), earlier)
}

/// An ad that was written as a run ended, before the queue had taken that in. Returns when.
fn from_run(ad: &Ad<'_>, job: &mut Facts<'_>, run: &mut Facts<'_>) -> Option<f64> {
    run.set(End, ad.positive(Key::EpochWriteDate).or_else(|| ad.positive(Key::CompletionDate)));
    run.set(Wall, run.between(Start, End));
    // The time stays in the ad for later runs, but the code does not.
    let vacated = ad.positive(Key::LastVacateTime).is_some_and(|time| {
        Some(time) > run.get(Start)
            || (Some(time) == run.get(End) && ad.number(Key::VacateReasonCode).is_some())
    });
    run.outcome = if ad.amount(Key::HoldReasonCode).is_some() {
        Some(State::Held)
    } else if ad.text(Key::RemoveReason).is_some() {
        Some(State::Removed)
    } else if vacated {
        Some(State::Evicted)
    } else {
        exit(ad, job)
    };
    // The ad of an evicted run does not say if the job was then held, removed or left idle.
    job.status = run.outcome.filter(|&outcome| outcome != State::Evicted);
    job.set(End, run.get(End).filter(|_| job.status.is_some_and(State::is_final)));
    run.set(Wasted, run.outcome.is_some_and(State::is_exit).then_some(0.0));
    run.get(End)
}

/// Sets the job's wall and wasted time, given the wall time of the runs before the latest.
fn totals(ad: &Ad<'_>, recorded: &Recorded, earlier: Option<f64>, job: &mut Facts<'_>, run: &mut Facts<'_>) {
    // The part of this run before a reconnection may have been recorded as if it were an earlier run.
    let room = elapsed(job.get(Start), run.get(Start)).filter(|_| recorded.has_reconnected);
    let earlier = earlier.map(|earlier| room.map_or(earlier, |room| earlier.min(room)));
    let wall = match (earlier, run.get(Wall)) {
        (Some(earlier), Some(last)) => Some(earlier + last),
        (Some(0.0), None) if run.outcome == Some(State::Running) => None,
        (_, last) => {
            recorded.wall.or(recorded.committed.filter(|&kept| last.is_some_and(|last| kept > last)))
        }
    };
    job.set(Wall, wall);

    let checkpointed = elapsed(run.get(Start), ad.positive(Key::JobLastCheckpointTime)).unwrap_or(0.0);
    let lost = |wall: Option<f64>, kept: Option<f64>| Some((wall? - kept?).max(0.0));
    if run.outcome == Some(State::Running) {
        // The queue has no time of the last checkpoint, but a job that still runs has sent no other output.
        let sent = elapsed(run.get(Start), ad.positive(Key::TransferOutFinished));
        let checkpointed = sent.unwrap_or(checkpointed);
        run.set(Wasted, 0.0);
        job.set(Wasted, lost(earlier, recorded.committed.map(|kept| (kept - checkpointed).max(0.0))));
    } else if run.has(Wasted) {
        // All of the run that exited was kept. Its own ad has committed only its checkpoints so far.
        let is_own_ad = ad.positive(Key::EpochWriteDate).is_some();
        let of_this_run = if is_own_ad { checkpointed } else { run.get(Wall).unwrap_or(0.0) };
        job.set(Wasted, lost(earlier, Some((recorded.committed.unwrap_or(0.0) - of_this_run).max(0.0))));
    } else {
        job.set(Wasted, lost(wall, recorded.committed));
        let unsaved = lost(run.get(Wall), Some(checkpointed));
        run.set(Wasted, unsaved.map(|unsaved| unsaved.min(job.get(Wasted).unwrap_or(unsaved))));
    }
}

fn counts(ad: &Ad<'_>, job: &mut Facts<'_>, run: &mut Facts<'_>) {
    let has_exited = run.outcome.is_some_and(State::is_exit);
    let executed_before =
        ad.positive(Key::JobCurrentStartExecutingDate).is_some_and(|time| Some(time) < run.get(Start));
    run.set(Starts, f64::from(has_exited || (job.get(Starts) != Some(0.0) && !executed_before)));
    let vacated = ad.positive(Key::LastVacateTime);
    // A hold or a removal may or may not be logged as an eviction, depending on who asked for it.
    let has_ended_early = run.has(Start) && !has_exited && run.outcome != Some(State::Running);
    let was_evicted = run.outcome == Some(State::Evicted) && vacated >= run.get(Start);
    run.set(Evictions, if has_ended_early { was_evicted.then_some(1.0) } else { Some(0.0) });
    let is_undisturbed = run.get(Run) <= Some(1.0) && vacated.is_none() && !has_ended_early;
    job.set(Evictions, ad.amount(Key::NumVacates).or(is_undisturbed.then_some(0.0)));
}

fn exit(ad: &Ad<'_>, job: &mut Facts<'_>) -> Option<State> {
    if ad.is_true(Key::ExitBySignal) {
        job.set(Signal, ad.number(Key::ExitSignal));
        return Some(State::Failed);
    }
    let code = ad.number(Key::ExitCode)?;
    job.set(ExitCode, code);
    Some(if code == 0.0 { State::Succeeded } else { State::Failed })
}
