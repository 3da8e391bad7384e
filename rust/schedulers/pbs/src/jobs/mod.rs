//! Makes jobs of accounting records.
//!
//! 1. [`extract`] turns each record into an [`update`], on any worker.
//! 2. [`state`] keeps the updates by job id until the input ends, since a job's records may be in any of the files.
//! 3. On any worker again, [`identity`] puts the updates of an id in order and tells its jobs apart, and [`replay`]
//!    makes each job's runs.

mod extract;
pub mod id;
mod identity;
mod keys;
mod replay;
mod resources;
mod state;
mod update;

use jobs::facts::Fact;

pub use self::extract::PbsExtractor;
pub use self::keys::Key;
pub use self::state::{PbsState, have_ended};

/// `Exit_status` as it was written.
const EXIT_STATUS: Fact = Fact::Private1;
/// A request for memory by `pmem`, in MiB for each core.
const MEMORY_PER_CORE: Fact = Fact::Private2;
