//! Makes one job of its ads, which may be from history, the queue and each of its runs, and of its log.

use bumpalo::Bump;

use super::Account;
use super::note::{Happening, Note};
use crate::view::facts::Fact::*;
use crate::view::facts::{DESCRIPTION, EXIT, Facts, HOLD, PEAKS, SLOT, SPANS, State, set};

#[derive(Default)]
pub struct Ads<'a> {
    notes: Vec<Note<'a>>,
    job: Facts<'a>,
    runs: Vec<Facts<'a>>,
}

impl<'a> Ads<'a> {
    pub fn read(&mut self, ads: impl Iterator<Item = Note<'a>>, bump: &'a Bump) -> Option<Account<'_, 'a>> {
        let Ads { notes, job, runs } = self;
        notes.clear();
        notes.extend(ads);
        // The best comes last: the ad from history, or else the latest.
        notes.sort_by_key(|ad| {
            let is_history = ad.happening == Happening::JobAd && Facts::of(ad.facts).has(End);
            (is_history, ad.happening != Happening::StartdAd, ad.second(), ad.happening)
        });
        let (best, others) = notes.split_last()?;
        runs.clear();
        let run = job.unpack(best.facts);
        runs.extend((!run.is_empty()).then(|| Facts::of(run)));
        for ad in others.iter().rev() {
            let mut other = Facts::default();
            let run = other.unpack(ad.facts);
            job.fill(&other, DESCRIPTION | SLOT | PEAKS | set(&[Start]), bump);
            runs.extend((!run.is_empty()).then(|| Facts::of(run)));
        }
        arrange(runs, bump);
        if let Some(since) = job.get(HeldSince) {
            job.set_times(HeldSpans, &[since], bump);
        }
        if best.happening == Happening::StartdAd {
            job.forget(set(&[Cpu, Evictions]));
            job.add_runs(runs, &mut (0.0, 0.0));
        }
        Some((job, runs))
    }
}

/// Puts runs in order, once each. Of those that are the same, the first is trusted most.
fn arrange<'a>(runs: &mut Vec<Facts<'a>>, bump: &'a Bump) {
    let key =
        |run: &Facts<'_>| (run.get(Start).map(|start| start as i64), run.get(Run).map(|run| run as i64));
    runs.sort_by_key(key);
    runs.dedup_by(|other, run| {
        let is_same = if run.has(Start) { key(run).0 == key(other).0 } else { key(run) == key(other) };
        if is_same {
            run.fill(other, if run.outcome.is_none() { !0 } else { !(EXIT | HOLD) }, bump);
            run.outcome = run.outcome.or(other.outcome.filter(|&outcome| outcome != State::Running));
        }
        is_same
    });
    let count = runs.len();
    let (mut number, mut totals) = (0.0, [Some(0.0); 2]);
    for (index, run) in runs.iter_mut().enumerate() {
        // An ad has the bytes of all runs so far.
        let follows = run.get(Run).is_none_or(|run| run == number + 1.0);
        for (before, (fact, total)) in totals.iter_mut().zip([(Sent, TotalSent), (Received, TotalReceived)]) {
            let bytes = run.get(total).zip(*before).map(|(total, before)| total - before);
            run.set(fact, bytes.filter(|&bytes| follows && bytes >= 0.0));
            *before = run.get(total);
        }
        number = run.get(Run).unwrap_or(number + 1.0);
        if index + 1 < count && run.outcome.is_some_and(State::is_exit) {
            run.outcome = Some(State::Requeued);
            run.set(Wasted, run.get(Wall));
        } else if index + 1 < count && run.outcome == Some(State::Running) {
            run.outcome = None;
        }
    }
}

/// The job as the better of two accounts has it, with its gaps filled from the other. History is best,
/// then a log that saw the end, then whichever is later. The runs are those of the one that has more.
pub fn reconcile<'r, 'a>(
    log: Account<'r, 'a>,
    ads: Account<'r, 'a>,
    from_history: bool,
    ads_are_later: bool,
    bump: &'a Bump,
) -> Account<'r, 'a> {
    let trusts_ads = from_history || (ads_are_later && !log.0.has(End));
    let runs = if ads.1.len() > log.1.len() { ads.1 } else { log.1 };
    ads.0.copy(log.0, SPANS);
    let (job, other) = if trusts_ads { (ads.0, log.0) } else { (log.0, ads.0) };
    // Totals are taken only from an account of the same stage of the job.
    let same_stage = job.has(End) && other.has(End);
    job.fill(other, if same_stage { !EXIT } else { DESCRIPTION | SLOT | PEAKS | HOLD | set(&[Start]) }, bump);
    if same_stage && job.status.is_none() {
        job.status = other.status;
        job.copy(other, EXIT);
    }
    (job, runs)
}
