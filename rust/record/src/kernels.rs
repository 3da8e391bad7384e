//! Computes an expression from the columns of its fields.

use classad::{Arena, Attribute, Attributes, BinaryOp, Expr, Field, Name, UnaryOp, Value, same_bytes};

use super::Column;

/// Each node of an expression takes a column's worth of memory, so a larger one is evaluated by record.
const MAX_NODES: usize = 256;
/// The same goes for functions once they have built this much text.
const MAX_ARENA_BYTES: usize = 32 << 20;

/// Whether the expression is small, and needs nothing of a record but the values of the fields that it names.
pub fn suit(expr: &Expr) -> bool {
    let mut nodes = 0;
    expr.walk(&mut |_| nodes += 1);
    nodes <= MAX_NODES && needs_only_values(expr)
}

fn needs_only_values(expr: &Expr) -> bool {
    match expr {
        // Such as `time()`.
        Expr::Call(call) if call.args().is_empty() => true,
        Expr::Binary(first, rest) => {
            needs_only_values(first) && rest.iter().all(|(_, operand)| needs_only_values(operand))
        }
        _ => expr.is_pure(),
    }
}

/// Tells whether evaluation gets to a node in the row at an index. Where it does not, any value will do.
type Reached<'r> = &'r dyn Fn(usize) -> bool;

pub struct Kernels<'a> {
    pub fields: &'a [(&'a Name, Option<Column<'a>>)],
    pub len: usize,
    pub arena: &'a Arena,
}

impl<'a> Kernels<'a> {
    /// `None` if a limit was passed. The caller then finds out in which record, and whether it matters.
    pub fn column(&self, expr: &'a Expr, reached: Reached<'_>) -> Option<Column<'a>> {
        let column = match expr {
            Expr::Literal(literal) => Some(Column::Constant(literal.value())),
            Expr::Attr(name) => self.field(name),
            Expr::Paren(inner) => return self.column(inner, reached),
            Expr::Binary(first, rest) => return self.chain(first, rest, reached),
            Expr::Conditional(parts) => return self.conditional(parts, reached),
            Expr::List(items) => return self.list(items, reached),
            Expr::Unary(UnaryOp::Minus, operand) => self.negated(self.column(operand, reached)?),
            Expr::Unary(UnaryOp::Not, operand) => {
                self.map(self.column(operand, reached)?, |value| Some(Value::Bool(!value.as_bool()?)))
            }
            Expr::Call(call) if call.name().lower() == b"real" && call.args().len() == 1 => {
                self.real(self.column(&call.args()[0], reached)?)
            }
            _ => None,
        };
        column.or_else(|| self.by_row(expr, reached))
    }

    #[inline]
    fn field(&self, name: &Name) -> Option<Column<'a>> {
        self.fields.iter().find(|(known, _)| known.key() == name.key())?.1
    }

    fn chain(
        &self,
        first: &'a Expr,
        rest: &'a [(BinaryOp, Expr)],
        reached: Reached<'_>,
    ) -> Option<Column<'a>> {
        let mut left = self.column(first, reached)?;
        for (op, operand) in rest {
            let is_open = |index: usize| match op {
                BinaryOp::And => left.get(index).as_bool() != Some(false),
                BinaryOp::Or => left.get(index).as_bool() != Some(true),
                BinaryOp::Elvis => left.get(index).is_undefined(),
                _ => true,
            };
            if *op == BinaryOp::Elvis && !(0..self.len).any(is_open) {
                break;
            }
            let right = self.column(operand, &|index| is_open(index) && reached(index))?;
            left = match (self.real_arithmetic(*op, left, right), right) {
                (Some(numbers), _) => Column::Real(numbers),
                (_, Column::Constant(constant)) => match left {
                    Column::Constant(left) => Column::Constant(applied(*op, left, constant)),
                    _ => Column::Values(self.with_constant(*op, left, constant)),
                },
                _ => {
                    let values = left.to_values(self.len, self.arena);
                    op.apply_to_each(values, right.values(self.len, self.arena));
                    Column::Values(values)
                }
            };
        }
        Some(left)
    }

    /// The commonest conditions compare a column with a literal, and get loops of their own.
    fn with_constant(&self, op: BinaryOp, left: Column<'a>, constant: Value<'a>) -> &'a [Value<'a>] {
        use BinaryOp::{Eq, Is, Isnt, Ne};
        let (lefts, wanted) = (left.values(self.len, self.arena), matches!(op, Eq | Is));
        match (op, constant) {
            (Is | Isnt, Value::Undefined) => {
                self.test_each(lefts, op, constant, |left| Some(left.is_undefined() == wanted))
            }
            (Is | Isnt, Value::Str(text)) => self.test_each(lefts, op, constant, |left| {
                Some(left.as_str().is_some_and(|left| same_bytes(left, text)) == wanted)
            }),
            (Eq | Ne, Value::Str(text)) => self.test_each(lefts, op, constant, |left| {
                Some(left.as_str()?.eq_ignore_ascii_case(text) == wanted)
            }),
            (Eq | Ne | Is | Isnt, Value::Int(number)) => self.test_each(lefts, op, constant, |left| {
                if let Value::Int(left) = *left { Some((left == number) == wanted) } else { None }
            }),
            _ => {
                let values = self.arena.bump().alloc_slice_copy(lefts);
                op.apply_to_each(values, Column::Constant(constant).values(self.len, self.arena));
                values
            }
        }
    }

    /// `left op constant` for each value: from `test`, or from the operator itself where that gives `None`.
    #[inline]
    fn test_each(
        &self,
        lefts: &[Value<'a>],
        op: BinaryOp,
        constant: Value<'a>,
        test: impl Fn(&Value<'a>) -> Option<bool>,
    ) -> &'a [Value<'a>] {
        self.arena.bump().alloc_slice_fill_with(lefts.len(), |index| match test(&lefts[index]) {
            Some(truth) => Value::Bool(truth),
            None => applied(op, lefts[index], constant),
        })
    }

    /// Arithmetic on numbers whose results are all finite reals, in loops that the compiler vectorizes.
    fn real_arithmetic(&self, op: BinaryOp, left: Column<'a>, right: Column<'a>) -> Option<&'a [f64]> {
        use BinaryOp::{Add, Div, Mul, Sub, TrueDiv};
        let is_real = |column| matches!(column, Column::Real(_) | Column::Constant(Value::Real(_)));
        let is_int = |column| matches!(column, Column::Int(_) | Column::Constant(Value::Int(_)));
        let gives_reals =
            op == TrueDiv || (matches!(op, Add | Sub | Mul | Div) && (is_real(left) || is_real(right)));
        if !gives_reals || ![left, right].into_iter().all(|column| is_real(column) || is_int(column)) {
            return None;
        }
        let (results, rights) = (self.arena.bump().alloc_slice_copy(self.reals(left)?), self.reals(right)?);
        let pairs = results.iter_mut().zip(rights);
        match op {
            Add => pairs.for_each(|(left, right)| *left += right),
            Sub => pairs.for_each(|(left, right)| *left -= right),
            Mul => pairs.for_each(|(left, right)| *left *= right),
            _ => pairs.for_each(|(left, right)| *left /= right),
        }
        results.iter().fold(true, |all, result| all & result.is_finite()).then_some(results)
    }

    /// A column that has only numbers, as reals.
    fn reals(&self, column: Column<'a>) -> Option<&'a [f64]> {
        match column {
            Column::Real(numbers) => Some(numbers),
            Column::Int(numbers) => Some(self.each(numbers, |number| number as f64)),
            Column::Constant(value) => {
                Some(self.arena.bump().alloc_slice_fill_copy(self.len, value.as_f64()?))
            }
            Column::Values(_) => None,
        }
    }

    fn conditional(&self, parts: &'a [Expr; 3], reached: Reached<'_>) -> Option<Column<'a>> {
        let [condition, then, otherwise] = parts;
        let conditions = self.column(condition, reached)?.values(self.len, self.arena);
        let branch = |truth, expr| {
            self.column(expr, &|index| conditions[index].as_bool() == Some(truth) && reached(index))
        };
        for (truth, expr) in [(true, then), (false, otherwise)] {
            if conditions.iter().all(|condition| condition.as_bool() == Some(truth)) {
                return branch(truth, expr);
            }
        }
        let (values, otherwise) =
            (branch(true, then)?.to_values(self.len, self.arena), branch(false, otherwise)?);
        for (index, (value, condition)) in values.iter_mut().zip(conditions).enumerate() {
            match condition.as_bool() {
                Some(true) => {}
                Some(false) => *value = otherwise.get(index),
                None if condition.is_undefined() => *value = Value::Undefined,
                None => *value = Value::Error,
            }
        }
        Some(Column::Values(values))
    }

    fn list(&self, items: &'a [Expr], reached: Reached<'_>) -> Option<Column<'a>> {
        let (bump, width) = (self.arena.bump(), items.len());
        let all = bump.alloc_slice_fill_copy(self.len * width, Value::Undefined);
        for (place, item) in items.iter().enumerate() {
            match self.column(item, reached)? {
                Column::Constant(Value::Undefined) => {}
                column => column.for_each(self.len, |index, value| all[index * width + place] = *value),
            }
        }
        let all = &*all;
        Some(Column::Values(
            bump.alloc_slice_fill_with(self.len, |index| Value::List(&all[index * width..][..width])),
        ))
    }

    fn negated(&self, column: Column<'a>) -> Option<Column<'a>> {
        match column {
            Column::Int(numbers) => Some(Column::Int(self.each(numbers, i64::wrapping_neg))),
            Column::Real(numbers) => Some(Column::Real(self.each(numbers, |number| -number))),
            _ => self.map(column, |value| match *value {
                Value::Int(number) => Some(Value::Int(number.wrapping_neg())),
                Value::Real(number) => Some(Value::Real(-number)),
                _ => None,
            }),
        }
    }

    fn real(&self, column: Column<'a>) -> Option<Column<'a>> {
        self.reals(column)
            .map(Column::Real)
            .or_else(|| self.map(column, |value| value.as_f64().map(Value::Real)))
    }

    #[inline]
    fn each<T: Copy, U>(&self, numbers: &[T], convert: impl Fn(T) -> U) -> &'a [U] {
        self.arena.bump().alloc_slice_fill_with(numbers.len(), |index| convert(numbers[index]))
    }

    /// Converts the values that are defined, unless `convert` declines one.
    #[inline]
    fn map(
        &self,
        column: Column<'a>,
        convert: impl Fn(&Value<'a>) -> Option<Value<'a>>,
    ) -> Option<Column<'a>> {
        let values = column.to_values(self.len, self.arena);
        for value in values.iter_mut().filter(|value| !value.is_undefined()) {
            *value = convert(value)?;
        }
        Some(Column::Values(values))
    }

    /// For a node that has no kernel: the ordinary evaluator, reading from the columns.
    fn by_row(&self, expr: &'a Expr, reached: Reached<'_>) -> Option<Column<'a>> {
        let (values, bump) = (Column::UNDEFINED.to_values(self.len, self.arena), self.arena.bump());
        let row = &*bump.alloc(ColumnRow { fields: self.fields, index: 0.into() });
        for (index, value) in values.iter_mut().enumerate().filter(|(index, _)| reached(*index)) {
            row.index.set(index);
            self.arena.store_plain(expr, row, value).ok()?;
            (bump.allocated_bytes() < MAX_ARENA_BYTES).then_some(())?;
        }
        Some(Column::Values(values))
    }
}

fn applied<'a>(op: BinaryOp, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    let mut result = [left];
    op.apply_to_each(&mut result, &[right]);
    result[0]
}

/// One row of the columns, as a record.
struct ColumnRow<'a> {
    fields: &'a [(&'a Name, Option<Column<'a>>)],
    index: std::cell::Cell<usize>,
}

impl Attributes for ColumnRow<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        let (_, column) = self.fields.iter().find(|(known, _)| known.key() == name.key())?;
        Some(Field::Value(column.as_ref()?.get(self.index.get())))
    }

    /// An expression that suits the kernels never lists its record.
    fn all<'a>(&'a self, _: &'a Arena) -> &'a [Attribute<'a>] {
        &[]
    }
}
