//! Plain rows as a batch, which can be decoded a column at a time.

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::ops::Range;

use base::simd::bits::Detected;
use base::simd::{Kernel, Simd, dispatch};
use classad::{Arena, Name, Value};
use format::Visitor;
use record::{Batch, Chunk, Column, EachRecord, Selection};

use super::fields::{FIELDS, TABLE, Type};
use super::row::Row;
use super::split::{Cells, Masks};

/// The text of this many rows, and one column of their values, stay in the first level of the cache.
const ROWS: usize = 64;

/// The most fields of a row that [`Masks`] takes, one more, and room to write eight at a time.
const WIDTH: usize = (FIELDS.len() + 1).next_multiple_of(16) + 16;

/// Where each of a row's fields starts, and where one after the last would.
type Starts = [u16; WIDTH];

/// Where the rows of a batch, and their fields, lie in a chunk.
pub(super) struct RowTable {
    spans: Vec<Range<usize>>,
    /// Those of the rows, and then room for more.
    masks: Vec<Masks>,
    /// Made only for a sink that wants most of the fields: for a few, looking in the masks is quicker.
    starts: OnceCell<Box<[Starts; ROWS]>>,
    spare_starts: Cell<Option<Box<[Starts; ROWS]>>>,
}

impl RowTable {
    pub fn new(text_len: usize) -> RowTable {
        // A plain row has more than 64 bytes.
        let masks = vec![Masks::new(Detected::detect()); ROWS.min(text_len / 64 + 1)];
        RowTable {
            spans: Vec::with_capacity(ROWS),
            masks,
            starts: OnceCell::new(),
            spare_starts: Cell::new(None),
        }
    }

    /// Where to split the next row.
    #[inline(always)]
    pub fn next_masks(&mut self) -> &mut Masks {
        &mut self.masks[self.spans.len()]
    }

    /// Adds the row that was just split.
    #[inline(always)]
    pub fn push(&mut self, span: Range<usize>, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        self.spans.push(span);
        if self.spans.len() == ROWS {
            self.deliver(chunk, visitor);
        }
    }

    #[inline(never)]
    pub fn deliver(&mut self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        visitor.batch(&Rows { chunk: *chunk, table: self }, Selection::all(self.spans.len()));
        self.spans.clear();
        if let Some(starts) = self.starts.take() {
            self.spare_starts.set(Some(starts));
        }
    }

    #[inline(always)]
    fn starts(&self) -> &[Starts; ROWS] {
        self.starts.get_or_init(|| {
            let mut all = self.spare_starts.take().unwrap_or_else(|| Box::new([[0; WIDTH]; ROWS]));
            dispatch(Lister { masks: &self.masks[..self.spans.len()], starts: &mut all });
            all
        })
    }
}

struct Lister<'a> {
    masks: &'a [Masks],
    starts: &'a mut [Starts; ROWS],
}

impl Kernel for Lister<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        for (masks, starts) in self.masks.iter().zip(self.starts) {
            list(masks, starts);
        }
    }
}

#[inline(always)]
fn list(masks: &Masks, starts: &mut Starts) {
    let mut count = 1;
    for (&mask, base) in masks.separators().iter().zip((1..).step_by(64)) {
        let (mut rest, mut at) = (mask, count);
        // Eight at a time, with the spare ones overwritten later, leaves few branches to predict.
        while rest != 0 {
            for start in &mut starts[at..][..8] {
                *start = base + rest.trailing_zeros() as u16;
                rest &= rest.wrapping_sub(1);
            }
            at += 8;
        }
        count += mask.count_ones() as usize;
    }
}

/// A row's starts, and its number of fields.
struct Started<'a>(&'a Starts, usize);

impl Cells for Started<'_> {
    const HAS_ONLY_DIGITS: bool = true;

    #[inline(always)]
    fn count(&self) -> usize {
        self.1
    }

    #[inline(always)]
    fn end(&self, index: usize) -> usize {
        usize::from(self.0[index + 1]) - 1
    }

    #[inline(always)]
    fn cell(&self, index: usize) -> Range<usize> {
        self.0[index].into()..self.end(index)
    }
}

pub struct Rows<'t> {
    chunk: Chunk<'t>,
    table: &'t RowTable,
}

impl<'t> Rows<'t> {
    /// The batch as accounting rows, if it comes straight from a file of them.
    pub fn of(batch: &'t dyn Batch) -> Option<Rows<'t>> {
        let (chunk, table) = batch.parsed()?;
        Some(Rows { chunk, table: table.downcast_ref()? })
    }

    /// A field of a row, unless the row is too short, for a caller that reads many of each row. Where `index` is
    /// a constant, all that is left of this is the code for that field's type.
    #[inline(always)]
    pub fn value<'a>(&'a self, row: usize, index: usize, arena: &'a Arena) -> Option<Value<'a>> {
        let (start, count) = (self.table.spans[row].start, self.table.masks[row].count());
        if index >= count {
            return None;
        }
        let cell = Started(&self.table.starts()[row % ROWS], count).cell(index);
        Some(FIELDS[index].1.decode(self.chunk.text, start + cell.start..start + cell.end, arena))
    }

    pub fn index(&self, name: &Name) -> Option<usize> {
        TABLE.find(name).filter(|&index| index < FIELDS.len())
    }

    #[inline(always)]
    fn cell(&self, row: usize, index: usize) -> Option<Range<usize>> {
        let (start, masks) = (self.table.spans[row].start, &self.table.masks[row]);
        if index >= masks.count() {
            return None;
        }
        let cell = masks.cell(index);
        Some(start + cell.start..start + cell.end)
    }

    /// What `keep` makes of a field's value in each row, unless it declines one.
    #[inline(always)]
    fn decode<'a, T: Copy>(
        &'a self,
        (index, kind): (usize, Type),
        rows: Selection<'_>,
        arena: &'a Arena,
        blank: T,
        keep: impl Fn(Value<'a>) -> Option<T>,
    ) -> Option<&'a [T]> {
        let (column, text) = (arena.bump().alloc_slice_fill_copy(rows.len(), blank), self.chunk.text);
        if let Some(starts) = self.table.starts.get().filter(|_| index < self.table.masks[0].count()) {
            for (kept, row) in column.iter_mut().zip(rows.iter()) {
                let (start, cell) =
                    (self.table.spans[row].start, Started(&starts[row % ROWS], 0).cell(index));
                *kept = keep(kind.decode(text, start + cell.start..start + cell.end, arena))?;
            }
        } else {
            for (kept, row) in column.iter_mut().zip(rows.iter()) {
                *kept = match self.cell(row, index) {
                    Some(cell) => keep(kind.decode(text, cell, arena))?,
                    None => keep(Value::Undefined)?,
                };
            }
        }
        Some(column)
    }
}

impl Batch for Rows<'_> {
    fn len(&self) -> usize {
        self.table.spans.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        for row in rows.iter() {
            let text = &self.chunk.text[self.table.spans[row].start..];
            each(row, &Row { text, cells: &self.table.masks[row], report: None });
        }
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.table.spans[row].clone()
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        let Some(index) = self.index(name) else { return Some(Column::UNDEFINED) };
        let integer = |value| if let Value::Int(number) = value { Some(number) } else { None };
        let real = |value| if let Value::Real(number) = value { Some(number) } else { None };
        let (kind, blank) = (FIELDS[index].1, Value::Undefined);
        // Each arm is a loop of its own, with the choice of type made outside it.
        let typed = match kind {
            Type::Text => self.decode((index, Type::Text), rows, arena, blank, Some).map(Column::Values),
            Type::Int => self.decode((index, Type::Int), rows, arena, 0, integer).map(Column::Int),
            Type::Real => self.decode((index, Type::Real), rows, arena, 0.0, real).map(Column::Real),
            Type::Time => self.decode((index, Type::Time), rows, arena, 0, integer).map(Column::Int),
            _ => None,
        };
        typed.or_else(|| self.decode((index, kind), rows, arena, blank, Some).map(Column::Values))
    }

    fn shape(&self) -> Option<u64> {
        let masks = &self.table.masks[..self.len()];
        let fields = masks.first()?.count();
        masks.iter().all(|masks| masks.count() == fields).then_some(())?;
        let (starts, mut widest) = (&self.table.starts()[..self.len()], [0; WIDTH - 16]);
        for starts in starts {
            for (index, widest) in widest.iter_mut().enumerate() {
                *widest = starts[index + 1].wrapping_sub(starts[index]).max(*widest);
            }
        }
        let is_usual = |(span, starts): (&Range<usize>, _)| {
            let text = &self.chunk.text[span.start..];
            Row { text, cells: &Started(starts, fields), report: None }.has_usual_spellings()
        };
        let fits = (0..fields).all(|index| usize::from(widest[index]) - 1 <= FIELDS[index].1.usual_width());
        (fits && self.table.spans.iter().zip(starts).all(is_usual)).then_some(fields as u64)
    }

    fn parsed(&self) -> Option<(Chunk<'_>, &dyn Any)> {
        Some((self.chunk, self.table))
    }
}
