//! Ads as a kind of record, in any syntax.

use record::{Kind, RecordType};

pub const ADS: Kind = Kind(&RecordType {
    name: "ads",
    description: "a file of ClassAds",
    // A removed job has no CompletionDate, and a running one has not ended.
    time: "CompletionDate > 0 =?= true ? CompletionDate \
        : (JobStatus == 3 || JobStatus == 4) =?= true ? EnteredCurrentStatus : EpochWriteDate",
    has_user_fields: true,
    spreads_jobs: false,
});

/// Whether this whole text is a few ads that name no job or daemon.
pub fn is_anonymous(text: &[u8]) -> bool {
    let ids = ["ClusterId", "GlobalJobId", "MyAddress", "LastHeardFrom"];
    text.len() < 4096 && !ids.iter().any(|id| memchr::memmem::find(text, id.as_bytes()).is_some())
}
