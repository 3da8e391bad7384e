//! A view's rows as a batch, whose cells are made when they are asked for.

use base::pack::Unpacker;
use classad::{Arena, Attribute, Attributes, Field, Name, Value};
use record::{Batch, EachRecord, Selection};

use super::columns::Column;
use super::facts::{Fact, FactSet, own_fields};
use super::row::Row;
use super::{Scheduler, Wanted};

pub struct RowBatch<'r> {
    rows: &'r [Row<'r>],
    /// The facts that any of the rows has.
    known: FactSet,
    /// The facts that all of them have.
    known_in_all: FactSet,
    scheduler: &'static dyn Scheduler,
    wanted: &'r Wanted,
}

impl<'r> RowBatch<'r> {
    pub fn new(rows: &'r [Row<'r>], scheduler: &'static dyn Scheduler, wanted: &'r Wanted) -> Self {
        let each = rows.iter().map(|row| row.facts.known());
        let (known, known_in_all) =
            each.fold((0, FactSet::MAX), |(any, all), known| (any | known, all & known));
        RowBatch { rows, known, known_in_all, scheduler, wanted }
    }

    #[inline(always)]
    fn cells<'a>(&'a self, column: Column, rows: Selection<'_>, arena: &'a Arena) -> &'a [Value<'a>] {
        rows.map(
            arena,
            #[inline(always)]
            |row| self.rows[row].cell(column, self.scheduler, arena),
        )
    }

    /// A field of the job's records that the query names itself.
    fn own<'a>(&'a self, row: usize, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let place = self.wanted.own.iter().position(|own| own == name)?;
        Unpacker::new(own_fields(self.rows[row].facts.text(Fact::Own)?).nth(place)?, arena).field()
    }
}

impl Batch for RowBatch<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        rows.iter().for_each(|row| each(row, &Record { batch: self, row }));
    }

    fn column<'a>(
        &'a self,
        name: &Name,
        rows: Selection<'_>,
        arena: &'a Arena,
    ) -> Option<record::Column<'a>> {
        // Each arm is a loop of its own, with the choice of column made outside it.
        Some(record::Column::Values(match Column::named(name, self.wanted.view) {
            None => rows.map(arena, |row| match self.own(row, name, arena) {
                Some(Field::Value(value)) => value,
                _ => Value::Undefined,
            }),
            Some(Column::Amount(fact) | Column::Count(fact) | Column::Text(fact))
                if self.known & 1 << fact as u8 == 0 =>
            {
                return Some(record::Column::UNDEFINED);
            }
            Some(Column::Amount(fact)) if self.known_in_all & 1 << fact as u8 != 0 => {
                return Some(record::Column::Real(
                    rows.map(arena, |row| self.rows[row].facts.get(fact).unwrap_or(0.0)),
                ));
            }
            Some(Column::Scheduler) => {
                return Some(record::Column::Constant(Value::Str(self.scheduler.name().as_bytes())));
            }
            Some(Column::Amount(fact)) => self.cells(Column::Amount(fact), rows, arena),
            Some(Column::Count(fact) | Column::Time(fact)) => self.cells(Column::Count(fact), rows, arena),
            Some(Column::Text(fact)) => self.cells(Column::Text(fact), rows, arena),
            Some(Column::Figure(figure)) => self.cells(Column::Figure(figure), rows, arena),
            Some(Column::Flag(flag)) => self.cells(Column::Flag(flag), rows, arena),
            Some(Column::Status) => self.cells(Column::Status, rows, arena),
            Some(other) => self.cells(other, rows, arena),
        }))
    }
}

struct Record<'r> {
    batch: &'r RowBatch<'r>,
    row: usize,
}

impl Record<'_> {
    #[inline]
    fn cell<'a>(&'a self, column: Column, arena: &'a Arena) -> Field<'a> {
        Field::Value(self.batch.rows[self.row].cell(column, self.batch.scheduler, arena))
    }
}

impl Attributes for Record<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match Column::named(name, self.batch.wanted.view) {
            Some(column) => Some(self.cell(column, arena)),
            None => self.batch.own(self.row, name, arena),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let mut all = bumpalo::collections::Vec::with_capacity_in(48, arena.bump());
        all.extend(
            Column::listed(self.batch.wanted.view)
                .map(|(name, column)| (name.as_bytes(), self.cell(column, arena))),
        );
        all.into_bump_slice()
    }
}
