//! Makes a job the sum of its runs.
//!
//! Some sources also record totals for the whole job. What those have beyond the runs is first given to a run, so
//! that the `jobs` and `runs` views always agree.

use bumpalo::Bump;

use super::checks::Limits;
use super::facts::Fact::*;
use super::facts::{DESCRIPTION, Fact, Facts, PEAKS, RESOURCES, SLOT, SUMS, State, set};

/// Differences below this come from rounding.
const NEGLIGIBLE: f64 = 1e-6;

/// Completes `job` and `runs` from each other. Returns what was impossible in them, if anything.
///
/// The job's `Run` is how many runs its source knows of. If fewer are listed, one more is put first to hold the
/// rest; it is the only run with no number.
pub fn add_up<'a>(job: &mut Facts<'a>, runs: &mut Vec<Facts<'a>>, bump: &'a Bump) -> Option<&'static str> {
    let has_rest = job.get(Run) > Some(runs.len() as f64);
    let first_start = runs.iter().filter(|run| has_executed(run)).find_map(|run| run.get(Start));
    // A job's recorded start may be that of an attempt that never executed.
    let first_attempt_failed = match has_rest {
        true => job.has(Starts) && job.get(Starts) == sum(runs, Starts),
        false => runs.first().is_some_and(|run| !has_executed(run)),
    };
    if first_attempt_failed && (first_start.is_some() || !runs.iter().any(has_executed)) {
        job.forget(set(&[Start]));
    }
    job.set(Start, first_start.filter(|&start| job.get(Start).is_none_or(|known| start < known)));
    let mut number = 0.0_f64;
    for run in runs.iter_mut() {
        number = run.get(Run).unwrap_or(0.0).max(number + 1.0);
        run.set(Run, number);
        run.fill(job, DESCRIPTION | RESOURCES, bump);
    }
    runs.iter().for_each(|run| job.copy(run, RESOURCES | SLOT));

    let limits = Limits::of(job, job.get(Wall).or_else(|| sum(runs, Wall)));
    let mut impossible = limits.apply(job);
    runs.iter_mut().for_each(|run| impossible = limits.apply(run).or(impossible));

    if has_rest {
        runs.insert(0, rest(job, first_start, bump));
    }
    if job.known() & SUMS != 0 {
        [Wall, Wasted, Cpu, Sent, Received, Starts, Evictions]
            .into_iter()
            .for_each(|fact| share_out(job, runs, fact));
    }
    // Without the recorded total, a count of the listed runs alone would pass for the whole.
    let uncounted = if has_rest { set(&[Starts, Evictions]) & !job.known() } else { 0 };
    job.forget(runs.iter().fold(0, |known, run| known | run.known()) & SUMS);
    for run in runs.iter_mut() {
        run.forget(uncounted);
        run.set(Wasted, run.get(Wall).filter(|&wall| run.get(Wasted) > Some(wall)));
        job.combine(run, SUMS, |total, more| total + more);
        job.combine(run, PEAKS, f64::max);
    }
    impossible
}

#[inline]
fn has_executed(run: &Facts<'_>) -> bool {
    run.get(Starts) != Some(0.0)
}

/// The run that stands for those that are not listed.
fn rest<'a>(job: &Facts<'a>, first_listed_start: Option<f64>, bump: &'a Bump) -> Facts<'a> {
    let mut rest = Facts::default();
    rest.fill(job, DESCRIPTION | RESOURCES, bump);
    rest.set(Start, job.get(Start).filter(|&start| first_listed_start.is_none_or(|listed| start < listed)));
    rest
}

/// Gives a run what the job's recorded total has beyond the sum of its runs.
#[inline]
fn share_out(job: &Facts<'_>, runs: &mut [Facts<'_>], fact: Fact) {
    let Some(total) = job.get(fact).filter(|_| !runs.is_empty()) else { return };
    let missing = total - sum(runs, fact).unwrap_or(0.0);
    let lacking = runs.iter().position(|run| !run.has(fact) && run.outcome != Some(State::Running));
    if missing > NEGLIGIBLE || (missing >= 0.0 && lacking.is_some_and(|at| !runs[at].has(Run))) {
        // The last run's own values are the ones that sources record best.
        let run = &mut runs[lacking.unwrap_or(runs.len().saturating_sub(2))];
        run.set(fact, run.get(fact).unwrap_or(0.0) + missing);
    }
}

#[inline]
fn sum(runs: &[Facts<'_>], fact: Fact) -> Option<f64> {
    runs.iter().filter_map(|run| run.get(fact)).reduce(|total, more| total + more)
}
