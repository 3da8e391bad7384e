//! One worker's part of a census.

use classad::{Abort, Name, Syntax, Value};

use super::{Census, Detail, FieldFacts, Kinds, Names};
use crate::engine::{Numbers, Position, Row, Rows, Sink};
use crate::query::{Heading, time};

pub struct Counter {
    names: Names,
    census: Census,
    detail: Detail,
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
    pub fn new(detail: Detail) -> Counter {
        Counter { names: Names::default(), census: Census::default(), detail, last: None }
    }

    fn needs_only_types(&self) -> bool {
        matches!(self.detail, Detail::Types)
    }

    #[inline(always)]
    fn facts(&mut self, name: &[u8], at: (Position, usize)) -> usize {
        let (number, fields) = (self.names.number(name), &mut self.census.fields);
        let new =
            || FieldFacts::new(Heading { name: Name::new(name), is_time: time::is_time_field(name) }, at);
        if number == fields.len() {
            fields.push(new());
        } else if at.0 < fields[number].first.0 {
            fields[number].merge(new());
        }
        number
    }
}

impl Sink for Counter {
    type Batch = Census;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        self.census.rows += 1;
        let shape = if self.wants_blocks() { row.fields.shape() } else { None };
        if self.needs_only_types()
            && self.last.as_ref().is_some_and(|last| last.is_settled && last.foretells(shape, row.position))
        {
            return Ok(());
        }
        let (fields, mut slot, mut is_settled) = (row.fields.all(row.arena), Value::Undefined, true);
        for (place, (name, field)) in fields.iter().enumerate() {
            let number = self.facts(name, (row.position, place));
            let facts = &mut self.census.fields[number];
            facts.count += 1;
            match self.detail {
                Detail::Names => continue,
                Detail::Marks(_) if facts.types.kinds.has(Kinds::LIST.with(Kinds::AD)) => continue,
                _ => {}
            }
            let value = match row.arena.lend_plain(field, row.fields, &mut slot) {
                Err(_) if matches!(self.detail, Detail::Marks(_)) => &Value::Error,
                value => value?,
            };
            let has_type = facts.types.add(value) != Kinds::NONE;
            match self.detail {
                Detail::Marks(marks) => facts.marks |= marks(Some(field), value, &facts.heading, row.arena),
                Detail::Examples
                    if has_type && facts.example.as_ref().is_none_or(|(first, _)| row.position < *first) =>
                {
                    let mut text = Vec::new();
                    value.write(Syntax::Old, &mut text);
                    facts.example = Some((row.position, text));
                }
                _ => is_settled &= has_type || facts.heading.is_time,
            }
        }
        if let Some(shape) = shape {
            let numbers = match self.last.take() {
                Some(last) if last.shape == shape => last.numbers,
                _ => fields.iter().map(|(name, _)| self.names.number(name)).collect(),
            };
            self.last = Some(Shaped { shape, position: row.position, numbers, is_settled });
        }
        Ok(())
    }

    fn block(&mut self, rows: &Rows<'_>) -> bool {
        let Some(Shaped { numbers, is_settled, .. }) =
            self.last.as_ref().filter(|last| last.foretells(rows.block.shape(), rows.position(0)))
        else {
            return false;
        };
        let needs_values = match self.detail {
            Detail::Names => false,
            Detail::Types => !is_settled,
            Detail::Marks(_) => true,
            Detail::Examples => return false,
        };
        self.census.rows += rows.block.rows() as u64;
        for &number in numbers {
            let facts = &mut self.census.fields[number];
            facts.count += rows.block.rows() as u64;
            // Numbers that are not times get no marks.
            if needs_values
                && !facts.heading.is_time
                && let Some(numbers) = rows.block.numbers(&facts.heading.name, rows.arena)
            {
                match numbers {
                    Numbers::Int(numbers) => {
                        numbers.iter().for_each(|&number| _ = facts.types.add(&Value::Int(number)))
                    }
                    Numbers::Real(numbers) => {
                        numbers.iter().for_each(|&number| _ = facts.types.add(&Value::Real(number)))
                    }
                }
                continue;
            }
            let values = needs_values.then(|| rows.block.values(&facts.heading.name, rows.arena)).flatten();
            for value in values.unwrap_or_default() {
                facts.types.add(value);
                if let Detail::Marks(marks) = self.detail {
                    facts.marks |= marks(None, value, &facts.heading, rows.arena);
                }
            }
        }
        true
    }

    fn wants_blocks(&self) -> bool {
        !matches!(self.detail, Detail::Examples)
    }

    fn finish(&mut self) -> Option<Census> {
        Some(std::mem::take(&mut self.census))
    }
}
