//! The fields that `sacct --format` can name, and their types.

use format::field_table::FieldTable;

use crate::values::Type::{self, *};

#[rustfmt::skip]
const BY_TYPE: [(Type, &[&str]); 15] = [
    (Id, &["JobID", "JobIDRaw"]),
    (State, &["State"]),
    (Exit, &["ExitCode", "DerivedExitCode"]),
    (Time, &["Submit", "Eligible", "Start", "End"]),
    (Duration, &[
        "Elapsed", "Timelimit", "Suspended", "CPUTime", "Reserved", "Planned", "ResvCPU", "PlannedCPU",
    ]),
    (CpuTime, &["TotalCPU", "UserCPU", "SystemCPU", "AveCPU", "MinCPU"]),
    (Count, &[
        "AllocCPUS", "NCPUS", "ReqCPUS", "AllocNodes", "NNodes", "ReqNodes", "NTasks", "ElapsedRaw", "CPUTimeRAW",
        "TimelimitRaw", "ResvCPURAW", "PlannedCPURAW", "ConsumedEnergyRaw", "UID", "GID", "AssocID", "DBIndex",
        "Priority", "QOSRAW", "WCKeyID", "ReservationId", "Restarts", "SegmentSize", "MaxDiskReadTask",
        "MaxDiskWriteTask", "MaxPagesTask", "MaxRSSTask", "MaxVMSizeTask", "MinCPUTask",
    ]),
    (Size, &[
        "MaxRSS", "AveRSS", "MaxVMSize", "AveVMSize", "MaxPages", "AvePages", "MaxDiskRead", "AveDiskRead",
        "MaxDiskWrite", "AveDiskWrite",
    ]),
    (Request, &["ReqMem"]),
    (Energy, &["ConsumedEnergy"]),
    (Tres, &[
        "AllocTRES", "ReqTRES", "TRESUsageInAve", "TRESUsageInMax", "TRESUsageInMaxNode", "TRESUsageInMaxTask",
        "TRESUsageInMin", "TRESUsageInMinNode", "TRESUsageInMinTask", "TRESUsageInTot", "TRESUsageOutAve",
        "TRESUsageOutMax", "TRESUsageOutMaxNode", "TRESUsageOutMaxTask", "TRESUsageOutMin", "TRESUsageOutMinNode",
        "TRESUsageOutMinTask", "TRESUsageOutTot",
    ]),
    (List, &["NodeList", "Partition", "Flags", "AllocGRES", "ReqGRES", "Licenses", "QOSREQ", "ReqReservation"]),
    (Free, &[
        "JobName", "SubmitLine", "Constraints", "Comment", "AdminComment", "SystemComment", "Extra", "StdIn",
        "StdOut", "StdErr",
    ]),
    (Path, &["WorkDir", "Container"]),
    (Word, &[
        "User", "Group", "Account", "Cluster", "QOS", "WCKey", "Reservation", "Reason", "Layout", "BlockID",
        "McsLabel", "FailedNode", "SLUID", "AveCPUFreq", "ReqCPUFreq", "ReqCPUFreqMin", "ReqCPUFreqMax",
        "ReqCPUFreqGov", "MaxDiskReadNode", "MaxDiskWriteNode", "MaxPagesNode", "MaxRSSNode", "MaxVMSizeNode",
        "MinCPUNode",
    ]),
];

const COUNT: usize = {
    let (mut count, mut group) = (0, 0);
    while group < BY_TYPE.len() {
        count += BY_TYPE[group].1.len();
        group += 1;
    }
    count
};

const FIELDS: ([&str; COUNT], [Type; COUNT]) = {
    let (mut names, mut types, mut at, mut group, mut member) = ([""; COUNT], [Word; COUNT], 0, 0, 0);
    while at < COUNT {
        (names[at], types[at]) = (BY_TYPE[group].1[member], BY_TYPE[group].0);
        (at, member) = (at + 1, member + 1);
        if member == BY_TYPE[group].1.len() {
            (group, member) = (group + 1, 0);
        }
    }
    (names, types)
};

static TABLE: FieldTable = FieldTable::new(&FIELDS.0);

/// The spelling that `sacct` gives the field of this name, and its type.
pub fn find(name: &[u8]) -> Option<(&'static str, Type)> {
    TABLE.find_key(classad::name_key(name)).map(|at| (FIELDS.0[at], FIELDS.1[at]))
}

/// The type of a field in `sacct`'s own spelling, for use in constants.
pub const fn type_of(name: &str) -> Option<Type> {
    let mut at = 0;
    while at < COUNT {
        if FIELDS.0[at].eq_ignore_ascii_case(name) {
            return Some(FIELDS.1[at]);
        }
        at += 1;
    }
    None
}
