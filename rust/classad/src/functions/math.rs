//! Conversions to numbers and booleans, and arithmetic.

use std::hash::{BuildHasher, RandomState};

use super::{Returned, Stop};
use crate::Value;
use crate::eval::{Evaluator, Items};
use crate::number::leading_number;

/// Any number, time, boolean or numeric string, as an integer or a real.
fn number(value: Value<'_>) -> Returned<'static> {
    match value {
        Value::Int(value) | Value::AbsTime { seconds: value, .. } => Ok(Value::Int(value)),
        Value::Real(value) | Value::RelTime(value) => Ok(Value::Real(value)),
        Value::Bool(value) => Ok(Value::Int(value.into())),
        Value::Str(text) => leading_number(text).ok_or(Stop::Error),
        _ => Err(Stop::Error),
    }
}

pub(super) fn real(value: Value<'_>) -> Result<f64, Stop> {
    number(value)?.as_f64().ok_or(Stop::Error)
}

#[inline]
pub(super) fn whole(value: Value<'_>, round: fn(f64) -> f64) -> Result<i64, Stop> {
    match number(value)? {
        Value::Real(value) => Value::Real(round(value)),
        integer => integer,
    }
    .as_i64()
    .ok_or(Stop::Error)
}

pub(super) fn boolean(value: Value<'_>) -> Returned<'static> {
    Ok(Value::Bool(match value {
        Value::Str(text) if text.eq_ignore_ascii_case(b"true") => true,
        Value::Str(text) if text.eq_ignore_ascii_case(b"false") => false,
        Value::Str(_) => return Err(Stop::Undefined),
        Value::RelTime(seconds) => seconds != 0.0,
        _ => value.as_bool().ok_or(Stop::Error)?,
    }))
}

pub(super) fn pow(base: Value<'_>, exponent: Value<'_>) -> Returned<'static> {
    if let (Value::Int(base), Value::Int(exponent @ 0..)) = (base, exponent) {
        // Past 64 only the parity matters: every base but -1, 0 and 1 has overflowed.
        if let Some(power) = base.checked_pow(exponent.min(64 + exponent % 2) as u32) {
            return Ok(Value::Int(power));
        }
    }
    Ok(Value::Real(real(base)?.powf(real(exponent)?)))
}

pub(super) fn quantize<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let (value, mut step) = (args[0], args[1]);
    let amount = real(value)?;
    if let Some(steps) = Items::of(step) {
        step = Value::Int(0);
        for index in 0..steps.len() {
            step = ev.item(steps, index)?;
            if real(step)? >= amount {
                return Ok(step);
            }
        }
    }
    match (value, step, real(step)?) {
        (.., -1e-8..=1e-8) => Ok(value),
        (Value::Int(value), Value::Int(step), _) => {
            let (value, step) = (i128::from(value), i128::from(step));
            let count = value / step + i128::from(value % step * step > 0);
            i64::try_from(count * step).map(Value::Int).or(Err(Stop::Error))
        }
        (.., step) => Ok(Value::Real((amount / step).ceil() * step)),
    }
}

pub(super) fn random(args: &[Value<'_>]) -> Returned<'static> {
    let bits = RandomState::new().hash_one(());
    let fraction = (bits >> 11) as f64 / (1_u64 << 53) as f64;
    match *args {
        [] => Ok(Value::Real(fraction)),
        [Value::Int(end @ 1..)] => Ok(Value::Int((bits % end as u64) as i64)),
        [Value::Real(end)] if end > 0.0 => Ok(Value::Real(fraction * end)),
        _ => Err(Stop::Error),
    }
}
