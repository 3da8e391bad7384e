//! The drop-in replacements for `condor_history`, `condor_q` and `qacct`. In comments here, "the original"
//! means the tool being replaced.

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
