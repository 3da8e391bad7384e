//! The start of an event: `005 (041.000.000) 2024-03-05 09:05:00`.

use std::ops::Range;

use base::simd::window;

use super::byte_pattern::BytePattern;
use super::date;
use super::text::integer;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Header {
    pub code: usize,
    pub start: usize,
    /// Where the date starts.
    pub date: usize,
}

impl Header {
    pub fn parse(text: &[u8], start: usize) -> Option<Header> {
        let (code, rest) = text.get(start..)?.split_first_chunk::<5>()?;
        let mut rest = is_code(code).then_some(rest)?;
        for separator in [&b"."[..], b".", b") "] {
            rest = integer(rest)?.1.strip_prefix(separator)?;
        }
        date::is_date(rest).then(|| Header { code: code_of(code), start, date: text.len() - rest.len() })
    }

    /// Every header in `text[within]`, at the start of a line or not.
    pub fn find_all(text: &[u8], within: Range<usize>) -> impl Iterator<Item = Header> {
        let parens = memchr::memchr_iter(b'(', &text[within.clone()]);
        parens
            .filter_map(move |paren| Header::parse(&text[..within.end], within.start + paren.checked_sub(4)?))
    }

    pub fn starts_line(&self, text: &[u8]) -> bool {
        let indentation = |byte: &&u8| matches!(byte, b' ' | b'\t') || !byte.is_ascii();
        matches!(text[..self.start].iter().rev().find(|byte| !indentation(byte)), None | Some(b'\n'))
    }

    /// Whether its ids end as `.xxx)`, as all do that HTCondor writes.
    pub fn has_sign(&self, text: &[u8]) -> bool {
        text[self.date - ".000) ".len()] == b'.'
    }
}

/// Whether `text` starts as a header does.
pub fn is_code(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b' ', b'(', ..])
}

#[inline(always)]
fn code_of(digits: &[u8]) -> usize {
    digits[..3].iter().fold(0, |code, digit| code * 10 + usize::from(digit & 15))
}

/// Reads the headers that have a sign. Nearly every one differs from the last only in which digits it has.
pub struct Headers {
    last: BytePattern<64>,
    date: usize,
}

impl Headers {
    pub const NEW: Headers =
        Headers { last: BytePattern::new(b"000 (000.000.000) 0000-00-00 00:00:00"), date: 18 };

    #[inline(always)]
    pub fn read(&mut self, text: &[u8], start: usize) -> Option<Header> {
        let fits = text[start..].first_chunk().is_some_and(|line| self.last.fits(line));
        let date = if fits { self.date } else { self.learn(text, start)? };
        Some(Header { code: code_of(&text[start..]), start, date: start + date })
    }

    /// Gives the distance from the start of the header to its date.
    #[inline(never)]
    fn learn(&mut self, text: &[u8], start: usize) -> Option<usize> {
        let header = Header::parse(text, start).filter(|header| header.has_sign(text))?;
        let date = header.date - start;
        if let length @ ..=64 = date + date::fixed_length(&text[header.date..]) {
            *self = Headers { last: BytePattern::like(&window(text, start), length as u8), date };
        }
        Some(date)
    }
}
