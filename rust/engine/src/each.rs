//! Work that is not a read of records, on the same workers and with the same way to interrupt it.

use std::sync::{Arc, Mutex, PoisonError};

use base::Result;

use super::{Context, Rows, Sink, Source, Sources, Stream, Wait, WorkerContext};

/// The results of `work` for the numbers below `count`, in order. The error is that of the lowest number.
pub fn each<T: Send + 'static>(
    context: &Arc<Context>,
    count: usize,
    work: impl Fn(usize, &mut WorkerContext<'_>) -> Result<T> + Send + Sync + 'static,
    wait: Wait<'_>,
) -> Result<Vec<T>> {
    let results = (0..count).map(|_| Mutex::new(None)).collect();
    let jobs = Arc::new(Jobs { work, results });
    Stream::new(context, &(jobs.clone() as Arc<dyn Sources>), || NoRows).drain(wait, drop)?;
    Ok(jobs.results.iter().filter_map(|result| result.lock().ok()?.take()).collect())
}

struct Jobs<F, T> {
    work: F,
    results: Vec<Mutex<Option<T>>>,
}

impl<T: Send, F: Fn(usize, &mut WorkerContext<'_>) -> Result<T> + Send + Sync> Sources for Jobs<F, T> {
    fn count(&self) -> usize {
        self.results.len()
    }

    fn open(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        let result = (self.work)(index, worker)?;
        *self.results[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        Ok(None)
    }
}

struct NoRows;

impl Sink for NoRows {
    type Output = ();

    fn push(&mut self, _: &Rows<'_>) {}
}
