//! A checkpoint, and who keeps it locked.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fastlog_core::engine::Wait;
use fastlog_core::input::{self, ReadOptions};
use fastlog_core::output::Sequel;
use fastlog_core::{Result, query};
use pyo3::prelude::*;

use crate::error::detached;

/// One hold on a checkpoint. It is unlocked when the last is closed.
#[pyclass(frozen, module = "fastlog._core")]
pub struct Checkpoint {
    held: Mutex<Option<Arc<Mutex<input::Checkpoint>>>>,
    /// The reads that share a checkpoint also share one document.
    pub sequel: Arc<Sequel>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Checkpoint {
    /// From a plan's path, or from the checkpoint that a series of reads keeps open.
    pub fn of(spec: &Bound<'_, PyAny>) -> PyResult<Checkpoint> {
        let Ok(open) = spec.cast::<Checkpoint>().map(Bound::get) else {
            return Checkpoint::new(spec.py(), Some(spec.extract()?));
        };
        Ok(Checkpoint { held: Mutex::new(lock(&open.held).clone()), sequel: open.sequel.clone() })
    }

    pub fn resume(&self, options: &mut ReadOptions) {
        lock(&self.held).iter().for_each(|checkpoint| lock(checkpoint).resume(options));
    }

    /// Moves past what `query` has given, and closes. Tells how many rows passed its limit, if it has one.
    pub fn commit(&self, query: &query::Query, wait: Wait<'_>) -> Result<Option<u64>> {
        let Some(checkpoint) = lock(&self.held).take() else { return Ok(None) };
        let (ledger, limited_rows) = query.ledger_and_limited_rows(wait)?;
        lock(&checkpoint).advance(ledger, |path| query.readers(path)).map(|()| limited_rows)
    }
}

#[pymethods]
impl Checkpoint {
    /// Without a path it is kept in memory.
    #[new]
    fn new(py: Python<'_>, path: Option<PathBuf>) -> PyResult<Checkpoint> {
        let opened = detached(py, || path.as_deref().map(input::Checkpoint::open).transpose())?;
        let checkpoint = opened.unwrap_or_default();
        Ok(Checkpoint { held: Mutex::new(Some(Arc::new(Mutex::new(checkpoint)))), sequel: Arc::default() })
    }

    pub fn close(&self) {
        lock(&self.held).take();
    }
}
