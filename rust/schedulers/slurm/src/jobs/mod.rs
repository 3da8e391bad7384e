//! Makes jobs of allocations and their steps. Any later file may repeat a run, so no job is finished until the end.

mod extract;
mod finished;
mod keys;
mod pending;
mod resources;
mod runs;
mod update;

pub use self::extract::SlurmExtractor;
pub use self::keys::Key;
pub use self::pending::PendingJobs;
