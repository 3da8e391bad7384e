//! Joins what a job's log says with what its ads say.

use bumpalo::Bump;
use jobs::facts::Fact::*;
use jobs::facts::{DESCRIPTION, EXIT, Facts, HOLD, PEAKS, RESOURCES, SLOT, SPANS, State, set};

use super::{Job, SAME_MOMENT, scale_by_nodes};

/// Makes `log` the job of both. `trusts_ads` if they are from history, or are later than a log that saw no end.
pub fn reconcile<'a>(log: &mut Job<'a>, ads: &mut Job<'a>, trusts_ads: bool, bump: &'a Bump) {
    let same_stage = log.facts.has(End) && ads.facts.has(End);
    let last_runs = log.runs.last().zip(ads.runs.last());
    let in_same_run = last_runs.is_some_and(|(a, b)| is_open(a) && is_open(b) && lies_in(a, b));
    let after_same_run = last_runs.is_some_and(|(a, b)| !is_open(a) && !is_open(b) && lies_in(a, b));
    // Only the queue has the CPU time of a run under way, so it is preferred unless it is older.
    let is_as_late = ads.facts.get(AsOf).map(|time| time + SAME_MOMENT) >= log.facts.get(AsOf);
    let trusts_ads = trusts_ads || (in_same_run && is_as_late);
    let log_is_whole = log.facts.has(Submit) && (same_stage || in_same_run || !trusts_ads);
    let count = log.facts.get(Run).unwrap_or(0.0).max(ads.facts.get(Run).unwrap_or(0.0));
    let holds = count_holds(log, &ads.facts).filter(|_| log_is_whole);
    // A DAG's log does not say on how many machines a parallel job ran.
    if let Some(nodes) = ads.facts.get(Multiplier).filter(|_| !log.facts.has(Multiplier)) {
        log.runs.iter_mut().chain([&mut log.facts]).for_each(|facts| scale_by_nodes(facts, Some(nodes)));
    }
    join_runs(log, ads, trusts_ads, log_is_whole, bump);
    if trusts_ads && log_is_whole {
        credit_unlogged_checkpoints(&mut log.runs, &ads.facts);
    }

    ads.facts.copy(&log.facts, SPANS);
    if trusts_ads {
        std::mem::swap(&mut log.facts, &mut ads.facts);
    }
    let (job, other) = (&mut log.facts, &ads.facts);
    // Totals are taken only from a source that saw the job at the same stage.
    let lasting = DESCRIPTION | RESOURCES | SLOT | PEAKS | HOLD | set(&[Start]);
    job.fill(other, if same_stage { !(EXIT | set(&[Reason, AsOf])) } else { lasting }, bump);
    // A log lacks the CPU time of a run that a policy held, or whose shadow failed.
    job.fill(other, if after_same_run { set(&[Cpu]) } else { 0 }, bump);
    if same_stage && job.status.is_none() {
        job.status = other.status;
        job.copy(other, EXIT);
    }
    if job.status == other.status {
        job.fill(other, set(&[Reason]), bump);
    }
    job.replace(Run, (!log_is_whole).then_some(count));
    job.set(Holds, holds);
}

/// The log lacks a hold that the job was submitted with. The schedd counts twice a hold that a policy put on a
/// running job, which is logged without an eviction.
fn count_holds(log: &Job<'_>, recorded: &Facts<'_>) -> Option<f64> {
    let is_doubled = |run: &&Facts<'_>| run.outcome == Some(State::Held) && run.get(Evictions) == Some(0.0);
    let counted = recorded.get(Holds).unwrap_or(0.0) - log.runs.iter().filter(is_doubled).count() as f64;
    Some(log.facts.get(Holds)?.max(counted))
}

fn join_runs<'a>(log: &mut Job<'a>, ads: &mut Job<'a>, trusts_ads: bool, log_is_whole: bool, bump: &'a Bump) {
    let (logged, last) = (log.runs.len(), ads.runs.len().saturating_sub(1));
    let end_together = log.facts.has(End) && ads.facts.has(End);
    let mut from = 0;
    for (index, recorded) in ads.runs.iter().enumerate() {
        let same = (from..logged).filter(|&at| lies_in(&log.runs[at], recorded));
        let nearest = same.min_by_key(|&at| distance(&log.runs[at], recorded));
        match nearest.or(logged.checked_sub(1).filter(|&at| end_together && index == last && at >= from)) {
            Some(at) => {
                join(&mut log.runs[at], recorded, trusts_ads, bump);
                from = at + 1;
            }
            None if log_is_whole => {}
            None => log.runs.push(recorded.clone()),
        }
    }
    if log.runs.len() > logged {
        log.runs.sort_by_key(|run| run.get(Start).or(run.get(End)).map_or(i64::MAX, |time| time as i64));
    }
    // The ads show that a run which the log left open has ended, but not when.
    let is_running = matches!(ads.facts.status, Some(State::Running | State::Suspended));
    let ended = log.runs.len().saturating_sub(usize::from(is_running || !trusts_ads));
    for run in log.runs[..ended].iter_mut().filter(|run| run.outcome == Some(State::Running)) {
        run.outcome = None;
        run.forget(set(&[Wall, Wasted]));
    }
    if log_is_whole {
        log.runs.iter_mut().for_each(|run| run.forget(set(&[Run])));
    }
}

/// A DAG's log has no checkpoints. What the ad has as saved, beyond what the runs show, was not wasted.
fn credit_unlogged_checkpoints(runs: &mut [Facts<'_>], recorded: &Facts<'_>) {
    let saved = |facts: &Facts<'_>| Some(facts.get(Wall)? - facts.get(Wasted)?);
    let mut unlogged = saved(recorded).unwrap_or(0.0) - runs.iter().filter_map(saved).sum::<f64>();
    for run in runs.iter_mut().rev().filter(|run| saved(run) == Some(0.0)) {
        if let Some(wasted) = run.get(Wasted).filter(|_| unlogged > SAME_MOMENT) {
            run.set(Wasted, (wasted - unlogged).max(0.0));
            unlogged -= wasted;
        }
    }
}

fn is_open(run: &Facts<'_>) -> bool {
    run.outcome == Some(State::Running)
}

/// An ad's run begins before the log's, because it includes the transfer of input.
fn lies_in(logged: &Facts<'_>, recorded: &Facts<'_>) -> bool {
    let (Some(time), Some(start)) = (logged.get(Start).or(logged.get(End)), recorded.get(Start)) else {
        return false;
    };
    time >= start - SAME_MOMENT && recorded.get(End).is_none_or(|end| time <= end + SAME_MOMENT)
}

fn distance(logged: &Facts<'_>, recorded: &Facts<'_>) -> i64 {
    let apart = |fact| logged.get(fact).zip(recorded.get(fact)).map(|(a, b)| (a - b).abs() as i64);
    apart(End).or(apart(Start)).unwrap_or(i64::MAX)
}

/// The ad has the better times, and the log knows better how the run ended.
fn join<'a>(run: &mut Facts<'a>, recorded: &Facts<'a>, trusts_ads: bool, bump: &'a Bump) {
    if is_open(recorded) && !(trusts_ads && is_open(run)) {
        return run.fill(recorded, DESCRIPTION | RESOURCES | SLOT | set(&[Run]), bump);
    }
    if is_open(run) || run.outcome.is_none() {
        run.forget(set(&[Wall, Wasted]));
        run.update(recorded, !set(&[Starts]), bump);
        run.outcome = recorded.outcome;
        return;
    }
    let is_all_wasted = run.get(Wasted) == run.get(Wall) && !run.outcome.is_some_and(State::is_exit);
    run.fill(recorded, !(EXIT | HOLD | set(&[Reason, Fault, OutOfMemory])), bump);
    run.combine(recorded, set(&[MemoryUsed]), f64::max);
    if trusts_ads {
        let logged_wall = run.get(Wall);
        run.update(
            recorded,
            DESCRIPTION | RESOURCES | SLOT | set(&[Start, End, Wall, MemoryUsed, DiskUsed]),
            bump,
        );
        // A restart of the schedd can lose part of the ad's wall time.
        run.set(Wall, logged_wall.filter(|&wall| Some(wall - SAME_MOMENT) > run.get(Wall)));
    }
    if is_all_wasted {
        // Not every log has the checkpoints. The ad of a run that exited cannot tell that it would be retried.
        let saved = recorded.get(Wall).zip(recorded.get(Wasted)).map(|(wall, wasted)| wall - wasted);
        let saved = saved.filter(|_| !recorded.outcome.is_some_and(State::is_exit)).unwrap_or(0.0);
        run.set(Wasted, run.get(Wall).map(|wall| (wall - saved).max(0.0)));
    }
}
