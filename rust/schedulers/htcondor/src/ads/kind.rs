//! Ads as a kind of record, in any syntax.

use record::{Kind, RecordType};

pub const ADS: Kind = Kind(&RecordType {
    name: "ads",
    description: "a file of ClassAds",
    // A removed job has no CompletionDate, and a running one has not ended.
    time: "CompletionDate > 0 =?= true ? CompletionDate \
        : (JobStatus == 3 || JobStatus == 4) =?= true ? EnteredCurrentStatus : EpochWriteDate",
    // The rows of a table are taken for ads, and it may be an export of a view or of any records.
    time_fields: &[
        "timestamp",
        "submit_time",
        "submission_time",
        "start_time",
        "end_time",
        "ar_submission_time",
    ],
    leading_fields: &[
        "ClusterId",
        "ProcId",
        "Owner",
        "JobStatus",
        "ExitCode",
        "CompletionDate",
        "RemoteWallClockTime",
        "RequestCpus",
        "MemoryUsage",
        "RequestMemory",
        "Memory",
        "Name",
        "State",
        "Activity",
        "MyType",
        "LastRemoteHost",
        "Cmd",
    ],
    keys: &["ClusterId", "ProcId", "Owner", "RoutedFromJobId", "DAGManJobId"],
    field_groups: &[],
    cased_fields: &[],
    has_user_fields: true,
    spreads_jobs: false,
});

/// Whether this whole text is a few ads that name no job or daemon.
pub fn is_anonymous(text: &[u8]) -> bool {
    let ids = ["ClusterId", "GlobalJobId", "MyAddress", "LastHeardFrom"];
    text.len() < 4096 && !ids.iter().any(|id| memchr::memmem::find(text, id.as_bytes()).is_some())
}
