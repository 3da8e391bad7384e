//! Finds the events of a classic log, and what is damaged, without reading their bodies.
//!
//! An event is a header, `005 (041.000.000) 2024-03-05 09:05:00 Job terminated.`, more lines, and `...`.
//! A vector pass finds each `...` and counts the signs between: NULs, and `.xxx)`, which ends a job id. An
//! ordinary event has one sign, in its header. Anything else, such as a header that follows a torn write in
//! mid-line, goes to [`Framer::salvage`].

use std::ops::Range;

use super::date::is_date;
use super::text::{integer, split_line, trim, trim_start};
use crate::vector::{Kernel, Simd, window};

/// Blocks overlap, so that each holds the whole of any sign that starts in its first `STRIDE` bytes.
const STRIDE: usize = 60;

/// How many `...` are found before they are used. Their events are then still in the first-level cache.
const BATCH: usize = 64;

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

    /// [`Header::parse`] without a loop, for ids that are not negative.
    #[inline(always)]
    fn parse_regular<S: Simd>(simd: S, text: &[u8], start: usize) -> Option<Header> {
        let line = text.get(start..)?.first_chunk::<64>()?;
        let ids = line.first_chunk()?;
        let others = !simd.below(ids, b'9' + 1) | simd.below(ids, b'0');
        let after_code = others & !0b11111;
        let first_dot = after_code.trailing_zeros() as usize;
        let second_dot = (after_code & after_code.wrapping_sub(1)).trailing_zeros() as usize;
        // Within this reach no id overflows.
        if !(first_dot > 5 && first_dot + 1 < second_dot && second_dot <= 25) {
            return None;
        }
        let date = second_dot + ".000) ".len();
        let is_regular = (others & 0b11111 == 0b11000)
            & (others >> second_dot & 0b1111 == 1)
            & (line[3..5] == *b" (")
            & (line[first_dot % 32] == b'.')
            & (line[second_dot] == b'.')
            & (line[date - 2..date] == *b") ");
        (is_regular && is_date(line, date)).then(|| Header { code: code_of(line), start, date: start + date })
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
        let mut marks = [Mark::default(); BATCH + 64];
        let (mut scanned, mut start, mut earlier_signs) = (Mark::default(), 0, 0);
        while scanned.at < text.len() {
            let count = mark(simd, text, &mut scanned, &mut marks);
            for &Mark { at, signs } in &marks[..count] {
                let Some(closing) = closing_line(text, at) else { continue };
                let is_ordinary = signs - earlier_signs == 1;
                match if is_ordinary { Header::parse_regular(simd, text, start) } else { None } {
                    Some(header) => {
                        (self.found)(Piece::Event(Frame {
                            header,
                            body_end: closing.start,
                            end: closing.end,
                        }));
                    }
                    None => self.salvage(start..closing.start, Some(closing.end)),
                }
                (start, earlier_signs) = (closing.end, signs);
            }
        }
        if start < text.len() {
            self.salvage(start..text.len(), None);
        }
    }
}

/// A position, and the number of signs up to it.
#[derive(Clone, Copy, Default)]
struct Mark {
    at: usize,
    signs: usize,
}

/// Marks the next batch of `...`, and returns how many there are.
#[inline(always)]
fn mark<S: Simd>(simd: S, text: &[u8], scanned: &mut Mark, marks: &mut [Mark; BATCH + 64]) -> usize {
    let (mut here, mut count) = (*scanned, 0);
    let mut rest = &text[here.at..];
    while let (Some(block), ..BATCH) = (rest.first_chunk(), count) {
        mark_block(simd, block, &mut here, marks, &mut count);
        rest = &rest[STRIDE..];
    }
    if count < BATCH {
        mark_block(simd, &window(rest, 0), &mut here, marks, &mut count);
    }
    *scanned = here;
    count
}

#[inline(always)]
fn mark_block<S: Simd>(
    simd: S,
    block: &[u8; 64],
    here: &mut Mark,
    marks: &mut [Mark; BATCH + 64],
    count: &mut usize,
) {
    const OWN: u64 = (1 << STRIDE) - 1;
    let dots = simd.equal(block, b'.');
    let signs = (dots & simd.equal(block, b')') >> 4 | simd.equal(block, 0)) & OWN;
    let mut triples = dots & dots >> 1 & dots >> 2 & OWN;
    // A mark is written even when there is none to keep, because that branch could not be predicted.
    loop {
        let earlier = signs & (triples ^ triples.wrapping_sub(1));
        marks[*count % marks.len()] = Mark {
            at: here.at + triples.trailing_zeros() as usize,
            signs: here.signs + earlier.count_ones() as usize,
        };
        *count += usize::from(triples != 0);
        triples &= triples.wrapping_sub(1);
        if triples == 0 {
            break;
        }
    }
    *here = Mark { at: here.at + STRIDE, signs: here.signs + signs.count_ones() as usize };
}

/// The line that has `...` at `at`, with its line end, if it closes an event.
#[inline(always)]
fn closing_line(text: &[u8], at: usize) -> Option<Range<usize>> {
    match text.get(at.wrapping_sub(1)..at + 5) {
        Some([b'\n', _, _, _, b'\n', _]) => Some(at..at + 4),
        Some([b'\n', _, _, _, b'\r', b'\n']) => Some(at..at + 5),
        _ => unusual_closing_line(text, at),
    }
}

#[inline(never)]
fn unusual_closing_line(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = text[..at].iter().rposition(|&byte| byte != b' ').map_or(0, |before| before + 1);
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
