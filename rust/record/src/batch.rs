//! A batch of records, and a selection of its rows.

use std::any::Any;
use std::ops::Range;

use classad::{Arena, Attributes, Name};

use super::{Chunk, Column};

/// The most rows in a batch.
pub const MAX_ROWS: usize = 1024;

/// Takes the number of a row, and its record.
pub type EachRecord<'e> = &'e mut dyn FnMut(usize, &dyn Attributes);

/// Up to [`MAX_ROWS`] records of one file, as undecoded as their format can leave them.
#[expect(clippy::len_without_is_empty, reason = "sinks get no empty batches")]
pub trait Batch {
    fn len(&self) -> usize;

    /// Visits the selected records in order. Every other method that reads them is only there for speed.
    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>);

    /// A record's bytes in its chunk. One that is not text has an empty span at its row number.
    fn span(&self, row: usize) -> Range<usize> {
        row..row
    }

    /// A field's plain value in each selected row, if that is cheaper than visiting the records.
    /// It is undefined in a record that lacks the field.
    fn column<'a>(&'a self, _name: &Name, _rows: Selection<'_>, _arena: &'a Arena) -> Option<Column<'a>> {
        None
    }

    /// The [shape](Attributes::shape) that all of the records have, if each of their fields has a
    /// [`column`](Batch::column).
    fn shape(&self) -> Option<u64> {
        None
    }

    /// The text, and the parser's own table of where the records lie in it. Code that knows the format can
    /// downcast the table, and then read fields at fixed positions with no search for their names.
    fn parsed(&self) -> Option<(Chunk<'_>, &dyn Any)> {
        None
    }
}

/// A batch of `len` records that are not text. The function passes on the record of one row.
pub struct Records<F>(usize, F);

impl<F: Fn(usize, EachRecord<'_>)> Records<F> {
    pub fn new(len: usize, visit: F) -> Self {
        Records(len, visit)
    }
}

impl<F: Fn(usize, EachRecord<'_>)> Batch for Records<F> {
    fn len(&self) -> usize {
        self.0
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        rows.iter().for_each(|row| (self.1)(row, each));
    }
}

/// The numbers of some of a batch's rows, in ascending order.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a>(&'a [u16]);

impl<'a> Selection<'a> {
    /// The rows below `len`.
    pub fn all(len: usize) -> Selection<'static> {
        static NUMBERS: [u16; MAX_ROWS] = {
            let (mut numbers, mut row) = ([0; MAX_ROWS], 0);
            while row < MAX_ROWS {
                numbers[row] = row as u16;
                row += 1;
            }
            numbers
        };
        Selection(&NUMBERS[..len])
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The number of the row that is selected at `index`.
    #[inline]
    pub fn get(self, index: usize) -> usize {
        self.0[index].into()
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = usize> + 'a {
        self.0.iter().map(|&row| row.into())
    }

    pub fn first(self, count: usize) -> Selection<'a> {
        Selection(&self.0[..count.min(self.len())])
    }

    /// The rows for which `keep` is true. It is given their indexes in this selection.
    #[inline]
    pub fn filter<'b>(self, arena: &'b Arena, mut keep: impl FnMut(usize) -> bool) -> Selection<'b> {
        let (kept, mut count) = (arena.bump().alloc_slice_copy(self.0), 0);
        for (index, &row) in self.0.iter().enumerate() {
            kept[count] = row;
            count += usize::from(keep(index));
        }
        Selection(&kept[..count])
    }

    /// What `item` makes of each row.
    #[inline]
    pub fn map<T>(self, arena: &Arena, mut item: impl FnMut(usize) -> T) -> &mut [T] {
        arena.bump().alloc_slice_fill_with(
            self.len(),
            #[inline]
            |index| item(self.get(index)),
        )
    }

    /// The selected items of a slice that has one for each row of the batch.
    pub fn pick<'b, T: Copy>(self, items: &'b [T], arena: &'b Arena) -> &'b [T] {
        if self.len() == items.len() { items } else { self.map(arena, |row| items[row]) }
    }
}
