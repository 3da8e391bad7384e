//! Plain rows of one dialect, gathered so that they can be decoded a column at a time.

use std::ops::Range;

use classad::{Arena, Name, Value};

use super::fields::{FIELDS, TABLE, Type};
use super::row::Row;
use super::split::{Cells, Masks};
use crate::engine::{Block, Numbers};
use crate::format::{Native, Visitor};
use crate::vector::bits::Bits;

/// The text of this many rows, and one column of their values, stay in the first level of the cache.
const ROWS: usize = 64;

/// The most fields of a row that [`Masks`] takes, one more, and room to write eight at a time.
const WIDTH: usize = (FIELDS.len() + 1).next_multiple_of(16) + 16;

pub struct Rows<'t> {
    text: &'t [u8],
    spans: Vec<Range<usize>>,
    starts: Box<[[u16; WIDTH]; ROWS]>,
    fields: usize,
}

/// Where each of a row's fields starts, and where one after the last would.
struct Starts<'a> {
    starts: &'a [u16; WIDTH],
    fields: usize,
}

impl Cells for Starts<'_> {
    const HAS_ONLY_DIGITS: bool = true;

    #[inline(always)]
    fn count(&self) -> usize {
        self.fields
    }

    #[inline(always)]
    fn end(&self, index: usize) -> usize {
        usize::from(self.starts[index + 1]) - 1
    }

    #[inline(always)]
    fn cell(&self, index: usize) -> Range<usize> {
        self.starts[index].into()..self.end(index)
    }
}

impl<'t> Rows<'t> {
    pub(super) fn new(text: &'t [u8]) -> Rows<'t> {
        Rows { text, spans: Vec::new(), starts: Box::new([[0; WIDTH]; ROWS]), fields: 0 }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, span: Range<usize>, masks: &Masks<impl Bits>, visitor: &mut dyn Visitor) {
        /// For each byte of a mask, the places after its set bits.
        static AFTER: [[u16; 8]; 256] = {
            let (mut table, mut entry) = ([[0; 8]; 256], 0);
            while entry < 256 * 8 {
                let (byte, bit) = (entry / 8, entry % 8);
                table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u16 + 1;
                entry += 1;
            }
            table
        };
        if self.spans.len() == ROWS || masks.count() != self.fields {
            self.deliver(visitor);
            self.fields = masks.count();
        }
        let (starts, mut count, mut base) = (&mut self.starts[self.spans.len()], 1, [0; 8]);
        for &mask in masks.separators() {
            // Shifts keep the mask in a register: loading its bytes would wait for each store before them.
            for shift in (0..64).step_by(8) {
                let byte = (mask >> shift) as u8;
                let after = &AFTER[usize::from(byte)];
                let places: [u16; 8] = std::array::from_fn(|at| base[at] + after[at]);
                starts[count..][..8].copy_from_slice(&places);
                (count, base) = (count + byte.count_ones() as usize, base.map(|base| base + 8));
            }
        }
        self.spans.push(span);
    }

    #[inline(never)]
    pub(super) fn deliver(&mut self, visitor: &mut dyn Visitor) {
        if !self.spans.is_empty() && !visitor.block(self) {
            for (span, cells) in self.each() {
                visitor.record(
                    span.clone(),
                    &Row { text: &self.text[span.start..], cells: &cells, report: None },
                );
            }
        }
        self.spans.clear();
    }

    #[inline(always)]
    fn each(&self) -> impl ExactSizeIterator<Item = (&Range<usize>, Starts<'_>)> {
        self.spans.iter().zip(self.starts.iter().map(|starts| Starts { starts, fields: self.fields }))
    }

    /// A field of a row, unless the rows are too short. Where `index` is a constant, all that is left of this
    /// is the code for that field's type.
    #[inline(always)]
    pub fn value<'a>(&'a self, row: usize, index: usize, arena: &'a Arena) -> Option<Value<'a>> {
        let (start, starts) = (self.spans[row].start, &self.starts[row % ROWS]);
        let cell = (index < self.fields).then(|| Starts { starts, fields: self.fields }.cell(index))?;
        Some(FIELDS[index].1.decode(self.text, start + cell.start..start + cell.end, arena))
    }

    pub fn index(&self, name: &Name) -> Option<usize> {
        TABLE.find(name).filter(|&index| index < self.fields && index < FIELDS.len())
    }

    /// What `keep` makes of a field's value in each row, unless it declines one.
    #[inline(always)]
    fn decode<'a, T: Copy>(
        &'a self,
        (index, kind): (usize, Type),
        arena: &'a Arena,
        blank: T,
        keep: impl Fn(Value<'a>) -> Option<T>,
    ) -> Option<&'a [T]> {
        let column = arena.bump().alloc_slice_fill_copy(self.spans.len(), blank);
        for (kept, (span, cells)) in column.iter_mut().zip(self.each()) {
            let cell = cells.cell(index);
            *kept = keep(kind.decode(self.text, span.start + cell.start..span.start + cell.end, arena))?;
        }
        Some(column)
    }
}

impl Block for Rows<'_> {
    fn rows(&self) -> usize {
        self.spans.len()
    }

    fn offset(&self, row: usize) -> u64 {
        self.spans[row].start as u64
    }

    fn end(&self, row: usize) -> u64 {
        self.spans[row].end as u64
    }

    fn values<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<&'a [Value<'a>]> {
        let (index, blank) = (self.index(name)?, Value::Undefined);
        // Each arm is a loop of its own, with the choice of type made outside it.
        match FIELDS[index].1 {
            Type::Text => self.decode((index, Type::Text), arena, blank, Some),
            Type::Int => self.decode((index, Type::Int), arena, blank, Some),
            Type::Real => self.decode((index, Type::Real), arena, blank, Some),
            Type::Time => self.decode((index, Type::Time), arena, blank, Some),
            other => self.decode((index, other), arena, blank, Some),
        }
    }

    fn numbers<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Numbers<'a>> {
        let index = self.index(name)?;
        let integer = |value| if let Value::Int(number) = value { Some(number) } else { None };
        let real = |value| if let Value::Real(number) = value { Some(number) } else { None };
        match FIELDS[index].1 {
            Type::Int => self.decode((index, Type::Int), arena, 0, integer).map(Numbers::Int),
            Type::Time => self.decode((index, Type::Time), arena, 0, integer).map(Numbers::Int),
            Type::Real => self.decode((index, Type::Real), arena, 0.0, real).map(Numbers::Real),
            _ => None,
        }
    }

    fn native(&self) -> Option<Native<'_>> {
        Some(Native::Accounting(self))
    }

    fn shape(&self) -> Option<u64> {
        let mut widest = [0; WIDTH - 16];
        for starts in &self.starts[..self.spans.len()] {
            for (index, widest) in widest.iter_mut().enumerate() {
                *widest = starts[index + 1].wrapping_sub(starts[index]).max(*widest);
            }
        }
        let is_usual = |(span, cells): (&Range<usize>, Starts<'_>)| {
            Row { text: &self.text[span.start..], cells: &cells, report: None }.has_usual_spellings()
        };
        let fits =
            (0..self.fields).all(|index| usize::from(widest[index]) - 1 <= FIELDS[index].1.usual_width());
        (fits && self.each().all(is_usual)).then_some(self.fields as u64)
    }
}
