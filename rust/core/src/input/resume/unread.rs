//! A format that passes on only the records in the unread part of its file.

use std::ops::Range;

use classad::Arena;

use super::text::last_line_start;
use crate::format::{Chunk, Edge, Format, Kind, Visitor};
use crate::input::recognised::Recognised;
use crate::record::{Batch, Predicate, Selection};

pub struct Unread {
    format: Box<dyn Format>,
    range: Range<u64>,
}

impl Unread {
    pub fn narrow(file: Recognised, range: Range<u64>) -> Recognised {
        Recognised { format: Box::new(Unread { format: file.format, range }), ..file }
    }
}

impl Format for Unread {
    fn kind(&self) -> Kind {
        self.format.kind()
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        self.format.edge(line)
    }

    fn last_boundary(&self, text: &[u8], offset: u64) -> Option<usize> {
        self.format.last_boundary(text, offset)
    }

    fn has_edges(&self) -> bool {
        self.format.has_edges()
    }

    fn rereads(&self) -> bool {
        self.format.rereads()
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let within = |offset: u64| offset.saturating_sub(chunk.offset).min(chunk.text.len() as u64) as usize;
        let range = within(self.range.start)..within(self.range.end);
        if range.len() == chunk.text.len() && !chunk.last {
            self.format.read(chunk, visitor);
        } else if !range.is_empty() {
            self.format.read(chunk, &mut Sieve { text: chunk.text, range, visitor, arena: Arena::default() });
        }
    }
}

struct Sieve<'a> {
    text: &'a [u8],
    range: Range<usize>,
    visitor: &'a mut dyn Visitor,
    arena: Arena,
}

impl Sieve<'_> {
    /// Whether a record that begins in the old text has gained more than its line end or its banner. What
    /// was read was then another record, which only began as this one does.
    fn has_grown(&self, end: usize) -> bool {
        let Some(added) = self.text.get(self.range.start..end) else { return false };
        let line = last_line_start(&self.text[..self.range.start]);
        !added.trim_ascii().is_empty() && !self.text[line..].trim_ascii_start().starts_with(b"***")
    }
}

impl Visitor for Sieve<'_> {
    fn batch(&mut self, batch: &dyn Batch, rows: Selection<'_>) {
        let unread = rows.filter(&self.arena, |index| {
            let span = batch.span(rows.get(index));
            span.start < self.range.end && (span.start >= self.range.start || self.has_grown(span.end))
        });
        self.visitor.batch(batch, unread);
    }

    fn damaged(&mut self, at: usize, why: &'static str) {
        if self.range.contains(&at) {
            self.visitor.damaged(at, why);
        }
    }

    /// The survey has told of it.
    fn unfinished(&mut self, _: usize) {}

    fn predicate(&self) -> Option<&Predicate> {
        self.visitor.predicate()
    }

    fn arena(&self) -> &Arena {
        self.visitor.arena()
    }
}
