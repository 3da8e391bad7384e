//! A tracker, and the snapshots of it that plans read.

use std::path::PathBuf;
use std::sync::Arc;

use fastlog_core::engine::Report;
use fastlog_core::tracker::{self, Notices};
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;

use crate::error::{check_signals, detached, to_python};
use crate::plan::PlanSpec;

#[pyclass(module = "fastlog._core")]
pub struct Tracker(tracker::Tracker);

#[pyclass(frozen, module = "fastlog._core")]
pub struct TrackedRecords(pub Arc<tracker::Snapshot>);

impl From<tracker::Snapshot> for TrackedRecords {
    fn from(snapshot: tracker::Snapshot) -> TrackedRecords {
        TrackedRecords(Arc::new(snapshot))
    }
}

/// The notice of damage, other notices of what may be lost, notices of files that were left out, the named paths
/// that do not exist yet, and an exception for each file that could not be read.
type Told = (Option<String>, Vec<String>, Vec<String>, Vec<PathBuf>, Vec<Py<PyBaseException>>);

#[pymethods]
impl Tracker {
    #[new]
    fn new(py: Python<'_>, plan: PlanSpec<'_>, state: Option<PathBuf>) -> PyResult<Tracker> {
        let plan = plan.build()?;
        detached(py, || tracker::Tracker::open(plan, state.as_deref())).map(Tracker)
    }

    fn add(&mut self, paths: Vec<PathBuf>) {
        self.0.add(paths);
    }

    fn read(&mut self, py: Python<'_>) -> PyResult<Told> {
        let Notices { mut report, missing } = detached(py, || self.0.read(&mut check_signals))?;
        let (passed_over, copies) =
            (std::mem::take(&mut report.passed_over), std::mem::take(&mut report.copies));
        let left_out = Report { passed_over, copies, ..Report::default() };
        // A record that is still being written is no news: a later read takes it.
        report.unfinished = Default::default();
        let failures = report.failures.iter().map(|failure| to_python(failure.to_error()).into_value(py));
        Ok((
            report.damage_notice(),
            report.other_notices(),
            left_out.other_notices(),
            missing,
            failures.collect(),
        ))
    }

    fn count(&self) -> u64 {
        self.0.count()
    }

    fn all(&self) -> TrackedRecords {
        self.0.all().into()
    }

    fn changed(&self) -> Option<TrackedRecords> {
        self.0.changed().map(Into::into)
    }

    fn before_changes(&self) -> TrackedRecords {
        self.0.before_changes().into()
    }

    fn of_files(&self, suffix: &str) -> TrackedRecords {
        self.0.of_files(suffix).into()
    }

    fn mark_delivered(&mut self) {
        self.0.mark_delivered();
    }

    fn open_groups(&self) -> Vec<u32> {
        self.0.open_groups()
    }

    fn forget(&mut self, kept: Vec<String>, finished: Vec<String>) -> usize {
        self.0.forget(kept, finished)
    }

    fn save(&mut self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.save())
    }
}
