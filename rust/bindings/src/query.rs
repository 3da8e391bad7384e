//! One execution of a plan.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use classad::Name;
use fastlog_core::engine::Wait;
use fastlog_core::output::{self, TextFormat};
use fastlog_core::query::Plan;
use fastlog_core::{Error, query};
use pyo3::exceptions::{PyBaseException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::checkpoint::Checkpoint;
use crate::error::{QueryError, detached, to_python};
use crate::plan::PlanSpec;
use crate::rows::{Ads, Rows};
use crate::stack::{Deep, with_room};
use crate::value::Text;

#[pyclass(frozen, module = "fastlog._core")]
#[derive(Clone)]
pub struct Query {
    pub core: Arc<Deep<query::Query>>,
    /// Called with the bytes read and their total, if known.
    progress: Option<Arc<Py<PyAny>>>,
    checkpoint: Option<Arc<Checkpoint>>,
}

impl Query {
    pub fn of(py: Python<'_>, plan: &Plan, progress: Option<Py<PyAny>>) -> PyResult<Query> {
        let core = detached(py, || query::Query::new(plan))?;
        Ok(Query::around(core, progress))
    }

    pub fn around(core: query::Query, progress: Option<Py<PyAny>>) -> Query {
        Query { core: Arc::new(core.into()), progress: progress.map(Arc::new), checkpoint: None }
    }

    pub fn has_checkpoint(&self) -> bool {
        self.checkpoint.is_some()
    }

    /// [`Query::commit`], for a caller without the GIL.
    pub fn commit_detached(&self) -> fastlog_core::Result<()> {
        let commit =
            |checkpoint: &Arc<Checkpoint>| checkpoint.commit(&self.core, None, &mut || Ok(())).map(drop);
        self.checkpoint.as_ref().map_or(Ok(()), commit)
    }

    /// Does `work` without the GIL. Whenever it waits, Ctrl-C is checked and progress is reported.
    pub fn detached<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Wait<'_>) -> fastlog_core::Result<T> + Send,
    ) -> PyResult<T> {
        let mut raised = None;
        let mut wait = || {
            raised = Python::try_attach(|py| self.tick(py)).and_then(Result::err);
            if raised.is_some() { Err(Error::Interrupted) } else { Ok(()) }
        };
        let result = py.detach(|| with_room(|| Error::catching(|| work(&mut wait))));
        result.map_err(|error| raised.unwrap_or_else(|| to_python(error)))
    }

    /// Like [`Query::detached`], on the state of an iterator that two threads must not advance at once.
    pub fn advance<S: Send, T: Send>(
        &self,
        py: Python<'_>,
        state: &Mutex<S>,
        work: impl FnOnce(&mut S, Wait<'_>) -> fastlog_core::Result<T> + Send,
    ) -> PyResult<T> {
        let mut state = state
            .try_lock()
            .map_err(|_| PyValueError::new_err("the iterator is in use on another thread"))?;
        let state = &mut *state;
        self.detached(py, |wait| work(state, wait))
    }

    /// Any text, block by block, as a Python iterator.
    pub fn blocks(&self, blocks: Box<dyn output::ByteStream>) -> ByteStream {
        ByteStream { query: self.clone(), blocks: Mutex::new(blocks).into() }
    }

    fn tick(&self, py: Python<'_>) -> PyResult<()> {
        py.check_signals()?;
        let Some(progress) = &self.progress else { return Ok(()) };
        progress
            .call1(py, (self.core.context().bytes_read.load(Ordering::Relaxed), self.core.total_bytes()))
            .map(drop)
    }
}

/// A field's name, its types, the rows that have it, and an example.
type FieldFacts = (String, Vec<&'static str>, u64, Option<String>);

#[pymethods]
impl Query {
    #[new]
    #[pyo3(signature = (plan, progress = None))]
    fn new(py: Python<'_>, plan: &Bound<'_, PyAny>, progress: Option<Py<PyAny>>) -> PyResult<Query> {
        with_room(|| {
            let (spec, (plan, checkpoint)) = (plan, plan.extract::<PlanSpec<'_>>()?.resume()?);
            checkpoint.iter().try_for_each(|checkpoint| checkpoint.bind(spec))?;
            Ok(Query { checkpoint: checkpoint.map(Arc::new), ..Query::of(py, &plan, progress)? })
        })
    }

    /// Says that the first `rows` have been delivered, or all, which moves the checkpoint, if there is one. It
    /// then tells how many rows passed the limit, if there is one.
    #[pyo3(signature = (rows = None))]
    fn commit(&self, py: Python<'_>, rows: Option<u64>) -> PyResult<Option<u64>> {
        let Some(checkpoint) = &self.checkpoint else { return Ok(None) };
        self.detached(py, |wait| checkpoint.commit(&self.core, rows, wait))
    }

    /// Leaves the checkpoint where it is, for the next run.
    fn close(&self) {
        self.checkpoint.iter().for_each(|checkpoint| checkpoint.close());
    }

    fn rows(&self) -> Rows {
        with_room(|| Rows::new(self))
    }

    fn ads(&self) -> Ads {
        with_room(|| Ads::new(self))
    }

    fn text(&self, py: Python<'_>, format: &str, terminal: bool) -> PyResult<ByteStream> {
        let format = match format {
            "table" => TextFormat::Table,
            "csv" => TextFormat::Csv,
            "jsonl" => TextFormat::JsonLines,
            "json" => TextFormat::Json,
            "long" => TextFormat::Long,
            "raw" => TextFormat::Raw,
            "markdown" => TextFormat::Markdown,
            other => {
                return Err(QueryError::new_err(format!(
                    "there is no output format {other:?}; use csv, jsonl, json, parquet, table, markdown, raw or long"
                )));
            }
        };
        let sequel = self.checkpoint.as_ref().map(|checkpoint| checkpoint.sequel.clone()).unwrap_or_default();
        let write = |wait: Wait<'_>| output::write_sequel(&self.core, format, terminal, &sequel, wait);
        Ok(self.blocks(self.detached(py, write)?))
    }

    /// The number of rows, and what is known of each field.
    fn infer_schema(&self, py: Python<'_>) -> PyResult<(u64, Vec<FieldFacts>)> {
        let inferred = self.detached(py, |wait| self.core.infer_schema(true, wait))?;
        let fields = inferred.fields.into_iter().map(|facts| {
            let example = facts.example.map(|(_, text)| String::from_utf8_lossy(&text).into_owned());
            (facts.info.name.to_string(), facts.types.names().collect(), facts.count, example)
        });
        Ok((inferred.rows, fields.collect()))
    }

    /// The notice of damaged records, if there were any, and all other notices.
    fn notices(&self) -> (Option<String>, Vec<String>) {
        let report = with_room(|| self.core.report());
        (report.damage_notice(), report.other_notices())
    }

    /// An exception for each file that could not be read, if the read went on without them.
    fn failures(&self, py: Python<'_>) -> Vec<Py<PyBaseException>> {
        let failures = self.core.context().report.get().failures;
        failures.iter().map(|failure| to_python(failure.to_error()).into_value(py)).collect()
    }

    /// The notices of what happened in this read, and of what the next is likely to find as well.
    fn notices_by_duration(&self) -> (Vec<String>, Vec<String>) {
        let (this_read, states) = with_room(|| self.core.report()).by_duration();
        (this_read.other_notices(), states.other_notices())
    }

    /// Those of these columns whose numbers are epoch seconds.
    fn time_columns(&self, names: Vec<Text>) -> Vec<String> {
        let names = names.iter().map(|name| Name::new(&name.0));
        names.filter(|name| self.core.is_time(name)).map(|name| name.to_string()).collect()
    }

    fn reads(&self, path: PathBuf) -> bool {
        self.core.reads(&path)
    }
}

#[pyclass(frozen, module = "fastlog._core")]
pub struct ByteStream {
    query: Query,
    blocks: Deep<Mutex<Box<dyn output::ByteStream>>>,
}

#[pymethods]
impl ByteStream {
    /// The query whose text this is.
    #[getter]
    fn query(&self) -> Query {
        self.query.clone()
    }

    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        let block = self.query.advance(py, &self.blocks, |blocks, wait| blocks.next(wait))?;
        Ok(block.map(|block| PyBytes::new(py, &block)))
    }
}
