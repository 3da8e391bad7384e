//! Holds the rows of jobs that are not complete: parallel tasks, interim usage and requeued attempts.

use std::collections::VecDeque;

use super::entries::{Entries, Held, Role};
use super::holding::Holding;
use super::repeats::Repeats;
use super::settled::{Job, Settled};
use crate::view::facts::Fact::*;
use crate::view::facts::Facts;

/// A task's row may be written this many rows after that of its job.
const LATEST_TASK: u64 = 4096;

/// Requeuing gives a job a new submission time, this close to the end of its last run. A job in the error
/// state gets it when somebody clears the state. Job numbers take longer than this to wrap.
const LONGEST_REQUEUE: f64 = 7.0 * 86400.0;

#[derive(Default)]
pub struct Ledger {
    /// Pieces whose jobs may yet get a late task, each after the number of its first row.
    waiting: VecDeque<(u64, Entries)>,
    rows_seen: u64,
    held: Holding,
    repeats: Repeats,
    /// The time of the latest settled row, for rows that have none.
    clock: f64,
}

impl Ledger {
    pub fn add(&mut self, path: &str, is_only_file: bool, mut entries: Entries) {
        if entries.list.is_empty() {
            return;
        }
        self.repeats.enter(path);
        for index in 0..entries.list.len() {
            let entry = &mut entries.list[index];
            let is_part = entry.role.is_part_of_run();
            if !is_only_file && self.repeats.is_repeat(entry) {
                entry.role = if is_part { entry.role } else { Role::Repeat };
            } else if is_part {
                self.held.of(entry.id).push(entries.hold(self.rows_seen, index));
            }
        }
        let first = self.rows_seen;
        self.rows_seen += entries.list.len() as u64;
        self.waiting.push_back((first, entries));
    }

    /// The next jobs that no row to come can change.
    pub fn settle(&mut self, input_has_ended: bool) -> Option<Settled> {
        let Some((first, entries)) = self.waiting.front() else {
            return (input_has_ended && !self.held.is_empty()).then(|| self.unfinished());
        };
        if !input_has_ended && self.rows_seen < first + entries.list.len() as u64 + LATEST_TASK {
            return None;
        }
        let (first, mut entries) = self.waiting.pop_front()?;
        let mut jobs = Vec::new();
        for index in 0..entries.list.len() {
            let entry = &mut entries.list[index];
            if entry.time > 0.0 {
                self.clock = entry.time;
            } else {
                entry.time = self.clock;
            }
            if entry.role == Role::Last && !self.held.has(entry.id) {
                match jobs.last_mut() {
                    Some(Job::Whole(indexes)) if indexes.end == index => indexes.end += 1,
                    _ => jobs.push(Job::Whole(index..index + 1)),
                }
            } else if !entry.role.is_part_of_run() {
                self.gather(entries.hold(first, index), &mut jobs);
            }
        }
        Some(Settled { entries, jobs })
    }

    /// Puts the row of a run with the held rows of its job. Earlier ones of another job with the same id
    /// can get nothing more, and are a job as they stand.
    fn gather(&mut self, row: Held, jobs: &mut Vec<Job>) {
        let (id, run) = (row.entry.id, row.facts());
        let mut job = self.held.take(id);
        let attempts =
            job.iter().rposition(|held| !held.entry.role.is_part_of_run()).map_or(0, |last| last + 1);
        let (mut parts, mut later) = (job.split_off(attempts), Vec::new());
        later.extend(parts.extract_if(.., |part| {
            let facts = part.facts();
            let may_be_late = part.entry.role == Role::Task && part.number <= row.number + LATEST_TASK;
            match (part.number > row.number, is_part_of(&facts, &run)) {
                (true, belongs) => !(belongs && may_be_late),
                (false, belongs) => !belongs && run.has(End) && facts.get(Start) > run.get(End),
            }
        }));
        if row.entry.role == Role::Repeat {
            // The earlier file's row has the usage that interim rows give in instalments.
            job.extend(parts.into_iter().filter(|part| !is_part_of(&part.facts(), &run)));
        } else {
            let mut other = Vec::new();
            if !job.last().is_some_and(|earlier| is_retried_by(earlier, &run)) {
                std::mem::swap(&mut job, &mut other);
            }
            for part in parts {
                if is_part_of(&part.facts(), &run) { &mut job } else { &mut other }.push(part);
            }
            jobs.extend((!other.is_empty()).then_some(Job::Gathered(other)));
            let is_last = row.entry.role == Role::Last;
            job.push(row);
            jobs.extend(is_last.then(|| Job::Gathered(std::mem::take(&mut job))));
        }
        job.append(&mut later);
        if !job.is_empty() {
            *self.held.of(id) = job;
        }
    }

    fn unfinished(&mut self) -> Settled {
        Settled { jobs: self.held.take_all().into_iter().map(Job::Gathered).collect(), ..Settled::default() }
    }
}

fn is_part_of(part: &Facts<'_>, run: &Facts<'_>) -> bool {
    let in_order =
        |first: Option<f64>, second| first.zip(second).is_none_or(|(first, second)| first <= second);
    // Hosts' clocks differ, so times decide only if the submission time is missing or another.
    part.text(Owner) == run.text(Owner)
        && (part.get(Submit) == run.get(Submit)
            || (in_order(run.get(Submit), part.get(End)) && in_order(part.get(Start), run.get(End))))
}

fn is_retried_by(earlier: &Held, run: &Facts<'_>) -> bool {
    let (attempt, time) = (earlier.facts(), earlier.entry.time);
    let may_be_resubmitted = earlier.entry.role == Role::Requeued || !attempt.has(Submit);
    let is_soon = |submitted: f64| time == 0.0 || (submitted - time).abs() <= LONGEST_REQUEUE;
    (attempt.text(Owner), attempt.text(JobName)) == (run.text(Owner), run.text(JobName))
        && run.get(Submit).is_none_or(|submitted| {
            attempt.get(Submit) == Some(submitted) || (may_be_resubmitted && is_soon(submitted))
        })
}
