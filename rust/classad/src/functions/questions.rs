//! The functions that only fastlog's queries have.

use super::buckets::local_seconds;
use super::{Returned, Stop, integer, math};
use crate::eval::Evaluator;
use crate::time::{DAY, HOUR};
use crate::{Arena, Value};

pub(super) fn hour_of_day(arena: &Arena, time: Value<'_>) -> Returned<'static> {
    Ok(Value::Int(local_seconds(arena, time)?.rem_euclid(DAY) / HOUR))
}

/// 1 for Monday. 1 January 1970 was a Thursday.
pub(super) fn day_of_week(arena: &Arena, time: Value<'_>) -> Returned<'static> {
    Ok(Value::Int((local_seconds(arena, time)?.div_euclid(DAY) + 3).rem_euclid(7) + 1))
}

pub(super) fn abs(value: Value<'_>) -> Returned<'static> {
    match value {
        Value::Int(number) => number.checked_abs().map(Value::Int).ok_or(Stop::Error),
        Value::Real(number) => Ok(Value::Real(number.abs())),
        _ => Err(Stop::Error),
    }
}

/// Halves go to the even neighbour. Negative places round to tens, hundreds and so on.
pub(super) fn round(args: &[Value<'_>]) -> Returned<'static> {
    let (value, Some(&places)) = (args[0], args.get(1)) else {
        return math::whole(args[0], f64::round_ties_even).map(Value::Int);
    };
    let places = integer(places)?.clamp(-308, 308) as i32;
    let (number, scale) = (math::real(value)?, 10_f64.powi(places.abs()));
    let rounded = match places {
        ..0 => (number / scale).round_ties_even() * scale,
        // A real this large has no digits in that place.
        _ if (number * scale).abs() >= (1_u64 << 53) as f64 => number,
        _ => (number * scale).round_ties_even() / scale,
    };
    match value {
        Value::Int(whole) if places >= 0 => Ok(Value::Int(whole)),
        Value::Int(_) => Value::Real(rounded).as_i64().map(Value::Int).ok_or(Stop::Error),
        _ => Ok(Value::Real(rounded + 0.0)),
    }
}

/// Text that sorts as the numbers in the id do, so that `9.0` is before `10.2` and `10.10`.
///
/// Each run of digits is put behind its length. A zero byte and the id itself follow, for [`id_of_order`].
pub(super) fn id_order<'a>(ev: &mut Evaluator<'a>, id: Value<'a>) -> Returned<'a> {
    let Value::Str(id) = id else { return Ok(id) };
    let order = ev.build(|_, out| {
        for run in id.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            if run[0].is_ascii_digit() {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                out.extend([b'0', b'!' + digits.len().min(30) as u8]);
                out.extend_from_slice(digits);
            } else {
                out.extend(run.iter().map(|&byte| byte.max(1)));
            }
        }
        out.push(0);
        out.extend_from_slice(id);
        Ok(())
    });
    order.map(Value::Str)
}

pub(super) fn id_of_order(order: Value<'_>) -> Returned<'_> {
    let Value::Str(order) = order else { return Ok(order) };
    Ok(Value::Str(&order[memchr::memchr(0, order).ok_or(Stop::Error)? + 1..]))
}
