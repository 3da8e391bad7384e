//! Batches whose fields are computed from those of another.

use std::ops::Range;

use classad::{Arena, Attribute, Attributes, Field, Listed, Name, Value, name_key};
use record::{Batch, Column, EachRecord, Expressions, Rows, Selection};

use super::plan;

pub const SOURCE_FILE: u64 = name_key(b"source_file");

#[derive(Clone)]
pub struct Select {
    names: Vec<Name>,
    expressions: Expressions,
}

impl Select {
    pub fn new(columns: &[plan::Column]) -> Select {
        let names = columns.iter().map(|column| column.name.clone()).collect();
        Select { names, expressions: Expressions::new(columns.iter().map(|column| &column.expr)) }
    }

    /// Evaluates each column once, so that all later steps see the same value of `random()`.
    pub fn apply<'a>(&'a self, rows: &Rows<'a>) -> Rows<'a> {
        let selected =
            Selected { input: *rows, names: &self.names, columns: self.expressions.evaluate(rows) };
        rows.replaced(rows.arena.bump().alloc(selected))
    }
}

/// A row for each selected row of the input.
struct Selected<'a> {
    input: Rows<'a>,
    names: &'a [Name],
    columns: &'a [Column<'a>],
}

impl Batch for Selected<'_> {
    fn len(&self) -> usize {
        self.input.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        let blanks = self.names.iter().map(|name| (name.as_bytes(), Field::Value(Value::Undefined)));
        let cells = self.input.arena.bump().alloc_slice_fill_iter(blanks);
        for row in rows.iter() {
            for ((_, cell), column) in cells.iter_mut().zip(self.columns) {
                *cell = Field::Value(column.get(row));
            }
            each(row, &Listed::new(cells));
        }
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.input.batch.span(self.input.selection.get(row))
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        let number = self.names.iter().position(|own| own == name);
        Some(number.map_or(Column::UNDEFINED, |number| self.columns[number].pick(rows, arena)))
    }
}

/// The same rows, which answer to `source_file` unless they have such a field of their own.
pub fn with_source_file<'a>(rows: &Rows<'a>) -> Rows<'a> {
    rows.extended(rows.arena.bump().alloc(WithSource { inner: rows.batch, path: &rows.origin.path }))
}

struct WithSource<'a, T: ?Sized> {
    inner: &'a T,
    path: &'a str,
}

impl Batch for WithSource<'_, dyn Batch + '_> {
    fn len(&self) -> usize {
        self.inner.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        self.inner.records(rows, &mut |row, inner| each(row, &WithSource { inner, path: self.path }));
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.inner.span(row)
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        if name.key() == SOURCE_FILE { None } else { self.inner.column(name, rows, arena) }
    }
}

impl Attributes for WithSource<'_, dyn Attributes + '_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let path = || Field::Value(Value::Str(self.path.as_bytes()));
        self.inner.get(name, arena).or_else(|| (name.key() == SOURCE_FILE).then(path))
    }

    fn definition<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.inner.definition(name, arena).or_else(|| self.get(name, arena))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        self.inner.all(arena)
    }
}
