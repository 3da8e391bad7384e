//! A colon-separated row as a record.

use classad::{Arena, Attribute, Attributes, Field, Name};

use super::fields::{AR_SUBMISSION_TIME, ARID, END_TIME, FIELDS, MAXVMEM, Report, TABLE};
use super::number::integer;
use super::split::{Cells, SHORTEST};

pub struct Row<'a, C> {
    /// Starts with the row, and may go on past it.
    pub text: &'a [u8],
    pub cells: &'a C,
    pub report: Option<Report>,
}

/// What tells one writer's rows from another's.
#[derive(Clone, Copy)]
pub struct Dialect {
    fields: usize,
    /// `None` for a job that never ran.
    milliseconds: Option<bool>,
}

impl<C: Cells> Row<'_, C> {
    pub fn dialect(&self) -> Dialect {
        let digits = self.cells.cell(END_TIME).len();
        Dialect { fields: self.cells.count(), milliseconds: (digits > 1).then_some(digits > 11) }
    }

    /// Whether a row with no line end is still being written. Its start may look like a whole row of a
    /// shorter dialect, so it is compared with the row before it.
    pub fn is_cut_short(&self, previous: Option<Dialect>) -> bool {
        let own = self.dialect();
        let same_writer =
            previous.filter(|other| other.milliseconds.zip(own.milliseconds).is_none_or(|(a, b)| a == b));
        let last = own.fields - 1;
        same_writer.is_some_and(|other| own.fields < other.fields)
            || own.fields == SHORTEST && !self.text[self.cells.cell(MAXVMEM)].contains(&b'.')
            || last == AR_SUBMISSION_TIME && self.reservation_time_is_cut_short()
    }

    fn reservation_time_is_cut_short(&self) -> bool {
        let time = self.cells.cell(AR_SUBMISSION_TIME);
        integer(self.text, self.cells.cell(ARID)) != Some(0)
            && self.text[time.clone()] != *b"0"
            && time.len() < self.cells.cell(END_TIME).len().max("1700000000".len())
    }
}

impl<C: Cells> Attributes for Row<'_, C> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match TABLE.find(name) {
            Some(index) if index < self.cells.count() => {
                Some(Field::Value(FIELDS[index].1.decode(self.text, self.cells.cell(index), arena)))
            }
            _ => self.report?.get(name),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let count = self.cells.count();
        let report = self.report.map(Report::all);
        let report = report.as_ref().map_or(&[][..], |fields| fields);
        let mut start = 0;
        arena.bump().alloc_slice_fill_with(count + report.len(), |index| {
            if index >= count {
                return report[index - count];
            }
            let (name, kind) = FIELDS[index];
            let cell = start..self.cells.end(index);
            start = cell.end + 1;
            (name.as_bytes(), Field::Value(kind.decode(self.text, cell, arena)))
        })
    }
}
