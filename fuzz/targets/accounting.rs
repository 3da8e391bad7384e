//! Grid Engine accounting in every dialect.
#![no_main]

use fastlog_core::format::{Kind, accounting, testing};

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, Kind::Accounting, accounting::detect));
