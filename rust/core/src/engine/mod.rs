//! Reads [`Sources`] piece by piece on worker threads, passes their records to one [`Sink`] per worker,
//! and delivers the sinks' outputs in order as a [`Stream`]. A piece is the unit of work: a chunk of text, or
//! a range of rows.
//!
//! Files are sources, and so is whatever must see all records or see them in order (a view, a grouping, a
//! sort, a limit): it runs a stream of its own and offers the result as pieces again.

mod buffer;
mod each;
mod feed;
mod report;
mod schedule;
mod stream;
#[cfg(test)]
mod tests;
mod threads;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

pub use buffer::Buffer;
pub use each::each;
pub use feed::{Feed, MAX_RECORD_BYTES, Text};
use jiff::tz::TimeZone;
pub use report::{Place, Report, SharedReport};
pub use stream::{Stream, Wait, tick};

use crate::Result;
pub use crate::record::{Origin, Position, Row, Rows};

/// What all the streams of one query share.
pub struct Context {
    pub threads: usize,
    pub zone: TimeZone,
    /// Fail at the first damaged record, or value that is past a limit.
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

/// Takes rows on one worker.
pub trait Sink {
    type Output: Send + 'static;

    /// Takes at least one row.
    fn push(&mut self, rows: &Rows<'_>);

    /// What the piece that just ended came to. These are delivered in the order of their pieces.
    fn flush(&mut self) -> Option<Self::Output> {
        None
    }

    /// What all of this worker's pieces came to. These are delivered last, in no particular order.
    fn finish(&mut self) -> Option<Self::Output> {
        None
    }
}
