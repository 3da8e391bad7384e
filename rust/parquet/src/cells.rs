//! A decoded column, whose cells are ClassAd values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, BinaryArray};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, TimeUnit};
use classad::{Arena, Value};
use record::{Column, Selection};

pub struct Cells {
    nulls: Option<NullBuffer>,
    values: Values,
}

/// The types that most cells have are ready to index.
#[repr(u8)]
enum Values {
    Null,
    Int(ScalarBuffer<i64>),
    Real(ScalarBuffer<f64>),
    Time(ScalarBuffer<i64>),
    /// Keys, and the distinct values.
    Text(ScalarBuffer<i32>, BinaryArray),
    /// The same in every row.
    Constant(BinaryArray),
    Other(ArrayRef),
}

impl Cells {
    pub const NULL: Cells = Cells { nulls: None, values: Values::Null };

    pub fn new(array: ArrayRef) -> Cells {
        let values = match array.data_type() {
            DataType::Null => Values::Null,
            DataType::Int64 => Values::Int(array.as_primitive::<Int64Type>().values().clone()),
            DataType::Float64 => Values::Real(array.as_primitive::<Float64Type>().values().clone()),
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                Values::Time(array.as_primitive::<TimestampMicrosecondType>().values().clone())
            }
            DataType::Dictionary(..) => {
                let array = array.as_dictionary::<Int32Type>();
                let strings = array.values().as_string_opt().cloned().map(BinaryArray::from);
                Values::Text(
                    array.keys().values().clone(),
                    strings.unwrap_or_else(|| array.values().as_binary().clone()),
                )
            }
            _ => Values::Other(array.clone()),
        };
        Cells { nulls: array.nulls().filter(|nulls| nulls.null_count() > 0).cloned(), values }
    }

    pub fn constant(text: &[u8]) -> Cells {
        Cells { nulls: None, values: Values::Constant(BinaryArray::from_vec(vec![text])) }
    }

    /// `None` is null.
    #[inline(always)]
    pub fn get<'a>(&'a self, row: usize, arena: &'a Arena) -> Option<Value<'a>> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        Some(match &self.values {
            Values::Null => return None,
            Values::Int(values) => Value::Int(values[row]),
            Values::Real(values) => Value::Real(values[row]),
            Values::Time(ticks) => seconds(ticks[row], 1_000_000),
            Values::Text(keys, texts) => Value::Str(texts.value(keys[row] as usize)),
            Values::Constant(texts) => Value::Str(texts.value(0)),
            Values::Other(array) => any_value(array, row, arena),
        })
    }

    /// The selected cells of a range of rows, with `null` asked for the value of each that is.
    pub fn column<'a>(
        &'a self,
        range: Range<usize>,
        rows: Selection<'_>,
        arena: &'a Arena,
        mut null: impl FnMut(usize) -> Value<'a>,
    ) -> Column<'a> {
        let (start, len) = (range.start, range.len());
        let column = match &self.values {
            Values::Int(values) => Column::Int(rows.pick(&values[range], arena)),
            Values::Real(values) => Column::Real(rows.pick(&values[range], arena)),
            Values::Constant(texts) => Column::Constant(Value::Str(texts.value(0))),
            Values::Text(keys, texts) if self.nulls.is_none() => {
                let keys = &keys[range];
                Column::Values(rows.map(arena, |row| Value::Str(texts.value(keys[row] as usize))))
            }
            _ => {
                let cell = |row| self.get(start + row, arena).unwrap_or_else(|| null(start + row));
                return Column::Values(rows.map(arena, cell));
            }
        };
        let Some(nulls) = &self.nulls else { return column };
        let values = column.to_values(rows.len(), arena);
        if rows.len() == len {
            (!&nulls.inner().slice(start, len)).set_indices().for_each(|row| values[row] = null(start + row));
        } else {
            let cells = values.iter_mut().zip(rows.iter()).filter(|(_, row)| nulls.is_null(start + row));
            cells.for_each(|(value, row)| *value = null(start + row));
        }
        Column::Values(values)
    }

    #[inline]
    pub fn text(&self, row: usize) -> Option<&[u8]> {
        match &self.values {
            _ if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => None,
            Values::Text(keys, texts) => Some(texts.value(keys[row] as usize)),
            Values::Constant(texts) => Some(texts.value(0)),
            _ => None,
        }
    }

    /// The end of the run of rows from `row` that have its text, or `end` if that is sooner.
    pub fn run_end(&self, row: usize, end: usize) -> usize {
        let Values::Text(keys, _) = &self.values else { return end };
        (row..end).find(|&later| keys[later] != keys[row]).unwrap_or(end)
    }

    pub fn distinct_texts(&self) -> impl Iterator<Item = &[u8]> {
        let texts = if let Values::Text(_, texts) | Values::Constant(texts) = &self.values {
            Some(texts)
        } else {
            None
        };
        texts.into_iter().flatten().flatten()
    }
}

/// A whole number of seconds is an integer.
#[inline]
pub fn seconds(ticks: i64, per_second: i64) -> Value<'static> {
    if ticks % per_second == 0 {
        Value::Int(ticks / per_second)
    } else {
        Value::Real(ticks as f64 / per_second as f64)
    }
}

/// Dates and times are in seconds, and decimals are reals.
#[inline(never)]
fn any_value<'a>(array: &'a dyn Array, row: usize, arena: &'a Arena) -> Value<'a> {
    macro_rules! cell {
        ($type:ty) => {
            array.as_primitive::<$type>().value(row)
        };
    }
    if array.is_null(row) {
        return Value::Undefined;
    }
    let range = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
    match array.data_type() {
        DataType::Null => Value::Undefined,
        DataType::Boolean => Value::Bool(array.as_boolean().value(row)),
        DataType::Int8 => Value::Int(cell!(Int8Type).into()),
        DataType::Int16 => Value::Int(cell!(Int16Type).into()),
        DataType::Int32 => Value::Int(cell!(Int32Type).into()),
        DataType::Int64 => Value::Int(cell!(Int64Type)),
        DataType::UInt8 => Value::Int(cell!(UInt8Type).into()),
        DataType::UInt16 => Value::Int(cell!(UInt16Type).into()),
        DataType::UInt32 => Value::Int(cell!(UInt32Type).into()),
        DataType::UInt64 => {
            cell!(UInt64Type).try_into().map_or(Value::Real(cell!(UInt64Type) as f64), Value::Int)
        }
        DataType::Float16 => Value::Real(cell!(Float16Type).into()),
        DataType::Float32 => Value::Real(cell!(Float32Type).into()),
        DataType::Float64 => Value::Real(cell!(Float64Type)),
        DataType::Decimal128(_, 0) if i64::try_from(cell!(Decimal128Type)).is_ok() => {
            Value::Int(cell!(Decimal128Type) as i64)
        }
        DataType::Decimal128(_, scale) => {
            Value::Real(cell!(Decimal128Type) as f64 / 10f64.powi((*scale).into()))
        }
        DataType::Date32 => Value::Int(i64::from(cell!(Date32Type)) * 86_400),
        DataType::Time32(TimeUnit::Millisecond) => seconds(cell!(Time32MillisecondType).into(), 1_000),
        DataType::Time64(TimeUnit::Microsecond) => seconds(cell!(Time64MicrosecondType), 1_000_000),
        DataType::Time64(TimeUnit::Nanosecond) => seconds(cell!(Time64NanosecondType), 1_000_000_000),
        DataType::Timestamp(TimeUnit::Millisecond, _) => seconds(cell!(TimestampMillisecondType), 1_000),
        DataType::Timestamp(TimeUnit::Microsecond, _) => seconds(cell!(TimestampMicrosecondType), 1_000_000),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            seconds(cell!(TimestampNanosecondType), 1_000_000_000)
        }
        DataType::Utf8 => Value::Str(array.as_string::<i32>().value(row).as_bytes()),
        DataType::Binary => Value::Str(array.as_binary::<i32>().value(row)),
        DataType::FixedSizeBinary(_) => Value::Str(array.as_fixed_size_binary().value(row)),
        DataType::List(_) => {
            let list = array.as_list::<i32>();
            let items = range(list.offsets()).map(|item| any_value(list.values(), item, arena));
            Value::List(arena.bump().alloc_slice_fill_iter(items))
        }
        DataType::Struct(fields) => {
            let members = fields.iter().zip(array.as_struct().columns());
            let members =
                members.map(|(field, column)| (field.name().as_bytes(), any_value(column, row, arena)));
            Value::Map(arena.bump().alloc_slice_fill_iter(members))
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let name = |entry| match any_value(map.keys(), entry, arena) {
                Value::Str(name) => name,
                other => arena.bump().alloc_slice_copy(other.to_string().as_bytes()),
            };
            let members =
                range(map.offsets()).map(|entry| (name(entry), any_value(map.values(), entry, arena)));
            Value::Map(arena.bump().alloc_slice_fill_iter(members))
        }
        _ => Value::Error,
    }
}
