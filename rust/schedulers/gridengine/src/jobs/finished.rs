//! Makes the runs of jobs that are complete.

use std::ops::Range;

use bumpalo::Bump;
use jobs::facts::Fact::*;
use jobs::facts::{DESCRIPTION, EXIT, Facts, State, set};
use jobs::{FinishedJobs, JobId, JobRows, Updates};

use super::update::{Role, Update, WaitingRow};

pub struct Finished {
    pub updates: Updates,
    pub jobs: Vec<Job>,
}

pub enum Job {
    /// The updates at these indexes, each of which is a job.
    Whole(Range<usize>),
    /// Runs, each after its parts.
    Gathered(JobId, Vec<WaitingRow>),
}

impl FinishedJobs for Finished {
    fn rows<'a>(&'a self, rows: &mut JobRows<'a, '_>) {
        let mut runs = Vec::new();
        for job in &self.jobs {
            match job {
                Job::Whole(indexes) => {
                    for index in indexes.clone() {
                        let update = Update::of(self.updates.get(index));
                        rows.job_of_one_run(self.updates.id(index), |run| update.unpack(run));
                    }
                }
                Job::Gathered(id, gathered) => {
                    runs.clear();
                    runs.extend(gathered.split_inclusive(|row| !row.role.is_part_of_run()).map(run));
                    rows.job(*id, &mut job_of(&mut runs, rows.bump), &mut runs);
                }
            }
        }
    }
}

/// A run from its parts and then its own row, which is missing if it has not ended.
fn run(rows: &[WaitingRow]) -> Facts<'_> {
    let (last, parts) = (&rows[rows.len() - 1], &rows[..rows.len() - 1]);
    let mut run = last.facts();
    for part in parts {
        let facts = part.facts();
        run.combine(&facts, set(&[Cpu]), |total, more| total + more);
        run.combine(&facts, set(&[Start]), f64::min);
        // The tasks' peaks are added, as Grid Engine does when it writes one row for them all.
        run.combine(
            &facts,
            set(&[MemoryUsed]),
            |a, b| if part.role == Role::Task { a + b } else { a.max(b) },
        );
    }
    if last.role.is_part_of_run() {
        run.forget(EXIT | set(&[End, Wall, Wasted, Reason, OutOfMemory]));
        run.outcome = Some(State::Running);
    }
    run
}

fn job_of<'a>(runs: &mut [Facts<'a>], bump: &'a Bump) -> Facts<'a> {
    let mut job = Facts::default();
    runs.iter().for_each(|run| job.update(run, DESCRIPTION, bump));
    job.set(Submit, runs.iter().find_map(|run| run.get(Submit)));
    let Some((last, earlier)) = runs.split_last_mut() else { return job };
    for run in earlier.iter_mut().filter(|run| run.outcome == Some(State::Failed)) {
        run.set(Wasted, run.get(Wall));
    }
    job.status = last.outcome.map(|outcome| if outcome == State::Requeued { State::Idle } else { outcome });
    job.copy(
        last,
        set(&[Reason]) | if job.status.is_some_and(State::is_final) { EXIT | set(&[End]) } else { 0 },
    );
    job
}
