//! Grid Engine accounting in every dialect.
#![no_main]

use fastlog_core::gridengine::accounting;

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, accounting::ACCOUNTING, accounting::detect));
