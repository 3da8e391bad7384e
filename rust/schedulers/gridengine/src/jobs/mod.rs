//! Makes jobs of accounting rows. Most rows are a whole job; [`PendingJobs`] brings the others together.

mod extract;
mod finished;
mod pending;
mod repeats;
mod request;
pub mod search;
mod update;
mod waiting;

pub use self::extract::{GridEngineExtractor, Key};
pub use self::pending::PendingJobs;
