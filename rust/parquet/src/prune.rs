//! What a row group's statistics say of its fields, and what its dictionaries say of its rows, for skipping
//! those that cannot match.

use arrow_schema::{DataType, TimeUnit};
use classad::{Arena, Name, Value};
use parquet::file::statistics::Statistics as Stored;
use record::{Bounds, Predicate, Selection, Statistics};

use super::cells::{Cells, Places, seconds};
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

/// Testing a value costs about as much as filtering this many rows.
const ROWS_PER_TEST: usize = 16;

/// Rules rows out by their dictionary codes, having tested each distinct value once.
pub struct CodeFilter {
    /// Columns, each with whether a row of each code may match. The last entry is for null.
    columns: Vec<(usize, Vec<bool>)>,
}

impl CodeFilter {
    /// `None` if the statistics rule out the whole group. `names` are those that the query has.
    pub fn new(group: &Group, names: &[Name], predicate: &Predicate) -> Option<CodeFilter> {
        let arena = Arena::default();
        predicate.may_match(group, &arena).then_some(())?;
        let (predicate, fields) = predicate.on_keys(names);
        let verdicts = |field: Name| {
            let column =
                group.file.columns.get(&field).copied().filter(|&column| group.has_values(column))?;
            let Cells { places: Places::Coded { .. }, values } = group.cells(column) else { return None };
            (values.count() * ROWS_PER_TEST <= group.file.rows(group.index)).then_some(())?;
            let may_match = |bounds| predicate.may_match(&Narrowed { group, field: &field, bounds }, &arena);
            let values: Vec<_> = (0..values.count()).map(|code| [values.get(code, &arena)]).collect();
            let mut verdicts: Vec<_> = values.iter().map(|value| may_match(Bounds::OneOf(value))).collect();
            // A null that has the text of an expression may stand for an error.
            verdicts.push(group.text_column(column).is_some() || may_match(Bounds::Absent));
            verdicts.contains(&false).then_some((column, verdicts))
        };
        Some(CodeFilter { columns: fields.into_iter().filter_map(verdicts).collect() })
    }

    /// Those of `rows` that may match. They count from row `start` of the group.
    pub fn apply<'a>(
        &self,
        group: &Group,
        start: usize,
        rows: Selection<'a>,
        arena: &'a Arena,
    ) -> Selection<'a> {
        self.columns.iter().fold(rows, |rows, (column, verdicts)| {
            let Places::Coded { codes, .. } = &group.cells(*column).places else { return rows };
            let (codes, null) = (&codes[start..], verdicts.len() - 1);
            rows.filter(arena, |index| verdicts[usize::from(codes[rows.get(index)]).min(null)])
        })
    }
}

/// The rows of a group in which one field has these bounds.
struct Narrowed<'a> {
    group: &'a Group,
    field: &'a Name,
    bounds: Bounds<'a>,
}

impl Statistics for Narrowed<'_> {
    fn bounds(&self, field: &Name) -> Bounds<'_> {
        if field == self.field { self.bounds } else { self.group.bounds(field) }
    }
}
