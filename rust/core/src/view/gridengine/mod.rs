//! Makes jobs of accounting rows. Most rows are a whole job; the [`Ledger`] brings the others together.

mod holding;
mod ledger;
mod repeats;

use std::ops::Range;

use bumpalo::Bump;
use serde::{Deserialize, Serialize};

pub use self::ledger::Ledger;
use super::facts::Fact::*;
use super::facts::{DESCRIPTION, EXIT, FactSet, Facts, PEAKS, Places, SLOT, State, ratio, set};
use super::job_id::JobId;
use super::rows::Rows;
use crate::Result;
use crate::query::pack::Slices;

/// What a row is to its job.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// The run that ended the job.
    Last,
    /// A run after which the job went back to the queue.
    Requeued,
    /// An attempt that failed before the job ran, and may be made again.
    NotStarted,
    /// The usage of one task of a parallel run.
    Task,
    /// The usage of a run up to some midnight.
    Interim,
    /// An earlier file has this row too.
    Repeat,
}

impl Role {
    fn is_part_of_run(self) -> bool {
        matches!(self, Role::Task | Role::Interim)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    pub id: JobId,
    pub role: Role,
    /// The end, or failing that the submission, or 0.
    pub time: f64,
    /// The same for a row of an accounting file and its twin in the reporting file.
    pub fingerprint: u64,
}

/// What a row can say.
const PLACES: Places<14, 7> = Places {
    numbers: [
        ExitCode,
        Signal,
        Submit,
        Start,
        End,
        Wall,
        Wasted,
        Cpu,
        Cpus,
        Gpus,
        MemoryUsed,
        MemoryRequested,
        Starts,
        Evictions,
    ],
    texts: [Owner, Group, Project, JobName, Queue, Host, Own],
};

/// Rows, each with its packed facts.
#[derive(Default, Serialize, Deserialize)]
pub struct Entries {
    list: Vec<Entry>,
    facts: Slices,
}

impl Entries {
    /// Keeps the `wanted` facts of the run, and those that tell whose it is.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry, run: &Facts<'_>, wanted: FactSet) {
        self.list.push(entry);
        run.pack_in(&PLACES, wanted | set(&[Owner, JobName]), &mut self.facts.bytes);
        self.facts.close();
    }

    /// The entries so far, leaving room for as many again.
    pub fn take(&mut self) -> Entries {
        let room = Vec::with_capacity(self.list.len());
        Entries {
            list: std::mem::replace(&mut self.list, room),
            facts: self.facts.take().unwrap_or_default(),
        }
    }
}

/// A row that waits for the rest of its job.
struct Held {
    /// Counts all rows of the input.
    number: u64,
    entry: Entry,
    packed: Box<[u8]>,
}

impl Held {
    fn facts(&self) -> Facts<'_> {
        let mut facts = Facts::default();
        facts.unpack_from(&PLACES, &self.packed);
        facts
    }
}

/// Complete jobs.
#[derive(Default)]
pub struct Settled {
    entries: Entries,
    jobs: Vec<Job>,
}

enum Job {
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
                        let (id, packed) = (self.entries.list[index].id, self.entries.facts.get(index));
                        if rows.wants_runs() {
                            let mut job = Facts::default();
                            whole(packed, &mut job);
                            rows.job(id, &job, &mut [job.clone()])?;
                        } else {
                            rows.job_in_place(id, |job| whole(packed, job))?;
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
}

/// Makes `job` the job of one row.
#[inline(always)]
fn whole<'a>(packed: &'a [u8], job: &mut Facts<'a>) {
    job.unpack_from(&PLACES, packed);
    job.status = job.outcome;
    job.set(LastWall, job.get(Wall));
    job.set(Load, ratio(job.get(Cpu), job.get(Wall)));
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
