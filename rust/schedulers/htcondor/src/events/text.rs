//! Small readers for the lines of an event.

use std::ops::Range;

/// Where `part`, a slice of `text`, is in it.
#[inline]
pub fn range_in(text: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// The first line, without its line end, and the text after it.
#[inline(always)]
pub fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let (line, rest) = match memchr::memchr(b'\n', text) {
        Some(end) => (&text[..end], &text[end + 1..]),
        None => (text, &text[text.len()..]),
    };
    (line.strip_suffix(b"\r").unwrap_or(line), rest)
}

/// The lines with their indentation, which pasting does not always keep.
pub fn raw_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let line;
        (line, text) = (!text.is_empty()).then(|| split_line(text))?;
        Some(line)
    })
}

/// The lines that are not blank, trimmed.
#[inline]
pub fn lines(text: &[u8]) -> Lines<'_> {
    Lines(text)
}

/// Holds the text that is left.
pub struct Lines<'t>(pub &'t [u8]);

impl<'t> Iterator for Lines<'t> {
    type Item = &'t [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'t [u8]> {
        let (line, rest) = split_line(Some(trim_start(self.0)).filter(|text| !text.is_empty())?);
        self.0 = rest;
        Some(trim_end(line))
    }
}

/// Without surrounding white space, including the no-break spaces with which web pages indent.
#[inline]
pub fn trim(text: &[u8]) -> &[u8] {
    trim_end(trim_start(text))
}

#[inline(always)]
pub fn trim_end(text: &[u8]) -> &[u8] {
    let mut text = text.trim_ascii_end();
    while let [rest @ .., 0xc2, 0xa0] = text {
        text = rest.trim_ascii_end();
    }
    text
}

#[inline(always)]
pub fn trim_start(mut text: &[u8]) -> &[u8] {
    loop {
        match text.trim_ascii_start() {
            [0xc2, 0xa0, rest @ ..] | [0xef, 0xbb, 0xbf, rest @ ..] => text = rest,
            text => return text,
        }
    }
}

/// The trimmed text on either side of the first `separator`.
pub fn split_once<'t>(text: &'t [u8], separator: &str) -> Option<(&'t [u8], &'t [u8])> {
    let separator = separator.as_bytes();
    let at = memchr::memchr_iter(separator[0], text)
        .find(|&at| separator.len() == 1 || text[at..].starts_with(separator))?;
    Some((trim(&text[..at]), trim(&text[at + separator.len()..])))
}

/// The trimmed text after `prefix`.
#[inline(always)]
pub fn after<'t>(text: &'t [u8], prefix: &str) -> Option<&'t [u8]> {
    text.strip_prefix(prefix.as_bytes()).map(trim_start)
}

/// The integer that starts `text`, and the text after it.
#[inline(always)]
pub fn integer(text: &[u8]) -> Option<(i64, &[u8])> {
    const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);
    let Some(&word) = text.first_chunk() else { return any_integer(text) };
    // Up to seven digits are read at once, because the end of a loop over them could not be predicted.
    let digits = u64::from_le_bytes(word) ^ (EACH_BYTE * u64::from(b'0'));
    let others = (digits | digits.wrapping_add(EACH_BYTE * (0x7f - 9))) & (EACH_BYTE * 0x80);
    let count @ 1..8 = others.trailing_zeros() as usize / 8 else { return any_integer(text) };
    let ones = digits << (64 - 8 * count);
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, &text[count..]))
}

#[inline(always)]
fn any_integer(text: &[u8]) -> Option<(i64, &[u8])> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let (mut value, mut rest) = (0_i64, digits);
    while let [digit @ b'0'..=b'9', tail @ ..] = rest {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        rest = tail;
    }
    let fits = (1..=18).contains(&(digits.len() - rest.len()));
    fits.then(|| (if digits.len() < text.len() { -value } else { value }, rest))
}

/// The integer that follows `prefix`, and the trimmed text after it.
#[inline(always)]
pub fn integer_after<'t>(text: &'t [u8], prefix: &str) -> Option<(i64, &'t [u8])> {
    integer(after(text, prefix)?).map(|(value, rest)| (value, trim_start(rest)))
}

/// The two sides of `Name = expression`.
#[inline(always)]
pub fn assignment(line: &[u8]) -> Option<(&[u8], &[u8])> {
    static IS_IN_NAME: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    let length = line.iter().position(|&byte| !IS_IN_NAME[usize::from(byte)])?;
    let (name, rest) = line.split_at(length);
    Some((name, after(trim_start(rest), "=")?)).filter(|_| length > 0)
}
