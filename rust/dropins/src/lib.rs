//! The drop-in replacements for `condor_history`, `condor_q` and `qacct`. In comments here, "the original"
//! means the tool being replaced.

pub mod analysis;
mod byte_stream;
pub mod condor;
pub mod qacct;
pub mod queue;
mod record;
mod text;
mod time;

pub use byte_stream::printable;
use record::{Record, name};
