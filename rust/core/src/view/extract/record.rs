//! Every field that the views read, and what each is read for. One that serves no wanted fact is not
//! looked up, and reads as unknown.

use std::cell::Cell;

use classad::{Abort, Field, Name, Value};

use crate::engine::Row;
use crate::query::pack::{pack_len, pack_value};
use crate::view::columns::{Fact, FactSet, Wanted, set};
use crate::view::facts::Facts;

macro_rules! keys {
    ($([$($fact:ident)*] $($key:ident)*;)*) => {
        #[derive(Clone, Copy)]
        #[allow(non_camel_case_types)]
        pub enum Key { $($($key,)*)* }

        const GROUPS: &[(FactSet, &[&str])] = &[$((set(&[$(Fact::$fact),*]), &[$(stringify!($key)),*])),*];

        impl Key {
            pub const COUNT: usize = [$($(Key::$key,)*)*].len();
        }
    };
}

// Those listed for no fact are always read.
keys! {
    // Events
    [] EventTypeNumber Cluster Proc timestamp SubmitHost TerminatedAndRequeued;
    [Status ExitCode Signal] ReturnValue TerminatedBySignal;
    [JobName] LogNotes;
    [Host] SlotName ExecuteHost;
    [Wasted] Checkpointed;
    [Cpu] RunRemoteUsage TotalRemoteUsage;
    [Cpus MemoryAllocated DiskAllocated] ExecuteProps;
    [Cpus] Cpus;
    [MemoryAllocated] Memory;
    [DiskAllocated] Disk;
    [Sent] SentBytes TotalSentBytes;
    [Received] ReceivedBytes TotalReceivedBytes;

    // Ads, and the events that quote them
    [] record_type MyType ClusterId ProcId GlobalJobId QDate JobStatus EnteredCurrentStatus CompletionDate
        JobStartDate JobCurrentStartDate NumJobStarts NumShadowStarts ServerTime EpochWriteDate
        BadputCausedByDraining ExitBySignal ExitCode ExitSignal HoldReasonCode RemoveReason
        VacateReasonCode LastVacateTime;
    [Owner] Owner;
    [Group] AcctGroup AccountingGroup;
    [Project] ProjectName Project;
    [JobName] DAGNodeName JobBatchName;
    [Host] RemoteHost LastRemoteHost;
    [Wall] RemoteWallClockTime LastRemoteWallClockTime CommittedTime;
    [Cpu] RemoteUserCpu RemoteSysCpu CumulativeRemoteUserCpu CumulativeRemoteSysCpu;
    [Cpus] RequestCpus CpusProvisioned;
    [Gpus] RequestGPUs;
    [MemoryUsed] MemoryUsage ResidentSetSize;
    [MemoryRequested] RequestMemory;
    [MemoryAllocated] MemoryProvisioned;
    [DiskUsed] DiskUsage DiskUsage_RAW;
    [DiskRequested] RequestDisk;
    [DiskAllocated] DiskProvisioned;
    [Sent] BytesSent;
    [Received] BytesRecvd;
    [Evictions] NumVacates;
    [Holds] NumHolds;
    [Holds HoldCode] LastHoldReasonCode;
    [Holds HoldReason] HoldReason LastHoldReason;

    // Accounting
    [] job_number task_number owner job_name submission_time start_time end_time failed pe_taskid interim;
    [Status ExitCode Signal Wasted] exit_status qdel_info deleted_by;
    [Group] group;
    [Project] project;
    [Queue] qname;
    [Host] hostname;
    [Wall] ru_wallclock;
    [Cpu] cpu;
    [Cpus] slots;
    [MemoryUsed] maxvmem ru_maxrss;
    [MemoryRequested Gpus] category;
}

impl Key {
    /// By key, the names of the fields that serve these facts.
    pub fn names(facts: FactSet) -> [Option<Name>; Key::COUNT] {
        let mut names = GROUPS.iter().flat_map(|&(served, names)| {
            names.iter().map(move |name| (served == 0 || served & facts != 0).then(|| Name::new(name)))
        });
        std::array::from_fn(|_| names.next().flatten())
    }
}

pub struct Record<'a> {
    row: &'a Row<'a>,
    names: &'a [Option<Name>; Key::COUNT],
    pub wanted: &'a Wanted,
    own: Option<&'a [u8]>,
    abort: Cell<Option<Abort>>,
}

impl<'a> Record<'a> {
    /// `own` is room for the fields that the query names itself.
    #[inline]
    pub fn new(
        row: &'a Row<'a>,
        names: &'a [Option<Name>; Key::COUNT],
        wanted: &'a Wanted,
        own: &'a mut Vec<u8>,
    ) -> Result<Record<'a>, Abort> {
        let has_own = !wanted.own.is_empty() && pack_own(row, &wanted.own, own)?;
        Ok(Record { row, names, wanted, own: has_own.then_some(own), abort: Cell::new(None) })
    }

    /// Fails if an expression in the record was too costly to evaluate.
    #[inline]
    pub fn finish(self) -> Result<(), Abort> {
        self.abort.into_inner().map_or(Ok(()), Err)
    }

    /// The facts to start from: only the record's own fields.
    #[inline]
    pub fn facts(&self) -> Facts<'a> {
        let mut facts = Facts::default();
        facts.set_text(Fact::Own, self.own);
        facts
    }

    #[inline]
    pub fn has_own(&self) -> bool {
        self.own.is_some()
    }

    #[inline(always)]
    fn read<T>(&self, key: Key, convert: impl Fn(&Value<'a>) -> Option<T>) -> Option<T> {
        match &self.row.fields.get(self.names[key as usize].as_ref()?, self.row.arena) {
            Some(Field::Value(value)) => convert(value),
            Some(field) => convert(&self.evaluate(field)),
            None => None,
        }
    }

    #[inline(never)]
    fn evaluate(&self, field: &Field<'a>) -> Value<'a> {
        self.row.arena.field_plain(*field, self.row.fields).unwrap_or_else(|abort| {
            self.abort.set(Some(abort));
            Value::Error
        })
    }

    #[inline(always)]
    pub fn integer(&self, key: Key) -> Option<i64> {
        self.read(key, |value| value.as_i64())
    }

    #[inline(always)]
    pub fn number(&self, key: Key) -> Option<f64> {
        self.read(key, |value| value.as_f64()).filter(|number| number.is_finite())
    }

    /// A negative amount stands for none.
    #[inline(always)]
    pub fn amount(&self, key: Key) -> Option<f64> {
        self.read(key, |value| value.as_f64()).filter(|amount| (0.0..f64::INFINITY).contains(amount))
    }

    /// For times and measurements, where 0 stands for none too.
    #[inline(always)]
    pub fn positive(&self, key: Key) -> Option<f64> {
        self.amount(key).filter(|&amount| amount > 0.0)
    }

    #[inline(always)]
    pub fn is_true(&self, key: Key) -> bool {
        self.read(key, |value| value.as_bool()) == Some(true)
    }

    #[inline(always)]
    pub fn text(&self, key: Key) -> Option<&'a [u8]> {
        self.read(key, |value| value.as_str()).filter(|text| !text.is_empty())
    }

    /// The attributes of a nested ad.
    #[inline(always)]
    pub fn nested(&self, key: Key) -> &'a [(&'a [u8], Value<'a>)] {
        self.read(key, |value| if let Value::Map(entries) = *value { Some(entries) } else { None })
            .unwrap_or_default()
    }

    /// An amount in KiB, as MiB.
    #[inline(always)]
    pub fn kib(&self, key: Key) -> Option<f64> {
        Some(self.amount(key)? / 1024.0)
    }
}

/// Packs the values of the named fields, each after its length, and says whether there are any.
fn pack_own(row: &Row<'_>, names: &[Name], out: &mut Vec<u8>) -> Result<bool, Abort> {
    out.clear();
    for name in names {
        pack_len(0, out);
        if let Some(field) = row.fields.get(name, row.arena) {
            let start = out.len();
            pack_value(row.arena.field_plain(field, row.fields)?, out);
            let len = (out.len() - start) as u32;
            out[start - 4..start].copy_from_slice(&len.to_le_bytes());
        }
    }
    Ok(out.len() > 4 * names.len())
}
