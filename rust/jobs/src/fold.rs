//! The source of a view's rows. One worker at a time applies updates to the schedulers' states. When it has some
//! finished jobs, it lets the next worker do that while it makes their rows.

use std::sync::{Arc, Mutex, PoisonError};

use base::Result;
use bumpalo::Bump;
use engine::{Source, Sources, Stream, Wait, WorkerContext};

use super::{Extract, FinishedJobs, JobRows, JobState, Wanted};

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

    fn open(&self, _: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        let states =
            self.wanted.schedulers.iter().map(|scheduler| scheduler.state(&self.wanted, worker.context));
        let progress = Progress { supply: Some((self.supply)()?), states: states.collect() };
        Ok(Some(Arc::new(Pass { wanted: self.wanted.clone(), progress: Mutex::new(progress) })))
    }
}

struct Pass<S> {
    wanted: Wanted,
    progress: Mutex<Progress<S>>,
}

struct Progress<S> {
    /// Until the input ends.
    supply: Option<S>,
    /// By scheduler.
    states: Vec<Box<dyn JobState>>,
}

impl<S: Supply> Progress<S> {
    /// The next finished jobs, and their scheduler.
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<(usize, Box<dyn FinishedJobs>)>> {
        loop {
            let mut states = self.states.iter_mut().enumerate();
            let finished = states.find_map(|(scheduler, state)| Some((scheduler, state.take_finished()?)));
            let (None, Some(supply)) = (&finished, &mut self.supply) else { return Ok(finished) };
            match supply.next(wait)? {
                Some(extract) => {
                    extract.into_iter().try_for_each(|file| self.states[file.scheduler].apply(file, wait))?
                }
                None => {
                    self.supply = None;
                    self.states.iter_mut().try_for_each(|state| state.finish(wait))?;
                }
            }
        }
    }
}

impl<S: Supply> Source for Pass<S> {
    fn morsels(&self) -> Option<usize> {
        None
    }

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        let next =
            self.progress.lock().unwrap_or_else(PoisonError::into_inner).next(&mut || worker.wait())?;
        worker.pass_turn(next.is_some());
        let Some((scheduler, jobs)) = next else { return Ok(()) };
        let bump = Bump::new();
        let mut rows = JobRows::new(worker, &self.wanted, &bump, self.wanted.schedulers[scheduler], morsel);
        jobs.rows(&mut rows);
        rows.flush();
        Ok(())
    }
}
