//! One run of `fastlog archive`.

use std::path::PathBuf;

use fastlog_core::Error;
use fastlog_core::archive::{Archive, PART_BYTES};
use pyo3::prelude::*;

use crate::error::to_python;
use crate::plan::PlanSpec;
use crate::query::Query;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(archive, module)?)
}

/// How many records were added, and the query that read them, for its notices.
#[pyfunction]
#[pyo3(signature = (plan, folder, progress, part_bytes = PART_BYTES))]
fn archive(
    py: Python<'_>,
    plan: PlanSpec<'_>,
    folder: PathBuf,
    progress: Option<Py<PyAny>>,
    part_bytes: u64,
) -> PyResult<(u64, Query)> {
    let (mut plan, mut raised) = (plan.build()?, None);
    let mut wait = || {
        raised = Python::attach(|py| py.check_signals()).err();
        if raised.is_some() { Err(Error::Interrupted) } else { Ok(()) }
    };
    let opened = py.detach(|| Error::catching(|| Archive::open(&folder, &mut wait)));
    let archive = opened.map_err(|error| raised.unwrap_or_else(|| to_python(error)))?;
    archive.resume(&mut plan).map_err(to_python)?;
    let query = Query::of(py, &plan, progress)?;
    let added = query.detached(py, |wait| archive.add(&query.core, part_bytes, wait))?;
    Ok((added, query))
}
