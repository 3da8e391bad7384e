//! Passes finished jobs on as the rows of a view.

use bumpalo::Bump;

use super::View;
use super::cells::Gathered;
use super::columns::Wanted;
use super::facts::Fact::*;
use super::facts::{DESCRIPTION, Facts, State, elapsed, ratio};
use super::job_id::{JobId, Scheduler};
use crate::Result;
use crate::engine::{Feed, Origin};

/// So many rows, and the columns that are made of them, stay in a processor's cache.
pub const ROWS_PER_BLOCK: usize = 128;

pub struct Rows<'a, 'w> {
    feed: &'a mut Feed<'w>,
    pub wanted: &'a Wanted,
    /// For texts that the facts of any of these rows need.
    pub bump: &'a Bump,
    scheduler: Scheduler,
    origin: Origin,
    /// That of the next row to be passed on.
    offset: u64,
    ids: Vec<JobId>,
    /// Those of the rows that have ids, and then room for more.
    gathered: Vec<Facts<'a>>,
}

impl<'a, 'w> Rows<'a, 'w> {
    /// The rows of one piece. Its number comes first in their offsets, which keeps them in order.
    pub fn new(
        feed: &'a mut Feed<'w>,
        wanted: &'a Wanted,
        bump: &'a Bump,
        scheduler: Scheduler,
        piece: usize,
    ) -> Self {
        let (origin, offset) = (Origin::default(), (piece as u64) << 32 | 1);
        let (ids, gathered) = (Vec::with_capacity(ROWS_PER_BLOCK), Vec::with_capacity(ROWS_PER_BLOCK));
        Rows { feed, wanted, bump, scheduler, origin, offset, ids, gathered }
    }

    pub fn wants_runs(&self) -> bool {
        self.wanted.view == View::Runs
    }

    /// Adds the row of the jobs view that `fill` makes of whatever facts it is given.
    #[inline(always)]
    pub fn job_in_place(&mut self, id: JobId, fill: impl FnOnce(&mut Facts<'a>)) -> Result<()> {
        self.row(id, |job| {
            fill(job);
            job.set(Wait, job.between(Submit, Start));
        })
    }

    pub fn job(&mut self, id: JobId, job: &Facts<'a>, runs: &mut [Facts<'a>]) -> Result<()> {
        if !self.wants_runs() {
            return self.job_in_place(id, |row| row.clone_from(job));
        }
        let (mut number, mut idle_since) = (0.0, job.get(Submit));
        for run in runs {
            let next = number + 1.0;
            number = run.get(Run).unwrap_or(next).max(next);
            run.status = job.status;
            run.fill(job, DESCRIPTION, self.bump);
            run.set(Run, number);
            run.set(Submit, job.get(Submit));
            run.set(Wait, elapsed(idle_since.filter(|_| number == next), run.get(Start)));
            run.set(LastWall, run.get(Wall));
            run.set(Load, ratio(run.get(Cpu), run.get(Wall)));
            if self.scheduler == Scheduler::HtCondor {
                run.set(Holds, run.outcome.map(|outcome| f64::from(outcome == State::Held)));
            }
            idle_since = run.get(End);
            self.row(id, |row| row.clone_from(run))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn row(&mut self, id: JobId, fill: impl FnOnce(&mut Facts<'a>)) -> Result<()> {
        if self.gathered.len() == self.ids.len() {
            self.gathered.push(Facts::default());
        }
        fill(&mut self.gathered[self.ids.len()]);
        self.ids.push(id);
        if self.ids.len() == ROWS_PER_BLOCK { self.flush() } else { Ok(()) }
    }

    /// Passes on the rows that have been gathered.
    pub fn flush(&mut self) -> Result<()> {
        let block = Gathered::new(&self.ids, &self.gathered[..self.ids.len()], self.scheduler, self.wanted);
        self.feed.push(&self.origin, self.offset, &block);
        self.offset += self.ids.len() as u64;
        self.ids.clear();
        Ok(())
    }
}
