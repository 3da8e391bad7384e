//! A job's id and state, for both listings and analysis.

use std::fmt;

use crate::condor::job;
use crate::{Record, name};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId {
    pub cluster: i64,
    /// -1 in the ad that a cluster's jobs share.
    pub proc: i64,
}

impl JobId {
    pub fn of(job: Record<'_>) -> JobId {
        JobId {
            cluster: job.int(name!("ClusterId")).unwrap_or(0),
            proc: job.int(name!("ProcId")).unwrap_or(-1),
        }
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.cluster, self.proc)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Idle,
    Running,
    Removed,
    Completed,
    Held,
    Suspended,
    Blocked,
}

impl State {
    /// A job that is sending back its output still counts as running.
    pub fn of(job: Record<'_>) -> Option<State> {
        const BLOCKED: i64 = 9;
        Some(match job.int(name!("JobStatus"))? {
            job::IDLE => State::Idle,
            job::RUNNING | job::TRANSFERRING_OUTPUT => State::Running,
            job::REMOVED => State::Removed,
            job::COMPLETED => State::Completed,
            job::HELD => State::Held,
            job::SUSPENDED => State::Suspended,
            BLOCKED => State::Blocked,
            _ => return None,
        })
    }

    pub fn has_slot(self) -> bool {
        matches!(self, State::Running | State::Suspended)
    }
}

/// When the queue was dumped.
pub fn server_time(job: Record<'_>) -> Option<i64> {
    job.int(name!("ServerTime")).filter(|&time| time != 0)
}
