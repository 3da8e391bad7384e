//! Finds the files, decodes them and cuts them into chunks of whole records.

mod archives;
mod compare;
mod content;
mod copies;
mod cutter;
mod decode;
mod entry;
mod failures;
mod files;
mod fingerprint;
mod identity;
mod index;
mod listing;
mod lock;
mod parts;
mod plain;
mod protection;
mod ranged;
mod recognised;
mod resume;
mod rotation;
mod sequential;
mod storage;
mod tables;
mod twins;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use files::Files;
use format::Kind;
pub use listing::Listed;
pub use lock::try_lock;
pub use parts::Part;
pub use resume::{Changes, Checkpoint, FileRead, Follower, ReadState, Resumed};
pub use storage::{Cursor, Storage};
pub use tables::TableFormat;

pub(crate) const RECORD_TOO_LARGE: &str = "a record is larger than the limit of 64 MiB";

#[derive(Clone, Debug)]
pub enum Location {
    /// A file, a folder or a glob.
    Path(PathBuf),
    /// A file that has been found already. Its rotations are not looked for.
    Listed(Listed),
    Stdin,
    Bytes(Arc<[u8]>),
    /// Bytes that were too many to keep in memory, in a temporary file.
    Saved(PathBuf),
    /// This process's share of a file that several read.
    Part(Part),
}

#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub kind: Option<Kind>,
    /// The year of the first date that has none.
    pub year: Option<i16>,
    /// Deliver the morsels from last to first. Within a morsel the records still come first to last.
    pub backwards: bool,
    /// Records for which this is not true may be passed over without a look for damage.
    pub prefilter: Option<classad::Expr>,
    /// About how much a worker reads at a time. The default fits a level 2 cache.
    pub chunk_bytes: usize,
    /// Read only the records that this does not have.
    pub state: Option<Arc<ReadState>>,
    /// With a `state`, a named file's rotations are input even if they are older than its first read.
    pub takes_old_rotations: bool,
    /// Report a file that cannot be read and go on with the others, as a read with a `state` always does.
    pub keep_going: bool,
    /// The records will be folded into jobs. That merges a job's repeated events by itself, but needs to see
    /// each log from its start.
    pub builds_jobs: bool,
    /// Files and folders that are not input, though a folder or a glob may have them.
    pub excluded: Vec<PathBuf>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        ReadOptions {
            kind: None,
            year: None,
            backwards: false,
            prefilter: None,
            chunk_bytes: 256 << 10,
            state: None,
            takes_old_rotations: false,
            keep_going: false,
            builds_jobs: false,
            excluded: Vec::new(),
        }
    }
}

/// A worker's panic is already the query's error, so a poisoned lock has nothing to add.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
