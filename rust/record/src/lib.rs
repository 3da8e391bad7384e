//! Records in batches, and expressions over them. There are no threads or I/O here.
//!
//! A source makes a [`Batch`]. A filter narrows its [`Selection`], and the two together are the [`Rows`] that
//! a sink takes, either a record at a time or as the [`Column`]s of some [`Expressions`].

mod batch;
mod column;
mod evaluate;
mod kernels;
mod kind;
mod predicate;
mod request;
mod rows;
#[cfg(test)]
mod tests;

pub use batch::{Batch, EachRecord, MAX_ROWS, Records, Selection};
pub use column::Column;
pub use evaluate::Expressions;
pub use kind::{Kind, RecordType};
pub use predicate::{Bounds, Predicate, Statistics, UnseenFields};
pub use request::ScanRequest;
pub use rows::{Extent, Row, Rows, Scratch};
use serde::{Deserialize, Serialize};

/// Where records come from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The path as the user would write it.
    pub path: std::sync::Arc<str>,
    pub kind: Kind,
}

/// Orders records as they are in the input, whichever worker read them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub source: u32,
    pub offset: u64,
}

/// A run of whole records, in UTF-8 or any other superset of ASCII.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub text: &'a [u8],
    /// Where `text` starts in the file, once decompressed.
    pub offset: u64,
    /// The chunk ends the file, so its last record may be unfinished or lack its final newline.
    pub last: bool,
    pub file: &'a dyn Reread,
}

/// Access to the rest of the file, for the rare fact that a chunk cannot tell.
pub trait Reread {
    /// Passes the whole file, in order and in runs of whole records, with each run's offset.
    fn reread(&self, each: &mut dyn FnMut(u64, &[u8]));

    /// Passes at least the records of an earlier range, which begins and ends at boundaries.
    fn reread_range(&self, _range: std::ops::Range<u64>, each: &mut dyn FnMut(u64, &[u8])) {
        self.reread(each);
    }

    /// Passes one part of the file, or returns false if there are fewer. Parts can be read side by side.
    fn reread_part(&self, part: usize, each: &mut dyn FnMut(u64, &[u8])) -> bool {
        (part == 0).then(|| self.reread(each)).is_some()
    }
}
