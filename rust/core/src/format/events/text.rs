//! Small readers for the lines of an event.

use std::ops::Range;

use crate::vector::{Kernel, Simd, dispatch, window};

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

pub struct Lines<'t>(&'t [u8]);

impl<'t> Iterator for Lines<'t> {
    type Item = &'t [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'t [u8]> {
        let (line, rest) = split_line(Some(trim_start(self.0)).filter(|text| !text.is_empty())?);
        self.0 = rest;
        Some(trim_end(line))
    }
}

/// The [`lines`] of a body that has many, with their ends found 64 bytes at a time. `body` is a slice of
/// `text`, so that a vector can be loaded from its last line.
#[inline]
pub fn each_line<'t>(text: &'t [u8], body: &[u8], take: impl FnMut(&'t [u8])) {
    dispatch(EachLine { text, within: range_in(text, body), take });
}

struct EachLine<'t, F> {
    text: &'t [u8],
    within: Range<usize>,
    take: F,
}

impl<'t, F: FnMut(&'t [u8])> Kernel for EachLine<'t, F> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let (mut start, mut block) = (self.within.start, self.within.start);
        let mut ends = simd.equal(&window(self.text, block), b'\n');
        while start < self.within.end {
            while ends == 0 && block + 64 < self.within.end {
                block += 64;
                ends = simd.equal(&window(self.text, block), b'\n');
            }
            let end = self.within.end.min(block + ends.trailing_zeros() as usize);
            if let line @ [_, ..] = trim_end(trim_start(&self.text[start..end])) {
                (self.take)(line);
            }
            (start, ends) = (end + 1, ends & ends.wrapping_sub(1));
        }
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
    let at = memchr::memchr_iter(separator[0], text).find(|&at| text[at..].starts_with(separator))?;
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
pub fn assignment(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = line.iter().position(|&byte| !(byte.is_ascii_alphanumeric() || byte == b'_'))?;
    let (name, rest) = line.split_at(length);
    Some((name, after(trim_start(rest), "=")?)).filter(|_| length > 0)
}
