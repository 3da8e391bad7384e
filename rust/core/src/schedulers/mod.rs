//! Each scheduler's way of making jobs from its records.

pub mod gridengine;
mod htcondor;

use crate::jobs::Scheduler;

/// The views give their jobs in this order.
pub static ALL: &[&dyn Scheduler] = &[&gridengine::GridEngine, &htcondor::HtCondor];
