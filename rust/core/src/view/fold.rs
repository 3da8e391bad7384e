//! The source of a view's rows. One worker at a time files extracts under their jobs, then passes its
//! turn and makes rows of the jobs that are complete.
//!
//! Grid Engine jobs flow through. Any later file may say more of an HTCondor job, so those come last.

use std::sync::{Arc, Mutex, PoisonError};

use bumpalo::Bump;

use super::Extract;
use super::columns::Wanted;
use super::gridengine::{Ledger, Settled};
use super::htcondor::{Filed, Shelves};
use super::job_id::Scheduler;
use super::rows::Rows;
use crate::Result;
use crate::engine::{Feed, Source, Sources, Stream, Wait};

/// Extracts in file order.
pub trait Supply: Send + 'static {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Extract>>;
}

impl Supply for Stream<Extract> {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Extract>> {
        Stream::next(self, wait)
    }
}

pub fn sources<S: Supply>(
    wanted: Wanted,
    supply: impl Fn() -> Result<S> + Send + Sync + 'static,
) -> Arc<dyn Sources> {
    Arc::new(Folded { wanted, supply })
}

struct Folded<F> {
    wanted: Wanted,
    supply: F,
}

impl<S: Supply, F: Fn() -> Result<S> + Send + Sync> Sources for Folded<F> {
    fn count(&self) -> usize {
        1
    }

    fn open(&self, _: usize, feed: &mut Feed<'_>) -> Result<Option<Arc<dyn Source>>> {
        let progress = Progress {
            reading: Some(((self.supply)()?, Shelves::new(&self.wanted, feed.context))),
            ledger: Ledger::default(),
            filed: Arc::default(),
            pieces_taken: 0,
        };
        Ok(Some(Arc::new(Pass { wanted: self.wanted.clone(), progress: Mutex::new(progress) })))
    }
}

struct Pass<S> {
    wanted: Wanted,
    progress: Mutex<Progress<S>>,
}

struct Progress<S> {
    reading: Option<(S, Shelves)>,
    ledger: Ledger,
    /// What the shelves become at the end of the input.
    filed: Arc<Filed>,
    pieces_taken: usize,
}

enum Work {
    GridEngine(Settled),
    HtCondor(Arc<Filed>, usize),
}

impl<S: Supply> Progress<S> {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Work>> {
        loop {
            if let Some(settled) = self.ledger.settle(self.reading.is_none()) {
                return Ok(Some(Work::GridEngine(settled)));
            }
            let Some((supply, shelves)) = &mut self.reading else { break };
            if let Some(extract) = supply.next(wait)? {
                for section in extract.sections {
                    shelves.add(&section.path, section.notes, wait)?;
                    self.ledger.add(&section.path, section.is_only_file, section.entries);
                }
            } else if let Some((_, shelves)) = self.reading.take() {
                self.filed = Arc::new(shelves.close(wait)?);
            }
        }
        let piece = self.pieces_taken;
        self.pieces_taken += 1;
        Ok((piece < self.filed.pieces()).then(|| Work::HtCondor(self.filed.clone(), piece)))
    }
}

impl<S: Supply> Source for Pass<S> {
    fn pieces(&self) -> Option<usize> {
        None
    }

    fn read(&self, piece: usize, feed: &mut Feed<'_>) -> Result<()> {
        let work = self.progress.lock().unwrap_or_else(PoisonError::into_inner).next(&mut || feed.wait())?;
        feed.pass_turn(work.is_some());
        let Some(work) = work else { return Ok(()) };
        let scheduler = match work {
            Work::GridEngine(_) => Scheduler::GridEngine,
            Work::HtCondor(..) => Scheduler::HtCondor,
        };
        let bump = Bump::new();
        let mut rows = Rows::new(feed, &self.wanted, &bump, scheduler, piece);
        match &work {
            Work::GridEngine(settled) => settled.rows(&mut rows)?,
            Work::HtCondor(filed, piece) => filed.rows(*piece, &mut rows)?,
        }
        rows.flush()
    }
}
