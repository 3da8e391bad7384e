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

use super::{ColumnInfo, Query};

/// What is known of one field.
#[derive(Clone, Debug)]
pub struct FieldFacts {
    pub info: ColumnInfo,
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
pub struct InferredSchema {
    pub rows: u64,
    /// In order of first appearance.
    pub fields: Vec<FieldFacts>,
}

/// How much is inferred. Less is quicker.
#[derive(Clone, Copy)]
pub enum Detail {
    /// Names and counts.
    Names,
    /// Names and types.
    Types,
    /// Names, counts, types and examples.
    Examples,
    /// Names, counts, types, and the marks that this function gives a field (unless a block has only
    /// its value), its value and its column.
    /// An evaluation that is past a limit counts as an error. A field is not evaluated again once it has
    /// been a list or an ad, which only text can hold.
    Marks(fn(Option<&Field<'_>>, &Value<'_>, &ColumnInfo, &Arena) -> u8),
}

impl Query {
    /// Reads the whole result once; it can be run again afterwards. Types and examples are found only
    /// `with_values`.
    pub fn infer_schema(&self, with_values: bool, wait: Wait<'_>) -> Result<InferredSchema> {
        self.infer_schema_in(if with_values { Detail::Examples } else { Detail::Names }, wait)
    }

    pub fn infer_schema_in(&self, detail: Detail, wait: Wait<'_>) -> Result<InferredSchema> {
        self.files.allow_second_pass();
        let formats = self.formats().clone();
        let parts = self.run(move || Counter::new(detail, formats.clone()));
        let inferred = InferredSchema::take(self.column_infos(), parts, wait)?;
        self.context().report.close();
        self.context().bytes_read.store(0, std::sync::atomic::Ordering::Relaxed);
        Ok(inferred)
    }

    /// The columns, which takes a pass over the input unless the plan names them.
    pub fn find_headings(&self, wait: Wait<'_>) -> Result<Vec<ColumnInfo>> {
        match self.column_infos() {
            Some(infos) => Ok(infos.to_vec()),
            None => Ok(self.infer_schema(false, wait)?.fields.into_iter().map(|facts| facts.info).collect()),
        }
    }
}

impl InferredSchema {
    /// Adds up the workers' counts. `declared` columns come first, and are there even if no row is.
    fn take(
        declared: Option<&[ColumnInfo]>,
        parts: Stream<InferredSchema>,
        wait: Wait<'_>,
    ) -> Result<InferredSchema> {
        let infos = declared.unwrap_or_default();
        let mut names = Names::of(infos.iter().map(|info| &info.name));
        let facts =
            |(place, info): (_, &ColumnInfo)| FieldFacts::new(info.clone(), (Position::default(), place));
        let mut inferred = InferredSchema { rows: 0, fields: infos.iter().enumerate().map(facts).collect() };
        parts.drain(wait, |part| {
            inferred.rows += part.rows;
            for facts in part.fields {
                match inferred.fields.get_mut(names.number(facts.info.name.as_bytes())) {
                    Some(known) => known.merge(facts),
                    None => inferred.fields.push(facts),
                }
            }
        })?;
        // Only the plan knows what a column that it has named holds.
        inferred.fields.iter_mut().zip(infos).for_each(|(facts, info)| facts.info.is_time = info.is_time);
        if declared.is_none() {
            inferred.fields.sort_by_key(|facts| facts.first);
        }
        Ok(inferred)
    }
}

impl FieldFacts {
    fn new(info: ColumnInfo, first: (Position, usize)) -> FieldFacts {
        FieldFacts {
            info,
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
            (self.first, self.info.name) = (other.first, other.info.name);
            self.info.is_time = other.info.is_time;
        }
    }
}
