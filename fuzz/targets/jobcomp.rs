//! Slurm's completion log.
#![no_main]

use fastlog_core::slurm::jobcomp;

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, jobcomp::JOBCOMP, jobcomp::detect));
