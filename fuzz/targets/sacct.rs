//! Dumps of `sacct --parsable2`.
#![no_main]

use fastlog_core::slurm::sacct;

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, sacct::SACCT, sacct::detect));
