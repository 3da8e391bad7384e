//! Makes the cells of a view's rows when they are asked for, one by one or a column at a time.

use classad::{Arena, Attribute, Attributes, Field, Name, Value};

use super::columns::{Column, Wanted};
use super::facts::{Fact, FactSet, Facts, State, own_fields, ratio, set};
use super::job_id::{JobId, Scheduler};
use crate::query::pack::Unpacker;
use crate::record::{self, Batch, EachRecord, Selection};

pub struct Gathered<'r> {
    ids: &'r [JobId],
    facts: &'r [Facts<'r>],
    /// What any of the rows has.
    known: FactSet,
    scheduler: Scheduler,
    wanted: &'r Wanted,
}

impl<'r> Gathered<'r> {
    pub fn new(ids: &'r [JobId], facts: &'r [Facts<'r>], scheduler: Scheduler, wanted: &'r Wanted) -> Self {
        let known = facts.iter().fold(0, |known, facts| known | facts.known());
        Gathered { ids, facts, known, scheduler, wanted }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Row<'r> {
        Row { id: self.ids[row], scheduler: self.scheduler, facts: &self.facts[row], wanted: self.wanted }
    }

    #[inline(always)]
    fn cells<'a>(&'a self, column: Column, rows: Selection<'_>, arena: &'a Arena) -> &'a [Value<'a>] {
        rows.map(
            arena,
            #[inline(always)]
            |row| self.row(row).cell(column, arena),
        )
    }

    fn own<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<&'a [Value<'a>]> {
        let place = self.wanted.own.iter().position(|own| own == name)?;
        Some(rows.map(arena, |row| match self.row(row).own(place, arena) {
            Some(Field::Value(value)) => value,
            _ => Value::Undefined,
        }))
    }
}

impl Batch for Gathered<'_> {
    fn len(&self) -> usize {
        self.ids.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        rows.iter().for_each(|row| each(row, &self.row(row)));
    }

    fn column<'a>(
        &'a self,
        name: &Name,
        rows: Selection<'_>,
        arena: &'a Arena,
    ) -> Option<record::Column<'a>> {
        // Each arm is a loop of its own, with the choice of type made outside it.
        Some(record::Column::Values(match self.wanted.column(name) {
            None => self.own(name, rows, arena)?,
            Some(Column::Amount(fact) | Column::Count(fact)) if self.known & set(&[fact]) == 0 => {
                return Some(record::Column::UNDEFINED);
            }
            Some(Column::Amount(fact)) => self.cells(Column::Amount(fact), rows, arena),
            Some(Column::Count(fact) | Column::Time(fact)) => self.cells(Column::Count(fact), rows, arena),
            Some(Column::Text(fact)) => self.cells(Column::Text(fact), rows, arena),
            Some(Column::Status) => self.cells(Column::Status, rows, arena),
            Some(Column::Efficiency) => self.cells(Column::Efficiency, rows, arena),
            Some(other) => self.cells(other, rows, arena),
        }))
    }
}

pub struct Row<'r> {
    id: JobId,
    scheduler: Scheduler,
    facts: &'r Facts<'r>,
    wanted: &'r Wanted,
}

impl<'r> Row<'r> {
    #[inline(always)]
    fn cell<'a>(&self, column: Column, arena: &'a Arena) -> Value<'a>
    where
        'r: 'a,
    {
        let facts = self.facts;
        let text = |text: Option<&'a [u8]>| text.map_or(Value::Undefined, Value::Str);
        let state = |state: Option<State>| text(state.map(|state| state.name().as_bytes()));
        match column {
            Column::Amount(fact) => facts.get(fact).map_or(Value::Undefined, Value::Real),
            Column::Count(fact) | Column::Time(fact) => facts.get(fact).map_or(Value::Undefined, number),
            Column::Text(fact) => text(facts.text(fact)),
            Column::Status => state(facts.status),
            Column::Outcome => state(facts.outcome),
            Column::Efficiency => {
                ratio(facts.get(Fact::Load), facts.get(Fact::Cpus)).map_or(Value::Undefined, Value::Real)
            }
            Column::Id => text(self.id.text(self.scheduler, arena)),
            Column::Spans(fact) => self.spans(fact, arena).map_or(Value::Undefined, Value::List),
        }
    }

    #[inline(never)]
    fn spans<'a>(&self, fact: Fact, arena: &'a Arena) -> Option<&'a [Value<'a>]> {
        Some(arena.bump().alloc_slice_fill_iter(self.facts.times(fact)?.map(number)))
    }

    /// The field at this place among those that the query names itself.
    #[inline(never)]
    fn own<'a>(&self, place: usize, arena: &'a Arena) -> Option<Field<'a>>
    where
        'r: 'a,
    {
        Unpacker::new(own_fields(self.facts.text(Fact::Own)?).nth(place)?, arena).field()
    }
}

/// An integer, unless it has a fraction.
#[inline(always)]
fn number<'a>(number: f64) -> Value<'a> {
    // This leaves a number of any usual size, rounded, in the last bits, which is quicker than a cast.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    let rounded = match number.abs() < SHIFT / 4.0 {
        true => (number + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64,
        false => cast(number),
    };
    if rounded as f64 == number { Value::Int(rounded) } else { Value::Real(number) }
}

#[cold]
fn cast(number: f64) -> i64 {
    number as i64
}

impl Attributes for Row<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match self.wanted.column(name) {
            Some(column) => Some(Field::Value(self.cell(column, arena))),
            None => self.own(self.wanted.own.iter().position(|own| own == name)?, arena),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let mut all = bumpalo::collections::Vec::with_capacity_in(40, arena.bump());
        for (name, column) in self.wanted.columns() {
            all.push((name.as_bytes(), Field::Value(self.cell(column, arena))));
        }
        all.into_bump_slice()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_integers_unless_they_have_a_fraction() {
        for whole in [0, 1, -7, 1_700_000_000, 1 << 50, -(1 << 51), 1 << 60] {
            assert!(matches!(number(whole as f64), Value::Int(found) if found == whole));
        }
        for real in [0.5, -1.5, 1_700_000_000.25, 1e300] {
            assert!(matches!(number(real), Value::Real(found) if found == real));
        }
    }
}
