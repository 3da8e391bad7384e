//! Reads [`Sources`] morsel by morsel on worker threads, passes their records to one [`Sink`] per worker,
//! and delivers the sinks' outputs in order as a [`Stream`]. A morsel is the unit of work: a chunk of text, or
//! a range of rows.
//!
//! Files are sources, and so is whatever must see all records or see them in order (a view, a grouping, a
//! sort, a limit): it runs a stream of its own and offers the result as morsels again.

mod buffer;
mod each;
mod report;
mod schedule;
mod stream;
#[cfg(test)]
mod tests;
mod threads;
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

pub use base::Place;
use base::Result;
pub use buffer::Buffer;
pub use each::each;
use jiff::tz::TimeZone;
use record::Rows;
pub use report::{Report, SharedReport};
pub use stream::{Stream, Wait, tick};
pub use worker::{MAX_RECORD_BYTES, Text, WorkerContext};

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

    /// For a pass whose notices may not be wanted.
    pub fn with_own_report(&self) -> Arc<Context> {
        Arc::new(Context {
            zone: self.zone.clone(),
            report: SharedReport::default(),
            numbers_damaged_lines: self.numbers_damaged_lines.load(Ordering::Relaxed).into(),
            bytes_read: self.bytes_read.clone(),
            ..*self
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

    /// `None` means that there is nothing to read. The same worker goes on to read the first morsel, so
    /// what this leaves in `worker.buffer` is still there.
    fn open(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>>;

    /// A stream of these sources was dropped, perhaps before its end. The process may exit before its workers do.
    fn close(&self) {}
}

/// Records in morsels that are small enough to stay in a processor's cache.
pub trait Source: Send + Sync {
    /// How many morsels there are, at least one, if they can be read in any order. With `None` one worker
    /// reads at a time, until it calls [`WorkerContext::pass_turn`].
    fn morsels(&self) -> Option<usize>;

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()>;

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

    /// What the morsel that just ended came to. These are delivered in the order of their morsels.
    fn flush(&mut self) -> Option<Self::Output> {
        None
    }

    /// What all of this worker's morsels came to. These are delivered last, in no particular order.
    fn finish(&mut self) -> Option<Self::Output> {
        None
    }
}
