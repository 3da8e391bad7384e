//! Plain rows of one dialect, gathered so that they can be decoded a column at a time.

use std::ops::Range;

use classad::{Arena, Name, Value};

use super::fields::{FIELDS, TABLE, Type};
use super::row::Row;
use super::split::Cells;
use crate::engine::Block;
use crate::format::{Native, Visitor};

/// The text of this many rows, and one column of their values, stay in the first level of the cache.
const ROWS: usize = 64;

pub struct Rows<'t> {
    text: &'t [u8],
    spans: Vec<Range<usize>>,
    /// The ends of each row's fields, counted from its start.
    ends: Vec<u16>,
    fields: usize,
}

struct Ends<'a>(&'a [u16]);

impl Cells for Ends<'_> {
    const HAS_ONLY_DIGITS: bool = true;

    #[inline(always)]
    fn count(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn end(&self, index: usize) -> usize {
        self.0[index].into()
    }
}

impl<'t> Rows<'t> {
    pub fn new(text: &'t [u8]) -> Rows<'t> {
        Rows { text, spans: Vec::new(), ends: Vec::new(), fields: 1 }
    }

    /// Adds a row that [`Masks`](super::split::Masks) has split, and which is therefore short.
    #[inline(always)]
    pub fn push(&mut self, span: Range<usize>, cells: &impl Cells, visitor: &mut dyn Visitor) {
        if self.spans.len() == ROWS || cells.count() != self.fields {
            self.deliver(visitor);
            self.fields = cells.count();
        }
        self.spans.push(span);
        let known = self.ends.len();
        self.ends.resize(known + self.fields, 0);
        for index in 0..self.fields {
            self.ends[known + index] = cells.end(index) as u16;
        }
    }

    #[inline(never)]
    pub fn deliver(&mut self, visitor: &mut dyn Visitor) {
        if !self.spans.is_empty() && !visitor.block(self) {
            for (span, cells) in self.each() {
                visitor.record(
                    span.clone(),
                    &Row { text: &self.text[span.start..], cells: &cells, report: None },
                );
            }
        }
        self.spans.clear();
        self.ends.clear();
    }

    fn each(&self) -> impl Iterator<Item = (&Range<usize>, Ends<'_>)> {
        self.spans.iter().zip(self.ends.chunks_exact(self.fields).map(Ends))
    }

    #[inline(always)]
    fn decode<'a>(&'a self, index: usize, kind: Type, arena: &'a Arena) -> &'a [Value<'a>] {
        let values = arena.bump().alloc_slice_fill_copy(self.spans.len(), Value::Undefined);
        for (row, value) in values.iter_mut().enumerate() {
            let (start, cell) = (self.spans[row].start, Ends(&self.ends[row * self.fields..]).cell(index));
            *value = kind.decode(self.text, start + cell.start..start + cell.end, arena);
        }
        values
    }
}

impl Block for Rows<'_> {
    fn rows(&self) -> usize {
        self.spans.len()
    }

    fn offset(&self, row: usize) -> u64 {
        self.spans[row].start as u64
    }

    fn values<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<&'a [Value<'a>]> {
        let index = TABLE.find(name).filter(|&index| index < self.fields)?;
        // Each arm is a loop of its own, with the choice of type made outside it.
        Some(match FIELDS[index].1 {
            Type::Text => self.decode(index, Type::Text, arena),
            Type::Int => self.decode(index, Type::Int, arena),
            Type::Real => self.decode(index, Type::Real, arena),
            other => self.decode(index, other, arena),
        })
    }

    fn native(&self) -> Option<Native<'_>> {
        Some(Native::Accounting)
    }

    fn shape(&self) -> Option<u64> {
        let has_shape = |(span, cells): (&Range<usize>, Ends<'_>)| {
            Row { text: &self.text[span.start..], cells: &cells, report: None }.has_usual_types()
        };
        self.each().all(has_shape).then_some(self.fields as u64)
    }
}
