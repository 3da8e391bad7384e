//! Values as bytes that compare as the values do, for grouping and sorting.
//!
//! The order is booleans, numbers, text, anything else, then errors and undefined. Equal numbers have
//! equal keys, whether integer or real. Text compares by bytes, so case matters.

use base::simd::window;
use classad::{Arena, Field, Syntax, Value};

const FALSE: u8 = 1;
const TRUE: u8 = 2;
const NUMBER: u8 = 3;
const TEXT: u8 = 4;
const OTHER: u8 = 5;
const ERROR: u8 = 254;
const UNDEFINED: u8 = 255;

/// From here up, not every integer is a real, and the key goes on with the exact integer.
const INEXACT: f64 = (1u64 << 53) as f64;
const SIGN: u64 = 1 << 63;

#[inline]
pub fn push(value: &Value<'_>, key: &mut Vec<u8>) {
    match *value {
        Value::Undefined => key.push(UNDEFINED),
        Value::Error => key.push(ERROR),
        Value::Bool(value) => key.push(if value { TRUE } else { FALSE }),
        Value::Int(value) => push_number(value as f64, value, key),
        Value::Real(value) => {
            push_number(if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }, value as i64, key)
        }
        Value::Str(text) => push_text(TEXT, text, key),
        _ => {
            let mut text = Vec::new();
            value.write(Syntax::New, &mut text);
            push_text(OTHER, &text, key);
        }
    }
}

/// Errors and undefined stay last.
pub fn push_descending(value: &Value<'_>, key: &mut Vec<u8>) {
    let start = key.len();
    push(value, key);
    if key[start] < ERROR {
        key[start..].iter_mut().for_each(|byte| *byte = !*byte);
        key[start] -= 128;
    }
}

#[inline]
fn push_number(real: f64, integer: i64, key: &mut Vec<u8>) {
    key.push(NUMBER);
    key.extend(ordered_bits(real).to_be_bytes());
    if real.abs() >= INEXACT {
        key.extend((integer as u64 ^ SIGN).to_be_bytes());
    }
}

#[inline]
fn ordered_bits(real: f64) -> u64 {
    if real.is_sign_negative() { !real.to_bits() } else { real.to_bits() | SIGN }
}

/// Text ends at a 0, so the bytes 0 and 1 are written as 1 followed by one more than themselves.
#[inline]
fn push_text(tag: u8, text: &[u8], key: &mut Vec<u8>) {
    key.push(tag);
    if text.iter().fold(true, |plain, &byte| plain & (byte > 1)) {
        key.extend_from_slice(text);
    } else {
        key.extend(
            text.iter()
                .flat_map(|&byte| if byte > 1 { [Some(byte), None] } else { [Some(1), Some(byte + 1)] })
                .flatten(),
        );
    }
    key.push(0);
}

/// Takes the first value off an ascending key.
#[inline]
pub fn pop<'a>(key: &mut &'a [u8], arena: &'a Arena) -> Field<'a> {
    let word = |key: &mut &[u8]| {
        key.split_off(..8).and_then(|bytes| bytes.try_into().ok()).map_or(0, u64::from_be_bytes)
    };
    Field::Value(match key.split_off_first().copied().unwrap_or(UNDEFINED) {
        FALSE => Value::Bool(false),
        TRUE => Value::Bool(true),
        NUMBER => {
            let bits = word(key);
            let real = f64::from_bits(if bits & SIGN == 0 { !bits } else { bits ^ SIGN });
            let integer = if real.abs() >= INEXACT { (word(key) ^ SIGN) as i64 } else { real as i64 };
            if integer as f64 == real { Value::Int(integer) } else { Value::Real(real) }
        }
        TEXT => Value::Str(pop_text(key, arena)),
        OTHER => return Field::Text(pop_text(key, arena), Syntax::New),
        ERROR => Value::Error,
        _ => Value::Undefined,
    })
}

fn pop_text<'a>(key: &mut &'a [u8], arena: &'a Arena) -> &'a [u8] {
    let (text, rest) = key.split_at(memchr::memchr(0, key).unwrap_or(0));
    *key = &rest[1..];
    if !text.contains(&1) {
        return text;
    }
    let mut bytes = text.iter().copied();
    let unescaped = std::iter::from_fn(|| {
        bytes.next().and_then(|byte| if byte == 1 { Some(bytes.next()? - 1) } else { Some(byte) })
    });
    bumpalo::collections::Vec::from_iter_in(unescaped, arena.bump()).into_bump_slice()
}

/// The first bytes of a key as numbers, which settle most comparisons without following a pointer. There
/// is room for a number and the position that breaks its ties.
#[inline]
pub fn prefix(key: &[u8]) -> [u64; 3] {
    [0, 8, 16].map(|at| u64::from_be_bytes(window(key, at)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_the_order_and_the_values() {
        let ascending = [
            Value::Bool(false),
            Value::Real(f64::NEG_INFINITY),
            Value::Int(i64::MIN),
            Value::Real(-1.5),
            Value::Int(0),
            Value::Int(1 << 53),
            Value::Int((1 << 53) + 1),
            Value::Real(1e300),
            Value::Str(b""),
            Value::Str(b"\0"),
            Value::Str(b"\x01a"),
            Value::Str(b"Zoe"),
            Value::Str(b"al"),
            Value::Str(b"alice"),
        ];
        let encode = |value, push: fn(&Value<'_>, &mut Vec<u8>)| {
            let mut key = Vec::new();
            push(&value, &mut key);
            key
        };
        for pair in ascending.windows(2) {
            assert!(encode(pair[0], push) < encode(pair[1], push), "{pair:?}");
            assert!(encode(pair[0], push_descending) > encode(pair[1], push_descending), "{pair:?}");
        }
        for value in ascending {
            assert!(encode(value, push_descending) < encode(Value::Undefined, push_descending));
            assert_eq!(
                format!("{:?}", pop(&mut &encode(value, push)[..], &Arena::default())),
                format!("{:?}", Field::Value(value))
            );
        }
        assert_eq!(encode(Value::Real(-0.0), push), encode(Value::Int(0), push));
    }
}
