//! Summarises the fields of one stretch while a query reads it.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Range;

use classad::{Arena, Field, Name, Value};
use format::{Chunk, Kind, Visitor};
use record::{Batch, Bounds, Column, EachRecord, Predicate, Selection, Statistics};

use super::summary::Summary;

/// Stands between a format and the query.
pub struct Indexer<'a> {
    query: &'a mut dyn Visitor,
    kind: Kind,
    fields: &'a [Name],
    /// The fields after these are worth noting only if the batch has them as columns.
    needed: usize,
    summaries: RefCell<Vec<Summary>>,
    arena: Arena,
    has_notice: bool,
}

impl<'a> Indexer<'a> {
    pub fn new(
        query: &'a mut dyn Visitor,
        kind: Kind,
        fields: &'a [Name],
        needed: usize,
        arena: Arena,
    ) -> Indexer<'a> {
        let is_key = |field: &Name| kind.keys.iter().any(|key| field.matches(key.as_bytes()));
        let summaries = fields.iter().map(|field| Summary::new(is_key(field))).collect();
        Indexer { query, kind, fields, needed, summaries: RefCell::new(summaries), arena, has_notice: false }
    }

    /// One for each field. `None` if the stretch gave a notice, and so must be read every time.
    pub fn finish(self) -> Option<Vec<Summary>> {
        let mut summaries = self.summaries.into_inner();
        summaries.iter_mut().for_each(Summary::shrink);
        (!self.has_notice).then_some(summaries)
    }
}

impl Visitor for Indexer<'_> {
    fn batch(&mut self, batch: &dyn Batch, rows: Selection<'_>) {
        self.arena.reset();
        let (arena, fields, summaries) = (&self.arena, self.fields, self.summaries.get_mut());
        // A column would hide that a user's field is an expression.
        let column = |field| (!self.kind.has_user_fields).then(|| batch.column(field, rows, arena))?;
        let columns = &*arena.bump().alloc_slice_fill_iter(fields.iter().map(column));
        for (column, summary) in columns.iter().zip(&mut *summaries) {
            let len =
                if matches!(column, Some(Column::Constant(_))) { rows.len().min(1) } else { rows.len() };
            column.inspect(|column| column.for_each(len, |_, value| summary.add(value)));
        }
        // Parsers pass odd records one at a time, and one such must not spoil the stretch.
        let needed = if rows.len() == 1 { fields.len() } else { self.needed };
        for at in (needed..fields.len()).filter(|&at| columns[at].is_none() && !rows.is_empty()) {
            summaries[at].add(&Value::Error);
        }
        if columns[..needed].iter().any(Option::is_none) {
            batch.records(rows, &mut |_, record| {
                for at in (0..needed).filter(|&at| columns[at].is_none()) {
                    summaries[at].add(&match record.get(&fields[at], arena) {
                        None => Value::Undefined,
                        Some(Field::Value(value)) => value,
                        Some(Field::Text(text, syntax)) => {
                            arena.literal(text, syntax).unwrap_or(Value::Error)
                        }
                        Some(Field::Expr(expr)) => expr.as_literal().unwrap_or(Value::Error),
                    });
                }
            });
        }
        self.query.batch(&Decoded { batch, len: rows.len(), fields, columns }, rows);
    }

    fn damaged(&mut self, at: usize, why: &'static str) {
        self.has_notice = true;
        self.query.damaged(at, why);
    }

    fn unfinished(&mut self, at: usize) {
        self.has_notice = true;
        self.query.unfinished(at);
    }

    /// A format tells only of the records that a prefilter leaves out, so it may leave out no others.
    fn predicate(&self) -> Option<&Predicate> {
        self.query.predicate().filter(|predicate| !predicate.prefilter_fields().is_empty())
    }

    fn prefiltered(&self, values: &dyn Statistics) {
        for (field, summary) in self.fields.iter().zip(&mut *self.summaries.borrow_mut()) {
            summary.add(if let Bounds::OneOf([value]) = values.bounds(field) {
                value
            } else {
                &Value::Error
            });
        }
    }

    fn arena(&self) -> &Arena {
        self.query.arena()
    }
}

/// A batch with the columns that the index has decoded of `len` selected rows, which the filter needs next.
struct Decoded<'a> {
    batch: &'a dyn Batch,
    len: usize,
    fields: &'a [Name],
    columns: &'a [Option<Column<'a>>],
}

impl Batch for Decoded<'_> {
    fn len(&self) -> usize {
        self.batch.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        self.batch.records(rows, each);
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.batch.span(row)
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        let place = self.fields.iter().position(|field| field == name).filter(|_| rows.len() == self.len);
        place.and_then(|at| self.columns[at]).or_else(|| self.batch.column(name, rows, arena))
    }

    fn shape(&self) -> Option<u64> {
        self.batch.shape()
    }

    fn parsed(&self) -> Option<(Chunk<'_>, &dyn Any)> {
        self.batch.parsed()
    }
}
