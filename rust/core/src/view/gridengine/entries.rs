//! Accounting rows, as they are passed on and held.

use serde::{Deserialize, Serialize};

use crate::query::pack::Slices;
use crate::view::facts::Fact::*;
use crate::view::facts::{FactSet, Facts, Places, set};
use crate::view::job_id::JobId;

/// What a row is to its job.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// The run that ended the job.
    Last,
    /// A run after which the job went back to the queue.
    Requeued,
    /// An attempt that failed before the job ran, and may be made again.
    NotStarted,
    /// The usage of one task of a parallel run.
    Task,
    /// The usage of a run up to some midnight.
    Interim,
    /// An earlier file has this row too.
    Repeat,
}

impl Role {
    pub(super) fn is_part_of_run(self) -> bool {
        matches!(self, Role::Task | Role::Interim)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    pub id: JobId,
    pub role: Role,
    /// The end, or failing that the submission, or 0.
    pub time: f64,
    /// The same for a row of an accounting file and its twin in the reporting file.
    pub fingerprint: u64,
}

/// What a row can say.
const PLACES: Places<14, 7> = Places {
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
        MemoryUsed,
        MemoryRequested,
        Starts,
        Evictions,
    ],
    texts: [Owner, Group, Project, JobName, Queue, Host, Own],
};

/// Rows, each with its packed facts.
#[derive(Default, Serialize, Deserialize)]
pub struct Entries {
    pub(super) list: Vec<Entry>,
    facts: Slices,
}

impl Entries {
    /// Keeps the `wanted` facts of the run, and those that tell whose it is.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry, run: &Facts<'_>, wanted: FactSet) {
        self.list.push(entry);
        run.pack_in(&PLACES, wanted | set(&[Owner, JobName]), &mut self.facts.bytes);
        self.facts.close();
    }

    /// Makes `facts` those of a row.
    #[inline(always)]
    pub(super) fn unpack<'a>(&'a self, index: usize, facts: &mut Facts<'a>) {
        facts.unpack_from(&PLACES, self.facts.get(index));
    }

    /// A copy of a row that can outlast the others. `first` is the number of the first row.
    pub(super) fn hold(&self, first: u64, index: usize) -> Held {
        Held { number: first + index as u64, entry: self.list[index], packed: self.facts.get(index).into() }
    }

    /// The entries so far, leaving room for as many again.
    pub fn take(&mut self) -> Entries {
        let room = Vec::with_capacity(self.list.len());
        Entries {
            list: std::mem::replace(&mut self.list, room),
            facts: self.facts.take().unwrap_or_default(),
        }
    }
}

/// A row that waits for the rest of its job.
pub struct Held {
    /// Counts all rows of the input.
    pub number: u64,
    pub entry: Entry,
    packed: Box<[u8]>,
}

impl Held {
    pub fn facts(&self) -> Facts<'_> {
        let mut facts = Facts::default();
        facts.unpack_from(&PLACES, &self.packed);
        facts
    }
}
