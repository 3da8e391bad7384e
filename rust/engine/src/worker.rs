//! What a source is given while it opens or reads a morsel.

use std::sync::Arc;

use base::{Error, Result};
use classad::{Abort, Arena};
use record::{Batch, Extent, Origin, Position, Predicate, Rows, Scratch, Selection};

use super::{Buffer, Context, Place, Report};

pub const MAX_RECORD_BYTES: usize = 64 << 20;

pub struct WorkerContext<'w> {
    pub buffer: &'w mut Buffer,
    pub context: &'w Arc<Context>,
    /// The source may leave out the records that this rules out.
    pub predicate: &'w Predicate,
    pub(super) scratch: &'w mut Scratch,
    pub(super) sink: &'w mut dyn FnMut(&Rows<'_>),
    pub(super) control: &'w dyn Control,
    pub(super) source: usize,
    /// See [`Sources::number`](super::Sources::number).
    pub(super) number: u32,
    pub(super) findings: Findings,
}

/// The scheduler, as a source sees it.
pub(super) trait Control {
    fn pass_turn(&self, source: usize, more: bool);
    fn cancelled(&self) -> bool;
}

/// What a morsel gave besides rows.
#[derive(Default)]
pub(super) struct Findings {
    pub report: Report,
    pub damaged: Option<Faults<&'static str>>,
    pub past_limit: Option<Faults<Abort>>,
    pub passed_turn: bool,
    pub text_bytes: usize,
}

/// How many records had a fault, and where and what the first was.
pub(super) struct Faults<Why> {
    pub count: u64,
    pub place: Place,
    pub why: Why,
}

/// Text that is being read, for telling where in its file a record is.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub origin: &'a Origin,
    pub bytes: &'a [u8],
    pub offset: u64,
    /// The number of its first line, if that is known.
    pub line: Option<u64>,
}

impl Text<'_> {
    fn place(&self, offset: u64) -> Place {
        let before = self.bytes.get(..(offset - self.offset) as usize).unwrap_or(self.bytes);
        let line = self.line.map(|first| first + memchr::memchr_iter(b'\n', before).count() as u64);
        Place { path: self.origin.path.to_string(), offset, line }
    }
}

impl WorkerContext<'_> {
    /// Passes on records that do not come from text. `offset` is the number of the first.
    pub fn push(&mut self, origin: &Origin, offset: u64, batch: &dyn Batch) {
        self.push_text(&Text { origin, bytes: &[], offset, line: None }, batch, Selection::all(batch.len()));
    }

    /// Passes on some of the records of a text.
    pub fn push_text(&mut self, text: &Text<'_>, batch: &dyn Batch, rows: Selection<'_>) {
        if rows.is_empty() {
            return;
        }
        let start = Position { source: self.number, offset: text.offset };
        (self.sink)(&Rows::new(
            batch,
            rows,
            Extent { origin: text.origin, start, text: text.bytes },
            self.scratch,
        ));
        self.scratch.arena.reset();
        let past_limit = self.scratch.past_limit.get_mut();
        past_limit.sort_by_key(|&(offset, _)| offset);
        past_limit.dedup_by_key(|&mut (offset, _)| offset);
        for (offset, why) in past_limit.drain(..) {
            let first = || Faults { count: 0, place: text.place(offset), why };
            self.findings.past_limit.get_or_insert_with(first).count += 1;
        }
    }

    /// Counts text that is about to be read. Output is taken to grow with it, which bounds how far workers
    /// run ahead of the reader.
    pub fn begin_text(&mut self, text: &Text<'_>) {
        self.findings.text_bytes += text.bytes.len();
    }

    /// Counts text that is skipped unread. It gives next to no output, so workers may run far ahead.
    pub fn skip_text(&mut self) {
        self.findings.text_bytes += 1;
    }

    /// Counts a record that was skipped, `at` bytes into the text.
    pub fn damaged(&mut self, text: &Text<'_>, at: usize, why: &'static str) {
        let first = || Faults { count: 0, place: text.place(text.offset + at as u64), why };
        self.findings.damaged.get_or_insert_with(first).count += 1;
    }

    /// It is cleared after each batch.
    pub fn arena(&self) -> &Arena {
        &self.scratch.arena
    }

    /// Lets another worker read the next morsel of a sequential source, if there is `more`, while this one
    /// goes on with its own. A source that returns without calling this has ended.
    pub fn pass_turn(&mut self, more: bool) {
        self.findings.passed_turn = true;
        self.control.pass_turn(self.source, more);
    }

    /// The [`Wait`](super::Wait) for a stream that a source runs inside this one.
    pub fn wait(&self) -> Result<()> {
        if self.control.cancelled() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Joins the query's report when this morsel is delivered.
    pub fn report(&mut self) -> &mut Report {
        &mut self.findings.report
    }

    /// Lends out the buffer, so that its text can be passed back to [`WorkerContext::push_text`].
    pub fn with_buffer<T>(&mut self, work: impl FnOnce(&mut Self, &mut Buffer) -> T) -> T {
        let mut buffer = std::mem::take(self.buffer);
        let result = work(self, &mut buffer);
        *self.buffer = buffer;
        result
    }
}
