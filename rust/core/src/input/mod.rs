//! Finds the files, decodes them and cuts them into chunks of whole records.

mod decode;
mod files;
mod listing;
mod ranged;
mod rotation;
mod sequential;
mod storage;

use std::path::PathBuf;
use std::sync::Arc;

pub use files::Files;
pub use storage::Storage;

use crate::format::Kind;

pub(crate) const RECORD_TOO_LARGE: &str = "a record is larger than the limit of 64 MiB";

#[derive(Clone, Debug)]
pub enum Location {
    /// A file, a folder or a glob.
    Path(PathBuf),
    Stdin,
    Bytes(Arc<[u8]>),
}

#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub kind: Option<Kind>,
    /// The year of the first date that has none.
    pub year: Option<i16>,
    /// Deliver the pieces from last to first. Within a piece the records still come first to last.
    pub backwards: bool,
    /// About how much a worker reads at a time. The default fits a level 2 cache.
    pub chunk_bytes: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        ReadOptions { kind: None, year: None, backwards: false, chunk_bytes: 256 << 10 }
    }
}
