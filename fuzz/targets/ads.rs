//! Ads in long form.
#![no_main]

use fastlog_core::format::{Kind, ads, testing};

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, Kind::Ads, ads::detect));
