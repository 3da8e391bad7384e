//! What is kept of one accounting row.

use jobs::facts::Fact::*;
use jobs::facts::{FactSet, Facts, Places, set, take};

/// What a row is to its job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The run that ended the job.
    Last,
    /// A run after which the job went back to the queue, where it gets a new submission time.
    Requeued,
    /// A run that failed. The job may be run again, with the same submission time.
    Failed,
    /// The usage of one task of a parallel run.
    Task,
    /// The usage of a run up to some midnight.
    Interim,
    /// An earlier file has this row too.
    Repeat,
}

impl Role {
    const ALL: [Role; 6] =
        [Role::Last, Role::Requeued, Role::Failed, Role::Task, Role::Interim, Role::Repeat];

    #[inline]
    pub fn is_part_of_run(self) -> bool {
        matches!(self, Role::Task | Role::Interim)
    }
}

/// The facts that a row can have.
const PLACES: Places<17, 9> = Places {
    numbers: [
        ExitCode,
        Signal,
        Submit,
        Start,
        End,
        Wall,
        Wasted,
        Cpu,
        Cpus,
        Gpus,
        TimeLimit,
        MemoryUsed,
        MemoryRequested,
        Starts,
        Evictions,
        OutOfMemory,
        Fault,
    ],
    texts: [Owner, Group, Project, JobName, Queue, Host, Reason, MemoryResource, Own],
};

#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub role: Role,
    /// The end, or failing that the submission, or 0.
    pub time: f64,
    /// The same for a row of an accounting file and its twin in the reporting file.
    pub fingerprint: u64,
    packed: &'a [u8],
}

impl<'a> Update<'a> {
    /// Keeps the `wanted` facts of the run, and those that tell whose it is.
    #[inline(always)]
    pub fn write(
        role: Role,
        time: f64,
        fingerprint: u64,
        run: &Facts<'_>,
        wanted: FactSet,
        out: &mut Vec<u8>,
    ) {
        let mut header = [role as u8; 17];
        header[1..9].copy_from_slice(&time.to_le_bytes());
        header[9..].copy_from_slice(&fingerprint.to_le_bytes());
        out.extend_from_slice(&header);
        run.pack_in(&PLACES, wanted | set(&[Owner, JobName]), out);
    }

    #[inline(always)]
    pub fn of(mut bytes: &'a [u8]) -> Update<'a> {
        let role = Role::ALL.get(usize::from(take::<1>(&mut bytes)[0])).copied().unwrap_or(Role::Repeat);
        let (time, fingerprint) =
            (f64::from_le_bytes(take(&mut bytes)), u64::from_le_bytes(take(&mut bytes)));
        Update { role, time, fingerprint, packed: bytes }
    }

    pub fn mark_as_repeat(bytes: &mut [u8]) {
        bytes[0] = Role::Repeat as u8;
    }

    /// Makes `facts` those of the row.
    #[inline(always)]
    pub fn unpack(&self, facts: &mut Facts<'a>) {
        facts.unpack_from(&PLACES, self.packed);
        facts.set(Multiplier, facts.get(Cpus));
    }
}

/// A row that waits for the rest of its job.
pub struct WaitingRow {
    /// Counts all rows of the input.
    pub number: u64,
    pub role: Role,
    /// The row's time, or that of the row before it.
    pub time: f64,
    packed: Box<[u8]>,
}

impl WaitingRow {
    pub fn new(number: u64, update: Update<'_>) -> WaitingRow {
        WaitingRow { number, role: update.role, time: update.time, packed: update.packed.into() }
    }

    pub fn facts(&self) -> Facts<'_> {
        let mut facts = Facts::default();
        Update { role: self.role, time: self.time, fingerprint: 0, packed: &self.packed }.unpack(&mut facts);
        facts
    }
}
