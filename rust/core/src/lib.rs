//! The one place that names every scheduler, and the other crates under one name.

pub use base::{Error, KeyTable, Result, draft, pack};
pub use engine;
pub use fastlog_parquet::{self as parquet, archive};
pub use format;
pub use gridengine;
pub use htcondor;
pub use input;
pub use jobs;
pub use output;
pub use pbs;
pub use query;
pub use record;
pub use slurm;
pub use tracker;

/// The views give their jobs in this order.
static SCHEDULERS: &[&dyn jobs::Scheduler] =
    &[&gridengine::GridEngine, &htcondor::HtCondor, &pbs::Pbs, &slurm::Slurm];

pub fn registry() -> query::Registry {
    query::Registry::new(SCHEDULERS, archive::reader)
}
