//! Finds the files, decodes them and cuts them into chunks of whole records.

mod content;
mod cutter;
mod decode;
mod entry;
mod files;
mod fingerprint;
mod identity;
mod listing;
mod parts;
mod plain;
mod protection;
mod ranged;
mod recognised;
mod resume;
mod rotation;
mod sequential;
mod storage;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use files::Files;
pub use parts::Part;
pub use resume::{Checkpoint, Ledger, Resumed};
pub use storage::{Cursor, Storage};

use crate::format::Kind;

pub(crate) const RECORD_TOO_LARGE: &str = "a record is larger than the limit of 64 MiB";

#[derive(Clone, Debug)]
pub enum Location {
    /// A file, a folder or a glob.
    Path(PathBuf),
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
    /// Deliver the pieces from last to first. Within a piece the records still come first to last.
    pub backwards: bool,
    /// Records for which this is not true may be passed over without a look for damage.
    pub screen: Option<classad::Expr>,
    /// About how much a worker reads at a time. The default fits a level 2 cache.
    pub chunk_bytes: usize,
    /// Read only the records that are not in this ledger.
    pub ledger: Option<Arc<Ledger>>,
    /// Files and folders that are not input, though a folder or a glob may have them.
    pub excluded: Vec<PathBuf>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        let (kind, year, backwards, screen, ledger, excluded) = Default::default();
        ReadOptions { kind, year, backwards, screen, chunk_bytes: 256 << 10, ledger, excluded }
    }
}

/// A worker's panic is already the query's error, so a poisoned lock has nothing to add.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
