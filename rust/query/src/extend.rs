//! Rows that keep all of their fields, and have some computed ones as well.

use std::ops::Range;

use classad::{Arena, Attribute, Attributes, Field, Name, Value};
use record::{Batch, Column, EachRecord, Expressions, Rows, Selection};

use super::plan;

#[derive(Clone)]
pub struct Extend {
    names: Vec<Name>,
    expressions: Expressions,
}

impl Extend {
    pub fn new(columns: &[plan::Column]) -> Extend {
        let names = columns.iter().map(|column| column.name.clone()).collect();
        Extend { names, expressions: Expressions::new(columns.iter().map(|column| &column.expr)) }
    }

    pub fn apply<'a>(&'a self, rows: &Rows<'a>) -> Rows<'a> {
        let bump = rows.arena.bump();
        let by_row = |column: &Column<'a>| {
            let values = bump.alloc_slice_fill_copy(rows.batch.len(), Value::Undefined);
            rows.selection.iter().enumerate().for_each(|(index, row)| values[row] = column.get(index));
            &*values
        };
        let columns = bump.alloc_slice_fill_iter(self.expressions.evaluate(rows).iter().map(by_row));
        let batch = bump.alloc(Extended { inner: rows.batch, names: &self.names, columns });
        // Not `Rows::extended`, which would let an output copy the records' text without the new fields.
        rows.replaced(batch).selecting(rows.selection)
    }
}

/// `old` with each of `new` in the place of the item of the same name, or else at the end.
pub fn merged<T>(mut old: Vec<T>, new: impl Iterator<Item = T>, is_same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    for item in new {
        match old.iter().position(|known| is_same(known, &item)) {
            Some(place) => old[place] = item,
            None => old.push(item),
        }
    }
    old
}

struct Extended<'a> {
    inner: &'a dyn Batch,
    names: &'a [Name],
    /// Each has a place for every row of `inner`.
    columns: &'a [&'a [Value<'a>]],
}

impl Extended<'_> {
    fn values(&self, name: &Name) -> Option<&[Value<'_>]> {
        Some(self.columns[self.names.iter().position(|own| own == name)?])
    }
}

impl Batch for Extended<'_> {
    fn len(&self) -> usize {
        self.inner.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        self.inner.records(rows, &mut |row, inner| each(row, &Record { batch: self, inner, row }));
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.inner.span(row)
    }

    /// An ad's own field may be an expression that refers to a new one, so it is read from the record.
    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        Some(Column::Values(rows.pick(self.values(name)?, arena)))
    }
}

struct Record<'a> {
    batch: &'a Extended<'a>,
    inner: &'a dyn Attributes,
    row: usize,
}

impl Record<'_> {
    fn computed(&self, name: &Name) -> Option<Field<'_>> {
        Some(Field::Value(self.batch.values(name)?[self.row]))
    }
}

impl Attributes for Record<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.computed(name).or_else(|| self.inner.get(name, arena))
    }

    fn definition<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.computed(name).or_else(|| self.inner.definition(name, arena))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let computed = self.batch.names.iter().zip(self.batch.columns);
        let computed = computed.map(|(name, values)| (name.as_bytes(), Field::Value(values[self.row])));
        let all = merged(self.inner.all(arena).to_vec(), computed, |a, b| a.0.eq_ignore_ascii_case(b.0));
        arena.bump().alloc_slice_copy(&all)
    }
}
