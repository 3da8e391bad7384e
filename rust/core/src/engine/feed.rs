//! What a source is given while it opens or reads a piece.

use std::ops::Range;
use std::sync::Arc;

use classad::{Abort, Arena, Attributes, Name};

use super::{Block, Buffer, Context, Origin, Place, Position, Report, Row, Rows, Sink};
use crate::format::{Chunk, Format, Visitor};
use crate::{Error, Result};

pub const MAX_RECORD_BYTES: usize = 64 << 20;

pub struct Feed<'w> {
    pub buffer: &'w mut Buffer,
    pub context: &'w Arc<Context>,
    pub(super) arena: &'w mut Arena,
    pub(super) sink: &'w mut dyn AnySink,
    pub(super) control: &'w dyn Control,
    pub(super) source: usize,
    /// See [`Sources::number`](super::Sources::number).
    pub(super) number: u32,
    pub(super) findings: Findings,
}

/// A [`Sink`] without its batch type.
pub(super) trait AnySink {
    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort>;
    fn block(&mut self, rows: &Rows<'_>) -> bool;
    fn wants_blocks(&self) -> bool;
    fn could_match(&mut self, known: &[Name], fields: &dyn Attributes, arena: &Arena) -> bool;
}

impl<S: Sink> AnySink for S {
    #[inline]
    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        Sink::row(self, row)
    }

    fn block(&mut self, rows: &Rows<'_>) -> bool {
        Sink::block(self, rows)
    }

    fn wants_blocks(&self) -> bool {
        Sink::wants_blocks(self)
    }

    fn could_match(&mut self, known: &[Name], fields: &dyn Attributes, arena: &Arena) -> bool {
        Sink::could_match(self, known, fields, arena)
    }
}

/// The scheduler, as a source sees it.
pub(super) trait Control {
    fn pass_turn(&self, source: usize, more: bool);
    fn cancelled(&self) -> bool;
}

/// What a piece gave besides rows.
#[derive(Default)]
pub(super) struct Findings {
    pub report: Report,
    pub damaged: u64,
    pub first_damage: Option<(Place, &'static str)>,
    pub passed_turn: bool,
    pub text_bytes: usize,
}

impl Feed<'_> {
    /// Passes on a record that does not come from text. `offset` grows from record to record.
    #[inline]
    pub fn row(&mut self, origin: &Origin, offset: u64, fields: &dyn Attributes) -> Result<()> {
        self.deliver(origin, offset, &[], fields).map_err(|abort| Error::Limit {
            place: Place { path: origin.path.to_string(), offset, line: None },
            why: abort.to_string(),
        })
    }

    /// Offers rows whose offsets count from `offset`. See [`Sink::block`].
    pub fn block(&mut self, origin: &Origin, offset: u64, block: &dyn Block) -> bool {
        let base = Position { source: self.number, offset };
        let taken = self.sink.block(&Rows { block, arena: self.arena, origin, base });
        self.arena.reset();
        taken
    }

    /// Passes on the records of a chunk. Give the number of its first line if that is known.
    pub fn chunk(
        &mut self,
        origin: &Origin,
        format: &dyn Format,
        chunk: &Chunk<'_>,
        line: Option<u64>,
    ) -> Result<()> {
        self.findings.text_bytes += chunk.text.len();
        let mut visitor = ChunkVisitor { feed: self, origin, chunk, line, failure: None };
        format.read(chunk, &mut visitor);
        visitor.failure.map_or(Ok(()), Err)
    }

    /// Lets another worker read the next piece of a sequential source, if there is `more`, while this one
    /// goes on with its own. A source that returns without calling this has ended.
    pub fn pass_turn(&mut self, more: bool) {
        self.findings.passed_turn = true;
        self.control.pass_turn(self.source, more);
    }

    /// The [`Wait`](super::Wait) for a stream that a source runs inside this one.
    pub fn wait(&self) -> Result<()> {
        if self.control.cancelled() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Joins the query's report when this piece is delivered.
    pub fn report(&mut self) -> &mut Report {
        &mut self.findings.report
    }

    /// Lends out the buffer, so that its text can be passed back to [`Feed::chunk`].
    pub fn with_buffer<T>(&mut self, work: impl FnOnce(&mut Self, &mut Buffer) -> T) -> T {
        let mut buffer = std::mem::take(self.buffer);
        let result = work(self, &mut buffer);
        *self.buffer = buffer;
        result
    }

    #[inline]
    fn deliver(
        &mut self,
        origin: &Origin,
        offset: u64,
        text: &[u8],
        fields: &dyn Attributes,
    ) -> Result<(), Abort> {
        let position = Position { source: self.number, offset };
        let result = self.sink.row(&Row { fields, arena: self.arena, origin, position, text });
        self.arena.reset();
        result
    }
}

struct ChunkVisitor<'a, 'w> {
    feed: &'a mut Feed<'w>,
    origin: &'a Origin,
    chunk: &'a Chunk<'a>,
    line: Option<u64>,
    failure: Option<Error>,
}

impl ChunkVisitor<'_, '_> {
    fn place(&self, at: usize) -> Place {
        let before = self.chunk.text.get(..at).unwrap_or(self.chunk.text);
        let line = self.line.map(|first| first + memchr::memchr_iter(b'\n', before).count() as u64);
        Place { path: self.origin.path.to_string(), offset: self.chunk.offset + at as u64, line }
    }

    #[cold]
    fn fail(&mut self, at: usize, why: &dyn std::fmt::Display) {
        self.failure = Some(Error::Limit { place: self.place(at), why: why.to_string() });
    }
}

impl Visitor for ChunkVisitor<'_, '_> {
    fn record(&mut self, span: Range<usize>, fields: &dyn Attributes) {
        let at = span.start;
        if self.failure.is_some() {
            return;
        }
        if span.len() > MAX_RECORD_BYTES {
            return self.fail(at, &crate::input::RECORD_TOO_LARGE);
        }
        let text = self.chunk.text.get(span).unwrap_or_default();
        if let Err(abort) = self.feed.deliver(self.origin, self.chunk.offset + at as u64, text, fields) {
            self.fail(at, &abort);
        }
    }

    fn wants_blocks(&self) -> bool {
        self.feed.sink.wants_blocks()
    }

    fn block(&mut self, block: &dyn Block) -> bool {
        self.failure.is_some() || self.feed.block(self.origin, self.chunk.offset, block)
    }

    fn damaged(&mut self, at: usize, why: &'static str) {
        self.feed.findings.damaged += 1;
        if self.feed.findings.first_damage.is_none() {
            self.feed.findings.first_damage = Some((self.place(at), why));
        }
    }

    fn unfinished(&mut self, _at: usize) {
        self.feed.findings.report.unfinished.add(1, || self.origin.path.to_string());
    }

    fn could_match(&mut self, known: &[Name], fields: &dyn Attributes) -> bool {
        self.feed.sink.could_match(known, fields, self.feed.arena)
    }

    fn arena(&self) -> &Arena {
        self.feed.arena
    }
}
