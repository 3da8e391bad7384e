//! The engine's tasks, run through `fastlog.cluster`.

use fastlog_core::Result;
use fastlog_core::query::cluster::{self, Cluster, Session, Task};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{attached, check_signals, detached, to_python};
use crate::plan::PlanSpec;
use crate::stack::with_room;

/// The plan's input as tasks of about `share_bytes`.
#[pyfunction]
pub fn divide<'py>(
    py: Python<'py>,
    plan: PlanSpec<'_>,
    share_bytes: u64,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    with_room(|| {
        let plan = plan.build()?;
        let tasks = detached(py, || Task::divide(&plan, share_bytes, &mut check_signals))?;
        tasks.iter().map(|task| saved(py, task)).collect()
    })
}

/// The partial result of the plan's task.
#[pyfunction]
pub fn work<'py>(py: Python<'py>, plan: PlanSpec<'_>, task: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    with_room(|| {
        let task = Task::load(task).map_err(to_python)?;
        let plan = plan.build_for(&task)?;
        let result = detached(py, || cluster::work(&plan, &task, &mut || Ok(())))?;
        Ok(PyBytes::new(py, &result))
    })
}

fn saved<'py>(py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(py, &task.save().map_err(to_python)?))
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
            let tasks = tasks.collect::<PyResult<Vec<_>>>()?;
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
