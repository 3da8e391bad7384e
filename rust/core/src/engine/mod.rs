//! Reads [`Sources`] piece by piece on worker threads, passes their records to one [`Sink`] per worker,
//! and delivers the sinks' batches in order as a [`Stream`].
//!
//! Files are sources, and so is whatever must see all records or see them in order (a view, a grouping, a
//! sort, a limit): it runs a stream of its own and offers the result as pieces again.

mod block;
mod buffer;
mod each;
mod feed;
mod report;
mod schedule;
mod stream;
mod threads;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

pub use block::{Block, Numbers, Rows};
pub use buffer::Buffer;
use classad::{Abort, Arena, Attributes, Name, Value};
pub use each::each;
pub use feed::{Feed, MAX_RECORD_BYTES};
use jiff::tz::TimeZone;
pub use report::{Place, Report, SharedReport};
use serde::{Deserialize, Serialize};
pub use stream::{Stream, Wait, tick};

use crate::Result;
use crate::format::Kind;

/// What all the streams of one query share.
pub struct Context {
    pub threads: usize,
    pub zone: TimeZone,
    /// Fail at the first damaged record.
    pub strict: bool,
    pub report: SharedReport,
    /// The notice of damage gives a line, even if that takes reading the file up to there.
    pub numbers_damaged_lines: AtomicBool,
    /// Input consumed so far, as stored (compressed), for progress.
    pub bytes_read: Arc<AtomicU64>,
}

impl Context {
    pub fn new(threads: Option<usize>, zone: TimeZone, strict: bool) -> Arc<Context> {
        Arc::new(Context {
            threads: threads::count(threads),
            zone,
            strict,
            report: SharedReport::default(),
            numbers_damaged_lines: AtomicBool::new(true),
            bytes_read: Arc::default(),
        })
    }
}

/// A list of sources, each opened by the worker that first needs it. It may be streamed more than once.
pub trait Sources: Send + Sync {
    fn count(&self) -> usize;

    /// The source's place in the whole input, of which this list may be a part.
    fn number(&self, index: usize) -> u32 {
        index as u32
    }

    /// `None` means that there is nothing to read. The same worker goes on to read the first piece, so
    /// what this leaves in `feed.buffer` is still there.
    fn open(&self, index: usize, feed: &mut Feed<'_>) -> Result<Option<Arc<dyn Source>>>;
}

/// Records in pieces that are small enough to stay in a processor's cache.
pub trait Source: Send + Sync {
    /// How many pieces there are, at least one, if they can be read in any order. With `None` one worker
    /// reads at a time, until it calls [`Feed::pass_turn`].
    fn pieces(&self) -> Option<usize>;

    fn read(&self, piece: usize, feed: &mut Feed<'_>) -> Result<()>;

    /// The line that a byte offset falls on, where that can be found out afterwards.
    fn line_at(&self, _offset: u64, _wait: Wait<'_>) -> Result<Option<u64>> {
        Ok(None)
    }
}

/// Where records come from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The path as the user would write it.
    pub path: Arc<str>,
    pub kind: Kind,
}

/// Orders records as they are in the input, whichever worker read them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub source: u32,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub fields: &'a dyn Attributes,
    /// For evaluating. It is cleared after each row.
    pub arena: &'a Arena,
    pub origin: &'a Origin,
    pub position: Position,
    /// The record as written, if it comes straight from a text file.
    pub text: &'a [u8],
}

impl<'a> Row<'a> {
    /// Passes each field with its place in the row and its plain value.
    #[inline(always)]
    pub fn each_value(&self, mut each: impl FnMut(usize, &'a [u8], &Value<'a>)) -> Result<(), Abort> {
        let mut slot = Value::Undefined;
        for (place, (name, field)) in self.fields.all(self.arena).iter().enumerate() {
            each(place, name, self.arena.lend_plain(field, self.fields, &mut slot)?);
        }
        Ok(())
    }
}

/// Takes rows on one worker.
pub trait Sink {
    type Batch: Send + 'static;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort>;

    /// Takes many rows at once, or says false, and is then given them one by one.
    fn block(&mut self, _rows: &Rows<'_>) -> bool {
        false
    }

    /// Whether it will use so many fields that text is worth gathering into blocks.
    fn wants_blocks(&self) -> bool {
        false
    }

    /// What the piece that just ended came to. Batches are delivered in the order of their pieces.
    fn flush(&mut self) -> Option<Self::Batch> {
        None
    }

    /// What all of this worker's pieces came to. These are delivered last, in no particular order.
    fn finish(&mut self) -> Option<Self::Batch> {
        None
    }

    /// See [`Visitor::could_match`](crate::format::Visitor::could_match).
    fn could_match(&mut self, _known: &[Name], _fields: &dyn Attributes, _arena: &Arena) -> bool {
        true
    }
}
