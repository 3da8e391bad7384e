//! Holds the rows of jobs that may not be complete: parallel tasks, interim usage, and runs that may be repeated.

use std::collections::VecDeque;

use base::Result;
use engine::Wait;
use jobs::facts::Fact::*;
use jobs::facts::Facts;
use jobs::{FileUpdates, FinishedJobs, JobId, JobState, Updates};

use super::finished::{Finished, Job};
use super::repeats::Repeats;
use super::update::{Role, Update, WaitingRow};
use super::waiting::WaitingRows;

/// A task's row may be written this many rows after that of its job.
const LATEST_TASK: u64 = 4096;

/// Requeuing gives a job a new submission time, this close to the end of its last run. A job in the error
/// state gets it when somebody clears the state. Job numbers take longer than this to wrap.
const LONGEST_REQUEUE: f64 = 7.0 * 86400.0;

const JOBS_PER_MORSEL: usize = 1024;

#[derive(Default)]
pub struct PendingJobs {
    /// Rows whose jobs may yet get a late task, each lot after the number of its first row.
    recent: VecDeque<(u64, Updates)>,
    rows_seen: u64,
    waiting: WaitingRows,
    repeats: Repeats,
    /// The time of the latest row that has left `recent`, for rows that have none.
    clock: f64,
    input_has_ended: bool,
    /// The jobs that were still waiting at the end.
    last_jobs: Option<std::vec::IntoIter<(JobId, Vec<WaitingRow>)>>,
}

impl JobState for PendingJobs {
    fn apply(
        &mut self,
        FileUpdates { path, is_only_file, mut updates, .. }: FileUpdates,
        _: Wait<'_>,
    ) -> Result<()> {
        self.repeats.enter(&path);
        for index in 0..updates.len() {
            let update = Update::of(updates.get(index));
            match (!is_only_file && self.repeats.is_repeat(&update), update.role.is_part_of_run()) {
                (true, false) => Update::mark_as_repeat(updates.get_mut(index)),
                (false, true) => {
                    self.waiting
                        .of(updates.id(index))
                        .push(WaitingRow::new(self.rows_seen + index as u64, update));
                }
                _ => {}
            }
        }
        let first = self.rows_seen;
        self.rows_seen += updates.len() as u64;
        self.recent.push_back((first, updates));
        Ok(())
    }

    fn finish(&mut self, _: Wait<'_>) -> Result<()> {
        self.input_has_ended = true;
        Ok(())
    }

    fn take_finished(&mut self) -> Option<Box<dyn FinishedJobs>> {
        let Some((first, updates)) = self.recent.front() else {
            self.input_has_ended.then_some(())?;
            let last_jobs = self.last_jobs.get_or_insert_with(|| self.waiting.take_all().into_iter());
            let jobs: Vec<_> =
                last_jobs.take(JOBS_PER_MORSEL).map(|(id, rows)| Job::Gathered(id, rows)).collect();
            return (!jobs.is_empty()).then(|| Box::new(Finished { updates: Updates::default(), jobs }) as _);
        };
        if !self.input_has_ended && self.rows_seen < first + updates.len() as u64 + LATEST_TASK {
            return None;
        }
        let (first, updates) = self.recent.pop_front()?;
        let mut jobs = Vec::new();
        for index in 0..updates.len() {
            let (id, mut update) = (updates.id(index), Update::of(updates.get(index)));
            self.clock = if update.time > 0.0 { update.time } else { self.clock };
            update.time = self.clock;
            if update.role == Role::Last && !self.waiting.has(id) {
                match jobs.last_mut() {
                    Some(Job::Whole(indexes)) if indexes.end == index => indexes.end += 1,
                    _ => jobs.push(Job::Whole(index..index + 1)),
                }
            } else if !update.role.is_part_of_run() {
                self.gather(id, WaitingRow::new(first + index as u64, update), &mut jobs);
            }
        }
        Some(Box::new(Finished { updates, jobs }))
    }
}

impl PendingJobs {
    /// Puts the row of a run with the waiting rows of its job. Earlier ones of another job with the same id
    /// can get nothing more, and are a job as they stand.
    fn gather(&mut self, id: JobId, row: WaitingRow, jobs: &mut Vec<Job>) {
        let mut job = self.waiting.take(id);
        if job.is_empty() && row.role != Role::Repeat {
            return *self.waiting.of(id) = vec![row];
        }
        let run = row.facts();
        let attempts = job.iter().rposition(|row| !row.role.is_part_of_run()).map_or(0, |last| last + 1);
        let (mut parts, mut later) = (job.split_off(attempts), Vec::new());
        later.extend(parts.extract_if(.., |part| {
            let facts = part.facts();
            // A job that failed may run again, and have new tasks, under the same submission time.
            let may_be_of_rerun = row.role != Role::Last && facts.get(Start) > run.get(End);
            let may_be_late =
                part.role == Role::Task && part.number <= row.number + LATEST_TASK && !may_be_of_rerun;
            match (part.number > row.number, is_part_of(&facts, &run)) {
                (true, belongs) => !(belongs && may_be_late),
                (false, belongs) => !belongs && run.has(End) && facts.get(Start) > run.get(End),
            }
        }));
        if row.role == Role::Repeat {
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
            jobs.extend((!other.is_empty()).then_some(Job::Gathered(id, other)));
            let is_last = row.role == Role::Last;
            job.push(row);
            jobs.extend(is_last.then(|| Job::Gathered(id, std::mem::take(&mut job))));
        }
        job.append(&mut later);
        if !job.is_empty() {
            *self.waiting.of(id) = job;
        }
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

fn is_retried_by(earlier: &WaitingRow, run: &Facts<'_>) -> bool {
    let (attempt, time) = (earlier.facts(), earlier.time);
    let may_follow = |submitted: f64| match attempt.get(Submit) {
        Some(first) => {
            first == submitted
                || (earlier.role == Role::Requeued && (submitted - time).abs() <= LONGEST_REQUEUE)
        }
        // The job may have waited any length of time before an attempt that recorded no times.
        None => time == 0.0 || submitted <= time + LONGEST_REQUEUE,
    };
    (attempt.text(Owner), attempt.text(JobName)) == (run.text(Owner), run.text(JobName))
        && run.get(Submit).is_none_or(may_follow)
}
