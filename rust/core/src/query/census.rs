//! Which fields a result has, and of what types: a first pass for outputs that must name their columns
//! before their rows.

use classad::{Abort, Name, Syntax, Value, name_key};
use hashbrown::HashTable;

use super::{Heading, Query, time};
use crate::Result;
use crate::engine::{Position, Row, Sink, Wait};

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
        let successor = self.successors.get_mut(self.previous)?;
        if self.names[*successor as usize].as_bytes() != name {
            *successor =
                *self.lookup.find(name_key(name), |&number| self.names[number as usize].matches(name))?;
        }
        self.previous = *successor as usize;
        Some(self.previous)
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

/// A set of the types that a column's values have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    pub const NONE: Types = Types(0);
    pub const BOOL: Types = Types(1);
    pub const INT: Types = Types(2);
    pub const REAL: Types = Types(4);
    pub const TEXT: Types = Types(8);
    pub const LIST: Types = Types(16);
    pub const AD: Types = Types(32);
    const NAMES: [&str; 6] = ["boolean", "integer", "real", "text", "list", "ad"];

    /// Undefined and errors have no type. Absolute and relative times count as their seconds.
    #[inline]
    pub fn of(value: Value<'_>) -> Types {
        match value {
            Value::Undefined | Value::Error => Types::NONE,
            Value::Bool(_) => Types::BOOL,
            Value::Int(_) | Value::AbsTime { .. } => Types::INT,
            Value::Real(_) | Value::RelTime(_) => Types::REAL,
            Value::Str(_) => Types::TEXT,
            Value::List(_) | Value::LazyList(_) => Types::LIST,
            Value::Map(_) | Value::LazyAd(_) => Types::AD,
        }
    }

    pub const fn with(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES
            .into_iter()
            .enumerate()
            .filter(move |(bit, _)| self.0 >> bit & 1 == 1)
            .map(|(_, name)| name)
    }
}

/// What is known of one field.
#[derive(Clone, Debug)]
pub struct FieldFacts {
    pub heading: Heading,
    /// The rows that have the field.
    pub count: u64,
    pub types: Types,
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

impl Query {
    /// Reads the whole result once; it can be run again afterwards. Types and examples are found only
    /// `with_values`.
    pub fn census(&self, with_values: bool, wait: Wait<'_>) -> Result<Census> {
        self.files.allow_second_pass();
        let (mut names, mut census) = (Names::default(), Census::default());
        let mut merge = |part: Census| {
            census.rows += part.rows;
            for facts in part.fields {
                match census.fields.get_mut(names.number(facts.heading.name.as_bytes())) {
                    Some(known) => known.merge(facts),
                    None => census.fields.push(facts),
                }
            }
        };
        // Declared columns come first, and are there even if no row is.
        let declared = self.headings().unwrap_or_default().iter().enumerate();
        merge(Census {
            rows: 0,
            fields: declared
                .map(|(place, heading)| FieldFacts::new(heading.clone(), (Position::default(), place)))
                .collect(),
        });
        let declared = self.headings().is_some();
        self.run(move || Counter { names: Names::default(), census: Census::default(), with_values })
            .drain(wait, merge)?;
        self.context().report.close();
        self.context().bytes_read.store(0, std::sync::atomic::Ordering::Relaxed);
        if !declared {
            census.fields.sort_by_key(|facts| facts.first);
        }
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

impl FieldFacts {
    fn new(heading: Heading, first: (Position, usize)) -> FieldFacts {
        FieldFacts { heading, count: 0, types: Types::NONE, example: None, first }
    }

    fn merge(&mut self, other: FieldFacts) {
        self.count += other.count;
        self.types = self.types.with(other.types);
        self.example = self.example.take().into_iter().chain(other.example).min();
        if other.first < self.first {
            (self.first, self.heading.name) = (other.first, other.heading.name);
        }
    }
}

struct Counter {
    names: Names,
    census: Census,
    with_values: bool,
}

impl Sink for Counter {
    type Batch = Census;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        self.census.rows += 1;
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
            if self.with_values {
                let value = row.arena.field(field, row.fields)?;
                facts.types = facts.types.with(Types::of(value));
                if facts.example.as_ref().is_none_or(|(position, _)| row.position < *position)
                    && Types::of(value) != Types::NONE
                {
                    let mut text = Vec::new();
                    row.arena.plain(value)?.write(Syntax::Old, &mut text);
                    facts.example = Some((row.position, text));
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Option<Census> {
        Some(std::mem::take(&mut self.census))
    }
}
