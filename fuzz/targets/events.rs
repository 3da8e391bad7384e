//! Event logs: classic, JSON and XML.
#![no_main]

use fastlog_core::htcondor::events;

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, events::EVENTS, events::detect));
