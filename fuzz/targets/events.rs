//! Event logs: classic, JSON and XML.
#![no_main]

use fastlog_core::format::{Kind, events, testing};

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, Kind::Events, events::detect));
