//! A format that passes on only the records in the unread parts of its file.

use std::ops::Range;

use base::Result;
use classad::Arena;
use format::tail::last_line_start;
use format::{Chunk, Edge, Format, Kind, Visitor};
use record::{Batch, Predicate, Selection};

use super::text::line_before_record;
use crate::content::{Content, WHOLE};
use crate::recognised::Recognised;

struct Unread {
    format: Box<dyn Format>,
    ranges: Vec<Range<u64>>,
}

impl Content {
    /// Keeps only the records that start in `ranges` of the text. Also tells which stored bytes those need.
    pub(crate) fn narrowed(self, ranges: Vec<Range<u64>>) -> Result<(Content, Range<u64>)> {
        let Some(start) = ranges.first().map(|range| range.start) else { return Ok((Content::Empty, WHOLE)) };
        let narrow = |file: Recognised| Recognised {
            format: Box::new(Unread { format: file.format, ranges }),
            ..file
        };
        Ok(match self {
            Content::Plain { file, stored } => {
                let from = line_before_record(&file, &stored, start.min(stored.len))?;
                (Content::Plain { file: narrow(file), stored }, from..WHOLE.end)
            }
            Content::Stream { file, head, text } => {
                (Content::Stream { file: narrow(file), head, text }, WHOLE)
            }
            other => (other, WHOLE),
        })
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
        for unread in &self.ranges {
            let (range, is_open) = (within(unread.start)..within(unread.end), unread.end == WHOLE.end);
            if range.len() == chunk.text.len() && (is_open || !chunk.last) {
                return self.format.read(chunk, visitor);
            } else if !range.is_empty() {
                let (text, visitor, arena) = (chunk.text, &mut *visitor, Arena::default());
                self.format.read(chunk, &mut Sieve { text, range, is_open, visitor, arena });
            }
        }
    }
}

struct Sieve<'a> {
    text: &'a [u8],
    range: Range<usize>,
    /// The range goes on to the end of the file. If not, a survey has told of an unfinished record.
    is_open: bool,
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

    fn unfinished(&mut self, at: usize) {
        if self.is_open {
            self.visitor.unfinished(at);
        }
    }

    fn predicate(&self) -> Option<&Predicate> {
        self.visitor.predicate()
    }

    fn arena(&self) -> &Arena {
        self.visitor.arena()
    }
}
