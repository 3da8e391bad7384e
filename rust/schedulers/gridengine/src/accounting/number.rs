//! Decimal numbers, eight digits at a time.

use std::ops::Range;

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// A fraction counts in these parts of one.
const MILLIONTHS: u64 = 1_000_000;

/// The bytes that end where a number ends: room for 16 digits, a point and 6 more.
type Window = [u8; 24];

/// The whole part and the fraction of what printf writes for `%d`, `%.3f` and `%f`.
#[inline(always)]
fn printed(text: &[u8], cell: &Range<usize>) -> Option<(u64, u64)> {
    let window: &Window = text.get(..cell.end)?.last_chunk()?;
    let width = cell.end - cell.start;
    let has_places = |places: usize| width > places && window[23 - places] == b'.';
    if has_places(6) {
        Some((whole(window, 7, width - 7)?, digits(window, 0, 6)?))
    } else if has_places(3) {
        Some((whole(window, 4, width - 4)?, digits(window, 0, 3)? * 1000))
    } else {
        Some((whole(window, 0, width)?, 0))
    }
}

/// The value of 1 to 16 digits that are followed by `after` more bytes.
#[inline(always)]
fn whole(window: &Window, after: usize, count: usize) -> Option<u64> {
    match count {
        1..=8 => digits(window, after, count),
        9..=16 => Some(digits(window, after + 8, count - 8)? * 100_000_000 + digits(window, after, 8)?),
        _ => None,
    }
}

/// The same for 1 to 8 digits.
#[inline(always)]
fn digits(window: &Window, after: usize, count: usize) -> Option<u64> {
    let word = u64::from_le_bytes(*window[..24 - after].last_chunk()?);
    let word = (word ^ (ONES * b'0' as u64)) & u64::MAX << (64 - 8 * count);
    let above_nine = (word.wrapping_add(ONES * (0x80 - 10)) | word) & (ONES * 0x80);
    if above_nine == 0 { Some(value(word)) } else { None }
}

/// The number whose 8 digits are the bytes of `word`: neighbours are joined in pairs, three times over.
#[inline(always)]
fn value(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The number in `text[cell]`, correctly rounded, if it is short and has six places or none, as most are.
#[inline(always)]
pub fn commonest_real(text: &[u8], cell: &Range<usize>) -> Option<f64> {
    #[cfg(target_arch = "x86_64")]
    {
        let (window, width): (&Window, _) = (text.get(..cell.end)?.last_chunk()?, cell.end - cell.start);
        match width {
            1..8 => Some(digits(window, 0, width)? as i64 as f64),
            _ => Some(in_ones(base::simd::decimal::millionths(window.last_chunk()?, width)?)),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    usual_real(text, cell)
}

/// Below 2^53 both operands are exact, so the one rounding is that of the division.
#[inline(always)]
fn in_ones(millionths: u64) -> f64 {
    millionths as i64 as f64 / MILLIONTHS as f64
}

/// The number in `text[cell]`, correctly rounded, if it has a usual spelling. Else ask [`any_real`].
#[inline(always)]
pub fn usual_real(text: &[u8], cell: &Range<usize>) -> Option<f64> {
    match printed(text, cell)? {
        (whole, fraction) if whole < (1 << f64::MANTISSA_DIGITS) / MILLIONTHS => {
            Some(in_ones(whole * MILLIONTHS + fraction))
        }
        (whole, 0) => Some(whole as i64 as f64),
        _ => None,
    }
}

/// The number in `text[cell]` without its fraction, if that fits.
#[inline(always)]
pub fn integer(text: &[u8], cell: Range<usize>) -> Option<i64> {
    match printed(text, &cell) {
        Some((whole, _)) => Some(whole as i64),
        None => any_integer(&text[cell]),
    }
}

#[inline(never)]
pub fn any_real(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok()
}

#[inline(never)]
fn any_integer(text: &[u8]) -> Option<i64> {
    let exact = str::from_utf8(text).ok()?.parse().ok();
    exact.or_else(|| any_real(text).filter(|real| real.abs() < i64::MAX as f64).map(|real| real as i64))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(testing::seeded(20_000))]

        #[test]
        fn reals_are_those_of_the_standard_library(
            before in "[0-9.:]{24}",
            number in "-?[0-9]{0,18}(\\.[0-9]{0,8}|\\.[0-9]{6}|\\.0{6})?[-./e]?",
        ) {
            let (text, cell) = (before + &number, 24..24 + number.len());
            let found = usual_real(text.as_bytes(), &cell);
            prop_assert!(commonest_real(text.as_bytes(), &cell).is_none_or(|real| Some(real) == found));
            let found = found.or_else(|| any_real(number.as_bytes()));
            prop_assert_eq!(found.map(f64::to_bits), number.parse().ok().map(f64::to_bits));
        }

        #[test]
        fn integers_lose_only_their_fraction(large in any::<i64>(), shift in 16..64, fraction in "(\\.[0-8]0{0,6})?") {
            let small = large >> shift;
            for (number, expected) in [(large.to_string(), large), (format!("{small}{fraction}"), small)] {
                let text = "1.".repeat(12) + &number;
                prop_assert_eq!(integer(text.as_bytes(), 24..text.len()), Some(expected));
            }
        }
    }
}
