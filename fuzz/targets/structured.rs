//! Ads in JSON, XML and new syntax.
#![no_main]

use fastlog_core::format::{Kind, structured, testing};

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, Kind::Ads, structured::detect));
