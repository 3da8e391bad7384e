//! What the other crates' tests and the fuzz targets share.

mod formats;

pub use formats::*;
use proptest::test_runner::{Config, RngSeed};

/// Settings that make a property test quick and repeatable.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
