//! What `fastlog qacct` prints for a query.

use fastlog_dropins::qacct::{self, Summary};
use pyo3::prelude::*;

use crate::condor::shown;
use crate::query::{ByteStream, Query};
use crate::stack::with_room;

/// The fields to group by, the selected value of others, and whether hosts are compared without domains.
type SummarySpec = (Vec<String>, Vec<(String, Vec<u8>)>, bool);

#[pyfunction]
fn qacct_report(query: &Query, list_jobs: bool, summary: Option<SummarySpec>, terminal: bool) -> ByteStream {
    let summary =
        summary.map(|(grouped, selected, ignore_domains)| Summary::new(&grouped, &selected, ignore_domains));
    shown(query, with_room(|| qacct::report(&query.core, list_jobs, summary)), terminal)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(qacct_report, module)?)
}
