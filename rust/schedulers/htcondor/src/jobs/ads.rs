//! Makes one job of its ads, which may be from history, the queue and each of its runs.

use bumpalo::Bump;
use jobs::facts::Fact::*;
use jobs::facts::{DESCRIPTION, EVERYTHING, EXIT, Facts, HOLD, PEAKS, RESOURCES, SLOT, State, set};

use super::update::{Update, UpdateKind};
use super::{Job, TOTAL_RECEIVED, TOTAL_SAVED, TOTAL_SENT};

/// Its memory serves one job after another.
#[derive(Default)]
pub struct Ads<'a> {
    updates: Vec<Update<'a>>,
    pub job: Job<'a>,
}

impl<'a> Ads<'a> {
    /// Makes `self.job`, and says whether there were any ads.
    pub fn read(&mut self, ads: impl Iterator<Item = Update<'a>>, bump: &'a Bump) -> bool {
        let Ads { updates, job: Job { facts: job, runs } } = self;
        updates.clear();
        updates.extend(ads);
        // The best comes last: the ad from history, or else the latest.
        updates.sort_by_key(|ad| {
            let is_history = ad.kind == UpdateKind::JobAd && Facts::packed_has(ad.facts, End);
            (is_history, ad.kind != UpdateKind::StartdAd, ad.second(), ad.kind)
        });
        let Some((best, others)) = updates.split_last() else { return false };
        runs.clear();
        let packed_run = job.unpack(best.facts);
        push_run(packed_run, job, runs);
        for ad in others.iter().rev() {
            let mut other = Facts::default();
            let packed_run = other.unpack(ad.facts);
            job.fill(&other, DESCRIPTION | RESOURCES | SLOT | PEAKS | set(&[Start]), bump);
            push_run(packed_run, &other, runs);
        }
        remove_repeats(runs, bump);
        complete(runs, job.status.is_some_and(State::is_exit));
        true
    }
}

/// Adds an ad's run, if it has one, with what the ad says only of the job.
#[inline]
fn push_run<'a>(packed: &'a [u8], job: &Facts<'a>, runs: &mut Vec<Facts<'a>>) {
    if packed.is_empty() {
        return;
    }
    runs.push(Facts::default());
    let Some(run) = runs.last_mut() else { return };
    run.unpack(packed);
    run.copy(job, DESCRIPTION | RESOURCES | SLOT | EXIT | set(&[MemoryUsed, DiskUsed]));
    run.set(TOTAL_SENT, job.get(Sent));
    run.set(TOTAL_RECEIVED, job.get(Received));
}

/// Puts runs in order, once each. Of those that are the same, the first is trusted most.
fn remove_repeats<'a>(runs: &mut Vec<Facts<'a>>, bump: &'a Bump) {
    let key =
        |run: &Facts<'_>| (run.get(Start).map(|start| start as i64), run.get(Run).map(|run| run as i64));
    runs.sort_by_key(key);
    runs.dedup_by(|other, run| {
        let is_same = if run.has(Start) { key(run).0 == key(other).0 } else { key(run) == key(other) };
        if is_same {
            run.fill(
                other,
                if run.outcome.is_none() { EVERYTHING } else { !(EXIT | HOLD | set(&[Reason])) },
                bump,
            );
            run.outcome = run.outcome.or(other.outcome.filter(|&outcome| outcome != State::Running));
        }
        is_same
    });
}

/// Sets what only the runs before and after can tell of each run.
fn complete(runs: &mut [Facts<'_>], job_has_exited: bool) {
    let count = runs.len();
    let (mut number, mut totals) = (0.0, [Some(0.0); 3]);
    for (index, run) in runs.iter_mut().enumerate() {
        // An ad has the bytes, and the saved work, of all runs so far.
        let follows = run.get(Run).is_none_or(|run| run == number + 1.0);
        let before =
            std::mem::replace(&mut totals, [TOTAL_SENT, TOTAL_RECEIVED, TOTAL_SAVED].map(|f| run.get(f)));
        let [sent, received, saved] =
            [0, 1, 2].map(|at| Some(totals[at]? - before[at]?).filter(|&more| follows && more >= 0.0));
        run.set(Sent, sent);
        run.set(Received, received);
        number = run.get(Run).unwrap_or(number + 1.0);
        if (index + 1 < count || !job_has_exited) && run.outcome.is_some_and(State::is_exit) {
            run.outcome = Some(State::Requeued);
            run.set(Wasted, run.get(Wall));
            run.set(Evictions, 1.0);
        } else if index + 1 < count && run.outcome == Some(State::Running) {
            run.outcome = None;
            run.forget(set(&[Wall, Wasted]));
        }
        if !run.outcome.is_some_and(|outcome| outcome.is_exit() || outcome == State::Running) {
            run.set(Wasted, run.get(Wall).zip(saved).map(|(wall, saved)| (wall - saved).max(0.0)));
        }
    }
}
