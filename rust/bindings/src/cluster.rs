//! The engine's tasks, run through `fastlog.cluster`.

use std::sync::Arc;

use fastlog_core::query::Plan;
use fastlog_core::query::cluster::{self, Cluster, Session, Task};
use fastlog_core::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::to_python;
use crate::plan::PlanSpec;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(instant, module)?)?;
    module.add_function(wrap_pyfunction!(divide, module)?)?;
    module.add_function(wrap_pyfunction!(work, module)?)
}

/// The epoch seconds that a date or an age stands for at this moment.
#[pyfunction]
fn instant(text: &str, zone: Option<&str>) -> PyResult<f64> {
    use fastlog_core::query::time;
    time::zone(zone).and_then(|zone| time::instant(text, &zone)).map_err(to_python)
}

/// The plan's input as tasks of about `share_bytes`.
#[pyfunction]
fn divide<'py>(py: Python<'py>, plan: PlanSpec<'_>, share_bytes: u64) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    let plan = plan.build()?;
    let tasks = py.detach(|| Error::catching(|| Task::divide(&plan, share_bytes, &mut check_signals)));
    tasks.and_then(|tasks| tasks.iter().map(|task| saved(py, task)).collect()).map_err(to_python)
}

/// The partial result of the plan's task.
#[pyfunction]
fn work<'py>(py: Python<'py>, plan: PlanSpec<'_>, task: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    let plan: Plan = plan.build()?;
    let result = py.detach(|| Error::catching(|| cluster::work(&plan, &Task::load(task)?, &mut || Ok(()))));
    Ok(PyBytes::new(py, &result.map_err(to_python)?))
}

fn saved<'py>(py: Python<'py>, task: &Task) -> Result<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(py, &task.save()?))
}

fn attached<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    Python::attach(work).map_err(|error| Error::Caller(Arc::new(error)))
}

fn check_signals() -> Result<()> {
    attached(|py| py.check_signals())
}

/// A `fastlog.cluster.Cluster`, and the plan that its workers get.
pub struct Remote {
    pub cluster: Py<PyAny>,
    pub plan: Py<PyAny>,
}

impl Cluster for Remote {
    fn session(&self) -> Result<Box<dyn Session + '_>> {
        let session = attached(|py| self.cluster.call_method1(py, "session", (&self.plan,)))?;
        Ok(Box::new(RemoteSession(session)))
    }
}

struct RemoteSession(Py<PyAny>);

impl Session for RemoteSession {
    fn share_bytes(&mut self, total: u64) -> Result<u64> {
        attached(|py| self.0.call_method1(py, "share_bytes", (total,))?.extract(py))
    }

    fn wait(&mut self) -> Result<()> {
        check_signals()
    }

    fn start(&mut self, tasks: &[Task], bulky: bool) -> Result<()> {
        attached(|py| {
            let tasks = tasks.iter().map(|task| Ok((saved(py, task)?, task.bytes())));
            let tasks = tasks.collect::<Result<Vec<_>>>().map_err(to_python)?;
            self.0.call_method1(py, "start", (tasks, bulky)).map(drop)
        })
    }

    fn next(&mut self) -> Result<Vec<u8>> {
        attached(|py| Ok(self.0.call_method0(py, "next")?.extract::<&[u8]>(py)?.to_vec()))
    }
}

impl Drop for RemoteSession {
    fn drop(&mut self) {
        Python::attach(|py| {
            if let Err(error) = self.0.call_method0(py, "close") {
                error.write_unraisable(py, None);
            }
        });
    }
}
