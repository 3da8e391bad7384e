//! The values of one field or expression.

use classad::{Arena, Value};

use super::Selection;

/// A plain value for each row of a selection.
#[derive(Clone, Copy, Debug)]
pub enum Column<'a> {
    /// The same in every row.
    Constant(Value<'a>),
    Int(&'a [i64]),
    Real(&'a [f64]),
    Values(&'a [Value<'a>]),
}

impl<'a> Column<'a> {
    pub const UNDEFINED: Column<'static> = Column::Constant(Value::Undefined);

    #[inline]
    pub fn get(&self, index: usize) -> Value<'a> {
        match *self {
            Column::Constant(value) => value,
            Column::Int(numbers) => Value::Int(numbers[index]),
            Column::Real(numbers) => Value::Real(numbers[index]),
            Column::Values(values) => values[index],
        }
    }

    /// Passes each of the `len` values with its index. Each kind of column gets a loop of its own.
    #[inline]
    pub fn for_each(&self, len: usize, mut each: impl FnMut(usize, &Value<'a>)) {
        match *self {
            Column::Constant(ref value) => (0..len).for_each(|index| each(index, value)),
            Column::Int(numbers) => (0..).zip(numbers).for_each(|(index, &n)| each(index, &Value::Int(n))),
            Column::Real(numbers) => (0..).zip(numbers).for_each(|(index, &n)| each(index, &Value::Real(n))),
            Column::Values(values) => (0..).zip(values).for_each(|(index, value)| each(index, value)),
        }
    }

    /// The `len` values, copied only if the column is of another kind.
    pub fn values(&self, len: usize, arena: &'a Arena) -> &'a [Value<'a>] {
        if let Column::Values(values) = *self { values } else { self.to_values(len, arena) }
    }

    /// A copy of the `len` values.
    pub fn to_values(self, len: usize, arena: &'a Arena) -> &'a mut [Value<'a>] {
        let bump = arena.bump();
        match self {
            Column::Constant(value) => bump.alloc_slice_fill_copy(len, value),
            Column::Int(numbers) => bump.alloc_slice_fill_with(numbers.len(), |at| Value::Int(numbers[at])),
            Column::Real(numbers) => bump.alloc_slice_fill_with(numbers.len(), |at| Value::Real(numbers[at])),
            Column::Values(values) => bump.alloc_slice_copy(values),
        }
    }

    /// The values at the selected indexes.
    pub fn pick(self, rows: Selection<'_>, arena: &'a Arena) -> Column<'a> {
        match self {
            Column::Constant(_) => self,
            Column::Int(numbers) => Column::Int(rows.pick(numbers, arena)),
            Column::Real(numbers) => Column::Real(rows.pick(numbers, arena)),
            Column::Values(values) => Column::Values(rows.pick(values, arena)),
        }
    }
}
