//! What a row group's statistics say of its fields, for skipping the groups that cannot match.

use arrow_schema::{DataType, TimeUnit};
use classad::{Arena, Name, Value};
use parquet::file::statistics::Statistics as Stored;
use record::{Bounds, Statistics};

use super::cells::seconds;
use super::group::Group;
use super::layout;

impl Statistics for Group {
    fn bounds(&self, field: &Name) -> Bounds<'_> {
        let Some(&column) = self.file.columns.get(field) else {
            return if self.lacks(field) { Bounds::Absent } else { Bounds::Unknown };
        };
        let are_values = match &self.file.layout {
            Some(layout) => layout.attributes[column].compares_alike(),
            None => self.file.columns.len() == self.file.schema.fields().len(),
        };
        let bounds =
            self.stored_bounds(column).filter(|_| are_values && self.is_settled(column, &Arena::default()));
        bounds.unwrap_or(Bounds::Unknown)
    }
}

impl Group {
    /// Whether no record has this field, which has no column.
    pub fn lacks(&self, field: &Name) -> bool {
        layout::can_name_column(field) && !self.file.layout.as_ref().is_some_and(|layout| layout.has_others)
    }

    fn stored_bounds(&self, column: usize) -> Option<Bounds<'_>> {
        let file = &self.file;
        let is_null = |column| {
            let nulls = file.statistics(self.index, column).and_then(Stored::null_count_opt);
            nulls == Some(file.rows(self.index) as u64)
        };
        if is_null(column) {
            // A null that has the text of an expression may stand for an error.
            return file
                .text_columns
                .get(column)
                .copied()
                .flatten()
                .is_none_or(is_null)
                .then_some(Bounds::Absent);
        }
        let statistics = file.statistics(self.index, column)?;
        let (least, greatest) = match (file.schema.field(column).data_type(), statistics) {
            (DataType::Int64, Stored::Int64(range)) => {
                (Value::Int(*range.min_opt()?), Value::Int(*range.max_opt()?))
            }
            (DataType::Int32, Stored::Int32(range)) => {
                (Value::Int((*range.min_opt()?).into()), Value::Int((*range.max_opt()?).into()))
            }
            (DataType::Float64, Stored::Double(range)) => {
                (Value::Real(*range.min_opt()?), Value::Real(*range.max_opt()?))
            }
            (DataType::Timestamp(TimeUnit::Microsecond, _), Stored::Int64(range)) => {
                (seconds(*range.min_opt()?, 1_000_000), seconds(*range.max_opt()?, 1_000_000))
            }
            (DataType::Utf8, Stored::ByteArray(range)) if !statistics.is_min_max_deprecated() => {
                (Value::Str(range.min_bytes_opt()?), Value::Str(range.max_bytes_opt()?))
            }
            _ => return None,
        };
        Some(Bounds::Range(least, greatest))
    }
}
