//! HTCondor's event logs: a job's, a DAG's and the global one, as classic text, JSON or XML.

mod ad_log;
mod batch;
mod body;
mod byte_pattern;
mod calendar;
mod classic;
mod date;
mod event;
mod frame;
mod header;
mod keys;
mod kinds;
mod layout;
mod nested;
mod resource_table;
mod salvage;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod usage;
mod years;

use format::{Format, Hints, Kind};
use record::RecordType;

use self::ad_log::AdLog;
pub use self::batch::Events;
use self::classic::ClassicLog;
pub use self::event::Event;
use self::header::{Header, is_code};
pub use self::keys::Key;
pub use self::usage::cpu_seconds;
use crate::structured::AdStream;

pub const EVENTS: Kind = Kind(&RecordType {
    name: "events",
    description: "an HTCondor event log",
    time: "timestamp",
    time_fields: &["timestamp"],
    leading_fields: &[
        "Cluster",
        "Proc",
        "Owner",
        "timestamp",
        "ReturnValue",
        "RequestCpus",
        "MemoryUsage",
        "RequestMemory",
        "Memory",
        "MyType",
        "Reason",
    ],
    keys: &["Cluster", "Proc"],
    field_groups: &[],
    cased_fields: &[],
    has_user_fields: false,
    spreads_jobs: true,
});

/// The first event of each file of the global event log.
fn is_global_header(event: &[u8]) -> bool {
    memchr::memmem::find(event, b"Global JobLog: ctime=").is_some()
}

/// In a folder, a header further in than this is more likely quoted in some program's output.
const UNNAMED_REACH: usize = 4 << 10;

pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    let classic = |first| Some(Box::new(ClassicLog::new(head, first, hints)) as Box<dyn Format>);
    let is_requested = hints.kind == Some(EVENTS);
    let reach = if hints.unnamed { head.len().min(UNNAMED_REACH) } else { head.len() };
    if let Some(first) = Header::find_all(head, 0..reach).find(|header| header.starts_line(head)) {
        return classic(Some(first));
    }
    match AdStream::detect(head, hints) {
        Some(stream) if stream.holds_events() || (is_requested && !hints.unnamed) => {
            Some(Box::new(AdLog(stream)))
        }
        // The first header is still being written.
        None if is_code(head) && !head.contains(&b'\n') => classic(None),
        None if is_requested && !hints.unnamed => classic(None),
        _ => None,
    }
}
