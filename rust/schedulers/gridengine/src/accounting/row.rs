//! A colon-separated row as a record.

use classad::{Arena, Attribute, Attributes, Field, Name, Value};

use super::fields::{AR_SUBMISSION_TIME, ARID, END_TIME, FIELDS, MAXVMEM, Report, TABLE, Type, position};
use super::number::{commonest_real, integer};
use super::split::{Cells, SHORTEST, STANDARD};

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

    /// Each field has one type, and can be widened, unless an integer is very large or a time is no date.
    fn has_usual_types(&self) -> bool {
        let fits = |index: usize| self.cells.cell(index).len() <= FIELDS[index].1.usual_width();
        (0..self.cells.count()).all(fits) && self.has_usual_spellings()
    }

    /// No time is negative, and neither a time nor an integer has an exponent.
    #[inline(always)]
    pub fn has_usual_spellings(&self) -> bool {
        const TIMES: [usize; 4] =
            [position("submission_time"), position("start_time"), END_TIME, AR_SUBMISSION_TIME];
        let count = self.cells.count();
        let is_negative = |index| index < count && self.text.get(self.cells.cell(index).start) == Some(&b'-');
        let has_exponent = |index: usize| {
            matches!(FIELDS[index].1, Type::Int | Type::Time)
                && self.text[self.cells.cell(index)].iter().any(u8::is_ascii_alphabetic)
        };
        !TIMES.into_iter().any(is_negative)
            && !(if C::HAS_ONLY_DIGITS { STANDARD } else { 0 }..count).any(has_exponent)
    }

    fn reservation_time_is_cut_short(&self) -> bool {
        let time = self.cells.cell(AR_SUBMISSION_TIME);
        integer(self.text, self.cells.cell(ARID)) != Some(0)
            && self.text[time.clone()] != *b"0"
            && time.len() < self.cells.cell(END_TIME).len().max("1700000000".len())
    }
}

impl<C: Cells> Row<'_, C> {
    #[inline(never)]
    fn decode<'a>(&'a self, index: usize, start: usize, end: usize, arena: &'a Arena) -> Option<Field<'a>> {
        Some(Field::Value(FIELDS[index].1.decode(self.text, start..end, arena)))
    }

    #[inline(never)]
    fn reported(&self, name: &Name) -> Option<Field<'_>> {
        self.report?.get(name)
    }
}

impl<C: Cells> Attributes for Row<'_, C> {
    /// The commonest values are decoded here and the rest out of line, which keeps this call light.
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let index = TABLE.find(name).unwrap_or(usize::MAX);
        if index >= self.cells.count() || index >= FIELDS.len() {
            return self.reported(name);
        }
        let cell = self.cells.cell(index);
        if FIELDS[index].1 == Type::Text {
            Some(Field::Value(Value::Str(self.text.get(cell)?)))
        } else if FIELDS[index].1 == Type::Real
            && let Some(number) = commonest_real(self.text, &cell)
        {
            Some(Field::Value(Value::Real(number)))
        } else {
            self.decode(index, cell.start, cell.end, arena)
        }
    }

    fn shape(&self) -> Option<u64> {
        (self.report.is_none() && self.has_usual_types()).then_some(self.cells.count() as u64)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let report = self.report.map(Report::all);
        let report = report.as_ref().map_or(&[][..], |fields| fields);
        let count = self.cells.count();
        let blank: Attribute<'a> = (b"", Field::Value(Value::Undefined));
        let all = arena.bump().alloc_slice_fill_copy(count + report.len(), blank);
        all[count..].copy_from_slice(report);
        let (mut index, mut start) = (0, 0);
        while index < count {
            let (name, kind) = FIELDS[index];
            let cell = start..self.cells.end(index);
            start = cell.end + 1;
            all[index].0 = name.as_bytes();
            all[index].1 = Field::Value(kind.decode(self.text, cell, arena));
            index += 1;
        }
        all
    }
}
