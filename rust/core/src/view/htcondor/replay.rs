//! Plays a job's events in order, to find its runs and its state. Any event may be missing or repeated.

use bumpalo::Bump;

use super::note::{Happening, Note};
use super::{Account, SAME_MOMENT};
use crate::view::facts::Fact::*;
use crate::view::facts::{
    DESCRIPTION, EVERYTHING, EXIT, FactSet, Facts, HOLD, PEAKS, SLOT, SPANS, State, set,
};

/// What the latest event that has it says of a job.
const LATEST: FactSet = DESCRIPTION | SLOT | HOLD;

/// Takes what an event says in passing.
#[inline]
pub fn absorb<'a>(facts: &mut Facts<'a>, said: &Facts<'a>, bump: &'a Bump) {
    facts.update(said, LATEST, bump);
    facts.combine(said, PEAKS, f64::max);
}

pub struct Replay<'a> {
    bump: &'a Bump,
    job: Facts<'a>,
    /// The last of them is still open if its outcome is `Running`.
    runs: Vec<Facts<'a>>,
    said: Facts<'a>,
    /// The events so far, in rising order of time.
    seen: Vec<(i64, Happening)>,
    previous: Option<(i64, Happening)>,
    has_ended: bool,
    shows_job: bool,
    holds: f64,
    /// The CPU and wall time of the runs that have both.
    paired: (f64, f64),
    /// If they are wanted: the times at which the job began and ceased to be running, and held.
    spans: Option<[Vec<f64>; 2]>,
}

impl<'a> Replay<'a> {
    pub fn new(wanted: FactSet, bump: &'a Bump) -> Replay<'a> {
        let (job, runs, said, seen, previous, has_ended, shows_job, holds, paired) = Default::default();
        let spans = (wanted & SPANS != 0).then(Default::default);
        Replay { bump, job, runs, said, seen, previous, has_ended, shows_job, holds, paired, spans }
    }

    /// The job, unless the events do not show one.
    pub fn play(&mut self, notes: impl Iterator<Item = Note<'a>>) -> Option<Account<'_, 'a>> {
        self.add_up(notes);
        let job = &mut self.job;
        job.assume_no_gpus();
        if job.has(Submit) && job.get(Starts) == Some(0.0) {
            [Wall, Wasted, Cpu].into_iter().for_each(|fact| job.set(fact, job.get(fact).unwrap_or(0.0)));
        }
        if let Some(last) = self.runs.last() {
            // The log's own totals take in runs whose events are missing.
            for (fact, total) in [(Cpu, TotalCpu), (Sent, TotalSent), (Received, TotalReceived)] {
                job.set(fact, last.get(total).filter(|&total| Some(total) > job.get(fact)));
            }
        }
        for (times, fact) in self.spans.iter().flatten().zip([RunningSpans, HeldSpans]) {
            job.set_times(fact, times, self.bump);
        }
        job.status = job.status.or((!self.has_ended).then_some(State::Running));
        self.shows_job.then_some((job, &mut self.runs))
    }

    fn add_up(&mut self, notes: impl Iterator<Item = Note<'a>>) {
        self.job.clear();
        self.runs.clear();
        self.seen.clear();
        (self.previous, self.has_ended, self.shows_job, self.holds) = (None, false, false, 0.0);
        self.paired = (0.0, 0.0);
        [Starts, Evictions].into_iter().for_each(|count| self.job.set(count, 0.0));
        self.spans.iter_mut().flatten().for_each(Vec::clear);
        for note in notes {
            self.note(note);
            for (times, state) in self.spans.iter_mut().flatten().zip([State::Running, State::Held]) {
                if (self.job.status == Some(state)) != (times.len() % 2 == 1) {
                    times.extend(note.known_time());
                }
            }
        }
        self.job.add_runs(&self.runs, &mut self.paired);
        self.job.set(Holds, self.holds);
    }

    fn note(&mut self, note: Note<'a>) {
        self.shows_job |= note.happening != Happening::Remark;
        let rest = self.said.unpack(note.facts);
        if !note.happening.is_aside() && self.is_repeat(note) {
            return self.job.fill(&self.said, LATEST, self.bump);
        }
        absorb(&mut self.job, &self.said, self.bump);
        let time = note.known_time();
        match note.happening {
            Happening::Submit => {
                self.job.set(Submit, time);
                self.job.status.get_or_insert(State::Idle);
            }
            Happening::Execute => self.execute(time),
            Happening::Digest => self.resume_from(rest),
            // Only a new run can follow the end: a job may be logged as ending twice, or be removed later.
            _ if self.has_ended => {}
            Happening::Remark | Happening::Activity => {
                if let Some(run) = self.runs.last_mut().filter(|run| is_open(run) && run.get(Start) <= time) {
                    absorb(run, &self.said, self.bump);
                }
            }
            Happening::Suspend => self.job.status = Some(State::Suspended),
            Happening::Resume => self.job.status = Some(State::Running),
            Happening::Release if self.runs.last().is_some_and(is_open) => {
                self.abandon_run();
                self.job.status = Some(State::Idle);
            }
            Happening::Release => self.job.status = Some(State::Idle),
            Happening::Interrupt => {
                // An attempt can fail before the job executes, as when its input cannot be sent.
                if !self.is_on_machine(time) {
                    self.new_run(0.0);
                }
                self.end_run(time, self.said.outcome.or(Some(State::Evicted)));
                self.job.status = Some(State::Idle);
            }
            Happening::Hold => {
                self.holds += 1.0;
                self.stop(time, State::Held);
            }
            Happening::Remove => {
                self.stop(time, State::Removed);
                self.end_job(time);
            }
            Happening::Terminate => {
                if !self.runs.last().is_some_and(is_open) {
                    self.new_run(1.0);
                }
                self.said.set(Wasted, 0.0);
                self.end_run(time, self.said.outcome);
                self.job.status = self.said.outcome;
                self.job.copy(&self.said, EXIT);
                self.end_job(time);
            }
            Happening::Skip => {
                self.job.status = Some(State::Succeeded);
                self.end_job(time);
            }
            Happening::StartdAd | Happening::EpochAd | Happening::JobAd => {}
        }
    }

    /// Whether the event was just seen, or goes back in time to one that was.
    fn is_repeat(&mut self, note: Note<'a>) -> bool {
        let event = (note.second(), note.happening);
        if note.time.is_nan() {
            return false;
        }
        let is_past = self.seen.last().is_some_and(|latest| event.0 < latest.0);
        let until = self.seen.partition_point(|seen| seen.0 <= event.0);
        let mut same_second = self.seen[..until].iter().rev().take_while(|seen| seen.0 == event.0).take(16);
        let is_repeat = match note.happening {
            _ if is_past => same_second.any(|seen| *seen == event),
            // A lost connection and the eviction that it causes are both interruptions, and both say something.
            Happening::Interrupt => {
                let mut since_start = same_second.take_while(|seen| seen.1 != Happening::Execute);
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

    fn execute(&mut self, time: Option<f64>) {
        self.abandon_run();
        self.new_run(1.0);
        if let Some(run) = self.runs.last_mut() {
            absorb(run, &self.said, self.bump);
            run.set(Start, time);
        }
        self.has_ended = false;
        self.job.forget(EXIT | set(&[End]));
        self.job.status = Some(State::Running);
    }

    fn new_run(&mut self, starts: f64) {
        let mut run = Facts::default();
        run.outcome = Some(State::Running);
        run.set(Starts, starts);
        run.set(Evictions, 0.0);
        self.runs.push(run);
    }

    /// The log does not say how or when the open run ended.
    fn abandon_run(&mut self) {
        if let Some(run) = self.runs.last_mut().filter(|run| is_open(run)) {
            run.outcome = None;
        }
    }

    /// Whether a run is open, or was interrupted a moment ago by what is happening now.
    fn is_on_machine(&self, time: Option<f64>) -> bool {
        self.runs.last().is_some_and(|run| {
            let just_ended =
                run.get(End).zip(time).is_some_and(|(end, now)| (now - end).abs() <= SAME_MOMENT);
            is_open(run) || (just_ended && self.job.status == Some(State::Idle))
        })
    }

    fn stop(&mut self, time: Option<f64>, status: State) {
        if self.is_on_machine(time) {
            self.end_run(time, Some(status));
        }
        self.job.status = Some(status);
    }

    fn end_run(&mut self, time: Option<f64>, outcome: Option<State>) {
        let Some(run) = self.runs.last_mut() else { return };
        if is_open(run) {
            run.set(End, time);
            run.set(Wall, run.between(Start, End));
            run.set(Wasted, run.get(Wall));
        }
        run.update(&self.said, !PEAKS, self.bump);
        run.combine(&self.said, PEAKS, f64::max);
        run.outcome = outcome;
    }

    fn end_job(&mut self, time: Option<f64>) {
        self.has_ended = true;
        self.job.set(End, time);
    }

    fn resume_from(&mut self, rest: &'a [u8]) {
        self.job.add_runs(&self.runs, &mut self.paired);
        self.runs.clear();
        let totals = &self.said;
        self.job.add_run(totals);
        self.job.status = totals.status;
        self.holds += totals.get(Holds).unwrap_or(0.0);
        let paired = Facts::of(rest);
        self.paired.0 += paired.get(Cpu).unwrap_or(0.0);
        self.paired.1 += paired.get(Wall).unwrap_or(0.0);
        self.job.forget(set(&[LastWall]));
        self.job.set(LastWall, totals.get(LastWall));
    }
}

fn is_open(run: &Facts<'_>) -> bool {
    run.outcome == Some(State::Running)
}

/// Whether an event adds nothing to an earlier run, given the change of state `before` it.
pub fn starts_afresh(before: (Happening, f64), note: &Note<'_>) -> bool {
    match note.happening {
        Happening::Execute | Happening::Release | Happening::Digest => {
            note.second() != before.1 as i64 || note.happening != before.0
        }
        Happening::Interrupt => before.0 == Happening::Interrupt && note.time > before.1 + SAME_MOMENT,
        _ => false,
    }
}

/// Writes notes that come to the same job as `notes`. Those before the first run stay, because they may
/// finish what another file began. The rest become one digest, whose `End` is the time of the next event.
pub fn digest(notes: &[u8], until: f64, out: &mut Vec<u8>, bump: &Bump) {
    let (mut rest, mut before) = (Note::all(notes).peekable(), (Happening::Submit, 0.0));
    while let Some(note) = rest.next_if(|note| !starts_afresh(before, note)) {
        before = if note.happening.is_aside() { before } else { (note.happening, note.time) };
        note.append_to(out);
    }
    let Some(&Note { time, .. }) = rest.peek() else { return };
    let (mut replay, mut paired) = (Replay::new(0, bump), Facts::default());
    replay.add_up(rest);
    let (cpu, wall) = replay.paired;
    paired.set(Cpu, cpu);
    paired.set(Wall, wall);
    replay.job.set(End, until);
    Note::write(Happening::Digest, time, out, |out| {
        replay.job.pack(EVERYTHING, out);
        paired.pack(EVERYTHING, out);
    });
}
