//! Makes the rows of jobs that are complete.

use std::ops::Range;

use bumpalo::Bump;

use super::entries::{Entries, Held, Role};
use crate::Result;
use crate::view::facts::Fact::*;
use crate::view::facts::{DESCRIPTION, EXIT, Facts, PEAKS, SLOT, State, ratio, set};
use crate::view::rows::Rows;

#[derive(Default)]
pub struct Settled {
    pub(super) entries: Entries,
    pub(super) jobs: Vec<Job>,
}

pub enum Job {
    /// The entries at these indexes, each of which is a job.
    Whole(Range<usize>),
    /// Runs, each after its parts.
    Gathered(Vec<Held>),
}

impl Settled {
    pub fn rows<'a>(&'a self, rows: &mut Rows<'a, '_>) -> Result<()> {
        let mut runs = Vec::new();
        for settled in &self.jobs {
            match settled {
                Job::Whole(indexes) => {
                    for index in indexes.clone() {
                        let id = self.entries.list[index].id;
                        if rows.wants_runs() {
                            let mut job = Facts::default();
                            self.whole(index, &mut job);
                            rows.job(id, &job, &mut [job.clone()])?;
                        } else {
                            rows.job_in_place(id, |job| self.whole(index, job))?;
                        }
                    }
                }
                Job::Gathered(held) => {
                    runs.clear();
                    runs.extend(held.split_inclusive(|row| !row.entry.role.is_part_of_run()).map(run));
                    rows.job(held[0].entry.id, &total(&runs, rows.bump), &mut runs)?;
                }
            }
        }
        Ok(())
    }

    /// Makes `job` the job of one row.
    #[inline(always)]
    fn whole<'a>(&'a self, index: usize, job: &mut Facts<'a>) {
        self.entries.unpack(index, job);
        job.status = job.outcome;
        job.set(LastWall, job.get(Wall));
        job.set(Load, ratio(job.get(Cpu), job.get(Wall)));
    }
}

/// A run from its parts and then its own row, which is missing if it has not ended.
fn run(rows: &[Held]) -> Facts<'_> {
    let (last, parts) = (&rows[rows.len() - 1], &rows[..rows.len() - 1]);
    let mut run = last.facts();
    for part in parts {
        let facts = part.facts();
        run.combine(&facts, set(&[Cpu]), |total, more| total + more);
        run.combine(&facts, set(&[Start]), f64::min);
        // The tasks' peaks are added, as Grid Engine does when it writes one row for them all.
        run.combine(&facts, PEAKS, |a, b| if part.entry.role == Role::Task { a + b } else { a.max(b) });
    }
    if last.entry.role.is_part_of_run() {
        run.forget(EXIT | set(&[End, Wall, Wasted]));
        run.outcome = Some(State::Running);
    }
    run
}

fn total<'a>(runs: &[Facts<'a>], bump: &'a Bump) -> Facts<'a> {
    let (mut job, last) = (Facts::default(), &runs[runs.len() - 1]);
    runs.iter().for_each(|run| job.update(run, (DESCRIPTION | SLOT) & !set(&[Submit]), bump));
    job.add_runs(runs, &mut (0.0, 0.0));
    job.status = match last.outcome {
        Some(State::Requeued) if job.has(Start) => Some(State::Idle),
        Some(State::Requeued) => Some(State::Failed),
        outcome => outcome,
    };
    if job.status.is_some_and(State::is_final) {
        job.copy(last, EXIT | set(&[End]));
    }
    job
}
