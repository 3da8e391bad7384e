//! Which fields a result has, and of what types: a first pass for outputs that must name their columns
//! before their rows.

mod types;

use classad::{Abort, Arena, Field, Name, Syntax, Value, name_key, same_bytes};
use hashbrown::HashTable;
pub use types::{Kinds, Types, microseconds};

use super::{Heading, Query, time};
use crate::Result;
use crate::engine::{Position, Row, Rows, Sink, Stream, Wait};

/// Numbers names in the order of their first appearance, ignoring case.
#[derive(Clone, Default)]
pub struct Names {
    names: Vec<Name>,
    lookup: HashTable<u32>,
    /// The name that followed each one last time, which is nearly always the one that follows it now.
    successors: Vec<u32>,
    previous: usize,
}

impl Names {
    pub fn of<'a>(names: impl IntoIterator<Item = &'a Name>) -> Names {
        let mut numbered = Names::default();
        names.into_iter().for_each(|name| _ = numbered.number(name.as_bytes()));
        numbered
    }

    pub fn names(&self) -> &[Name] {
        &self.names
    }

    /// The number of a name, which is the next one if the name is new.
    #[inline]
    pub fn number(&mut self, name: &[u8]) -> usize {
        self.find(name).unwrap_or_else(|| self.add(name))
    }

    #[inline]
    pub fn find(&mut self, name: &[u8]) -> Option<usize> {
        self.find_spelled(name).map(|(number, _)| number)
    }

    /// The number of a name, and whether this is its first spelling.
    #[inline(always)]
    pub fn find_spelled(&mut self, name: &[u8]) -> Option<(usize, bool)> {
        let successor = *self.successors.get(self.previous)? as usize;
        if !same_bytes(self.names[successor].as_bytes(), name) {
            return self.look_up(name);
        }
        self.previous = successor;
        Some((successor, true))
    }

    #[inline(never)]
    fn look_up(&mut self, name: &[u8]) -> Option<(usize, bool)> {
        let mut is_exact = false;
        let number = *self.lookup.find(name_key(name), |&number| {
            let known = &self.names[number as usize];
            is_exact = same_bytes(known.as_bytes(), name);
            is_exact || known.matches(name)
        })?;
        self.successors[self.previous] = number;
        self.previous = number as usize;
        Some((self.previous, is_exact))
    }

    /// Like [`Names::find`], among names that were made UTF-8.
    #[inline]
    pub fn find_text(&mut self, name: &[u8]) -> Option<usize> {
        self.find(name).or_else(|| {
            if name.is_ascii() { None } else { self.find(String::from_utf8_lossy(name).as_bytes()) }
        })
    }

    #[cold]
    fn add(&mut self, name: &[u8]) -> usize {
        self.previous = self.names.len();
        self.names.push(Name::new(name));
        self.successors.push(0);
        self.lookup
            .insert_unique(name_key(name), self.previous as u32, |&number| self.names[number as usize].key());
        self.previous
    }
}

/// What is known of one field.
#[derive(Clone, Debug)]
pub struct FieldFacts {
    pub heading: Heading,
    /// The rows that have the field.
    pub count: u64,
    pub types: Types,
    /// All that [`Detail::Marks`] gave.
    pub marks: u8,
    /// Its first value that is defined, as a literal.
    pub example: Option<(Position, Vec<u8>)>,
    /// Its first row, and its place in that row.
    first: (Position, usize),
}

#[derive(Default)]
pub struct Census {
    pub rows: u64,
    /// In order of first appearance.
    pub fields: Vec<FieldFacts>,
}

/// How much a census finds out. Less is quicker.
#[derive(Clone, Copy)]
pub enum Detail {
    /// Names and counts.
    Names,
    /// Names and types.
    Types,
    /// Names, counts, types and examples.
    Examples,
    /// Names, counts, types, and the marks that this function gives a field, its value and its heading.
    /// An evaluation that is past a limit counts as an error. A field is not evaluated again once it has
    /// been a list or an ad, which only text can hold.
    Marks(fn(Field<'_>, Value<'_>, &Heading, &Arena) -> u8),
}

impl Query {
    /// Reads the whole result once; it can be run again afterwards. Types and examples are found only
    /// `with_values`.
    pub fn census(&self, with_values: bool, wait: Wait<'_>) -> Result<Census> {
        self.census_in(if with_values { Detail::Examples } else { Detail::Names }, wait)
    }

    pub fn census_in(&self, detail: Detail, wait: Wait<'_>) -> Result<Census> {
        self.files.allow_second_pass();
        let census = Census::take(self.headings(), self.run(move || Counter::new(detail)), wait)?;
        self.context().report.close();
        self.context().bytes_read.store(0, std::sync::atomic::Ordering::Relaxed);
        Ok(census)
    }

    /// The columns, which takes a census unless the plan names them.
    pub fn find_headings(&self, wait: Wait<'_>) -> Result<Vec<Heading>> {
        match self.headings() {
            Some(headings) => Ok(headings.to_vec()),
            None => Ok(self.census(false, wait)?.fields.into_iter().map(|facts| facts.heading).collect()),
        }
    }
}

impl Census {
    /// Adds up the workers' counts. `declared` columns come first, and are there even if no row is.
    fn take(declared: Option<&[Heading]>, parts: Stream<Census>, wait: Wait<'_>) -> Result<Census> {
        let headings = declared.unwrap_or_default();
        let mut names = Names::of(headings.iter().map(|heading| &heading.name));
        let facts =
            |(place, heading): (_, &Heading)| FieldFacts::new(heading.clone(), (Position::default(), place));
        let mut census = Census { rows: 0, fields: headings.iter().enumerate().map(facts).collect() };
        parts.drain(wait, |part| {
            census.rows += part.rows;
            for facts in part.fields {
                match census.fields.get_mut(names.number(facts.heading.name.as_bytes())) {
                    Some(known) => known.merge(facts),
                    None => census.fields.push(facts),
                }
            }
        })?;
        if declared.is_none() {
            census.fields.sort_by_key(|facts| facts.first);
        }
        Ok(census)
    }
}

impl FieldFacts {
    fn new(heading: Heading, first: (Position, usize)) -> FieldFacts {
        FieldFacts { heading, count: 0, types: Types::default(), marks: 0, example: None, first }
    }

    fn merge(&mut self, other: FieldFacts) {
        self.count += other.count;
        self.types.merge(other.types);
        self.marks |= other.marks;
        self.example = self.example.take().into_iter().chain(other.example).min();
        if other.first < self.first {
            (self.first, self.heading.name) = (other.first, other.heading.name);
        }
    }
}

struct Counter {
    names: Names,
    census: Census,
    detail: Detail,
    /// A shape whose types are all known, and a row that had it. Later rows of that shape tell nothing new.
    settled: Option<(u64, Position)>,
}

impl Counter {
    fn new(detail: Detail) -> Counter {
        Counter { names: Names::default(), census: Census::default(), detail, settled: None }
    }

    fn is_settled(&self, shape: Option<u64>, position: Position) -> bool {
        self.settled.is_some_and(|(settled, at)| Some(settled) == shape && at < position)
    }
}

impl Sink for Counter {
    type Batch = Census;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        self.census.rows += 1;
        let mut shape = if matches!(self.detail, Detail::Types) { row.fields.shape() } else { None };
        if self.is_settled(shape, row.position) {
            return Ok(());
        }
        for (place, &(name, field)) in row.fields.all(row.arena).iter().enumerate() {
            let (number, fields) = (self.names.number(name), &mut self.census.fields);
            let new = || {
                FieldFacts::new(
                    Heading { name: Name::new(name), is_time: time::is_time_field(name) },
                    (row.position, place),
                )
            };
            if number == fields.len() {
                fields.push(new());
            } else if row.position < fields[number].first.0 {
                fields[number].merge(new());
            }
            let facts = &mut fields[number];
            facts.count += 1;
            match self.detail {
                Detail::Names => continue,
                Detail::Marks(_) if facts.types.kinds.has(Kinds::LIST.with(Kinds::AD)) => continue,
                _ => {}
            }
            let value = match row.arena.field_plain(field, row.fields) {
                Err(_) if matches!(self.detail, Detail::Marks(_)) => Value::Error,
                value => value?,
            };
            facts.types.add(value);
            let has_type = Kinds::of(value) != Kinds::NONE;
            match self.detail {
                Detail::Marks(marks) => facts.marks |= marks(field, value, &facts.heading, row.arena),
                Detail::Examples
                    if has_type && facts.example.as_ref().is_none_or(|(first, _)| row.position < *first) =>
                {
                    let mut text = Vec::new();
                    value.write(Syntax::Old, &mut text);
                    facts.example = Some((row.position, text));
                }
                _ => shape = shape.filter(|_| has_type || facts.heading.is_time),
            }
        }
        self.settled = shape.map(|shape| (shape, row.position)).or(self.settled);
        Ok(())
    }

    fn block(&mut self, rows: &Rows<'_>) -> bool {
        let is_settled = self.settled.is_some() && self.is_settled(rows.block.shape(), rows.position(0));
        self.census.rows += if is_settled { rows.block.rows() as u64 } else { 0 };
        is_settled
    }

    fn wants_blocks(&self) -> bool {
        matches!(self.detail, Detail::Types)
    }

    fn finish(&mut self) -> Option<Census> {
        Some(std::mem::take(&mut self.census))
    }
}
