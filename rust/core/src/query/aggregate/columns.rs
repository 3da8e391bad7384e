//! Evaluates fields, constants, operators and lists for all the rows of a block at once.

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

    pub fn rows(&self) -> usize {
        self.rows.block.rows()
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
                let [condition, then, otherwise] = &**parts;
                let conditions = self.evaluate(condition, parts_left)?;
                for (verdict, branch) in [(true, then), (false, otherwise)] {
                    if conditions.iter().all(|condition| condition.as_bool() == Some(verdict)) {
                        return self.evaluate(branch, parts_left);
                    }
                }
                let values = bump.alloc_slice_copy(self.evaluate(then, parts_left)?);
                let otherwise = self.evaluate(otherwise, parts_left)?;
                for ((value, condition), otherwise) in values.iter_mut().zip(conditions).zip(otherwise) {
                    match condition.as_bool() {
                        Some(true) => {}
                        Some(false) => *value = *otherwise,
                        None if condition.is_undefined() => *value = Value::Undefined,
                        None => *value = Value::Error,
                    }
                }
                Some(values)
            }
            Expr::List(items) => {
                let mut columns = Vec::with_capacity_in(items.len(), bump);
                for item in items {
                    columns.push(self.evaluate(item, parts_left)?);
                }
                let list =
                    |row| Value::List(bump.alloc_slice_fill_iter(columns.iter().map(|items| items[row])));
                Some(bump.alloc_slice_fill_with(self.rows.block.rows(), list))
            }
            Expr::Paren(inner) => self.evaluate(inner, parts_left),
            _ => None,
        }
    }
}

/// For each row, an earlier one that plainly has the same values in all `columns`, or else the row itself.
pub fn twins<'a>(columns: &[Values<'_>], bump: &'a Bump) -> &'a [usize] {
    let rows = columns.first().map_or(0, |values| values.len());
    let width = columns.len();
    let (hashes, marks) =
        (bump.alloc_slice_fill_copy(rows, 0_u64), bump.alloc_slice_fill_copy(rows * width, [0_u64; 2]));
    for (column, values) in columns.iter().enumerate() {
        for (row, (hash, value)) in hashes.iter_mut().zip(*values).enumerate() {
            let mark = mark(value, row);
            marks[row * width + column] = mark;
            *hash = (hash.rotate_left(29) ^ mark[0] ^ mark[1] << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    let (of, mut latest) = (|row: usize| marks[row * width..][..width].as_flattened(), [0; 256]);
    bump.alloc_slice_fill_with(rows, |row| {
        let earlier = std::mem::replace(&mut latest[(hashes[row] >> 56) as usize], row);
        if hashes[earlier] == hashes[row] && of(earlier) == of(row) { earlier } else { row }
    })
}

/// Values with one mark are the same. A text is known by its place.
#[inline(always)]
fn mark(value: &Value<'_>, row: usize) -> [u64; 2] {
    match *value {
        Value::Undefined => [0, 0],
        Value::Bool(truth) => [truth.into(), 1],
        Value::Int(number) => [number as u64, 2],
        Value::Real(number) => [number.to_bits(), 3],
        Value::Str(text) => [text.as_ptr().addr() as u64, 5 + text.len() as u64],
        _ => [row as u64, 4],
    }
}

#[cfg(test)]
mod tests {
    use classad::{Ad, Arena, Syntax};

    use super::*;

    #[test]
    fn twins_are_alike_in_every_column() {
        let (text, list) = (b"aab", Value::List(&[]));
        let numbers = [1, 1, 2, 1, 1, 1, 1].map(Value::Int);
        let [a, aa] = [&text[..1], &text[..2]].map(Value::Str);
        assert_eq!(
            twins(&[&numbers, &[a, a, a, aa, list, list, Value::Undefined]], &Bump::new()),
            [0, 0, 2, 3, 4, 5, 6]
        );
    }

    #[test]
    fn operators_give_in_columns_what_they_give_in_rows() {
        let operands =
            ["undefined", "error", "true", "false", "0", "3", "0.0", "3.0", "1e308", "\"a\"", "\"A\"", "{1}"];
        let (arena, ad) = (Arena::default(), Ad::default());
        let parse = |text: String| arena.parse(text.as_bytes(), Syntax::New).unwrap();
        let value = |text: &str| arena.eval_plain(parse(text.into()), &ad).unwrap();
        for symbol in "|| && | ^ & == != =?= =!= < <= > >= << >> >>> + - * / % ?:".split(' ') {
            let Expr::Binary(_, rest) = parse(format!("a {symbol} b")) else { panic!("{symbol}") };
            for left in operands {
                let mut found = operands.map(|_| value(left));
                rest[0].0.apply_to_each(&mut found, &operands.map(value));
                let expected = operands.map(|right| value(&format!("{left} {symbol} {right}")));
                assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{left} {symbol}");
            }
        }
    }
}
