//! The engine: input, formats, views, queries and output.

pub mod archive;
pub mod draft;
pub mod engine;
mod error;
pub mod format;
pub mod input;
pub mod jobs;
pub mod output;
pub mod pack;
pub mod query;
pub mod record;
pub mod schedulers;
pub mod vector;

pub use error::{Error, Result};

/// Every scheduler, and the reader of Parquet. The views give their jobs in this order.
pub fn registry() -> query::Registry {
    static SCHEDULERS: &[&dyn jobs::Scheduler] =
        &[&schedulers::gridengine::GridEngine, &schedulers::htcondor::HtCondor];
    query::Registry::new(SCHEDULERS, archive::reader)
}

/// Settings that make a property test quick and repeatable.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
