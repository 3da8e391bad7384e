//! Reading and printing numbers as HTCondor and the C library do.

use std::io::Write;

use crate::lexer::is_space;
use crate::{Syntax, Value};

/// Reads the number literal that starts `text`, returning it with its length.
/// An integer too large for 64 bits becomes a real.
pub(crate) fn scan_number(text: &[u8]) -> Option<(Value<'static>, usize)> {
    let after_digits = |at: usize| at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let some_digits = |at: usize| Some(after_digits(at)).filter(|&end| end > at);

    let start = usize::from(text.first() == Some(&b'-'));
    let whole_end = after_digits(start);
    let mut end = whole_end;
    if text.get(end) == Some(&b'.') {
        end = some_digits(end + 1)?;
    }
    if end == start {
        return None;
    }
    match text[end..] {
        [b'e' | b'E', b'+' | b'-', ..] => end = some_digits(end + 2)?,
        [b'e' | b'E', ..] => end = some_digits(end + 1)?,
        _ => {}
    }
    if end == whole_end {
        if matches!(text[start..end], [b'0', _, ..]) {
            return None;
        }
        if let Some(value) = parse_integer(&text[..end]) {
            return Some((Value::Int(value), end));
        }
    }
    Some((Value::Real(fast_float2::parse(&text[..end]).ok()?), end))
}

/// Decodes the commonest literals, `123` and `123.45`, if all of `text` is one and it is short.
#[inline]
pub(crate) fn short_number(text: &[u8]) -> Option<Value<'static>> {
    // Up to 15 digits and their power of ten are exact as reals, so one division rounds correctly.
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    #[inline]
    fn digits(mut value: i64, mut text: &[u8]) -> (i64, &[u8]) {
        while let [digit @ b'0'..=b'9', rest @ ..] = text {
            value = value * 10 + i64::from(digit - b'0');
            text = rest;
        }
        (value, text)
    }

    if text.len() > 16 || matches!(text, [] | [b'.', ..] | [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    match digits(0, text) {
        (whole, []) => Some(Value::Int(whole)),
        (whole, [b'.', fraction @ ..]) if !fraction.is_empty() => match digits(whole, fraction) {
            (scaled, []) => Some(Value::Real(scaled as f64 / POWERS.get(fraction.len())?)),
            _ => None,
        },
        _ => None,
    }
}

/// An optional sign and decimal digits, and nothing else.
pub(crate) fn parse_integer(text: &[u8]) -> Option<i64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// Prints a real: `%.16G` with `.0` after a whole number in old syntax, `%.15E` in new.
pub fn write_real(value: f64, syntax: Syntax, out: &mut Vec<u8>) {
    if !value.is_finite() {
        let name = if value.is_nan() {
            "NaN"
        } else if value > 0.0 {
            "INF"
        } else {
            "-INF"
        };
        return append(out, format_args!("real(\"{name}\")"));
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    let value = value.abs();
    if value == 0.0 {
        out.extend_from_slice(b"0.0");
    } else if syntax == Syntax::New {
        let (digits, exponent) = significant_digits(value, 16);
        write_scientific(itoa::Buffer::new().format(digits), exponent, out);
    } else if value < 1e16 && value as u64 as f64 == value {
        out.extend_from_slice(itoa::Buffer::new().format(value as u64).as_bytes());
        out.extend_from_slice(b".0");
    } else {
        let start = out.len();
        write_general(value, 16, out);
        if out[start..].iter().all(u8::is_ascii_digit) {
            out.extend_from_slice(b".0");
        }
    }
}

/// C's `%.*G` for a positive, finite value.
pub(crate) fn write_general(value: f64, precision: u32, out: &mut Vec<u8>) {
    let (digits, exponent) = significant_digits(value, precision);
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits);
    match exponent {
        -4..0 => {
            out.extend_from_slice(&b"0.000"[..(1 - exponent) as usize]);
            out.extend_from_slice(digits.trim_end_matches('0').as_bytes());
        }
        0.. if exponent < precision as i32 => {
            let (whole, fraction) = digits.split_at(exponent as usize + 1);
            write_decimal(whole, fraction.trim_end_matches('0'), out);
        }
        _ => write_scientific(digits.trim_end_matches('0'), exponent, out),
    }
}

fn write_scientific(digits: &str, exponent: i32, out: &mut Vec<u8>) {
    write_decimal(&digits[..1], &digits[1..], out);
    append(out, format_args!("E{exponent:+03}"));
}

fn write_decimal(whole: &str, fraction: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(whole.as_bytes());
    if !fraction.is_empty() {
        out.push(b'.');
        out.extend_from_slice(fraction.as_bytes());
    }
}

/// The first `count` (at most 16) digits of a positive value, rounded half to even, and the power
/// of ten of the first.
fn significant_digits(value: f64, count: u32) -> (u64, i32) {
    if count == 16 && (1e-3..1e15).contains(&value) {
        return sixteen_digits(value);
    }
    let text = format!("{value:.*e}", count as usize - 1);
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    let digits = mantissa.bytes().filter(u8::is_ascii_digit);
    (digits.fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0')), exponent.parse().unwrap_or(0))
}

/// Between 1e-3 and 1e15 the scaled mantissa fits 128 bits, so the digits are exact and cheap.
fn sixteen_digits(value: f64) -> (u64, i32) {
    let bits = value.to_bits();
    let mantissa = u128::from(bits & ((1 << 52) - 1) | 1 << 52);
    let shift = 1075 - (bits >> 52) as u32;
    let mut exponent = (value as u64).checked_ilog10().map_or(-3, |power| power as i32);
    loop {
        let scaled = mantissa * u128::from(10_u64.pow((15 - exponent) as u32));
        let odd = scaled >> shift & 1;
        let digits = (scaled + (1 << (shift - 1)) - 1 + odd) >> shift;
        if digits < 10_u128.pow(16) {
            return (digits as u64, exponent);
        }
        exponent += 1;
    }
}

pub(crate) fn append(out: &mut Vec<u8>, text: std::fmt::Arguments<'_>) {
    out.write_fmt(text).expect("writing to a vector cannot fail");
}

/// The number that starts `text`, by the rules of C's `strtod`, except that an integer stays exact.
pub(crate) fn leading_number(text: &[u8]) -> Option<Value<'static>> {
    let text = &text[text.iter().take_while(|&&byte| is_space(byte)).count()..];
    let (sign, unsigned) = match text {
        [b'-', rest @ ..] => (-1.0, rest),
        [b'+', rest @ ..] | rest => (1.0, rest),
    };
    if let [b'0', b'x' | b'X', digits @ ..] = unsigned {
        return Some(Value::Real(sign * leading_hexadecimal(digits)));
    }
    let (real, len) = fast_float2::parse_partial(text).ok()?;
    let negative_zero = real == 0.0 && sign < 0.0;
    Some(parse_integer(&text[..len]).filter(|_| !negative_zero).map_or(Value::Real(real), Value::Int))
}

fn leading_hexadecimal(text: &[u8]) -> f64 {
    let digits = text.iter().map_while(|&digit| char::from(digit).to_digit(16));
    digits.fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit))
}
