//! Makes a job and its runs from its updates.

use bumpalo::Bump;
use jobs::facts::Fact::*;
use jobs::facts::{DESCRIPTION, EVERYTHING, EXIT, FactSet, Facts, RESOURCES, State, elapsed, set};

use super::update::{Event, Update};
use super::{EXIT_STATUS, MEMORY_PER_CORE};

/// The `E` record of an aborted run comes within this many seconds. Torque may write none.
const LONGEST_ABORT: f64 = 600.0;

/// A run that seems to go on this long past its time limit has ended, in a file that was not given. The margin is
/// for limits that were raised.
const LONGEST_OVERRUN: f64 = 86_400.0;

/// A copy of a record is looked for among this many of the job's records before it.
const MOST_IN_A_SECOND: usize = 64;

const USAGE: FactSet = set(&[Wall, Cpu, MemoryUsed]);
const MEMORY_REQUEST: FactSet = set(&[MemoryRequested, MemoryResource, Multiplier, MEMORY_PER_CORE]);

pub struct Replay<'a> {
    pub job: Facts<'a>,
    pub runs: Vec<Facts<'a>>,
    /// The last run must have ended, though no record says so.
    pub lacks_end: bool,
    /// The facts of the update at hand.
    facts: Facts<'a>,
    /// There has been a `D` or `A` record, and what the first said.
    deletion: Option<Option<&'a [u8]>>,
    /// When the server gave up the run that is under way.
    aborted: Option<f64>,
    /// The job has had an `E` record, and nothing since has brought it back.
    has_ended: bool,
    bump: &'a Bump,
}

impl<'a> Replay<'a> {
    pub fn new(bump: &'a Bump) -> Replay<'a> {
        let (job, runs, lacks_end, facts, deletion, aborted, has_ended) = Default::default();
        Replay { job, runs, lacks_end, facts, deletion, aborted, has_ended, bump }
    }

    /// Makes `job` and `runs` those of the updates. `last_time` is that of the server's last record.
    pub fn play(&mut self, updates: &[Update<'a>], last_time: Option<f64>) {
        self.job.clear();
        self.runs.clear();
        (self.deletion, self.aborted, self.has_ended) = (None, None, false);
        for (at, update) in updates.iter().enumerate() {
            if !is_copy(update, &updates[..at]) {
                self.apply(update);
            }
        }
        let created =
            updates.iter().find(|update| update.created > 0).map(|update| f64::from(update.created));
        let queued = || Some(updates.iter().find(|update| update.event == Event::Queued)?.time);
        self.job.set(Submit, created.or_else(queued));
        self.finish(last_time, updates.iter().any(|update| update.event == Event::Suspended));
    }

    fn apply(&mut self, update: &Update<'a>) {
        self.facts.unpack(update.facts);
        if update.event == Event::Ended && self.has_ended && self.repeats_the_end() {
            return;
        }
        if self.facts.known() & MEMORY_REQUEST != 0 {
            self.job.forget(MEMORY_REQUEST);
        }
        self.job.update(&self.facts, DESCRIPTION | RESOURCES | MEMORY_REQUEST, self.bump);
        let is_running = self.is_running();
        match update.event {
            Event::Queued if is_running => {}
            Event::Queued => self.enter(State::Idle),
            Event::Started => self.start(update.time),
            Event::Requeued | Event::Ended => self.end(update),
            Event::Deleted | Event::Aborted if !self.has_ended => {
                let reason = *self.deletion.get_or_insert(self.facts.text(Reason));
                if !is_running && self.job.status != Some(State::Removed) {
                    self.enter(State::Removed);
                    self.job.set(End, update.time);
                    self.job.set_text(Reason, reason);
                } else if is_running && update.event == Event::Aborted {
                    self.aborted.get_or_insert(update.time);
                }
            }
            Event::Suspended if !self.has_ended => self.job.status = Some(State::Suspended),
            Event::Resumed if !self.has_ended => self.job.status = Some(State::Running),
            _ => {}
        }
    }

    fn repeats_the_end(&self) -> bool {
        !self.facts.has(Start) || self.facts.get(Start) == self.runs.last().and_then(|run| run.get(Start))
    }

    fn is_running(&self) -> bool {
        self.runs.last().is_some_and(|run| run.outcome == Some(State::Running))
    }

    fn enter(&mut self, status: State) {
        (self.job.status, self.has_ended) = (Some(status), false);
        self.job.forget(EXIT | set(&[End, Reason]));
    }

    fn start(&mut self, time: f64) {
        self.lose_run();
        self.enter(State::Running);
        self.runs.push(self.facts.clone());
        let Some(run) = self.runs.last_mut() else { return };
        run.outcome = Some(State::Running);
        run.set(Start, run.get(Start).unwrap_or(time));
        run.set(Starts, 1.0);
        run.set(Evictions, 0.0);
    }

    /// Ends the run under way, when no record tells how long it was.
    fn lose_run(&mut self) {
        if let Some(run) = self.runs.last_mut().filter(|run| run.outcome == Some(State::Running)) {
            run.outcome = Some(State::Requeued);
            run.set(Evictions, 1.0);
            run.set(Fault, 0.0);
        }
        self.aborted = None;
    }

    fn end(&mut self, update: &Update<'a>) {
        let is_requeued = update.event == Event::Requeued;
        // Torque's `R` is empty, and its `E` for a job that never ran has `start=0`.
        let has_started = self.facts.has(Start) || (is_requeued && !self.facts.has(End));
        let has_run = has_started || update.was_placed;
        if !has_run {
            self.lose_run();
        }
        let mut run = match self.runs.pop_if(|run| run.outcome == Some(State::Running)) {
            Some(mut run) => {
                // Only `S` shows that a job held more than it asked for.
                self.facts.forget(run.known() & set(&[Cpus, MemoryAllocated]));
                if self.facts.known() & MEMORY_REQUEST != 0 {
                    run.forget(MEMORY_REQUEST);
                }
                run.update(&self.facts, EVERYTHING, self.bump);
                run
            }
            None => self.facts.clone(),
        };
        run.set(End, run.get(End).unwrap_or(update.time));
        self.close(&mut run, has_started, is_requeued);
        self.runs.extend(has_run.then_some(run));
    }

    /// Works out how a run with an `End` turned out, and what became of the job.
    fn close(&mut self, run: &mut Facts<'a>, has_started: bool, is_requeued: bool) {
        let status = run.get(EXIT_STATUS);
        run.outcome = match status {
            _ if is_requeued => Some(State::Requeued),
            Some(0.0) if has_started => Some(State::Succeeded),
            _ if self.deletion.is_some() => Some(State::Removed),
            None if has_started => None,
            _ => Some(State::Failed),
        };
        if has_started {
            run.set(Wall, run.get(Wall).or(run.between(Start, End)));
            match status {
                Some(code @ 0.0..=255.0) => run.set(ExitCode, code),
                Some(signal @ 257.0..) => run.set(Signal, signal - 256.0),
                _ => {}
            }
        } else {
            run.forget(USAGE | set(&[Start]));
        }
        let is_negative = status.is_some_and(|status| status < 0.0);
        let is_lost = is_negative || matches!(run.outcome, Some(State::Requeued | State::Removed));
        run.set(Wasted, run.get(Wall).map(|wall| if is_lost { wall } else { 0.0 }));
        run.set(Starts, f64::from(has_started));
        run.set(Evictions, f64::from(is_requeued));
        run.set(Fault, (is_requeued && !run.has(Fault)).then_some(0.0));
        if run.outcome == Some(State::Removed) {
            run.set_text(Reason, self.deletion.flatten());
        } else if let Some(status) = status.filter(|_| is_negative) {
            run.set_text(
                Reason,
                Some(bumpalo::format!(in self.bump, "Exit_status={}", status).into_bump_str().as_bytes()),
            );
        }
        self.enter(State::Idle);
        self.aborted = None;
        self.job.copy(run, set(&[Reason]));
        if !is_requeued {
            (self.job.status, self.has_ended) = (run.outcome, true);
            self.job.copy(run, EXIT | set(&[End]));
        }
    }

    fn finish(&mut self, last_time: Option<f64>, was_suspended: bool) {
        self.lacks_end = false;
        if let Some(mut run) = self.runs.pop_if(|run| run.outcome == Some(State::Running)) {
            if elapsed(self.aborted, last_time) > Some(LONGEST_ABORT) {
                run.set(End, self.aborted);
                self.close(&mut run, true, false);
            } else {
                let wall = elapsed(run.get(Start), last_time).unwrap_or(0.0);
                let limit = run.get(TimeLimit).filter(|&limit| limit > 0.0 && !was_suspended);
                self.lacks_end = limit.is_some_and(|limit| wall > limit + LONGEST_OVERRUN);
                run.set(Wall, (!self.lacks_end).then_some(wall));
                run.set(Wasted, run.get(Wall).map(|_| 0.0));
            }
            self.runs.push(run);
        }
        self.job.set(AsOf, last_time.filter(|_| !self.job.has(End)));
        if self.runs.is_empty() {
            self.job.set(Starts, 0.0);
            self.job.set(Evictions, 0.0);
        }
        self.runs.iter_mut().chain([&mut self.job]).for_each(settle_memory);
    }
}

/// Whether the same record came before, as it does in files that overlap.
fn is_copy(update: &Update<'_>, earlier: &[Update<'_>]) -> bool {
    let same_second =
        earlier.iter().rev().take(MOST_IN_A_SECOND).take_while(|other| other.time == update.time);
    // A job may pass through several queues in one second.
    let mut others =
        same_second.skip_while(|other| (other.event, update.event) == (Event::Queued, Event::Queued));
    others.any(|other| (other.event, other.run_count) == (update.event, update.run_count))
}

/// Does what needs the cores to be known: totals a request by `pmem`, and compares use with the request.
fn settle_memory(facts: &mut Facts<'_>) {
    if let Some((each, cpus)) = facts.get(MEMORY_PER_CORE).zip(facts.get(Cpus)) {
        facts.set(MemoryRequested, each * cpus);
        facts.set(Multiplier, cpus);
        facts.set_text(MemoryResource, Some(b"pmem"));
    }
    // A cgroup's limit shows only as SIGKILL. The peak is sampled, so it may be a little below the limit.
    let was_killed = facts.get(Signal) == Some(9.0) || facts.get(ExitCode) == Some(137.0);
    let is_at_limit = facts
        .get(MemoryUsed)
        .zip(facts.get(MemoryRequested))
        .is_some_and(|(used, limit)| used >= 0.95 * limit);
    facts
        .set(OutOfMemory, (was_killed && is_at_limit && facts.outcome == Some(State::Failed)).then_some(1.0));
}
