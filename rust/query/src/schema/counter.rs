//! One worker's part of inferring a schema.

use classad::{Field, Name, Syntax, Value};
use engine::Sink;
use format::Formats;
use record::{Column, Position, Row, Rows};

use super::{Detail, FieldFacts, InferredSchema, Kinds, Names};
use crate::{ColumnInfo, table, time};

pub struct Counter {
    names: Names,
    inferred: InferredSchema,
    detail: Detail,
    formats: Formats,
    /// The last row that had a shape.
    last: Option<Shaped>,
}

struct Shaped {
    shape: u64,
    position: Position,
    /// The numbers of its fields.
    numbers: Vec<usize>,
    /// Each field had a type, so later rows of this shape can show no other.
    is_settled: bool,
}

impl Shaped {
    /// Whether it tells of a row of this shape at this position, which must be a later one.
    fn foretells(&self, shape: Option<u64>, position: Position) -> bool {
        Some(self.shape) == shape && self.position < position
    }
}

impl Counter {
    pub fn new(detail: Detail, formats: Formats) -> Counter {
        Counter { names: Names::default(), inferred: InferredSchema::default(), detail, formats, last: None }
    }

    fn needs_only_types(&self) -> bool {
        matches!(self.detail, Detail::Types)
    }

    #[inline]
    fn facts(&mut self, name: &[u8], row: &Row<'_>, place: usize) -> usize {
        let (number, fields) = (self.names.number(name), &mut self.inferred.fields);
        let new = || {
            let kind = self.formats.kind_named(table::origin_of(row).kind);
            let is_time = kind.is_some_and(|kind| kind.is_time_field(name));
            FieldFacts::new(ColumnInfo::of_field(Name::new(name), is_time), (row.position, place))
        };
        if number == fields.len() {
            fields.push(new());
        } else if row.position < fields[number].first.0 {
            fields[number].merge(new());
        }
        number
    }

    fn record(&mut self, row: &Row<'_>) {
        self.inferred.rows += 1;
        let shape = if matches!(self.detail, Detail::Examples) { None } else { row.fields.shape() };
        if self.needs_only_types()
            && self.last.as_ref().is_some_and(|last| last.is_settled && last.foretells(shape, row.position))
        {
            return;
        }
        let (fields, mut slot, mut is_settled) = (row.fields.all(row.arena), Value::Undefined, true);
        let mut is_ad = None;
        for (place, (name, field)) in fields.iter().enumerate() {
            let number = self.facts(name, row, place);
            let facts = &mut self.inferred.fields[number];
            // A view has every column in every row, so for `fields` a null cell counts as missing.
            let is_null = matches!((self.detail, field), (Detail::Examples, Field::Value(Value::Undefined)));
            facts.count += u64::from(!is_null);
            match self.detail {
                Detail::Names => continue,
                Detail::Marks(_) if facts.types.kinds.has(Kinds::LIST.with(Kinds::AD)) => continue,
                _ => {}
            }
            let value = match row.arena.lend_plain(field, row.fields, &mut slot) {
                Err(_) if matches!(self.detail, Detail::Marks(_)) => &Value::Error,
                value => value.unwrap_or_else(|abort| row.past_limit(abort)),
            };
            let has_type = facts.types.add(value) != Kinds::NONE;
            if !facts.has_small_number
                && value.as_f64().is_some_and(|number| 0.0 < number && number < time::EARLIEST)
            {
                facts.has_small_number = *is_ad.get_or_insert_with(|| table::origin_of(row).has_user_fields);
            }
            match self.detail {
                Detail::Marks(marks) => facts.marks |= marks(Some(field), value, &facts.info, row.arena),
                Detail::Examples
                    if has_type && facts.example.as_ref().is_none_or(|(first, _)| row.position < *first) =>
                {
                    let mut text = Vec::new();
                    value.write(Syntax::Old, &mut text);
                    facts.example = Some((row.position, text));
                }
                _ => is_settled &= has_type || facts.info.is_time,
            }
        }
        if let Some(shape) = shape {
            let numbers = match self.last.take() {
                Some(last) if last.shape == shape => last.numbers,
                _ => fields.iter().map(|(name, _)| self.names.number(name)).collect(),
            };
            self.last = Some(Shaped { shape, position: row.position, numbers, is_settled });
        }
    }
}

impl Sink for Counter {
    type Output = InferredSchema;

    /// Rows that all have the shape of the last record have its fields too, and are counted a column at a time.
    fn push(&mut self, rows: &Rows<'_>) {
        let last = self.last.as_ref().filter(|last| last.foretells(rows.batch.shape(), rows.position(0)));
        let Some(Shaped { numbers, is_settled, .. }) = last else {
            return rows.for_each(|row| self.record(row));
        };
        let needs_values =
            matches!((self.detail, is_settled), (Detail::Types, false) | (Detail::Marks(_), _));
        self.inferred.rows += rows.len() as u64;
        for &number in numbers {
            let facts = &mut self.inferred.fields[number];
            facts.count += rows.len() as u64;
            let column =
                needs_values.then(|| rows.batch.column(&facts.info.name, rows.selection, rows.arena));
            let Some(column) = column.flatten() else { continue };
            match (column, self.detail) {
                // Numbers that are not times get no marks.
                (Column::Int(_) | Column::Real(_), _) if !facts.info.is_time => {}
                (_, Detail::Marks(marks)) => {
                    column.for_each(rows.len(), |_, value| {
                        facts.marks |= marks(None, value, &facts.info, rows.arena)
                    });
                }
                _ => {}
            }
            column.for_each(
                rows.len(),
                #[inline]
                |_, value| _ = facts.types.add(value),
            );
        }
    }

    fn finish(&mut self) -> Option<InferredSchema> {
        Some(std::mem::take(&mut self.inferred))
    }
}
