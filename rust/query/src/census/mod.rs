//! Which fields a result has, and of what types: a first pass for outputs that must name their columns
//! before their rows.

mod counter;
mod names;
mod types;

use base::Result;
use classad::{Arena, Field, Value};
use counter::Counter;
use engine::{Stream, Wait};
pub use names::Names;
use record::Position;
pub use types::{Kinds, Types, is_date, microseconds};

use super::{Heading, Query};

/// What is known of one field.
#[derive(Clone, Debug)]
pub struct FieldFacts {
    pub heading: Heading,
    /// The rows that have the field.
    pub count: u64,
    pub types: Types,
    /// An ad has a number in it that is too small to be a time, whatever its name suggests.
    pub has_small_number: bool,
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
    /// Names, counts, types, and the marks that this function gives a field (unless a block has only
    /// its value), its value and its heading.
    /// An evaluation that is past a limit counts as an error. A field is not evaluated again once it has
    /// been a list or an ad, which only text can hold.
    Marks(fn(Option<&Field<'_>>, &Value<'_>, &Heading, &Arena) -> u8),
}

impl Query {
    /// Reads the whole result once; it can be run again afterwards. Types and examples are found only
    /// `with_values`.
    pub fn census(&self, with_values: bool, wait: Wait<'_>) -> Result<Census> {
        self.census_in(if with_values { Detail::Examples } else { Detail::Names }, wait)
    }

    pub fn census_in(&self, detail: Detail, wait: Wait<'_>) -> Result<Census> {
        self.files.allow_second_pass();
        let formats = self.formats().clone();
        let parts = self.run(move || Counter::new(detail, formats.clone()));
        let census = Census::take(self.headings(), parts, wait)?;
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
        // Only the plan knows what a column that it has named holds.
        census
            .fields
            .iter_mut()
            .zip(headings)
            .for_each(|(facts, heading)| facts.heading.is_time = heading.is_time);
        if declared.is_none() {
            census.fields.sort_by_key(|facts| facts.first);
        }
        Ok(census)
    }
}

impl FieldFacts {
    fn new(heading: Heading, first: (Position, usize)) -> FieldFacts {
        FieldFacts {
            heading,
            count: 0,
            types: Types::default(),
            has_small_number: false,
            marks: 0,
            example: None,
            first,
        }
    }

    fn merge(&mut self, other: FieldFacts) {
        self.count += other.count;
        self.types.merge(other.types);
        self.has_small_number |= other.has_small_number;
        self.marks |= other.marks;
        self.example = self.example.take().into_iter().chain(other.example).min();
        if other.first < self.first {
            (self.first, self.heading.name) = (other.first, other.heading.name);
            self.heading.is_time = other.heading.is_time;
        }
    }
}
