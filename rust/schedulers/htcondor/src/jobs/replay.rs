//! Plays a job's events in order, to find its runs and its state. Any event may be missing or repeated.

use bumpalo::Bump;
use jobs::facts::Fact::*;
use jobs::facts::{
    DESCRIPTION, EXIT, FactSet, Facts, HOLD, Hold, PEAKS, RESOURCES, SLOT, SPANS, State, elapsed, set,
};

use super::extract::{UniverseNumber, set_universe};
use super::update::{Update, UpdateKind};
use super::{
    ADDRESS, Job, SAME_MOMENT, TOTAL_CPU, TOTAL_RECEIVED, TOTAL_SENT, assume_no_gpus, rounded_up,
    scale_by_nodes,
};

/// The greatest value that any event gives counts.
const GREATEST: FactSet = PEAKS | set(&[Multiplier]);
/// The first counts, because a later event may quote the request where an earlier one gave the slot.
const FIRST: FactSet = set(&[Cpus]);
const LATEST: FactSet = (DESCRIPTION | RESOURCES | SLOT | HOLD) & !GREATEST & !FIRST;

/// Output that arrives this many seconds before a run is stopped is its last, and no checkpoint.
const LAST_OUTPUT: f64 = 5.0;
/// The same, for a run that exits by itself. A busy schedd can take this long to log that.
const LAST_OUTPUT_AT_EXIT: f64 = 60.0;

/// Takes what an event says besides any change of state.
#[inline]
pub fn absorb<'a>(facts: &mut Facts<'a>, said: &Facts<'a>, bump: &'a Bump) {
    facts.update(said, LATEST, bump);
    facts.combine(said, GREATEST, f64::max);
    facts.copy(said, FIRST & !facts.known());
}

/// Its memory serves one job after another.
pub struct Replay<'a> {
    bump: &'a Bump,
    /// The last run is still open if its outcome is `Running`.
    pub job: Job<'a>,
    /// The facts of the current event.
    said: Facts<'a>,
    /// What is known of the slot that the job is about to run in.
    next_run: Facts<'a>,
    /// The times of the open run's last two outputs, the later one first.
    outputs: [Option<f64>; 2],
    /// The changes of state so far, in rising order of time.
    seen: Vec<(i64, UpdateKind)>,
    previous: Option<(i64, UpdateKind)>,
    has_ended: bool,
    /// If they are wanted: the times at which the job began and ceased to be running, and held.
    spans: Option<[Vec<f64>; 2]>,
    /// If they are wanted.
    holds: Option<Vec<Hold<'a>>>,
}

impl<'a> Replay<'a> {
    pub fn new(wanted: FactSet, bump: &'a Bump) -> Replay<'a> {
        let (job, said, next_run, outputs, seen, previous, has_ended) = Default::default();
        let spans = (wanted & SPANS != 0).then(Default::default);
        let holds = (wanted & set(&[HoldList]) != 0).then(Vec::new);
        Replay { bump, job, said, next_run, outputs, seen, previous, has_ended, spans, holds }
    }

    /// Makes `self.job`, and says whether the events show a job. `log_end` is the time of the log's last event.
    pub fn play(&mut self, updates: impl Iterator<Item = Update<'a>>, log_end: Option<f64>) -> bool {
        self.job.facts.clear();
        self.job.runs.clear();
        self.next_run.clear();
        self.seen.clear();
        self.spans.iter_mut().flatten().for_each(Vec::clear);
        self.holds.iter_mut().for_each(Vec::clear);
        (self.previous, self.has_ended) = (None, false);
        [Starts, Evictions, Holds].into_iter().for_each(|count| self.job.facts.set(count, 0.0));
        let (mut shows_job, mut latest) = (false, log_end.unwrap_or(f64::NAN));
        for update in updates {
            shows_job |= update.kind != UpdateKind::Information;
            latest = latest.max(update.time);
            self.apply(update);
            for (times, state) in self.spans.iter_mut().flatten().zip([State::Running, State::Held]) {
                if (self.job.facts.status == Some(state)) != (times.len() % 2 == 1) {
                    times.extend(update.known_time());
                }
            }
        }
        self.finish(Some(latest).filter(|time| !time.is_nan()));
        shows_job
    }

    fn finish(&mut self, log_end: Option<f64>) {
        let Job { facts: job, runs } = &mut self.job;
        job.status = job.status.or((!self.has_ended).then_some(State::Running));
        job.set(AsOf, log_end.filter(|_| !self.has_ended));
        if job.has(Submit) && runs.iter().all(|run| run.get(Starts) == Some(0.0)) {
            [Wall, Wasted, Cpu].into_iter().for_each(|fact| job.set(fact, 0.0));
        }
        if let Some(run) = runs.last_mut().filter(|run| is_open(run)) {
            run.set(Wall, elapsed(run.get(Start), log_end));
            run.set(Wasted, run.get(Wall).map(|_| 0.0));
        }
        if let Some(last) = runs.last() {
            for (fact, total) in [(Cpu, TOTAL_CPU), (Sent, TOTAL_SENT), (Received, TOTAL_RECEIVED)] {
                job.set(fact, last.get(total));
            }
            // A log that begins after the submission may lack whole runs, which its totals include.
            let logged_cpu = || runs.iter().map(|run| run.get(Cpu)).sum::<Option<f64>>();
            if !job.has(Submit)
                && logged_cpu().is_some_and(|logged| job.get(Cpu) > Some(logged + SAME_MOMENT))
            {
                job.set(Run, runs.len() as f64 + 1.0);
            }
            if job.status == Some(State::Idle) && last.outcome != Some(State::Held) {
                job.set_text(Reason, last.text(Reason));
            }
        }
        assume_no_gpus(job);
        if let Some(nodes) = job.get(Multiplier) {
            scale_by_nodes(job, Some(nodes));
            runs.iter_mut().for_each(|run| scale_by_nodes(run, run.get(Multiplier).or(Some(nodes))));
        }
        for (times, fact) in self.spans.iter().flatten().zip([RunningSpans, HeldSpans]) {
            job.set_times(fact, times, self.bump);
        }
        self.holds.iter().for_each(|holds| job.set_holds(holds, self.bump));
    }

    fn apply(&mut self, update: Update<'a>) {
        self.said.unpack(update.facts);
        if update.kind.changes_state() && self.is_repeat(update) {
            return self.job.facts.fill(&self.said, LATEST | FIRST, self.bump);
        }
        if self.job.runs.len() > 1 && matches!(update.kind, UpdateKind::Interrupt | UpdateKind::Terminate) {
            self.undo_rounding();
        }
        let (job, time) = (&mut self.job.facts, update.known_time());
        if update.kind == UpdateKind::Execute
            && job.has(ADDRESS)
            && job.get(ADDRESS) == self.said.get(ADDRESS)
        {
            set_universe(UniverseNumber::Scheduler as i64, &mut self.said);
        }
        absorb(job, &self.said, self.bump);
        // The job's host is that of its last run, and not one to which input is being sent.
        job.forget(set(&[Host]));
        match update.kind {
            UpdateKind::Submit => {
                job.set(Submit, time);
                job.set(ADDRESS, self.said.get(ADDRESS));
                job.status.get_or_insert(State::Idle);
            }
            UpdateKind::Execute => self.execute(time),
            // Only a new run can follow the end: a job may be logged as ending twice, or be removed later.
            _ if self.has_ended => {}
            UpdateKind::Information | UpdateKind::Activity | UpdateKind::Output => self.activity(update),
            UpdateKind::Suspend => job.status = Some(State::Suspended),
            UpdateKind::Resume => job.status = Some(State::Running),
            UpdateKind::Release => {
                self.end_hold(time);
                self.abandon_run();
                self.enter(State::Idle);
            }
            UpdateKind::Interrupt => {
                // An attempt can fail before the job executes, as when its input cannot be sent.
                if !self.is_on_machine(time) {
                    self.new_run(0.0);
                }
                self.end_run(time, self.said.outcome.or(Some(State::Evicted)));
                self.job.facts.status = Some(State::Idle);
                self.job.facts.forget(set(&[Reason]));
            }
            UpdateKind::Hold => {
                job.set(Holds, job.get(Holds).map(|holds| holds + 1.0));
                let (code, reason) = (self.said.get(HoldCode), self.said.text(HoldReason));
                self.holds
                    .iter_mut()
                    .for_each(|holds| holds.push(Hold { start: time, end: None, code, reason }));
                self.stop(time, State::Held);
            }
            UpdateKind::Remove => {
                self.end_hold(time);
                self.stop(time, State::Removed);
                self.end_job(time);
            }
            UpdateKind::Terminate => {
                if !self.job.runs.last().is_some_and(is_open) {
                    self.new_run(1.0);
                }
                self.said.set(Wasted, 0.0);
                self.end_run(time, self.said.outcome);
                self.exit(time);
            }
            UpdateKind::Skip => {
                self.said.outcome = Some(State::Succeeded);
                self.exit(time);
            }
            UpdateKind::PostScript => self.exit(time),
            _ => {}
        }
    }

    /// If a run reports no new size, its resource table has an earlier run's, as the schedd rounded it.
    fn undo_rounding(&mut self) {
        let Some((run, earlier)) = self.job.runs.split_last() else { return };
        let exact = earlier.iter().rev().find_map(|run| run.get(MemoryUsed)).filter(|_| !run.has(MemoryUsed));
        let table = self.said.get(MemoryUsed);
        self.said
            .set(MemoryUsed, exact.filter(|mb| Some((rounded_up(mb * 1024.0) / 1024.0).ceil()) == table));
    }

    /// Whether the event was just seen, or goes back in time to one that was.
    fn is_repeat(&mut self, update: Update<'a>) -> bool {
        let event = (update.second(), update.kind);
        if update.time.is_nan() {
            return false;
        }
        let is_past = self.seen.last().is_some_and(|latest| event.0 < latest.0);
        let until = self.seen.partition_point(|seen| seen.0 <= event.0);
        let mut same_second = self.seen[..until].iter().rev().take_while(|seen| seen.0 == event.0).take(16);
        let is_repeat = match update.kind {
            _ if is_past => same_second.any(|seen| *seen == event),
            // A lost connection and the eviction that it causes are both interruptions, and both have facts.
            UpdateKind::Interrupt => {
                let mut since_start = same_second.take_while(|seen| seen.1 != UpdateKind::Execute);
                self.previous != Some(event) && since_start.any(|seen| *seen == event)
            }
            _ => self.previous == Some(event),
        };
        if !is_repeat {
            self.previous = Some(event);
            self.seen.extend((!is_past).then_some(event));
        }
        is_repeat
    }

    fn activity(&mut self, update: Update<'a>) {
        let time = update.known_time();
        // A repeated event may be from before the last change of state. Nothing runs in the second of a hold.
        let is_past = |&(second, kind): &(i64, UpdateKind)| {
            update.second() < second || (update.second() == second && kind == UpdateKind::Hold)
        };
        if self.seen.last().is_some_and(is_past) {
            return;
        }
        let Some(run) = self.job.runs.last_mut().filter(|run| is_open(run)) else {
            self.next_run.combine(&self.said, set(&[Multiplier]), f64::max);
            return self.next_run.update(&self.said, SLOT | FIRST | set(&[Gpus]), self.bump);
        };
        if run.has(Host) {
            self.said.forget(set(&[Host]));
        }
        absorb(run, &self.said, self.bump);
        if update.kind == UpdateKind::Output && time > self.outputs[0] {
            self.outputs = [time, self.outputs[0]];
        }
    }

    fn execute(&mut self, time: Option<f64>) {
        self.abandon_run();
        self.new_run(1.0);
        if let Some(run) = self.job.runs.last_mut() {
            run.update(&self.said, LATEST | FIRST, self.bump);
            run.set(Start, time);
        }
        self.has_ended = false;
        self.job.facts.forget(EXIT | set(&[End]));
        self.enter(State::Running);
    }

    fn new_run(&mut self, starts: f64) {
        let mut run = Facts::default();
        run.copy(&self.next_run, self.next_run.known());
        run.outcome = Some(State::Running);
        run.set(Starts, starts);
        run.set(Evictions, 0.0);
        self.job.runs.push(run);
        self.next_run.clear();
        self.outputs = [None; 2];
    }

    /// The log does not say how or when the open run ended.
    fn abandon_run(&mut self) {
        if let Some(run) = self.job.runs.last_mut().filter(|run| is_open(run)) {
            run.outcome = None;
        }
    }

    /// Whether a run is open, or was interrupted a moment ago by what is happening now.
    fn is_on_machine(&self, time: Option<f64>) -> bool {
        self.job.runs.last().is_some_and(|run| {
            let just_ended =
                run.get(End).zip(time).is_some_and(|(end, now)| (now - end).abs() <= SAME_MOMENT);
            is_open(run) || (just_ended && self.job.facts.status == Some(State::Idle))
        })
    }

    fn end_hold(&mut self, time: Option<f64>) {
        let is_held = self.job.facts.status == Some(State::Held);
        if let Some(hold) = self.holds.as_mut().and_then(|holds| holds.last_mut()).filter(|_| is_held) {
            hold.end = time;
        }
    }

    /// A hold or a removal.
    fn stop(&mut self, time: Option<f64>, status: State) {
        // Input was on its way to a host, so this ends an attempt.
        if !self.is_on_machine(time) && self.next_run.has(Host) {
            self.new_run(0.0);
        }
        if self.is_on_machine(time) {
            self.job.runs.iter_mut().rev().take(1).for_each(|run| run.forget(set(&[Fault])));
            self.end_run(time, Some(status));
        }
        self.enter(status);
        self.job.facts.set_text(Reason, self.said.text(Reason));
    }

    fn enter(&mut self, status: State) {
        self.job.facts.status = Some(status);
        self.job.facts.forget(set(&[Reason]));
    }

    fn end_run(&mut self, time: Option<f64>, outcome: Option<State>) {
        let Some(run) = self.job.runs.last_mut() else { return };
        if is_open(run) {
            run.set(End, time);
            run.set(Wall, run.between(Start, End));
            let last = if outcome == Some(State::Requeued) { LAST_OUTPUT_AT_EXIT } else { LAST_OUTPUT };
            let skipped = usize::from(elapsed(self.outputs[0], time).is_some_and(|ago| ago <= last));
            run.set(Wasted, elapsed(self.outputs[skipped], time).or(run.get(Wall)).filter(|_| run.has(Wall)));
        }
        // The eviction that follows an exception says less of its cause, and a job outside the pool has no slot.
        let is_explained = run.has(Reason) && run.has(Fault) && outcome == Some(State::Evicted);
        let kept =
            (set(&[Reason]) * u64::from(is_explained)) | (FIRST * u64::from(run.get(Cpus) == Some(0.0)));
        run.update(&self.said, !(PEAKS | kept), self.bump);
        run.combine(&self.said, PEAKS, f64::max);
        run.outcome = outcome;
        self.next_run.clear();
    }

    fn exit(&mut self, time: Option<f64>) {
        self.job.facts.status = self.said.outcome;
        self.job.facts.forget(set(&[Reason]));
        self.job.facts.copy(&self.said, EXIT);
        self.end_job(time);
    }

    fn end_job(&mut self, time: Option<f64>) {
        self.has_ended = true;
        self.job.facts.set(End, time);
    }
}

fn is_open(run: &Facts<'_>) -> bool {
    run.outcome == Some(State::Running)
}
