//! Makes a view's rows from the jobs that a scheduler has put together.

use bumpalo::Bump;
use engine::WorkerContext;
use record::Origin;

use super::batch::RowBatch;
use super::checks::Limits;
use super::facts::Fact::*;
use super::facts::{Facts, State, elapsed, set};
use super::row::{Figures, Row, RowType};
use super::usage::{self, Gap, Usage};
use super::{JobId, Scheduler, View, Wanted, totals};

/// This many rows, and the columns that are made of them, stay in a processor's cache.
const ROWS_PER_BATCH: usize = 128;

pub struct JobRows<'a, 'w> {
    pub wanted: &'a Wanted,
    /// For texts that the facts of any of these rows need.
    pub bump: &'a Bump,
    worker: &'a mut WorkerContext<'w>,
    scheduler: &'static dyn Scheduler,
    /// That of the next row to be passed on.
    offset: u64,
    /// The first `count` are waiting to be passed on. The rest are kept for their memory.
    rows: Vec<Row<'a>>,
    count: usize,
}

impl<'a, 'w> JobRows<'a, 'w> {
    /// The morsel's number comes first in its rows' offsets, which keeps them in order.
    pub(super) fn new(
        worker: &'a mut WorkerContext<'w>,
        wanted: &'a Wanted,
        bump: &'a Bump,
        scheduler: &'static dyn Scheduler,
        morsel: usize,
    ) -> Self {
        let (offset, rows) = ((morsel as u64) << 32 | 1, Vec::with_capacity(ROWS_PER_BATCH));
        JobRows { wanted, bump, worker, scheduler, offset, rows, count: 0 }
    }

    /// Adds a job that is all in one run, whose facts and outcome `fill` writes over stale ones. It is quicker
    /// than [`job`](Self::job), and gives the same rows.
    #[inline(always)]
    pub fn job_of_one_run(&mut self, id: JobId, fill: impl FnOnce(&mut Facts<'a>)) {
        if self.wanted.view == View::Nodes {
            return;
        }
        let row = self.next_row(id, RowType::Job);
        let run = &mut row.facts;
        fill(run);
        let impossible = Limits::of(run, run.get(Wall)).apply(run);
        (run.status, row.figures) = (run.outcome, run_figures(run, run.get(Submit), run.get(End)));
        if self.wanted.view == View::Runs {
            self.rows[self.count].facts.set(Run, 1.0);
        }
        self.report(id, impossible);
        self.close_row();
    }

    /// Adds a job. Its totals are made from `runs`, which are in order of time.
    pub fn job(&mut self, id: JobId, job: &mut Facts<'a>, runs: &mut Vec<Facts<'a>>) {
        let impossible = self.add_up(job, runs);
        self.report(id, impossible);
        match self.wanted.view {
            View::Nodes => {}
            View::Runs => each_run(job, runs, |run, figures| self.push(id, RowType::Run, run, figures)),
            View::Report => self.report_rows(id, job, runs),
            _ => self.push(id, RowType::Job, job, job_figures(job, runs)),
        }
    }

    /// Works out the totals of a job, without making a row.
    pub fn add_up(&self, job: &mut Facts<'a>, runs: &mut Vec<Facts<'a>>) -> Option<&'static str> {
        totals::add_up(job, runs, self.bump)
    }

    /// Adds a node of a workflow. `id` is that of its last try.
    pub fn node(&mut self, id: JobId, node: &Facts<'a>) {
        self.push(id, RowType::Node, node, Figures { window_time: window_time(node), ..Figures::default() });
    }

    /// A row for each run, with the job's columns but the run's place and usage.
    fn report_rows(&mut self, id: JobId, job: &mut Facts<'a>, runs: &mut [Facts<'a>]) {
        let mut of_job = job_figures(job, runs);
        if self.wanted.wants(set(&[HoldList])) {
            let id = Some(id).filter(|&id| id != JobId::UNKNOWN);
            let mut whole = vec![Row { id, row_type: RowType::Job, facts: job.clone(), figures: of_job }];
            each_run(job, runs, |run, figures| {
                whole.push(Row { id, row_type: RowType::Run, facts: run.clone(), figures })
            });
            of_job.whole_job = self.bump.alloc_slice_fill_iter(whole);
        }
        if runs.is_empty() {
            let gap = Some(Gap::UnknownLength).filter(|_| job.status == Some(State::Running));
            return self.push(id, RowType::Job, job, Figures { gap, ..of_job });
        }
        for (at, run) in runs.iter().enumerate() {
            let Figures { usage, span, host_failed, exception, gap, .. } =
                run_figures(run, None, next_start(job, &runs[at + 1..]));
            job.forget(set(&[Host]));
            job.copy(run, set(&[Host, Queue, Cpus]));
            let row_type = if at + 1 == runs.len() { RowType::Job } else { RowType::Run };
            let (gap, earlier_runs) = (gap.or((!run.has(Run)).then_some(Gap::Unlisted)), at as u32);
            self.push(
                id,
                row_type,
                job,
                Figures { usage, span, host_failed, exception, gap, earlier_runs, ..of_job },
            );
        }
    }

    #[inline]
    fn push(&mut self, id: JobId, row_type: RowType, facts: &Facts<'a>, figures: Figures<'a>) {
        let row = self.next_row(id, row_type);
        row.facts.clone_from(facts);
        row.figures = figures;
        self.close_row();
    }

    #[inline(always)]
    fn next_row(&mut self, id: JobId, row_type: RowType) -> &mut Row<'a> {
        if self.rows.len() == self.count {
            self.rows.push(Row::default());
        }
        let row = &mut self.rows[self.count];
        (row.id, row.row_type) = (Some(id).filter(|&id| id != JobId::UNKNOWN), row_type);
        row
    }

    #[inline(always)]
    fn close_row(&mut self) {
        self.count += 1;
        if self.count == ROWS_PER_BATCH {
            self.flush();
        }
    }

    /// Counts the job in the notice of values that cannot be, if `impossible` names one.
    #[inline]
    pub fn report(&mut self, id: JobId, impossible: Option<&'static str>) {
        // A search by id may not build the other jobs, so it never tells of them.
        let numbers = &self.wanted.job_numbers;
        if let Some(what) = impossible.filter(|_| numbers.is_empty() || numbers.contains(&id.job())) {
            let id = self.scheduler.id_text(id, self.bump).escape_ascii();
            self.worker.report().impossible.add(1, || format!("job {id}, with {what}"));
        }
    }

    pub(super) fn flush(&mut self) {
        let rows = &self.rows[..std::mem::take(&mut self.count)];
        self.worker.push(&Origin::default(), self.offset, &RowBatch::new(rows, self.scheduler, self.wanted));
        self.offset += rows.len() as u64;
    }
}

/// Passes on each run as the `runs` view has it.
#[inline]
fn each_run<'a>(job: &Facts<'a>, runs: &mut [Facts<'a>], mut each: impl FnMut(&Facts<'a>, Figures<'a>)) {
    let (mut number, mut idle_since) = (Some(0.0), job.get(Submit));
    for at in 0..runs.len() {
        let next = next_start(job, &runs[at + 1..]);
        let run = &mut runs[at];
        let follows = number.map(|number| number + 1.0) == run.get(Run);
        run.status = job.status;
        run.replace(Submit, job.get(Submit));
        if job.has(Holds) {
            run.set(Holds, run.outcome.map(|outcome| f64::from(outcome == State::Held)));
        }
        each(run, run_figures(run, idle_since.filter(|_| follows), next));
        (number, idle_since) = (run.get(Run), run.get(End));
    }
}

fn job_figures<'a>(job: &Facts<'a>, runs: &[Facts<'a>]) -> Figures<'a> {
    let last = runs.iter().rfind(|run| run.has(Run) && (run.get(Starts) != Some(0.0) || run.has(Wall)));
    let usage = Usage::total(job, runs);
    Figures {
        wait: job.between(Submit, Start),
        last_wall: last.and_then(|run| run.get(Wall)),
        cpu_efficiency: usage.cpu_efficiency(),
        window_time: window_time(job),
        usage,
        ..Figures::default()
    }
}

/// `next` is the start of the job's next run, or its end.
#[inline(always)]
fn run_figures<'a>(run: &Facts<'a>, idle_since: Option<f64>, next: Option<f64>) -> Figures<'a> {
    let (usage, span) = (Usage::of(run), usage::span(run, next));
    Figures {
        wait: elapsed(idle_since, run.get(Start)),
        last_wall: run.get(Wall),
        cpu_efficiency: usage.cpu_efficiency(),
        window_time: run
            .get(End)
            .or(span.filter(|_| run.outcome != Some(State::Running)).map(|(_, end)| end)),
        usage,
        span,
        host_failed: usage::host_failed(run),
        exception: run.text(Reason).filter(|_| run.get(Fault) == Some(1.0)),
        gap: Gap::of(run),
        earlier_runs: 0,
        whole_job: &[],
    }
}

fn next_start(job: &Facts<'_>, later_runs: &[Facts<'_>]) -> Option<f64> {
    later_runs.iter().find_map(|run| run.get(Start)).or(job.get(End))
}

/// A job that never started and has no end is placed by its submission.
fn window_time(job: &Facts<'_>) -> Option<f64> {
    job.get(End).or(job.get(Submit).filter(|_| !job.has(Start)))
}
