//! Evaluates fields, constants and operators for all the rows of a block at once.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use classad::{Expr, Name, Value};

use crate::engine::{Position, Rows};

/// Each part of an expression takes a column's worth of memory, so a larger one is evaluated row by row.
const MAX_PARTS: usize = 64;

pub type Values<'a> = &'a [Value<'a>];

pub struct Columns<'a> {
    rows: Rows<'a>,
    positions: Option<&'a [Position]>,
    /// The fields that have been asked for, by the keys of their names.
    fields: Vec<'a, (u64, Values<'a>)>,
}

impl<'a> Columns<'a> {
    pub fn new(rows: &Rows<'a>) -> Columns<'a> {
        Columns { rows: *rows, positions: None, fields: Vec::with_capacity_in(32, rows.arena.bump()) }
    }

    pub fn bump(&self) -> &'a Bump {
        self.rows.arena.bump()
    }

    pub fn positions(&mut self) -> &'a [Position] {
        let (rows, bump) = (self.rows, self.bump());
        self.positions
            .get_or_insert_with(|| bump.alloc_slice_fill_with(rows.block.rows(), |row| rows.position(row)))
    }

    pub fn true_rows(&self, verdicts: Values<'_>) -> &'a [usize] {
        let (chosen, mut count) = (self.bump().alloc_slice_fill_copy(verdicts.len(), 0), 0);
        for (row, verdict) in verdicts.iter().enumerate() {
            chosen[count] = row;
            count += usize::from(verdict.is_true());
        }
        &chosen[..count]
    }

    /// The items of the `chosen` rows, or of all.
    pub fn pick<T: Copy>(&self, items: &'a [T], chosen: Option<&[usize]>) -> &'a [T] {
        match chosen.filter(|chosen| chosen.len() < items.len()) {
            Some(chosen) => self.bump().alloc_slice_fill_iter(chosen.iter().map(|&row| items[row])),
            None => items,
        }
    }

    pub fn field(&mut self, name: &Name) -> Option<Values<'a>> {
        if let Some(&(_, values)) = self.fields.iter().find(|(key, _)| *key == name.key()) {
            return Some(values);
        }
        let values = self.rows.block.values(name, self.rows.arena)?;
        self.fields.push((name.key(), values));
        Some(values)
    }

    /// The expression's value in each row, unless it has to be evaluated row by row.
    pub fn of(&mut self, expr: &Expr) -> Option<Values<'a>> {
        self.evaluate(expr, &mut { MAX_PARTS })
    }

    fn evaluate(&mut self, expr: &Expr, parts_left: &mut usize) -> Option<Values<'a>> {
        *parts_left = parts_left.checked_sub(1)?;
        let bump = self.bump();
        match expr {
            Expr::Attr(name) => self.field(name),
            Expr::Literal(literal) => {
                let constant = match literal.value() {
                    Value::Undefined => Value::Undefined,
                    Value::Bool(truth) => Value::Bool(truth),
                    Value::Int(number) => Value::Int(number),
                    Value::Real(number) => Value::Real(number),
                    Value::Str(text) => Value::Str(bump.alloc_slice_copy(text)),
                    _ => return None,
                };
                Some(bump.alloc_slice_fill_copy(self.rows.block.rows(), constant))
            }
            Expr::Binary(first, rest) => {
                let values = bump.alloc_slice_copy(self.evaluate(first, parts_left)?);
                for (op, operand) in rest {
                    op.apply_to_each(values, self.evaluate(operand, parts_left)?);
                }
                Some(values)
            }
            Expr::Conditional(parts) => {
                let [conditions, then, otherwise] =
                    parts.each_ref().map(|part| self.evaluate(part, parts_left));
                let values = bump.alloc_slice_copy(then?);
                for ((value, condition), otherwise) in values.iter_mut().zip(conditions?).zip(otherwise?) {
                    match condition.as_bool() {
                        Some(true) => {}
                        Some(false) => *value = *otherwise,
                        None if condition.is_undefined() => *value = Value::Undefined,
                        None => *value = Value::Error,
                    }
                }
                Some(values)
            }
            _ => None,
        }
    }
}

/// For each row, an earlier one that plainly has the same values in all `columns`, or else the row itself.
pub fn twins<'a>(columns: &[Values<'_>], bump: &'a Bump) -> &'a [usize] {
    let rows = columns.first().map_or(0, |values| values.len());
    let hashes = bump.alloc_slice_fill_copy(rows, 0_u64);
    for values in columns {
        for (hash, value) in hashes.iter_mut().zip(*values) {
            let bits = match *value {
                Value::Bool(truth) => u64::from(truth) + 1,
                Value::Int(number) => number as u64 ^ 4,
                Value::Real(number) => number.to_bits(),
                Value::Str(text) => text.as_ptr().addr() as u64,
                _ => 0,
            };
            *hash = (hash.rotate_left(29) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    let mut latest = [0; 256];
    bump.alloc_slice_fill_with(rows, |row| {
        let earlier = std::mem::replace(&mut latest[(hashes[row] >> 56) as usize], row);
        let is_twin = hashes[earlier] == hashes[row]
            && columns.iter().all(|values| is_same(&values[earlier], &values[row]));
        if is_twin { earlier } else { row }
    })
}

#[inline]
fn is_same(a: &Value<'_>, b: &Value<'_>) -> bool {
    match (*a, *b) {
        (Value::Undefined, Value::Undefined) => true,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Real(a), Value::Real(b)) => a == b,
        (Value::Str(a), Value::Str(b)) => std::ptr::eq(a, b),
        _ => false,
    }
}
