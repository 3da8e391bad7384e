//! A checkpoint, and who keeps it locked.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fastlog_core::engine::Wait;
use fastlog_core::input::{self, ReadOptions};
use fastlog_core::output::Sequel;
use fastlog_core::{Result, query};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::error::{detached, to_python};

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

    /// Refuses a plan whose filters are not those of the query that last moved the checkpoint.
    pub fn bind(&self, plan: &Bound<'_, PyAny>) -> PyResult<()> {
        let conditions = conditions(plan)?;
        let held = lock(&self.held).clone();
        held.map_or(Ok(()), |checkpoint| lock(&checkpoint).bind(conditions).map_err(to_python))
    }

    /// Moves past the first `rows` that `query` has given, or all, and closes. Tells how many rows passed its
    /// limit, if it has one.
    pub fn commit(&self, query: &query::Query, rows: Option<u64>, wait: Wait<'_>) -> Result<Option<u64>> {
        let Some(checkpoint) = lock(&self.held).take() else { return Ok(None) };
        if rows.is_some() && !query.gives_records_in_order() {
            return Ok(None);
        }
        let (state, limited_rows) = query.read_state_after(rows, wait)?;
        lock(&checkpoint).advance(state, |path| query.readers(path)).map(|()| limited_rows)
    }
}

/// A plan's filters as they were typed, which stays the same from one version of fastlog to the next.
fn conditions(plan: &Bound<'_, PyAny>) -> PyResult<String> {
    let mut conditions = Vec::new();
    for step in plan.get_item("steps")?.try_iter()? {
        let (kind, arguments, values): (String, Bound<'_, PyAny>, Bound<'_, PyDict>) = step?.extract()?;
        if kind == "where" || kind == "having" {
            let text = arguments.str()?.to_string_lossy().split_whitespace().collect::<Vec<_>>().join(" ");
            let bound = values.iter().map(|(name, value)| Ok(format!(" with {name}={}", spelled(&value)?)));
            conditions.push(format!("`{text}`{}", sorted(bound, "")?));
        }
    }
    sorted(conditions.into_iter().map(Ok), " and ")
}

/// A tuple may have come from a set, whose order differs in each process.
fn spelled(value: &Bound<'_, PyAny>) -> PyResult<String> {
    match value.cast::<PyTuple>() {
        Ok(items) => Ok(format!("[{}]", sorted(items.iter().map(|item| spelled(&item)), ", ")?)),
        Err(_) => Ok(value.repr()?.to_string_lossy().into_owned()),
    }
}

fn sorted(texts: impl Iterator<Item = PyResult<String>>, separator: &str) -> PyResult<String> {
    let mut texts = texts.collect::<PyResult<Vec<_>>>()?;
    texts.sort_unstable();
    Ok(texts.join(separator))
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
