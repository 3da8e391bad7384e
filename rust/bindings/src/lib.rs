//! Python bindings: converts arguments, results and errors, and nothing else.

mod ad;
mod archive;
mod arrow;
mod checkpoint;
mod clock;
mod cluster;
mod condor;
mod draft;
mod error;
mod plan;
mod qacct;
mod query;
mod queue;
mod rows;
mod sections;
mod stack;
mod tracker;
mod value;

#[pyo3::pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        ad::Ad,
        archive::archive,
        arrow::{Batch, Batches, Frame, parquet},
        checkpoint::Checkpoint,
        clock::Clock,
        cluster::{divide, work},
        draft::Draft,
        plan::{check, record_types},
        query::{ByteStream, Query},
        rows::{Ads, Rows},
        sections::{Groups, sections},
        tracker::{TrackedRecords, Tracker},
        value::printable,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        crate::condor::register(module)?;
        crate::qacct::register(module)?;
        crate::queue::register(module)
    }
}
