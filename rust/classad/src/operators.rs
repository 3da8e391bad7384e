//! The operators, on operands that are already evaluated.

use std::cmp::Ordering;

use crate::time::{duration, instant};
use crate::{BinaryOp, UnaryOp, Value};

/// Replaces `operand` with the result.
#[inline]
pub(crate) fn unary(op: UnaryOp, operand: &mut Value<'_>) {
    *operand = match (op, &*operand) {
        (UnaryOp::Not, _) => operand.as_bool().map_or(operand.rejected(), |value| Value::Bool(!value)),
        (UnaryOp::Plus, Value::Int(_) | Value::Real(_) | Value::RelTime(_)) => return,
        (UnaryOp::Minus, Value::Int(value)) => Value::Int(value.wrapping_neg()),
        (UnaryOp::Minus, Value::Real(value)) => Value::Real(-value),
        (UnaryOp::Minus, Value::RelTime(seconds)) => Value::RelTime(-seconds),
        (UnaryOp::BitNot, Value::Int(value)) => Value::Int(!value),
        _ => operand.rejected(),
    }
}

/// Replaces `left` with the result of any operator but `&&`, `||` and `?:`, which are lazy.
#[inline]
pub(crate) fn apply(op: BinaryOp, left: &mut Value<'_>, right: &Value<'_>) {
    match (&*left, right) {
        (&Value::Int(a), &Value::Int(b)) => *left = integers(op, a, b),
        _ => left.set(&binary(op, left, right)),
    }
}

impl BinaryOp {
    /// Replaces each of `lefts` with the result of the operator on it and its partner in `rights`.
    pub fn apply_to_each<'a>(self, lefts: &mut [Value<'a>], rights: &[Value<'a>]) {
        let pairs = lefts.iter_mut().zip(rights);
        match self {
            BinaryOp::Elvis => {
                pairs.filter(|(left, _)| left.is_undefined()).for_each(|(left, right)| *left = *right)
            }
            BinaryOp::And | BinaryOp::Or => {
                pairs.for_each(|(left, right)| *left = logic(self == BinaryOp::Or, left, right));
            }
            BinaryOp::Is | BinaryOp::Isnt => pairs.for_each(|(left, right)| match identical(*left, *right) {
                Some(same) => *left = Value::Bool(same == (self == BinaryOp::Is)),
                None => *left = Value::Error,
            }),
            _ => pairs.for_each(|(left, right)| match (&*left, right) {
                (&Value::Real(a), &Value::Real(b)) => *left = reals(self, a, b),
                (&Value::Real(a), &Value::Int(b)) => *left = reals(self, a, b as f64),
                (Value::Undefined, Value::Real(_) | Value::Int(_)) => {}
                _ => apply(self, left, right),
            }),
        }
    }
}

/// `||` if `decisive` is true, and `&&` if it is false. An operand equal to `decisive` fixes the result.
#[inline]
fn logic(decisive: bool, left: &Value<'_>, right: &Value<'_>) -> Value<'static> {
    match (left.as_bool(), right.as_bool()) {
        (Some(left), _) if left == decisive => Value::Bool(decisive),
        (None, _) if !left.is_undefined() => Value::Error,
        (_, Some(right)) if right == decisive => Value::Bool(decisive),
        (_, None) => right.rejected(),
        (None, _) => Value::Undefined,
        _ => Value::Bool(!decisive),
    }
}

pub(crate) fn binary(op: BinaryOp, left: &Value<'_>, right: &Value<'_>) -> Value<'static> {
    use BinaryOp::*;
    use Value::{Bool, Error, Int, Real, Str, Undefined};
    match (op, *left, *right) {
        (_, Int(left), Int(right)) => integers(op, left, right),
        (Is | Isnt, left, right) => identical(left, right).map_or(Error, |same| Bool(same == (op == Is))),
        (Eq | Ne, Str(left), Str(right)) => Bool(left.eq_ignore_ascii_case(right) == (op == Eq)),
        (_, Str(left), Str(right)) => ordered(op, compare_caseless(left, right)),
        (_, Real(left), Real(right)) => reals(op, left, right),
        (_, Real(left), Int(right)) => reals(op, left, right as f64),
        (_, Int(left), Real(right)) => reals(op, left as f64, right),
        (_, Error, _) | (_, _, Error) => Error,
        (_, Undefined, _) | (_, _, Undefined) => Undefined,
        (BitOr | BitXor | BitAnd | ShiftLeft | ShiftRight | ShiftRightUnsigned, ..) => Error,
        (_, Bool(left), Bool(_) | Int(_) | Real(_)) => binary(op, &Int(left.into()), right),
        (_, Int(_) | Real(_), Bool(right)) => binary(op, left, &Int(right.into())),
        (_, left, right) => times(op, left, right),
    }
}

#[inline]
fn integers(op: BinaryOp, left: i64, right: i64) -> Value<'static> {
    use BinaryOp::*;
    Value::Int(match op {
        Eq | Is => return Value::Bool(left == right),
        Ne | Isnt => return Value::Bool(left != right),
        Lt => return Value::Bool(left < right),
        Le => return Value::Bool(left <= right),
        Gt => return Value::Bool(left > right),
        Ge => return Value::Bool(left >= right),
        Add => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        Mul => left.wrapping_mul(right),
        Div if right != 0 => left.saturating_div(right),
        TrueDiv if right != 0 => return Value::Real(left as f64 / right as f64),
        Rem | RealRem if right != 0 => left.wrapping_rem(right),
        BitOr => left | right,
        BitXor => left ^ right,
        BitAnd => left & right,
        ShiftLeft if right >= 0 => left.unbounded_shl(right.min(64) as u32),
        ShiftRight if right >= 0 => left >> right.min(63),
        ShiftRightUnsigned if right >= 0 => (left as u64).unbounded_shr(right.min(64) as u32) as i64,
        _ => return Value::Error,
    })
}

#[inline]
fn reals(op: BinaryOp, left: f64, right: f64) -> Value<'static> {
    let result = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div => left / right,
        BinaryOp::TrueDiv if right != 0.0 => left / right,
        BinaryOp::RealRem if right != 0.0 => left % right,
        BinaryOp::Eq => return Value::Bool(left == right),
        BinaryOp::Ne => return Value::Bool(left != right),
        BinaryOp::Lt => return Value::Bool(left < right),
        BinaryOp::Le => return Value::Bool(left <= right),
        BinaryOp::Gt => return Value::Bool(left > right),
        BinaryOp::Ge => return Value::Bool(left >= right),
        _ => return Value::Error,
    };
    // As in HTCondor, only the positive infinity is an error.
    if result == f64::INFINITY { Value::Error } else { Value::Real(result) }
}

#[cold]
fn times(op: BinaryOp, left: Value<'_>, right: Value<'_>) -> Value<'static> {
    use BinaryOp::{Add, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Sub, TrueDiv};
    use Value::{AbsTime, Int, Real, RelTime};
    match (op, left, right) {
        (Sub, AbsTime { seconds: left, .. }, AbsTime { seconds: right, .. }) => {
            duration(left as f64 - right as f64)
        }
        (_, AbsTime { seconds: left, .. }, AbsTime { seconds: right, .. }) => ordered(op, left.cmp(&right)),
        (Add, AbsTime { seconds, offset }, RelTime(by)) | (Add, RelTime(by), AbsTime { seconds, offset }) => {
            instant(seconds.saturating_add(by as i64), offset)
        }
        (Sub, AbsTime { seconds, offset }, RelTime(by)) => instant(seconds.saturating_sub(by as i64), offset),
        (Add, RelTime(left), RelTime(right)) => duration(left + right),
        (Sub, RelTime(left), RelTime(right)) => duration(left - right),
        (Eq | Ne | Lt | Le | Gt | Ge, RelTime(left), RelTime(right)) => reals(op, left, right),
        (Mul, RelTime(seconds), Int(by)) | (Mul, Int(by), RelTime(seconds)) => duration(seconds * by as f64),
        (Mul, RelTime(seconds), Real(by)) | (Mul, Real(by), RelTime(seconds)) => duration(seconds * by),
        (Div | TrueDiv, RelTime(seconds), Int(by)) => duration(seconds / by as f64),
        (Div | TrueDiv, RelTime(seconds), Real(by)) => duration(seconds / by),
        _ => Value::Error,
    }
}

fn ordered(op: BinaryOp, ordering: Ordering) -> Value<'static> {
    Value::Bool(match op {
        BinaryOp::Eq => ordering.is_eq(),
        BinaryOp::Ne => ordering.is_ne(),
        BinaryOp::Lt => ordering.is_lt(),
        BinaryOp::Le => ordering.is_le(),
        BinaryOp::Gt => ordering.is_gt(),
        BinaryOp::Ge => ordering.is_ge(),
        _ => return Value::Error,
    })
}

/// `=?=`, which has no answer for two lists or two ads.
#[inline]
fn identical(left: Value<'_>, right: Value<'_>) -> Option<bool> {
    Some(match (left, right) {
        (Value::Undefined, Value::Undefined) | (Value::Error, Value::Error) => true,
        (Value::Bool(left), Value::Bool(right)) => left == right,
        (Value::Int(left), Value::Int(right)) => left == right,
        (Value::Real(left), Value::Real(right)) | (Value::RelTime(left), Value::RelTime(right)) => {
            left == right
        }
        (Value::Str(left), Value::Str(right)) => left == right,
        (Value::AbsTime { seconds: a, offset: x }, Value::AbsTime { seconds: b, offset: y }) => {
            (a, x) == (b, y)
        }
        _ if left.is_list() && right.is_list() || left.is_ad() && right.is_ad() => return None,
        _ => false,
    })
}

pub(crate) fn compare_caseless(left: &[u8], right: &[u8]) -> Ordering {
    left.iter().map(u8::to_ascii_lowercase).cmp(right.iter().map(u8::to_ascii_lowercase))
}
