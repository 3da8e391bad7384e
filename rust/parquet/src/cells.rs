//! A decoded column, whose cells are ClassAd values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::{DataType, TimeUnit};
use classad::{Arena, Value};
use record::{Column, Selection};

use super::buffers;

pub const NULL_CODE: u16 = u16::MAX;
const MICROSECONDS: i64 = 1_000_000;

pub struct Cells {
    pub places: Places,
    pub values: Values,
}

/// Where each row's value is among the values.
#[repr(u8)] // A plain tag is quicker to test than one hidden in a vector's capacity.
pub enum Places {
    /// Every row is null.
    Nowhere,
    /// Every row has the first value.
    First,
    /// There is a value for each row, which counts unless the row is null.
    Rows(Option<NullBuffer>),
    /// A null has [`NULL_CODE`].
    Coded { codes: Vec<u16>, has_nulls: bool },
}

/// Numbers are little-endian, and need not be aligned.
#[repr(u8)]
pub enum Values {
    Null,
    Bool(BooleanBuffer),
    Int(Buffer),
    Real(Buffer),
    /// In microseconds.
    Time(Buffer),
    /// Where each text starts and ends in the bytes.
    Text(Vec<(u32, u32)>, Buffer),
    Other(ArrayRef),
}

impl Values {
    /// Times in microseconds. Whole seconds are integers, which a column gives out as they are.
    pub fn times(ticks: Buffer) -> Values {
        let all = || ticks.as_chunks().0.iter().map(|&ticks| i64::from_le_bytes(ticks));
        if all().any(|ticks| ticks % MICROSECONDS != 0) {
            return Values::Time(ticks);
        }
        let divide = |seconds: &mut [[u8; 8]]| {
            seconds
                .iter_mut()
                .zip(all())
                .for_each(|(out, ticks)| *out = (ticks / MICROSECONDS).to_le_bytes());
        };
        Values::Int(buffers::numbers(all().len(), divide).into())
    }

    pub fn count(&self) -> usize {
        match self {
            Values::Null => 0,
            Values::Bool(values) => values.len(),
            Values::Int(bytes) | Values::Real(bytes) | Values::Time(bytes) => bytes.len() / 8,
            Values::Text(spans, _) => spans.len(),
            Values::Other(array) => array.len(),
        }
    }

    #[inline(always)]
    pub fn get<'a>(&'a self, place: usize, arena: &'a Arena) -> Value<'a> {
        let word = |bytes: &Buffer| bytes.as_chunks::<8>().0[place];
        match self {
            Values::Null => Value::Undefined,
            Values::Bool(values) => Value::Bool(values.value(place)),
            Values::Int(bytes) => Value::Int(i64::from_le_bytes(word(bytes))),
            Values::Real(bytes) => Value::Real(f64::from_le_bytes(word(bytes))),
            Values::Time(bytes) => seconds(i64::from_le_bytes(word(bytes)), MICROSECONDS),
            Values::Text(spans, bytes) => Value::Str(text(spans[place], bytes)),
            Values::Other(array) => any_value(array, place, arena),
        }
    }
}

#[inline(always)]
fn text((start, end): (u32, u32), bytes: &[u8]) -> &[u8] {
    &bytes[start as usize..end as usize]
}

impl Cells {
    pub const NULL: Cells = Cells { places: Places::Nowhere, values: Values::Null };

    /// A column that the library has decoded.
    pub fn new(array: ArrayRef) -> Cells {
        let buffer = |index: usize| array.to_data().buffers()[index].clone();
        let texts = |offsets: &[i32]| {
            Values::Text(offsets.windows(2).map(|span| (span[0] as u32, span[1] as u32)).collect(), buffer(1))
        };
        let values = match array.data_type() {
            DataType::Null => return Cells::NULL,
            DataType::Int64 => Values::Int(buffer(0)),
            DataType::Float64 => Values::Real(buffer(0)),
            DataType::Timestamp(TimeUnit::Microsecond, _) => Values::Time(buffer(0)),
            DataType::Utf8 => texts(array.as_string().value_offsets()),
            DataType::Binary => texts(array.as_binary().value_offsets()),
            _ => Values::Other(array.clone()),
        };
        Cells { places: Places::Rows(array.nulls().filter(|nulls| nulls.null_count() > 0).cloned()), values }
    }

    pub fn constant(text: &[u8]) -> Cells {
        Cells { places: Places::First, values: Values::Text(vec![(0, text.len() as u32)], text.into()) }
    }

    /// `None` is null.
    #[inline(always)]
    fn place(&self, row: usize) -> Option<usize> {
        match &self.places {
            Places::Nowhere => None,
            Places::First => Some(0),
            Places::Rows(nulls) => nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(row),
            Places::Coded { codes, .. } => (codes[row] != NULL_CODE).then_some(codes[row].into()),
        }
    }

    /// `None` is null.
    #[inline(always)]
    pub fn get<'a>(&'a self, row: usize, arena: &'a Arena) -> Option<Value<'a>> {
        Some(self.values.get(self.place(row)?, arena))
    }

    /// The selected cells of a range of rows, with `null` asked for the value of each that is.
    pub fn column<'a>(
        &'a self,
        range: Range<usize>,
        rows: Selection<'_>,
        arena: &'a Arena,
        mut null: impl FnMut(usize) -> Value<'a>,
    ) -> Column<'a> {
        let start = range.start;
        let typed = match &self.places {
            Places::First => Some(Column::Constant(self.values.get(0, arena))),
            Places::Rows(None) if rows.len() == range.len() => {
                self.gather(range.len(), |index| start + index, arena)
            }
            Places::Rows(None) => self.gather(rows.len(), |index| start + rows.get(index), arena),
            Places::Coded { codes, has_nulls } => {
                let codes = rows.pick(&codes[range], arena);
                let is_full = !has_nulls || !codes.contains(&NULL_CODE);
                is_full.then(|| self.gather(codes.len(), |index| codes[index].into(), arena)).flatten()
            }
            Places::Nowhere | Places::Rows(Some(_)) => None,
        };
        typed.unwrap_or_else(|| {
            Column::Values(rows.map(
                arena,
                #[inline(always)]
                |row| self.get(start + row, arena).unwrap_or_else(|| null(start + row)),
            ))
        })
    }

    /// The values at `len` places, if they are of a type that has a loop of its own.
    #[inline(always)]
    fn gather<'a>(
        &'a self,
        len: usize,
        place: impl Fn(usize) -> usize,
        arena: &'a Arena,
    ) -> Option<Column<'a>> {
        let bump = arena.bump();
        Some(match &self.values {
            Values::Int(bytes) => {
                let words = bytes.as_chunks().0;
                Column::Int(bump.alloc_slice_fill_with(len, |index| i64::from_le_bytes(words[place(index)])))
            }
            Values::Real(bytes) => {
                let words = bytes.as_chunks().0;
                Column::Real(bump.alloc_slice_fill_with(len, |index| f64::from_le_bytes(words[place(index)])))
            }
            Values::Text(spans, bytes) => {
                let (spans, bytes) = (&spans[..], &bytes[..]);
                Column::Values(
                    bump.alloc_slice_fill_with(len, |index| Value::Str(text(spans[place(index)], bytes))),
                )
            }
            _ => return None,
        })
    }

    #[inline]
    pub fn text(&self, row: usize) -> Option<&[u8]> {
        let Values::Text(spans, bytes) = &self.values else { return None };
        Some(text(spans[self.place(row)?], bytes))
    }

    /// The end of the run of rows from `row` that have its text, or `end` if that is sooner.
    pub fn run_end(&self, row: usize, end: usize) -> usize {
        let differs =
            |&later: &usize| self.place(later) != self.place(row) && self.text(later) != self.text(row);
        if let Places::Nowhere | Places::First = self.places {
            end
        } else {
            (row..end).find(differs).unwrap_or(end)
        }
    }

    /// Each text at least once.
    pub fn distinct_texts(&self) -> impl Iterator<Item = &[u8]> {
        let (spans, bytes): (&[_], &[u8]) =
            if let Values::Text(spans, bytes) = &self.values { (spans, bytes) } else { (&[], &[]) };
        spans.iter().map(|&span| text(span, bytes))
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
