//! What `condor_history`, `condor_q` and `qacct` compute and print, on the engine.

pub mod analysis;
pub mod condor;
pub mod qacct;
pub mod queue;
