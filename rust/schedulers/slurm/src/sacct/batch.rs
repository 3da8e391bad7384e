//! Rows under one header as a batch, whose fields are decoded when they are asked for.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use classad::{Arena, Attribute, Attributes, Field, Name, Value, name_key};
use format::Visitor;
use record::{Batch, Chunk, Column, EachRecord, Selection};

use super::header::{Header, REQ_MEM_PER};
use crate::values::clock::Clock;
use crate::values::{Type, number, without_carriage_returns};

/// The text of this many rows, and the places of their fields, stay in the first level of the cache.
const ROWS: usize = 64;

/// Where the rows of a batch, and their fields, lie in a chunk.
pub(super) struct RowTable {
    pub header: Arc<Header>,
    pub spans: Vec<Range<usize>>,
    /// For each row, where a delimiter before it would be, and then where each of its fields ends.
    pub places: Vec<u32>,
    /// Some text field holds a newline.
    pub has_newlines: bool,
    clock: Clock,
}

impl RowTable {
    pub fn new(header: Arc<Header>) -> RowTable {
        RowTable {
            header,
            spans: Vec::new(),
            places: Vec::new(),
            has_newlines: false,
            clock: Clock::default(),
        }
    }

    /// The rows are passed on only when another comes, since the next line may belong to the last of them.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.spans.len() >= ROWS
    }

    /// Adds a row whose first field begins at `start`. `ends` count from there.
    pub fn push(&mut self, span: Range<usize>, start: usize, ends: &[usize]) {
        self.places.push(start.wrapping_sub(self.header.delimiter.len()) as u32);
        self.places.extend(ends.iter().map(|end| (start + end) as u32));
        self.spans.push(span);
    }

    /// Passes on all rows but the last `kept`.
    #[inline(never)]
    pub fn deliver(&mut self, kept: usize, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let len = self.spans.len() - kept;
        if len > 0 {
            visitor.batch(&Rows { chunk: *chunk, table: self }, Selection::all(len));
        }
        self.spans.drain(..len);
        self.places.drain(..len * (self.header.types.len() + 1));
        self.has_newlines &= kept > 0;
    }
}

pub struct Rows<'t> {
    chunk: Chunk<'t>,
    table: &'t RowTable,
}

impl<'t> Rows<'t> {
    /// The batch as rows of a dump, if it comes straight from one.
    pub(crate) fn of(batch: &'t dyn Batch) -> Option<Rows<'t>> {
        let (chunk, table) = batch.parsed()?;
        Some(Rows { chunk, table: table.downcast_ref()? })
    }

    pub(crate) fn header(&self) -> &'t Arc<Header> {
        &self.table.header
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> Row<'t> {
        let (table, width) = (self.table, self.table.header.types.len() + 1);
        let (places, gap) = (&table.places[row * width..][..width], table.header.delimiter.len() as u32);
        Row { text: self.chunk.text, places, gap, table }
    }
}

impl Batch for Rows<'_> {
    fn len(&self) -> usize {
        self.table.spans.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        rows.iter().for_each(|row| each(row, &self.row(row)));
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.table.spans[row].clone()
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        let header = &self.table.header;
        let Some(position) = header.position(name) else {
            return (!name.matches(REQ_MEM_PER.as_bytes())).then_some(Column::UNDEFINED);
        };
        let its_type = header.types[position];
        let value = |row| self.row(row).value(position, its_type, arena).unwrap_or(Value::Undefined);
        Some(Column::Values(rows.map(arena, value)))
    }

    fn parsed(&self) -> Option<(Chunk<'_>, &dyn Any)> {
        Some((self.chunk, self.table))
    }
}

/// A field that has no value, such as `MaxRSS` of an allocation, is not among its attributes.
#[derive(Clone, Copy)]
pub(crate) struct Row<'t> {
    text: &'t [u8],
    places: &'t [u32],
    /// The length of the delimiter.
    gap: u32,
    table: &'t RowTable,
}

impl<'t> Row<'t> {
    #[inline(always)]
    pub fn cell(&self, position: usize) -> &'t [u8] {
        &self.text[self.places[position].wrapping_add(self.gap) as usize..self.places[position + 1] as usize]
    }

    /// Where `its_type` is a constant, all that is left of this is the code for that type.
    #[inline(always)]
    pub fn value(&self, position: usize, its_type: Type, arena: &'t Arena) -> Option<Value<'t>> {
        let value = its_type.decode(self.cell(position), &self.table.clock, arena)?;
        Some(if its_type.is_free() && self.table.has_newlines {
            without_carriage_returns(value, arena)
        } else {
            value
        })
    }

    pub fn named(&self, name: &Name, arena: &'t Arena) -> Option<Value<'t>> {
        const PER: u64 = name_key(REQ_MEM_PER.as_bytes());
        match self.table.header.position(name) {
            Some(position) => self.value(position, self.table.header.types[position], arena),
            None => self.request_per().filter(|_| name.key() == PER),
        }
    }

    #[inline]
    pub fn request_per(&self) -> Option<Value<'t>> {
        let (size, per) = number::request(self.cell(self.table.header.request?));
        per.filter(|_| size.first().is_some_and(u8::is_ascii_digit)).map(Value::Str)
    }
}

impl Attributes for Row<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.named(name, arena).map(Field::Value)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let header = &self.table.header;
        let mut all = bumpalo::collections::Vec::with_capacity_in(header.names.len() + 1, arena.bump());
        for (name, position) in &header.names {
            if let Some(value) = self.value(*position, header.types[*position], arena) {
                all.push((name.as_bytes(), Field::Value(value)));
            }
        }
        all.extend(self.request_per().map(|per| (REQ_MEM_PER.as_bytes(), Field::Value(per))));
        all.into_bump_slice()
    }
}
