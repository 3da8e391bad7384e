//! The things that can be known of a job or a run.

use self::Fact::*;

/// What can be known of a job or a run. Texts come first. Amounts are for the whole job, not for each core or node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Owner,
    Group,
    Project,
    JobName,
    Queue,
    Host,
    Universe,
    Command,
    Arguments,
    Reason,
    HoldReason,
    /// What the user typed to request memory, such as `h_vmem`.
    MemoryResource,
    /// Why the job may have needed more memory than `MemoryUsed` shows.
    MemoryCaveat,
    Dag,
    Node,
    RunningSpans,
    HeldSpans,
    /// Each hold, with its times and its reason.
    HoldList,
    /// The packed values of the record's fields that the query names.
    Own,
    ExitCode,
    Signal,
    Submit,
    Start,
    End,
    /// The last time at which the source saw a job that has not ended.
    AsOf,
    Wall,
    Wasted,
    Cpu,
    /// 0 for a job that runs outside the pool.
    Cpus,
    Gpus,
    TimeLimit,
    MemoryUsed,
    MemoryRequested,
    MemoryAllocated,
    DiskUsed,
    DiskRequested,
    DiskAllocated,
    /// The slots or nodes by which a typed request was multiplied.
    Multiplier,
    Sent,
    Received,
    Starts,
    Evictions,
    Holds,
    HoldCode,
    /// 1 if the job was stopped for using too much memory.
    OutOfMemory,
    /// 1 if the scheduler lost the run on its host, and 0 if a person stopped it.
    Fault,
    /// A run's number. For a job, how many runs it has had; for a node, how many tries.
    Run,
    /// Each scheduler may use these for what only it needs to know.
    Private1,
    Private2,
    Private3,
    Private4,
    /// Stands for `status` and `outcome` in a set of wanted facts. It has no value.
    Status,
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
    set(&[Owner, Group, Project, JobName, Universe, Command, Arguments, Dag, Node, Own, Submit]);
/// What a run asked for and was given. A job has that of its last run.
pub const RESOURCES: FactSet =
    set(&[Queue, Cpus, Gpus, TimeLimit, MemoryRequested, MemoryResource, DiskRequested, Multiplier]);
pub const SLOT: FactSet = set(&[Host, MemoryAllocated, DiskAllocated]);
/// A job has the sum of its runs' values.
pub const SUMS: FactSet = set(&[Wall, Wasted, Cpu, Sent, Received, Starts, Evictions]);
/// A job has the greatest of its runs' values.
pub const PEAKS: FactSet = set(&[MemoryUsed, MemoryCaveat, DiskUsed, OutOfMemory]);
pub const EXIT: FactSet = set(&[ExitCode, Signal]);
pub const SPANS: FactSet = set(&[RunningSpans, HeldSpans, HoldList]);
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
