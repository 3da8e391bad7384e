//! Whole records as the columns of a [`Layout`].

use std::sync::{Arc, LazyLock};

use base::Result;
use classad::{Attribute, Field, Name, Value};
use engine::Sink;
use output::arrow::{BatchBuilder, Misfit, PartialBatch};
use query::ColumnInfo;
use query::schema::{Kinds, Names};
use query::table::{PackedOrigin, origin_of};
use record::{Column, Row, Rows};

use super::layout::{Fixed, Layout, OTHER, RESPELLED};
use super::spelling;

static RECORD_TYPE: LazyLock<Name> = LazyLock::new(|| Name::new("record_type"));

/// Only a change between the first pass and this one can bring a value that has no place.
const CHANGED: &str = "the input changed while it was read; try again";

pub struct Encoder {
    table: BatchBuilder,
    names: Names,
    attributes: Vec<(ColumnInfo, Kinds, Option<usize>)>,
    has_others: bool,
    /// The order of the last row, and its shape if it has one and all of its fields have columns.
    order: Vec<u8>,
    shape: Option<u64>,
    text: Vec<u8>,
}

impl Encoder {
    /// What makes an encoder for each worker.
    pub fn maker(layout: &Layout) -> impl Fn() -> Encoder + Send + Sync + use<> {
        let (layout, schema) = (Arc::new(layout.clone()), layout.schema());
        move || {
            let attributes = layout.attributes.iter().zip(layout.text_columns());
            Encoder {
                table: BatchBuilder::new(schema.clone()),
                names: layout.names(),
                attributes: attributes
                    .map(|(attribute, text)| (attribute.column_info(), attribute.native(), text))
                    .collect(),
                has_others: layout.has_others,
                order: Vec::new(),
                shape: None,
                text: Vec::new(),
            }
        }
    }

    #[inline(always)]
    fn attribute<'a>(
        &mut self,
        (number, is_first_spelling): (usize, bool),
        (name, field): &Attribute<'a>,
        row: &Row<'a>,
    ) {
        if is_first_spelling {
            self.order.extend_from_slice(&(number as u16).to_le_bytes());
        } else {
            self.order.extend_from_slice(&(number as u16 | RESPELLED).to_le_bytes());
            self.order.extend_from_slice(name);
        }
        // One job's expression must not stop an archive, though it is past a limit or has another type each
        // time. Its text is kept in any case.
        let mut slot = Value::Undefined;
        let value = row.arena.lend_plain(field, row.fields, &mut slot).unwrap_or(&Value::Error);
        let (info, native, _) = &self.attributes[number];
        match spelling::marks(Some(field), value, info, row.arena) {
            0 if native.has(Kinds::of(value)) => self.table.set(number, value, row, CHANGED),
            marks => self.with_text(number, field, value, marks, row),
        }
    }

    /// Stores a field that its value does not tell in full.
    #[inline(never)]
    fn with_text(&mut self, number: usize, field: &Field<'_>, value: &Value<'_>, marks: u8, row: &Row<'_>) {
        match marks & spelling::SPELLED {
            0 => self.table.set(number, value, row, CHANGED),
            _ => self.table.set_if_it_fits(number, value),
        }
        self.text.clear();
        spelling::write_field(*field, row.arena, &mut self.text);
        match self.attributes[number].2 {
            Some(column) => self.table.set(column, &Value::Str(&self.text), row, CHANGED),
            None => self.table.reject(number, (row.origin, row.position), Misfit::of(*value), CHANGED),
        }
    }

    /// [`attribute`](Encoder::attribute) for each of the rows.
    fn column(&mut self, number: usize, rows: &Rows<'_>) {
        let ((info, native, text_column), arena) = (&self.attributes[number], rows.arena);
        let column = rows.batch.column(&info.name, rows.selection, arena).unwrap_or(Column::UNDEFINED);
        // Whatever a column of numbers takes as it is, it gives back.
        if !(info.is_time && matches!(column, Column::Real(_))) && self.table.set_numbers(number, column) {
            return;
        }
        let values = column.values(rows.len(), arena);
        self.table.set_all(number, values, rows, CHANGED);
        let texts = arena.bump().alloc_slice_fill_copy(values.len(), Value::Undefined);
        for (row, (value, text)) in values.iter().zip(&mut *texts).enumerate() {
            if spelling::marks(None, value, info, arena) != 0 || !native.has(Kinds::of(value)) {
                self.text.clear();
                spelling::write_field(Field::Value(*value), arena, &mut self.text);
                *text = Value::Str(arena.bump().alloc_slice_copy(&self.text));
                if text_column.is_none() {
                    self.table.reject(number, (rows.origin, rows.position(row)), Misfit::of(*value), CHANGED);
                }
            }
        }
        if let Some(column) = *text_column {
            self.table.set_all(column, texts, rows, CHANGED);
        }
    }

    /// An entry of the map of attributes that have no column.
    fn other<'a>(&mut self, &(name, field): &Attribute<'_>, row: &Row<'a>) -> Value<'a> {
        self.order.extend_from_slice(&OTHER.to_le_bytes());
        self.text.clear();
        spelling::write_bytes(name, &mut self.text);
        let name_len = self.text.len();
        spelling::write_field(field, row.arena, &mut self.text);
        let (name, text) = row.arena.bump().alloc_slice_copy(&self.text).split_at(name_len);
        Value::Map(
            row.arena.bump().alloc([(&b"key"[..], Value::Str(name)), (&b"value"[..], Value::Str(text))]),
        )
    }

    fn record(&mut self, row: &Row<'_>) {
        let mut others = bumpalo::collections::Vec::new_in(row.arena.bump());
        self.order.clear();
        let fields = row.fields.all(row.arena);
        for attribute in fields {
            match self.names.find_spelled(attribute.0) {
                Some(number) => self.attribute(number, attribute, row),
                None => others.push(self.other(attribute, row)),
            }
        }
        let record_type = match row.fields.get(&RECORD_TYPE, row.arena) {
            Some(Field::Value(word @ Value::Str(_))) => word,
            _ => Value::Undefined,
        };
        let PackedOrigin { path, kind, .. } = origin_of(row);
        let is_plain =
            others.is_empty() && record_type.is_undefined() && self.order.len() == 2 * fields.len();
        self.shape = row.fields.shape().filter(|_| is_plain);
        let cells = [
            (Fixed::SourceFile, Value::Str(path)),
            (Fixed::RecordType, record_type),
            (Fixed::Kind, Value::Str(kind)),
            (Fixed::Order, Value::Str(&self.order)),
            (Fixed::Others, if others.is_empty() { Value::Undefined } else { Value::List(&others) }),
        ];
        for (fixed, value) in cells {
            self.table.set(fixed.among(self.table.width()), &value, row, CHANGED);
        }
        if let (Some(&other), false) = (others.first(), self.has_others) {
            self.table.reject(
                Fixed::Others.among(self.table.width()),
                (row.origin, row.position),
                Misfit::of(other),
                CHANGED,
            );
        }
        self.table.end_row(row);
    }
}

impl Sink for Encoder {
    type Output = Result<PartialBatch>;

    /// Rows that all have the shape of the last record have its order too, and are stored a column at a time.
    fn push(&mut self, rows: &Rows<'_>) {
        if self.shape.is_none() || self.shape != rows.batch.shape() {
            return rows.for_each(|row| self.record(row));
        }
        for place in 0..self.order.len() / 2 {
            self.column(u16::from_le_bytes([self.order[2 * place], self.order[2 * place + 1]]).into(), rows);
        }
        let cells = [
            (Fixed::SourceFile, Value::Str(rows.origin.path.as_bytes())),
            (Fixed::Kind, Value::Str(rows.origin.kind.0.name.as_bytes())),
            (Fixed::Order, Value::Str(&self.order)),
        ];
        for (fixed, value) in cells {
            let values = rows.arena.bump().alloc_slice_fill_copy(rows.len(), value);
            self.table.set_all(fixed.among(self.table.width()), values, rows, CHANGED);
        }
        self.table.end_rows(rows);
    }

    fn flush(&mut self) -> Option<Self::Output> {
        self.table.take()
    }
}
