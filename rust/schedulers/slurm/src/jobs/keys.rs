//! The fields that jobs are made from, and how to read them straight from a dump.

use classad::{Arena, Name, Value};
use jobs::{Fields, Key as _};

use crate::sacct::{self, Header};
use crate::values::Type;

// In each line, the completion log's names follow those of `sacct`. Names are caseless, so the two share some.
jobs::keys! {
    [] JobID JobIDRaw Cluster User Partition JobName State Reason Submit Start End Elapsed ElapsedRaw NodeList NNodes
        AllocNodes UserId JobState SubmitTime StartTime EndTime NodeCnt ArrayJobId ArrayTaskId HetJobId HetJobOffset
        PackJobId PackJobOffset;
    [Group] Group GroupId;
    [Project] Account;
    [JobName] Name;
    [ExitCode, Signal] ExitCode;
    [Cpu] TotalCPU UserCPU SystemCPU;
    [Cpus] AllocCPUS NCPUS ReqCPUS ProcCnt;
    [Cpus, Gpus, MemoryRequested, MemoryAllocated] AllocTRES ReqTRES Tres;
    [Gpus] AllocGRES Gres;
    [MemoryRequested] ReqMem ReqMemPer;
    [MemoryUsed] TRESUsageInTot MaxRSS NTasks;
    [TimeLimit] Timelimit TimelimitRaw;
}

/// The position of each key under one header.
pub struct Positions([Option<u8>; Key::ALL.len()]);

impl Positions {
    pub fn new(header: &Header) -> Positions {
        Positions(std::array::from_fn(|key| header.position(&Name::new(Key::ALL[key].0)).map(|at| at as u8)))
    }
}

/// A row of a dump, whose fields need no search for their names.
pub struct ByPosition<'a> {
    pub row: sacct::Row<'a>,
    pub positions: &'a Positions,
    pub arena: &'a Arena,
}

impl Fields<Key> for ByPosition<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: Key, _: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        const TYPES: [Option<Type>; Key::ALL.len()] = jobs::positions!(Key, sacct::type_of);
        if matches!(key, Key::ReqMemPer) {
            return take(&self.row.request_per()?);
        }
        let (its_type, position) = (TYPES[key.index()]?, self.positions.0[key.index()]?.into());
        // A list of resources is searched as text, which is quicker than making an ad of it.
        take(&self.row.value(
            position,
            if its_type == Type::Tres { Type::Word } else { its_type },
            self.arena,
        )?)
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        self.row.named(name, self.arena)
    }
}
