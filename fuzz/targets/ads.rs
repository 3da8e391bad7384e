//! Ads in long form.
#![no_main]

use fastlog_core::htcondor::ads;

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, ads::ADS, ads::detect));
