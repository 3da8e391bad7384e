//! Decimal numbers, eight digits at a time.

use std::ops::Range;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The fraction of a [`Decimal`] counts in these parts of one.
const PARTS: u64 = POWERS_OF_TEN[8];

/// The spelling that nearly every number has: 1 to 16 digits, then perhaps a point and up to 8 more.
struct Decimal {
    whole: u64,
    fraction: u64,
}

impl Decimal {
    /// Reads whole words, which may reach past `cell`, so `None` also means that `text` ends too soon.
    #[inline(always)]
    fn read(text: &[u8], cell: &Range<usize>) -> Option<Self> {
        let bytes: &[u8; 32] = text.get(cell.start..)?.first_chunk()?;
        let (word, mut length) = digits(bytes, 0)?;
        if length == 0 {
            return None;
        }
        let mut whole = value(word << (64 - 8 * length));
        if length == 8 {
            let (word, more) = digits(bytes, 8)?;
            whole = whole * POWERS_OF_TEN[more] + value(word.unbounded_shl(64 - 8 * more as u32));
            length += more;
        }
        let width = cell.end - cell.start;
        if length == width {
            return Some(Self { whole, fraction: 0 });
        }
        let (word, places) = digits(bytes, length + 1)?;
        // Zeros take the place of the bytes after the last digit, which scales the fraction to PARTS.
        let fraction = value(word & !u64::MAX.unbounded_shl(8 * places as u32));
        (bytes[length] == b'.' && length + 1 + places == width).then_some(Self { whole, fraction })
    }
}

/// The 8 bytes from `at` as digit values, and how many of them, from the first, are digits.
#[inline(always)]
fn digits(bytes: &[u8; 32], at: usize) -> Option<(u64, usize)> {
    let word = u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?) ^ (ONES * u64::from(b'0'));
    let above_nine = (word.wrapping_add(ONES * (0x80 - 10)) | word) & (ONES * 0x80);
    Some((word, above_nine.trailing_zeros() as usize / 8))
}

/// The number whose 8 digits are the bytes of `word`: neighbours are joined in pairs, three times over.
#[inline(always)]
fn value(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The number in `text[cell]`, correctly rounded.
#[inline(always)]
pub fn real(text: &[u8], cell: Range<usize>) -> Option<f64> {
    match Decimal::read(text, &cell) {
        // Both operands are exact, so the one rounding is that of the division.
        Some(Decimal { whole, fraction }) if whole < (1 << f64::MANTISSA_DIGITS) / PARTS => {
            Some((whole * PARTS + fraction) as i64 as f64 / PARTS as f64)
        }
        Some(Decimal { whole, fraction: 0 }) => Some(whole as i64 as f64),
        _ => any_real(&text[cell]),
    }
}

/// The number in `text[cell]` without its fraction, if that fits.
#[inline(always)]
pub fn integer(text: &[u8], cell: Range<usize>) -> Option<i64> {
    match Decimal::read(text, &cell) {
        Some(decimal) => Some(decimal.whole as i64),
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
        #![proptest_config(crate::seeded(20_000))]

        #[test]
        fn reals_are_those_of_the_standard_library(
            number in "-?[0-9]{0,19}(\\.[0-9]{0,10}|\\.0{6})?[-./e]?",
            after in "([:\n,][0-9.:]{0,40})?",
        ) {
            let found = real(format!("7{number}{after}").as_bytes(), 1..1 + number.len());
            prop_assert_eq!(found.map(f64::to_bits), number.parse().ok().map(f64::to_bits));
        }

        #[test]
        fn integers_lose_only_their_fraction(whole in any::<i64>(), shift in 12..64, fraction in "(\\.[0-8]0{5})?") {
            for (number, expected) in [(whole.to_string(), whole), (format!("{}{fraction}", whole >> shift >> 4), whole >> shift >> 4)] {
                let text = format!("{number}:{}", "1".repeat(40));
                prop_assert_eq!(integer(text.as_bytes(), 0..number.len()), Some(expected));
            }
        }
    }
}
