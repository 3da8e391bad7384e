//! Ads in JSON, XML and new syntax.
#![no_main]

use fastlog_core::htcondor::{ads, structured};

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, ads::ADS, structured::detect));
