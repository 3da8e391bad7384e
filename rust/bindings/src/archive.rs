//! One run of `fastlog archive`.

use std::path::PathBuf;

use fastlog_core::archive::{Archive, PART_BYTES};
use pyo3::prelude::*;

use crate::error::{check_signals, detached, to_python};
use crate::plan::PlanSpec;
use crate::query::Query;
use crate::stack::with_room;

/// How many records were added, the query that read them, and the notices that the query does not have.
#[pyfunction]
#[pyo3(signature = (plan, folder, progress, part_bytes = PART_BYTES))]
pub fn archive(
    py: Python<'_>,
    plan: PlanSpec<'_>,
    folder: PathBuf,
    progress: Option<Py<PyAny>>,
    part_bytes: u64,
) -> PyResult<(u64, Query, Vec<String>)> {
    with_room(|| {
        let mut plan = plan.build()?;
        let archive = detached(py, || Archive::open(&folder, &mut check_signals))?;
        archive.resume(&mut plan).map_err(to_python)?;
        let query = Query::of(py, &plan, progress)?;
        let (added, notices) = query.detached(py, |wait| archive.add(&query.core, part_bytes, wait))?;
        Ok((added, query, notices))
    })
}
