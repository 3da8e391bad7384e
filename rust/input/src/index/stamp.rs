//! Proves that a file is unchanged without reading it.

use std::fs::Metadata;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    len: u64,
    /// In nanoseconds. Every write moves the time of the last status change, and no program can set it back.
    changed: i128,
    modified: i128,
}

/// What stays the same when a file grows or is renamed, and its stamp. There is no stamp if the file is no longer
/// `len` bytes long, or changed so lately that another change could be given the same time.
#[cfg(unix)]
pub fn identity_and_stamp(metadata: &Metadata, len: u64) -> Option<([u64; 2], Option<Stamp>)> {
    use std::os::unix::fs::MetadataExt;
    const SECOND: i128 = 1_000_000_000;
    let time = |seconds: i64, nanoseconds: i64| i128::from(seconds) * SECOND + i128::from(nanoseconds);
    let changed = time(metadata.ctime(), metadata.ctime_nsec());
    // Some file systems count in whole seconds, and others by the kernel's tick.
    let resolution = if metadata.ctime_nsec() == 0 { 2 * SECOND } else { SECOND / 20 };
    let is_settled = metadata.len() == len && changed + resolution < jiff::Timestamp::now().as_nanosecond();
    let stamp = Stamp { len, changed, modified: time(metadata.mtime(), metadata.mtime_nsec()) };
    Some(([metadata.dev(), metadata.ino()], is_settled.then_some(stamp)))
}

/// Other systems do not give a time that every write moves, so they have no index.
#[cfg(not(unix))]
pub fn identity_and_stamp(_: &Metadata, _: u64) -> Option<([u64; 2], Option<Stamp>)> {
    None
}
