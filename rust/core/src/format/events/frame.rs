//! Finds the events of a classic log, and what is damaged, without reading their bodies.
//!
//! An event is a header, `005 (041.000.000) 2024-03-05 09:05:00 Job terminated.`, more lines, and `...`.
//! A vector pass marks each `...` and each `.xxx)`. The second ends a job id wherever it is, so a header that
//! follows a torn write in mid-line is seen too. Text that holds anything but one header at its start, and no
//! NUL, goes to [`Framer::salvage`].

use std::ops::Range;

use super::date::is_date;
use super::text::{integer, split_line, trim, trim_start};
use crate::vector::{Kernel, Simd, push_bits, window};

/// Marks are made and used in batches, so that the text is still in the first-level cache.
const BATCH_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Header {
    pub code: u16,
    pub start: usize,
    /// Where the date starts.
    pub date: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    pub header: Header,
    /// Where the closing line starts.
    pub body_end: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    Event(Frame),
    Damaged(usize, &'static str),
    Unfinished(usize),
}

impl Header {
    pub fn parse(text: &[u8], start: usize) -> Option<Header> {
        let (code, rest) = text.get(start..)?.split_first_chunk::<5>()?;
        let mut rest = is_code(code).then_some(rest)?;
        for separator in [&b"."[..], b".", b") "] {
            rest = integer(rest)?.1.strip_prefix(separator)?;
        }
        let date = text.len() - rest.len();
        is_date(text, date).then(|| Header { code: code_of(code), start, date })
    }

    /// [`Header::parse`] without a loop, for ids that are not negative and end at `paren`.
    #[inline(always)]
    fn parse_regular<S: Simd>(simd: S, text: &[u8], start: usize, paren: usize) -> Option<Header> {
        let length = paren.wrapping_sub(start);
        // Up to this length no id overflows.
        if !(12..30).contains(&length) {
            return None;
        }
        let line = window::<32>(text, start);
        let digits = simd.below(&line, b'9' + 1) & !simd.below(&line, b'0');
        let first_dot = (!digits & ((1 << length) - 1)) ^ (0b11000 | 1 << (length - 4));
        let at = first_dot.trailing_zeros() as usize;
        let is_regular = first_dot.is_power_of_two()
            && (6..length - 5).contains(&at)
            && line[at] == b'.'
            && line[3..5] == *b" ("
            && line[length + 1] == b' '
            && is_date(text, paren + 2);
        is_regular.then(|| Header { code: code_of(&line), start, date: paren + 2 })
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
}

/// Whether `text` starts as a header does.
pub fn is_code(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b' ', b'(', ..])
}

#[inline(always)]
fn code_of(digits: &[u8]) -> u16 {
    digits[..3].iter().fold(0, |code, digit| code * 10 + u16::from(digit & 15))
}

/// A tab in front makes the dots a reason that somebody gave; spaces come from pasting.
pub fn is_closing(line: &[u8]) -> bool {
    line.trim_ascii_end().strip_suffix(b"...").is_some_and(|indent| indent.iter().all(|&byte| byte == b' '))
}

pub struct Framer<'t, F> {
    pub text: &'t [u8],
    pub starts_file: bool,
    pub ends_file: bool,
    pub found: F,
}

impl<F: FnMut(Piece)> Kernel for Framer<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let text = self.text;
        let find_nul = |from: usize| memchr::memchr(0, &text[from..]).map_or(usize::MAX, |at| from + at);
        let (mut marks, mut earlier_dots) = (Vec::with_capacity(256), 0);
        let (mut start, mut ids, mut paren, mut nul) = (0, 0, 0, find_nul(0));
        for (index, batch) in text.chunks(BATCH_BYTES).enumerate() {
            marks.clear();
            mark(simd, batch, &mut earlier_dots, &mut marks);
            for &mark in &marks {
                let at = index * BATCH_BYTES + mark as usize;
                if text[at] == b')' {
                    (ids, paren) = (ids + 1, at);
                    continue;
                }
                let Some(closing) = closing_line(text, at) else { continue };
                let is_alone = ids == 1 && nul >= closing.end;
                match if is_alone { Header::parse_regular(simd, text, start, paren) } else { None } {
                    Some(header) => {
                        (self.found)(Piece::Event(Frame {
                            header,
                            body_end: closing.start,
                            end: closing.end,
                        }));
                    }
                    None => {
                        self.salvage(start..closing.start, Some(closing.end));
                        nul = if nul < closing.end { find_nul(closing.end) } else { nul };
                    }
                }
                (start, ids) = (closing.end, 0);
            }
        }
        if start < text.len() {
            self.salvage(start..text.len(), None);
        }
    }
}

/// Appends the position of the last byte of each `...` and each `.xxx)`.
#[inline(always)]
fn mark<S: Simd>(simd: S, batch: &[u8], earlier_dots: &mut u64, marks: &mut Vec<u32>) {
    #[inline(always)]
    fn mask<S: Simd>(simd: S, block: &[u8; 64], earlier_dots: &mut u64) -> u64 {
        let dots = simd.equal(block, b'.');
        let earlier = std::mem::replace(earlier_dots, dots);
        let dot_back = |by: u32| dots << by | earlier >> (64 - by);
        (dots & dot_back(1) & dot_back(2)) | (simd.equal(block, b')') & dot_back(4))
    }
    let (blocks, rest) = batch.as_chunks::<64>();
    for (index, block) in blocks.iter().enumerate() {
        push_bits::<2>(mask(simd, block, earlier_dots), index as u32 * 64, marks);
    }
    if !rest.is_empty() {
        push_bits::<2>(mask(simd, &window(rest, 0), earlier_dots), blocks.len() as u32 * 64, marks);
    }
}

/// The line whose third dot is at `at`, with its line end, if it closes an event.
#[inline(always)]
fn closing_line(text: &[u8], at: usize) -> Option<Range<usize>> {
    if at >= 3 && text[at - 3] == b'\n' && text.get(at + 1) == Some(&b'\n') {
        return Some(at - 2..at + 2);
    }
    let start = text[..at - 2].iter().rposition(|&byte| byte != b' ').map_or(0, |before| before + 1);
    if start > 0 && text[start - 1] != b'\n' {
        return None;
    }
    let (line, rest) = split_line(&text[start..]);
    is_closing(line).then_some(start..text.len() - rest.len())
}

impl<F: FnMut(Piece)> Framer<'_, F> {
    /// Sorts out the text between two closing lines. `end` is past the second, if there is one.
    #[inline(never)]
    fn salvage(&mut self, stretch: Range<usize>, end: Option<usize>) {
        let text = self.text;
        let mut open: Option<Header> = None;
        for header in Header::find_all(text, stretch.clone()) {
            match open {
                None => self.before_header(stretch.start, header),
                Some(_) if text[header.date - 6] != b'.' || is_quoted(text, header) => continue,
                Some(earlier) => self.unclosed(earlier, header.start, false),
            }
            open = Some(header);
        }
        let content = trim(&text[stretch.clone()]);
        let at = stretch.end - trim_start(&text[stretch.clone()]).len();
        match (open, end) {
            (Some(header), Some(end)) => self.closed(Frame { header, body_end: stretch.end, end }),
            (Some(header), None) => self.unclosed(header, stretch.end, self.ends_file),
            (None, _) if content.is_empty() => {}
            (None, Some(_)) => {
                (self.found)(Piece::Damaged(at, "the event's first line is missing or damaged"))
            }
            (None, None) if self.ends_file && content[0].is_ascii_digit() && !content.contains(&b'\n') => {
                (self.found)(Piece::Unfinished(at));
            }
            (None, None) => (self.found)(Piece::Damaged(at, STRAY_TEXT)),
        }
    }

    fn before_header(&mut self, start: usize, header: Header) {
        let stray = trim_start(&self.text[start..header.start]);
        let is_title = || header.starts_line(self.text) && !is_code(stray) && !stray.contains(&0);
        if !(stray.is_empty() || (self.starts_file && start == 0 && is_title())) {
            (self.found)(Piece::Damaged(header.start - stray.len(), STRAY_TEXT));
        }
    }

    fn closed(&mut self, frame: Frame) {
        (self.found)(match memchr::memchr(0, &self.text[frame.header.start..frame.body_end]) {
            Some(_) => Piece::Damaged(frame.header.start, "the event holds NUL bytes"),
            None => Piece::Event(frame),
        });
    }

    /// An event that runs into the next header or the end of the text. It is whole if `cat` joined it to
    /// another file without a final newline, or if a word processor made its dots an ellipsis.
    fn unclosed(&mut self, header: Header, end: usize, may_grow: bool) {
        let event = &self.text[header.start..end];
        let event = trim(event.strip_suffix("\u{feff}".as_bytes()).unwrap_or(event));
        let last_line = memchr::memrchr(b'\n', event).map_or(0, |newline| newline + 1);
        if is_closing(&event[last_line..]) || trim(&event[last_line..]) == "…".as_bytes() {
            self.closed(Frame { header, body_end: header.start + last_line, end });
        } else if may_grow && !event.contains(&0) {
            (self.found)(Piece::Unfinished(header.start));
        } else {
            (self.found)(Piece::Damaged(header.start, "the event has no closing `...`"));
        }
    }
}

const STRAY_TEXT: &str = "the text is not part of an event";

/// Whether the header is only text in a string, as in `Note = "see 005 (041.000.000) 03/05 09:05:00"`.
fn is_quoted(text: &[u8], header: Header) -> bool {
    // Bounded, so that a long line full of headers takes linear time.
    let rest = &text[header.date..text.len().min(header.date + 4096)];
    !header.starts_line(text) && split_line(rest).0.trim_ascii_end().ends_with(b"\"")
}

#[cfg(test)]
impl<F: FnMut(Piece)> Framer<'_, F> {
    /// The same pieces, found a line at a time.
    pub fn run_plainly(mut self) {
        let (mut start, mut at) = (0, 0);
        for line in self.text.split_inclusive(|&byte| byte == b'\n') {
            if is_closing(line) {
                self.salvage(start..at, Some(at + line.len()));
                start = at + line.len();
            }
            at += line.len();
        }
        self.salvage(start..at, None);
    }
}
