//! The accounting logs of OpenPBS, PBS Pro and Torque.
#![no_main]

use fastlog_core::pbs::accounting;

libfuzzer_sys::fuzz_target!(|text: &[u8]| testing::fuzz(text, accounting::PBS, accounting::detect));
