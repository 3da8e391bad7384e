//! Columns, numbers and lists as the C tools write them. A width counts bytes.

use std::io::Write;

#[inline]
pub fn pad(count: usize, byte: u8, out: &mut Vec<u8>) {
    out.resize(out.len() + count, byte);
}

/// As `%-*s`.
#[inline]
pub fn padded(text: &[u8], width: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(text);
    pad(width.saturating_sub(text.len()), b' ', out);
}

/// As `%-*.*s`: exactly `width` bytes.
pub fn fitted(text: &[u8], width: usize, out: &mut Vec<u8>) {
    padded(&text[..text.len().min(width)], width, out);
}

/// Formats like `%*.*f`. It rounds exactly as Rust's formatter does, in a tenth of the time.
#[inline]
pub fn decimal(value: f64, width: usize, places: usize, out: &mut Vec<u8>) {
    let mut text = [b' '; 32];
    let Some(mut units) = last_place_units(value.abs(), places).filter(|_| width <= text.len()) else {
        _ = write!(out, "{value:width$.places$}");
        return;
    };
    let (mut start, mut digits) = (text.len(), 0);
    let mut prepend = |byte| {
        start -= 1;
        text[start] = byte;
    };
    while units > 0 || digits <= places {
        prepend(b'0' + (units % 10) as u8);
        (units, digits) = (units / 10, digits + 1);
        if digits == places {
            prepend(b'.');
        }
    }
    if value.is_sign_negative() {
        prepend(b'-');
    }
    out.extend_from_slice(&text[start.min(text.len() - width)..]);
}

/// `magnitude` times ten to the `places`, exactly rounded, with a tie going to the even number.
#[inline]
fn last_place_units(magnitude: f64, places: usize) -> Option<u64> {
    const FRACTION_BITS: u64 = 52;
    let scale = *[1_u64, 10, 100, 1000, 10_000, 100_000, 1_000_000].get(places)?;
    let bits = magnitude.to_bits();
    let significand = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    // magnitude = significand / 2^halvings. By 100 halvings the result is 0, so the shift is capped there.
    let halvings = (1023 + FRACTION_BITS).checked_sub(bits >> FRACTION_BITS).filter(|&n| n > 0)?.min(100);
    let exact = u128::from(significand) * u128::from(scale);
    let is_odd = (exact >> halvings) & 1;
    u64::try_from((exact + (1 << (halvings - 1)) - 1 + is_odd) >> halvings).ok()
}

/// The items of a list that is separated by commas or white space.
pub fn list_items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|byte| *byte == b',' || byte.is_ascii_whitespace()).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn a_decimal_is_what_the_standard_formatter_writes(
            value in prop_oneof![
                prop::num::f64::ANY,
                (any::<i64>(), 0..64, 0..70).prop_map(|(n, cut, power)| (n >> cut) as f64 / 2_f64.powi(power)),
                (-99_999..99_999).prop_map(|n| f64::from(n) / 10_000.0),
            ],
            width in 0..40_usize,
            places in 0..8_usize,
        ) {
            let mut text = Vec::new();
            decimal(value, width, places, &mut text);
            prop_assert_eq!(String::from_utf8(text).unwrap(), format!("{value:width$.places$}"));
        }
    }
}
