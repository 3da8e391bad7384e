//! Rows of a Parquet file as a batch, and each as a record.

use std::ops::Range;

use classad::{Arena, Attribute, Attributes, Field, Name, Value};
use format::duplicates::without_duplicates;
use record::{Batch, Column, EachRecord, Selection};

use super::cells::Places;
use super::group::Group;
use super::layout::{Fixed, OTHER, RESPELLED};
use super::shortcuts::{RECORD_TYPE, Shortcuts};
use super::spelling;

const MAX_ARENA_BYTES: usize = 16 << 20;

pub struct Record<'g> {
    pub group: &'g Group,
    pub shortcuts: &'g Shortcuts<'g>,
    pub row: usize,
}

/// Consecutive rows, column by column.
pub struct Records<'g> {
    pub group: &'g Group,
    pub shortcuts: &'g Shortcuts<'g>,
    pub rows: Range<usize>,
    /// Whoever visits the records may list all of their fields.
    pub lists_all: bool,
}

impl Batch for Records<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    /// Stops at a column that cannot be read, whose cells would all seem null.
    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        if self.lists_all {
            self.group.load_all();
        }
        for row in rows.iter().take_while(|_| self.group.check().is_ok()) {
            each(row, &Record { group: self.group, shortcuts: self.shortcuts, row: self.rows.start + row });
        }
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        let (group, shortcuts) = (self.group, self.shortcuts);
        let Some(&column) = group.file.columns.get(name) else {
            return group.lacks(name).then_some(Column::UNDEFINED);
        };
        let (cells, texts) =
            (group.has_values(column).then(|| group.cells(column))?, group.text_column(column));
        if texts.is_none() && matches!(cells.places, Places::Nowhere) {
            return Some(Column::UNDEFINED);
        }
        // A null is undefined, unless it has an expression, whose value may have been an error.
        let mut needs_records = false;
        let null = |row| {
            let text = texts.and_then(|column| group.cells(column).text(row)).filter(|_| !needs_records);
            let Some(text) = text else { return Value::Undefined };
            let record = arena.bump().alloc(Record { group, shortcuts, row });
            let value = arena.field(spelling::field(text, arena), record);
            // Lists, ads and costly values are left to evaluation by record, which frees their memory.
            needs_records = arena.bump().allocated_bytes() > MAX_ARENA_BYTES
                || matches!(value, Err(_) | Ok(Value::LazyList(_) | Value::LazyAd(_)));
            value.unwrap_or(Value::Undefined)
        };
        let column = cells.column(self.rows.clone(), rows, arena, null);
        (!needs_records).then_some(column)
    }
}

impl Attributes for Record<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let Some(shortcut) = self.shortcuts.get(name) else { return self.find(name, arena) };
        match shortcut.cells.get(self.row, arena) {
            Some(value) => Some(Field::Value(value)),
            None if self.group.file.layout.is_none() => self.find(name, arena),
            None => Some(spelling::field(self.group.cells(shortcut.texts?).text(self.row)?, arena)),
        }
    }

    fn definition<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.find(name, arena)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let file = &self.group.file;
        let Some(layout) = &file.layout else {
            let fields = file.schema.fields().iter().enumerate();
            let all = fields.map(|(column, field)| (field.name().as_bytes(), self.cell(column, arena)));
            let all = arena.bump().alloc_slice_fill_iter(all);
            return if file.columns.len() == all.len() { all } else { without_duplicates(all, arena) };
        };
        let mut order = self.group.fixed(Fixed::Order).text(self.row).unwrap_or_default();
        let mut all = bumpalo::collections::Vec::with_capacity_in(order.len() / 2, arena.bump());
        let mut others = self.others(arena);
        while let Some((&entry, rest)) = order.split_first_chunk() {
            let entry = u16::from_le_bytes(entry);
            order = rest;
            let number = usize::from(entry & !RESPELLED);
            if entry == OTHER {
                all.extend(others.next());
            } else if let Some(attribute) = layout.attributes.get(number) {
                let respelled =
                    if entry & RESPELLED == 0 { None } else { order.split_off(..attribute.name.len()) };
                let name = respelled.unwrap_or(attribute.name.as_bytes());
                all.extend(self.attribute(number, arena).map(|field| (name, field)));
            }
        }
        all.into_bump_slice()
    }
}

impl Record<'_> {
    #[inline(never)]
    fn find<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match (self.group.file.columns.get(name), &self.group.file.layout) {
            (Some(&number), Some(_)) => self.attribute(number, arena),
            (Some(&column), None) => Some(self.cell(column, arena)),
            (None, None) => None,
            (None, Some(_)) => match self.others(arena).find(|(other, _)| name.matches(other)) {
                Some((_, field)) => Some(field),
                None if name.key() == RECORD_TYPE => {
                    self.group.fixed(Fixed::RecordType).get(self.row, arena).map(Field::Value)
                }
                None => None,
            },
        }
    }

    /// In a plain table, null is undefined.
    #[inline]
    fn cell<'a>(&'a self, column: usize, arena: &'a Arena) -> Field<'a> {
        Field::Value(self.group.cells(column).get(self.row, arena).unwrap_or(Value::Undefined))
    }

    /// An attribute as it was written.
    #[inline]
    fn attribute<'a>(&'a self, number: usize, arena: &'a Arena) -> Option<Field<'a>> {
        match self.group.file.text_columns[number].and_then(|column| self.group.cells(column).text(self.row))
        {
            Some(text) => Some(spelling::field(text, arena)),
            None => self.group.cells(number).get(self.row, arena).map(Field::Value),
        }
    }

    fn others<'a>(&'a self, arena: &'a Arena) -> impl Iterator<Item = Attribute<'a>> {
        let has_others = self.group.file.layout.as_ref().is_some_and(|layout| layout.has_others);
        let entries = match has_others.then(|| self.group.fixed(Fixed::Others).get(self.row, arena)) {
            Some(Some(Value::Map(entries))) => entries,
            _ => &[],
        };
        entries.iter().filter_map(|(name, text)| {
            Some((spelling::bytes(name, arena), spelling::field(text.as_str()?, arena)))
        })
    }
}
