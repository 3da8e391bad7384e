//! The results of evaluation.

use crate::scope::{LazyList, Scope};

/// A value, borrowing from the record, the expression and the [`Arena`](crate::Arena).
#[derive(Clone, Copy, Debug)]
#[repr(u64)] // A whole word for the tag keeps every field aligned when a value is moved.
pub enum Value<'a> {
    Undefined,
    Error,
    Bool(bool),
    Int(i64),
    Real(f64),
    Str(&'a [u8]),
    List(&'a [Value<'a>]),
    Map(&'a [(&'a [u8], Value<'a>)]),
    /// Seconds since the epoch, and the seconds east of UTC at which to show them.
    AbsTime {
        seconds: i64,
        offset: i32,
    },
    /// A duration in seconds.
    RelTime(f64),
    /// A list whose elements are not evaluated yet. The `_plain` methods never return one.
    LazyList(&'a LazyList<'a>),
    /// An ad whose attributes are not evaluated yet. The `_plain` methods never return one.
    LazyAd(&'a Scope<'a>),
}

const _: () = assert!(size_of::<Value>() <= 24);

impl<'a> Value<'a> {
    /// Whether a constraint with this value selects its ad: `true` or a non-zero number.
    #[inline]
    pub fn is_true(self) -> bool {
        self.as_bool() == Some(true)
    }

    /// A boolean, or a number taken as one.
    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        match self {
            Value::Bool(value) => Some(value),
            Value::Int(value) => Some(value != 0),
            Value::Real(value) => Some(value != 0.0),
            _ => None,
        }
    }

    /// A number. Booleans count as 0 and 1, as they do in arithmetic.
    #[inline]
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Value::Bool(value) => Some(value.into()),
            Value::Int(value) => Some(value as f64),
            Value::Real(value) => Some(value),
            _ => None,
        }
    }

    /// A number, truncated; `None` if that does not fit. Booleans count as 0 and 1.
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        const END: f64 = -(i64::MIN as f64);
        match self {
            Value::Bool(value) => Some(value.into()),
            Value::Int(value) => Some(value),
            Value::Real(value) if (-END..END).contains(&value) => Some(value as i64),
            _ => None,
        }
    }

    #[inline]
    pub fn as_str(self) -> Option<&'a [u8]> {
        match self {
            Value::Str(text) => Some(text),
            _ => None,
        }
    }

    #[inline]
    pub fn is_undefined(self) -> bool {
        matches!(self, Value::Undefined)
    }

    #[inline]
    pub fn is_error(self) -> bool {
        matches!(self, Value::Error)
    }

    #[inline]
    pub(crate) fn is_list(self) -> bool {
        matches!(self, Value::List(_) | Value::LazyList(_))
    }

    #[inline]
    pub(crate) fn is_ad(self) -> bool {
        matches!(self, Value::Map(_) | Value::LazyAd(_))
    }

    #[inline(always)]
    pub(crate) fn is_container(&self) -> bool {
        matches!(self, Value::List(_) | Value::LazyList(_) | Value::Map(_) | Value::LazyAd(_))
    }

    /// Copies field by field. One wide load of a value that was just written with narrower stores would stall
    /// the processor.
    #[inline(always)]
    pub(crate) fn reloaded(&self) -> Value<'a> {
        let mut copy = Value::Undefined;
        copy.set(self);
        copy
    }

    /// `*self = *other`, field by field, to avoid the stall of one wide load after narrower stores.
    #[inline(always)]
    pub fn set(&mut self, other: &Value<'a>) {
        match *other {
            Value::Int(value) => *self = Value::Int(value),
            Value::Bool(value) => *self = Value::Bool(value),
            Value::Real(value) => *self = Value::Real(value),
            Value::Str(text) => *self = Value::Str(text),
            Value::Undefined => *self = Value::Undefined,
            _ => *self = *other,
        }
    }

    /// The result of an operation that cannot use this operand: undefined if it is, else an error.
    #[inline]
    pub(crate) fn rejected(self) -> Value<'static> {
        if self.is_undefined() { Value::Undefined } else { Value::Error }
    }
}
