//! One Arrow column, filled value by value.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Float64Array, Int64Array, ListArray, MapArray, NullArray,
    StringArray, StructArray, TimestampMicrosecondArray,
};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};
use classad::Value;
use query::schema::{Kinds, Names, is_date, microseconds};

use crate::{json, text};

/// A value that its column cannot hold, as a message shows it.
pub struct Misfit(pub Box<str>);

/// Rows that are never set are null, and cost nothing until a later one is.
pub struct Column {
    data_type: DataType,
    values: Values,
    /// The rows so far, and the runs of nulls among them.
    len: usize,
    gaps: Vec<(usize, usize)>,
}

#[repr(u8)] // A plain tag is quicker to test than one hidden in a vector's capacity.
enum Values {
    Null,
    Bool(Vec<bool>),
    Int(Vec<i64>),
    Real(Vec<f64>),
    Time(Vec<i64>),
    /// The offset at which each value starts, and the bytes.
    Text(Vec<i32>, Vec<u8>),
    List(Vec<i32>, Box<Column>),
    Struct(Box<Names>, Vec<Column>),
}

impl Column {
    pub fn new(data_type: &DataType) -> Column {
        let values = match data_type {
            DataType::Boolean => Values::Bool(Vec::new()),
            DataType::Int64 => Values::Int(Vec::new()),
            DataType::Float64 => Values::Real(Vec::new()),
            DataType::Timestamp(..) => Values::Time(Vec::new()),
            DataType::Utf8 | DataType::Binary => Values::Text(Vec::new(), Vec::new()),
            DataType::List(item) | DataType::Map(item, _) => {
                Values::List(Vec::new(), Box::new(Column::new(item.data_type())))
            }
            DataType::Struct(members) => {
                let mut names = Box::<Names>::default();
                members.iter().for_each(|member| _ = names.number(member.name().as_bytes()));
                Values::Struct(names, members.iter().map(|member| Column::new(member.data_type())).collect())
            }
            _ => Values::Null,
        };
        Column { data_type: data_type.clone(), values, len: 0, gaps: Vec::new() }
    }

    /// Sets a row that comes after all that were set before. `plain` has its lists and ads evaluated.
    #[inline]
    pub fn set(&mut self, at: usize, plain: &Value<'_>) -> Result<(), Misfit> {
        if matches!(plain, Value::Undefined | Value::Error) {
            return Ok(());
        }
        if self.len < at {
            self.pad(at);
        }
        match (&mut self.values, plain) {
            _ if self.len != at => return self.convert(at, plain),
            (Values::Int(values), &Value::Int(value)) => values.push(value),
            (Values::Real(values), &Value::Real(value)) => values.push(value),
            (Values::Bool(values), &Value::Bool(value)) => values.push(value),
            (Values::Time(values), &Value::Int(seconds)) if is_date(seconds) => {
                values.push(seconds * 1_000_000)
            }
            (Values::Text(starts, bytes), &Value::Str(text)) => {
                starts.push(bytes.len() as i32);
                bytes.extend_from_slice(text);
            }
            _ => return self.convert(at, plain),
        }
        self.len = at + 1;
        Ok(())
    }

    /// Sets the rows from `at` on. A misfit comes with its place among `values`.
    pub fn set_all(&mut self, at: usize, values: &[Value<'_>]) -> Result<(), (usize, Misfit)> {
        if values.iter().all(|value| value.is_undefined()) {
            return Ok(());
        }
        self.pad(at);
        if let Values::Text(starts, bytes) = &mut self.values
            && values.iter().all(|value| value.as_str().is_some())
        {
            starts.extend(values.iter().map(|value| {
                let start = bytes.len() as i32;
                bytes.extend_from_slice(value.as_str().unwrap_or_default());
                start
            }));
            self.len = at + values.len();
            return Ok(());
        }
        values
            .iter()
            .enumerate()
            .try_for_each(|(row, value)| self.set(at + row, value).map_err(|misfit| (row, misfit)))
    }

    /// Sets the rows from `at` on, if the column holds just such numbers.
    pub fn set_numbers(&mut self, at: usize, numbers: record::Column<'_>) -> bool {
        self.pad(at);
        self.len += match (&mut self.values, numbers) {
            (Values::Int(cells), record::Column::Int(numbers)) => append(cells, numbers.iter().copied()),
            (Values::Real(cells), record::Column::Real(numbers)) => append(cells, numbers.iter().copied()),
            (Values::Time(cells), record::Column::Int(times)) if times.iter().all(|&time| is_date(time)) => {
                append(cells, times.iter().map(|seconds| seconds * 1_000_000))
            }
            _ => return false,
        };
        true
    }

    #[inline(never)]
    fn convert(&mut self, at: usize, plain: &Value<'_>) -> Result<(), Misfit> {
        let plain = match *plain {
            // Two names of one ad can be the same once they are UTF-8.
            _ if at < self.len => return Err(Misfit::of(*plain)),
            Value::AbsTime { seconds, .. } => Value::Int(seconds),
            Value::RelTime(seconds) => Value::Real(seconds),
            other => other,
        };
        match (&mut self.values, plain) {
            (Values::Int(values), Value::Int(value)) => values.push(value),
            (Values::Int(values), Value::Real(value)) if plain.as_i64().is_some() && value.fract() == 0.0 => {
                values.push(value as i64);
            }
            (Values::Real(values), Value::Real(value)) => values.push(value),
            (Values::Real(values), Value::Int(value)) if !Kinds::of(&plain).has(Kinds::NO_REAL) => {
                values.push(value as f64);
            }
            (Values::Time(values), _) => values.push(microseconds(plain).ok_or_else(|| Misfit::of(plain))?),
            (Values::Text(starts, bytes), _) => {
                starts.push(bytes.len() as i32);
                match plain {
                    Value::Str(text) => bytes.extend_from_slice(text),
                    Value::Real(value) => text::real(value, bytes),
                    _ => json::value(plain, bytes),
                }
            }
            (Values::List(starts, column), Value::List(items)) => {
                let start = column.len;
                starts.push(start as i32);
                self.len = at + 1;
                items.iter().enumerate().try_for_each(|(place, item)| column.set(start + place, item))?;
                column.pad(start + items.len());
            }
            (Values::Struct(names, columns), Value::Map(members)) => {
                self.len = at + 1;
                for (name, value) in members {
                    names.find_text(name).map_or(Ok(()), |place| columns[place].set(at, value))?;
                }
            }
            _ => return Err(Misfit::of(plain)),
        }
        self.len = at + 1;
        Ok(())
    }

    /// Adds nulls up to `len` rows.
    #[inline(never)]
    fn pad(&mut self, len: usize) {
        if self.len >= len {
            return;
        }
        match &mut self.values {
            Values::Null | Values::Struct(..) => {}
            Values::Bool(values) => values.resize(len, false),
            Values::Int(values) | Values::Time(values) => values.resize(len, 0),
            Values::Real(values) => values.resize(len, 0.0),
            Values::Text(starts, bytes) => starts.resize(len, bytes.len() as i32),
            Values::List(starts, items) => starts.resize(len, items.len as i32),
        }
        self.gaps.push((self.len, len));
        self.len = len;
    }

    /// The first `rows` rows, leaving the column empty.
    pub fn take(&mut self, rows: usize) -> Result<ArrayRef, ArrowError> {
        self.pad(rows);
        let len = std::mem::take(&mut self.len);
        let nulls = (!self.gaps.is_empty()).then(|| validity(len, self.gaps.drain(..)));
        let array: ArrayRef = match (&mut self.values, &self.data_type) {
            (Values::Bool(values), _) => Arc::new(BooleanArray::new(take(values).into(), nulls)),
            (Values::Int(values), _) => Arc::new(Int64Array::new(take(values).into(), nulls)),
            (Values::Real(values), _) => Arc::new(Float64Array::new(take(values).into(), nulls)),
            (Values::Time(values), data_type) => Arc::new(
                TimestampMicrosecondArray::new(take(values).into(), nulls).with_data_type(data_type.clone()),
            ),
            (Values::Text(starts, bytes), data_type) => {
                let bytes = BinaryArray::try_new(
                    offsets(starts, bytes.len())?,
                    Buffer::from_vec(take(bytes)),
                    nulls,
                )?;
                if *data_type == DataType::Binary { Arc::new(bytes) } else { Arc::new(utf8(bytes)) }
            }
            (Values::List(starts, items), DataType::List(item)) => Arc::new(ListArray::try_new(
                item.clone(),
                offsets(starts, items.len)?,
                items.take(items.len)?,
                nulls,
            )?),
            (Values::List(starts, entries), DataType::Map(entry, _)) => {
                let (offsets, entries) = (offsets(starts, entries.len)?, entries.take(entries.len)?);
                Arc::new(MapArray::try_new(
                    entry.clone(),
                    offsets,
                    entries.as_struct().clone(),
                    nulls,
                    false,
                )?)
            }
            (Values::Struct(_, columns), DataType::Struct(members)) => {
                let arrays = columns.iter_mut().map(|column| column.take(len)).collect::<Result<_, _>>()?;
                Arc::new(StructArray::try_new(members.clone(), arrays, nulls)?)
            }
            _ => Arc::new(NullArray::new(len)),
        };
        Ok(array)
    }
}

impl Misfit {
    #[cold]
    pub fn of(value: Value<'_>) -> Misfit {
        Misfit(format!("{value:.60}").into())
    }
}

/// Tells how many there were.
fn append<T>(cells: &mut Vec<T>, more: impl ExactSizeIterator<Item = T>) -> usize {
    let count = more.len();
    cells.extend(more);
    count
}

/// The values so far, leaving room for a few more than that.
fn take<T>(values: &mut Vec<T>) -> Vec<T> {
    std::mem::replace(values, Vec::with_capacity(values.len() + values.len() / 16))
}

fn offsets(starts: &mut Vec<i32>, end: usize) -> Result<OffsetBuffer<i32>, ArrowError> {
    starts.push(end.try_into().map_err(|_| ArrowError::OffsetOverflowError(end))?);
    Ok(OffsetBuffer::new(take(starts).into()))
}

fn validity(len: usize, gaps: impl Iterator<Item = (usize, usize)>) -> NullBuffer {
    let mut valid = arrow_buffer::BooleanBufferBuilder::new(len);
    for (start, end) in gaps {
        valid.append_n(start - valid.len(), true);
        valid.append_n(end - start, false);
    }
    valid.append_n(len - valid.len(), true);
    valid.finish().into()
}

/// Bytes that are not UTF-8 become U+FFFD.
fn utf8(bytes: BinaryArray) -> StringArray {
    StringArray::try_from_binary(bytes.clone())
        .unwrap_or_else(|_| bytes.iter().map(|text| text.map(String::from_utf8_lossy)).collect())
}
