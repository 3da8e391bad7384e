//! What `condor_history`, `condor_q` and `qacct` compute and print, on the engine.

pub mod analysis;
mod blocks;
pub mod condor;
pub mod qacct;
pub mod queue;
mod record;
mod text;
mod time;

pub use blocks::printable;
use record::{Record, name};
