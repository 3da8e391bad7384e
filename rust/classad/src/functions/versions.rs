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
    let shared = common_prefix(left, right);
    let number_start = shared - left[..shared].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let by_number = match (number(&left[number_start..]), number(&right[number_start..])) {
        (Some((left_zeros, left)), Some((right_zeros, right))) => [
            right_zeros as i64 - left_zeros as i64,
            left.len() as i64 - right.len() as i64,
            byte_difference(left, right),
        ],
        _ => [0; 3],
    };
    by_number.into_iter().find(|&difference| difference != 0).unwrap_or_else(|| byte_difference(left, right))
}

/// The count of leading zeros and the other digits of the number that starts `text`.
fn number(text: &[u8]) -> Option<(usize, &[u8])> {
    let digits = &text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()];
    let zeros = digits.split_last()?.1.iter().take_while(|&&digit| digit == b'0').count();
    Some((zeros, &digits[zeros..]))
}

fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}

fn byte_difference(left: &[u8], right: &[u8]) -> i64 {
    let at = common_prefix(left, right);
    let signed = |text: &[u8]| text.get(at).map_or(0, |&byte| i64::from(byte as i8));
    signed(left) - signed(right)
}
