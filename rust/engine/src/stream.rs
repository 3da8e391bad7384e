//! The worker threads of one pass, and the end at which their outputs come out.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use base::{Error, Result};
use record::{Predicate, Scratch};

use super::schedule::{Schedule, Task, weight};
use super::threads::STACK_BYTES;
use super::worker::{Control, Faults, Findings};
use super::{Buffer, Context, Place, Report, Sink, Source, Sources, WorkerContext};

/// Called every [`TICK`] while a stream is read. An error stops the stream: this is how Ctrl-C gets in.
pub type Wait<'a> = &'a mut dyn FnMut() -> Result<()>;

const TICK: Duration = Duration::from_millis(20);

/// The reader is woken for each of the first outputs, which may be all that it wants, and then less often.
const EAGER_OUTPUTS: usize = 4;

/// Dropping a stream stops its workers. They are not joined, because one may be blocked on a pipe.
pub struct Stream<B> {
    shared: Arc<Shared<B>>,
    last_tick: Instant,
    /// Reported after the output that came before it.
    failure: Option<Error>,
    /// The process that has the workers, once they have been started.
    process: Option<u32>,
}

struct Outcome<B> {
    output: Option<B>,
    findings: Findings,
    failure: Option<Error>,
    /// Kept only to turn an offset into a line.
    source: Option<Arc<dyn Source>>,
}

/// All that one worker does, and its total.
type Work<B> = dyn Fn(&Arc<Shared<B>>) -> Option<B> + Send + Sync;

struct Shared<B> {
    context: Arc<Context>,
    sources: Arc<dyn Sources>,
    predicate: OnceLock<Predicate>,
    work: Box<Work<B>>,
    state: Mutex<State<B>>,
    task_available: Condvar,
    output_available: Condvar,
    cancelled: AtomicBool,
}

struct State<B> {
    schedule: Schedule<Box<Outcome<B>>>,
    totals: Vec<B>,
    crash: Option<Error>,
    most_workers: usize,
    started: usize,
    running: usize,
    idle: usize,
    taken: usize,
    reader_waits: bool,
}

impl<B: Send + 'static> Stream<B> {
    /// Nothing runs until the first output is asked for. `sink` is called once on each worker.
    pub fn new<S: Sink<Output = B>>(
        context: &Arc<Context>,
        sources: &Arc<dyn Sources>,
        sink: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        let schedule = Schedule::new(sources.count(), window(context.threads));
        let totals = Vec::new();
        let state = State {
            schedule,
            totals,
            crash: None,
            most_workers: context.threads,
            started: 0,
            running: 0,
            idle: 0,
            taken: 0,
            reader_waits: false,
        };
        let shared = Shared {
            context: context.clone(),
            sources: sources.clone(),
            predicate: OnceLock::new(),
            work: Box::new(move |shared| shared.work_with(sink())),
            state: Mutex::new(state),
            task_available: Condvar::new(),
            output_available: Condvar::new(),
            cancelled: AtomicBool::new(false),
        };
        Stream { shared: Arc::new(shared), last_tick: Instant::now(), failure: None, process: None }
    }

    /// Uses no more than `workers` threads, to bound the memory of a sink whose outputs are large.
    /// Call it before the first output is asked for.
    pub fn with_most_workers(self, workers: usize) -> Self {
        let mut state = self.shared.lock();
        state.most_workers = state.most_workers.min(workers);
        state.schedule = Schedule::new(self.shared.sources.count(), window(state.most_workers));
        drop(state);
        self
    }

    /// Lets the sources skip the records that `predicate` rules out. Call it before asking for any output.
    pub fn skipping(self, predicate: Predicate) -> Self {
        self.shared.predicate.get_or_init(|| predicate);
        self
    }

    pub fn next(&mut self, wait: Wait<'_>) -> Result<Option<B>> {
        // A forked child has no workers, and may have their lock as it was held.
        if *self.process.get_or_insert_with(process::id) != process::id() {
            return Err(Error::Query("a read that began before a fork cannot go on in the child".into()));
        }
        self.advance(wait).inspect_err(|error| {
            self.failure = Some(error.clone());
            self.shared.cancel();
        })
    }

    /// Reads to the end, passing each output to `each`.
    pub fn drain(mut self, wait: Wait<'_>, mut each: impl FnMut(B)) -> Result<()> {
        while let Some(output) = self.next(wait)? {
            each(output);
        }
        Ok(())
    }

    fn advance(&mut self, wait: Wait<'_>) -> Result<Option<B>> {
        loop {
            if let Some(failure) = &self.failure {
                return Err(failure.clone());
            }
            tick(&mut self.last_tick, wait)?;
            let mut state = self.shared.lock();
            if let Some(crash) = &state.crash {
                return Err(crash.clone());
            }
            let outcome = state.schedule.take();
            self.shared.offer_task(&mut state);
            if let Some(outcome) = outcome {
                state.taken += 1;
                drop(state);
                if let Some(output) = self.accept(*outcome, wait)? {
                    return Ok(Some(output));
                }
            } else if state.running == 0 && state.crash.is_none() {
                return Ok(state.totals.pop());
            } else {
                state.reader_waits = true;
                let woken = self.shared.output_available.wait_timeout(state, TICK);
                woken.unwrap_or_else(PoisonError::into_inner).0.reader_waits = false;
            }
        }
    }

    /// Findings count only once delivered, so the report does not depend on how far workers ran ahead.
    fn accept(&mut self, outcome: Outcome<B>, wait: Wait<'_>) -> Result<Option<B>> {
        let Outcome { output, findings, failure, source } = outcome;
        let mut tick = || tick(&mut self.last_tick, wait);
        let mut locate = |place: Place| match (place.line, &source) {
            (None, Some(source)) => {
                source.line_at(place.offset, &mut tick).map(|line| Place { line, ..place })
            }
            _ => Ok(place),
        };
        let context = &self.shared.context;
        let first_damage = findings.damaged.as_ref().map_or(u64::MAX, |damaged| damaged.place.offset);
        let numbers_lines = context.numbers_damaged_lines.load(Ordering::Relaxed);
        if let Some(Faults { count, place, why }) = findings.past_limit {
            if context.strict && place.offset < first_damage {
                return Err(Error::Limit { place: locate(place)?, why: why.to_string() });
            }
            let is_first = context.report.get().past_limit.count == 0;
            let place = if is_first && numbers_lines { locate(place)? } else { place };
            context.report.add_past_limit(count, || format!("{place}: {why}"));
        }
        if let Some(Faults { count, place, why }) = findings.damaged {
            if context.strict {
                return Err(Error::Damaged { place: locate(place)?, why });
            }
            let mut is_first = false;
            context.report.update(|report| is_first = report.damaged.count == 0);
            let place = if is_first && numbers_lines { locate(place)? } else { place };
            context.report.update(|report| report.damaged.add(count, || format!("{place}: {why}")));
        }
        context.report.append(findings.report);
        self.failure = match failure {
            Some(Error::Limit { place, why }) => Some(Error::Limit { place: locate(place)?, why }),
            other => other,
        };
        Ok(output)
    }
}

/// How many morsels the workers may be ahead of the reader.
fn window(workers: usize) -> usize {
    workers + workers.min(4) + 4
}

/// Calls `wait` if that is due.
pub fn tick(last: &mut Instant, wait: Wait<'_>) -> Result<()> {
    if last.elapsed() >= TICK {
        wait()?;
        *last = Instant::now();
    }
    Ok(())
}

impl<B> Drop for Stream<B> {
    fn drop(&mut self) {
        if self.process == Some(process::id()) {
            self.shared.cancel();
            self.shared.sources.close();
        }
    }
}

impl<B> Shared<B> {
    fn lock(&self) -> MutexGuard<'_, State<B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cancel(&self) {
        let _state = self.lock();
        self.cancelled.store(true, Ordering::Relaxed);
        self.task_available.notify_all();
    }
}

impl<B: Send + 'static> Shared<B> {
    /// Wakes a worker if there is a task, or starts one: a small input never needs a second thread.
    fn offer_task(self: &Arc<Self>, state: &mut State<B>) {
        if state.idle > 0 && state.schedule.exhausted() {
            self.task_available.notify_all();
        } else if state.schedule.claimable().is_none() {
        } else if state.idle > 0 {
            self.task_available.notify_one();
        } else if state.started < state.most_workers {
            let shared = self.clone();
            let thread = std::thread::Builder::new().name("fastlog".into()).stack_size(STACK_BYTES);
            state.started += 1;
            match thread.spawn(move || shared.run_worker()) {
                Ok(_) => state.running += 1,
                Err(error) if state.running == 0 => state.crash = Some(Error::io("starting a thread")(error)),
                Err(_) => {}
            }
        }
    }

    fn run_worker(self: Arc<Self>) {
        let total = Error::catching(|| Ok((self.work)(&self)));
        let mut state = self.lock();
        match total {
            Ok(total) => state.totals.extend(total),
            Err(crash) => state.crash = Some(crash),
        }
        state.running -= 1;
        self.output_available.notify_one();
    }

    fn work_with<S: Sink<Output = B>>(self: &Arc<Self>, mut sink: S) -> Option<B> {
        let (mut buffer, mut scratch) = (Buffer::default(), Scratch::new(&self.context.zone));
        let predicate = self.predicate.get_or_init(Predicate::default);
        let mut state = self.lock();
        loop {
            if self.cancelled.load(Ordering::Relaxed) {
                return None;
            }
            let Some(task) = state.schedule.claim() else {
                if state.schedule.exhausted() {
                    drop(state);
                    return sink.finish();
                }
                if state.reader_waits && state.schedule.has_ready() {
                    self.output_available.notify_one();
                }
                state.idle += 1;
                state = self.task_available.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle -= 1;
                continue;
            };
            self.offer_task(&mut state);
            drop(state);

            let (index, morsel) = match task {
                Task::Open(index) => (index, 0),
                Task::Read { index, morsel, .. } => (index, morsel),
            };
            let mut worker = WorkerContext {
                buffer: &mut buffer,
                context: &self.context,
                predicate,
                scratch: &mut scratch,
                sink: &mut |rows| sink.push(rows),
                control: self,
                source: index,
                number: self.sources.number(index),
                findings: Findings::default(),
            };
            let (source, failure) = self.perform(task, &mut worker);
            let findings = worker.findings;
            let output = sink.flush();
            let needs_line = findings.damaged.is_some() || findings.past_limit.is_some() || failure.is_some();
            let matters = output.is_some() || needs_line || findings.report != Report::default();
            let source = source.filter(|_| needs_line);
            let weight = weight(findings.text_bytes);
            let outcome = matters.then(|| (weight, Box::new(Outcome { output, findings, failure, source })));

            state = self.lock();
            state.schedule.complete(index, morsel, outcome);
            let is_eager = state.taken < EAGER_OUTPUTS && state.schedule.has_ready();
            if state.reader_waits && (is_eager || state.schedule.is_half_full()) {
                self.output_available.notify_one();
            }
        }
    }

    fn perform(
        self: &Arc<Self>,
        task: Task,
        worker: &mut WorkerContext<'_>,
    ) -> (Option<Arc<dyn Source>>, Option<Error>) {
        let (source, morsel) = match task {
            Task::Read { source, morsel, .. } => (source, morsel),
            Task::Open(index) => match self.sources.open(index, worker) {
                Ok(Some(source)) => {
                    let mut state = self.lock();
                    state.schedule.opened_as(index, &source);
                    self.offer_task(&mut state);
                    (source, 0)
                }
                nothing => {
                    worker.pass_turn(false);
                    return (None, nothing.err());
                }
            },
        };
        let failure = source.read(morsel, worker).err();
        if source.morsels().is_none() && !worker.findings.passed_turn {
            worker.pass_turn(false);
        }
        (Some(source), failure)
    }
}

impl<B: Send + 'static> Control for Arc<Shared<B>> {
    fn pass_turn(&self, source: usize, more: bool) {
        let mut state = self.lock();
        state.schedule.pass_turn(source, more);
        self.offer_task(&mut state);
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}
