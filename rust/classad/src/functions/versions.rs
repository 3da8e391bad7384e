//! Comparing version strings, in which runs of digits count as numbers.

use std::cmp::Ordering;

use super::{Returned, Stop, strict};
use crate::Value;
use crate::eval::Evaluator;

pub(super) fn difference<'a>(ev: &mut Evaluator<'a>, left: Value<'a>, right: Value<'a>) -> Result<i64, Stop> {
    Ok(compare(ev.text(left)?, ev.text(right)?))
}

pub(super) fn test<'a>(
    ev: &mut Evaluator<'a>,
    args: &[Value<'a>],
    test: fn(Ordering) -> bool,
) -> Returned<'a> {
    Ok(Value::Bool(test(difference(ev, args[0], args[1])?.cmp(&0))))
}

pub(super) fn in_range<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let bounds = strict(&args[1..])?;
    if args[0].is_undefined() {
        return Err(Stop::Error);
    }
    Ok(Value::Bool(difference(ev, bounds[0], args[0])? <= 0 && difference(ev, args[0], bounds[1])? <= 0))
}

/// Negative, zero or positive. The size is that of the first difference, in bytes or in digits.
fn compare(left: &[u8], right: &[u8]) -> i64 {
    let shared = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let number_start = shared - left[..shared].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    match (number(&left[number_start..]), number(&right[number_start..])) {
        (Some((left_zeros, _)), Some((right_zeros, _))) if left_zeros != right_zeros => {
            right_zeros - left_zeros
        }
        // After leading zeros, digits compare as a fraction does: one by one.
        (Some((0, left_digits)), Some((0, right_digits))) if left_digits != right_digits => {
            left_digits - right_digits
        }
        _ => {
            let signed = |text: &[u8]| text.get(shared).map_or(0, |&byte| i64::from(byte as i8));
            signed(left) - signed(right)
        }
    }
}

/// How many leading zeros and how many digits the number that starts `text` has.
fn number(text: &[u8]) -> Option<(i64, i64)> {
    let digits = &text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()];
    let zeros = digits.split_last()?.1.iter().take_while(|&&digit| digit == b'0').count();
    Some((zeros as i64, digits.len() as i64))
}
