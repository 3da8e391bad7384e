//! The things that can be known of a job or a run.

use self::Fact::*;

/// What can be known of a job or a run. Texts come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Owner,
    Group,
    Project,
    JobName,
    Queue,
    Host,
    HoldReason,
    RunningSpans,
    HeldSpans,
    /// The record's own fields that the query names, packed.
    Own,
    ExitCode,
    Signal,
    Submit,
    Start,
    End,
    Wait,
    Wall,
    LastWall,
    Wasted,
    Cpu,
    /// CPU time over the wall time of the same runs.
    Load,
    Cpus,
    Gpus,
    MemoryUsed,
    MemoryRequested,
    MemoryAllocated,
    DiskUsed,
    DiskRequested,
    DiskAllocated,
    Sent,
    Received,
    Starts,
    Evictions,
    Holds,
    HoldCode,
    HeldSince,
    Run,
    /// The job's totals so far, as the record of one run gives them.
    TotalCpu,
    TotalSent,
    TotalReceived,
    /// These two are only ever wanted: their values are [`State`]s.
    Status,
    Outcome,
}

/// A bit for each [`Fact`].
pub type FactSet = u64;

pub const fn set(facts: &[Fact]) -> FactSet {
    match facts {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u8 | set(rest),
    }
}

pub const EVERYTHING: FactSet = FactSet::MAX;
/// What was submitted, which holds for each run.
pub const DESCRIPTION: FactSet =
    set(&[Owner, Group, Project, JobName, Queue, Own, Submit, Cpus, Gpus, MemoryRequested, DiskRequested]);
pub const SLOT: FactSet = set(&[Host, MemoryAllocated, DiskAllocated]);
pub const PEAKS: FactSet = set(&[MemoryUsed, DiskUsed]);
pub const EXIT: FactSet = set(&[ExitCode, Signal]);
pub const SPANS: FactSet = set(&[RunningSpans, HeldSpans]);
pub const HOLD: FactSet = set(&[HoldCode, HoldReason]);

/// The status of a job, or the outcome of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Idle,
    Running,
    Held,
    Suspended,
    Succeeded,
    Failed,
    Removed,
    Evicted,
    Requeued,
}

impl State {
    pub const ALL: [(State, &str); 9] = [
        (State::Idle, "idle"),
        (State::Running, "running"),
        (State::Held, "held"),
        (State::Suspended, "suspended"),
        (State::Succeeded, "succeeded"),
        (State::Failed, "failed"),
        (State::Removed, "removed"),
        (State::Evicted, "evicted"),
        (State::Requeued, "requeued"),
    ];

    pub fn name(self) -> &'static str {
        State::ALL[self as usize].1
    }

    /// The program came to its own end.
    pub fn is_exit(self) -> bool {
        matches!(self, State::Succeeded | State::Failed)
    }

    /// The job has left the queue.
    pub fn is_final(self) -> bool {
        self.is_exit() || self == State::Removed
    }
}
