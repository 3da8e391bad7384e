//! Every field that the views read, and what each is read for. One that serves no wanted fact is not
//! looked up, and reads as unknown.

use classad::Name;

use crate::format::{accounting, events};
use crate::view::facts::{Fact, FactSet, set};

macro_rules! keys {
    ($([$($fact:ident)*] $($key:ident)*;)*) => {
        #[derive(Clone, Copy)]
        #[allow(non_camel_case_types)]
        pub enum Key { $($($key,)*)* }

        const GROUPS: &[(FactSet, &[&str])] = &[$((set(&[$(Fact::$fact),*]), &[$(stringify!($key)),*])),*];

        impl Key {
            pub const COUNT: usize = [$($(Key::$key,)*)*].len();

            /// The place of the same field in an accounting row.
            #[inline(always)]
            pub fn in_accounting(self) -> Option<usize> {
                match self { $($(Key::$key => const { accounting::find_position(stringify!($key)) },)*)* }
            }

            /// The same field, as a classic event log knows it.
            #[inline(always)]
            pub fn in_events(self) -> Option<events::Key> {
                match self { $($(Key::$key => const { events::Key::named(stringify!($key)) },)*)* }
            }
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

/// By key.
pub type Names = [Option<Name>; Key::COUNT];

impl Key {
    /// The names of the fields that serve these facts.
    pub fn names(facts: FactSet) -> Names {
        let mut names = GROUPS.iter().flat_map(|&(served, names)| {
            names.iter().map(move |name| (served == 0 || served & facts != 0).then(|| Name::new(name)))
        });
        std::array::from_fn(|_| names.next().flatten())
    }
}
