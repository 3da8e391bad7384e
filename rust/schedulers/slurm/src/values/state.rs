//! The states of Slurm's jobs, as far as the views tell them apart.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The dump does not have the field.
    Unknown,
    Pending,
    Running,
    Suspended,
    /// The job gave up nodes, and goes on in another row.
    Resizing,
    /// Another cluster of the federation ran the job.
    Revoked,
    Completed,
    Failed,
    Cancelled,
    Requeued,
    Preempted,
    NodeFail,
    OutOfMemory,
    /// Any other ending, such as `TIMEOUT`.
    Stopped,
}

impl State {
    pub const ALL: [State; 14] = {
        use State::*;
        [
            Unknown,
            Pending,
            Running,
            Suspended,
            Resizing,
            Revoked,
            Completed,
            Failed,
            Cancelled,
            Requeued,
            Preempted,
            NodeFail,
            OutOfMemory,
            Stopped,
        ]
    };

    #[inline]
    pub fn of(text: &[u8]) -> State {
        match text {
            b"COMPLETED" => State::Completed,
            b"FAILED" => State::Failed,
            b"PENDING" | b"RESV_DEL_HOLD" => State::Pending,
            b"RUNNING" | b"CONFIGURING" | b"COMPLETING" | b"SIGNALING" | b"STAGE_OUT" => State::Running,
            b"SUSPENDED" | b"STOPPED" => State::Suspended,
            b"RESIZING" => State::Resizing,
            b"REVOKED" => State::Revoked,
            b"PREEMPTED" => State::Preempted,
            b"NODE_FAIL" | b"BOOT_FAIL" => State::NodeFail,
            b"OUT_OF_MEMORY" => State::OutOfMemory,
            _ if text.starts_with(b"CANCELLED") => State::Cancelled,
            _ if text.starts_with(b"REQUEUE") || text == b"SPECIAL_EXIT" => State::Requeued,
            _ => State::Stopped,
        }
    }

    /// The run has started and not ended.
    #[inline]
    pub fn is_under_way(self) -> bool {
        matches!(self, State::Running | State::Suspended | State::Resizing)
    }

    /// The program came to its own end.
    #[inline]
    pub fn is_exit(self) -> bool {
        matches!(self, State::Completed | State::Failed)
    }
}

/// A word in capitals, perhaps followed by `by` and a user's id.
#[inline(always)]
pub fn is_well_formed(cell: &[u8]) -> bool {
    if cell == b"COMPLETED" {
        return true;
    }
    let len = cell.iter().take_while(|&&byte| byte.is_ascii_uppercase() || byte == b'_').count();
    let is_user = |user: &[u8]| user.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-');
    len >= 6 && (len == cell.len() || cell[len..].strip_prefix(b" by ").is_some_and(is_user))
}
