//! Splits a message into its `key=value` pairs.
//!
//! OpenPBS quotes a value that has blanks, with `"`, or with `'` if it holds `"`. Torque quotes nothing, so a word
//! that is no pair continues the value before it.

use std::ops::Range;

use base::simd::{BASELINE, Simd, window};
use memchr::memchr;

/// Where a key and its value lie in the text. The value is without its quotes.
#[derive(Clone)]
pub struct Pair {
    pub key: Range<usize>,
    pub value: Range<usize>,
    is_quoted: bool,
}

pub struct Pairs<'a> {
    /// It may go on past the message, which saves copying the last block.
    text: &'a [u8],
    end: usize,
    blanks: Finder<b' '>,
    signs: Finder<b'='>,
    next_key: Option<Range<usize>>,
}

impl<'a> Pairs<'a> {
    #[inline(always)]
    pub fn new(text: &'a [u8], message: Range<usize>) -> Pairs<'a> {
        let Range { start, end } = message;
        let (blanks, signs) = (Finder::new(text, start), Finder::new(text, start));
        let mut pairs = Pairs { text, end, blanks, signs, next_key: None };
        pairs.next_key = pairs.key_from(start);
        pairs
    }

    /// The key of the first word from `start` on that is a pair.
    #[inline(always)]
    fn key_from(&mut self, mut start: usize) -> Option<Range<usize>> {
        while start < self.end {
            let sign = self.signs.next(self.text, start, self.end);
            let blank = self.blanks.next(self.text, start, self.end);
            if sign < blank && self.text[start].is_ascii_alphabetic() {
                return Some(start..sign);
            }
            start = blank + 1;
        }
        None
    }

    /// Where the quote closes, if the whole of the value at `start` is in quotes.
    #[inline(always)]
    fn closing_quote(&self, start: usize) -> Option<usize> {
        let [quote @ (b'"' | b'\''), inner @ ..] = &self.text[start..self.end] else { return None };
        let length = memchr(*quote, inner)?;
        matches!(inner.get(length + 1), None | Some(b' ')).then_some(start + 1 + length)
    }
}

impl Iterator for Pairs<'_> {
    type Item = Pair;

    #[inline(always)]
    fn next(&mut self) -> Option<Pair> {
        let key = self.next_key.take()?;
        let start = key.end + 1;
        let closing = self.closing_quote(start);
        let blank = self.blanks.next(self.text, closing.unwrap_or(start), self.end);
        self.next_key = self.key_from(blank + 1);
        let end = self.next_key.as_ref().map_or(self.end, |next| next.start - 1);
        let value = match closing {
            Some(closing) => start + 1..closing,
            None if end == blank => start..end,
            None => start..start + self.text[start..end].trim_ascii_end().len(),
        };
        Some(Pair { key, value, is_quoted: closing.is_some() })
    }
}

/// The quoted values in `text`, from `start` on.
pub fn quoted_values(text: &[u8], start: usize) -> impl Iterator<Item = Range<usize>> {
    // The first key of a line has the date before it, and no blank.
    let start = start
        + text[start..].splitn(4, |&byte| byte == b';').take(3).map(|part| part.len() + 1).sum::<usize>();
    Pairs::new(text, start.min(text.len())..text.len()).filter(|pair| pair.is_quoted).map(|pair| pair.value)
}

/// Finds one byte again and again, comparing each block of 64 only once.
struct Finder<const BYTE: u8> {
    block: usize,
    mask: u64,
}

impl<const BYTE: u8> Finder<BYTE> {
    #[inline(always)]
    fn new(text: &[u8], block: usize) -> Self {
        let mask = match text.get(block..).and_then(<[u8]>::first_chunk) {
            Some(bytes) => BASELINE.equal(bytes, BYTE),
            None => BASELINE.equal(&window(text, block), BYTE),
        };
        Finder { block, mask }
    }

    /// The first place of the byte in `from..end`, or else `end`. `from` never goes back.
    #[inline(always)]
    fn next(&mut self, text: &[u8], from: usize, end: usize) -> usize {
        loop {
            let passed = from.saturating_sub(self.block);
            if passed < 64 && self.mask >> passed != 0 {
                return end.min(self.block + passed + (self.mask >> passed).trailing_zeros() as usize);
            }
            if self.block + 64 >= end {
                return end;
            }
            *self = Finder::new(text, from.max(self.block + 64));
        }
    }
}
