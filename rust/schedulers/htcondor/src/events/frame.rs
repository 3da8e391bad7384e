//! Finds the events of a classic log, and what is damaged, without reading their bodies.
//!
//! An event is a [`Header`], more text, and a line of `...`. A vector pass finds the dots and counts the
//! signs: NULs, and `.xxx)`, which ends a job id. An ordinary event has one sign, in its header. Anything
//! else, such as a header that follows a torn write in mid-line, goes to [`Framer::salvage`].

use std::ops::Range;

use base::simd::{Kernel, Simd, dispatch};

use super::header::{Header, Headers};
use super::text::split_line;

/// So many blocks are scanned before their dots are used, and are then still in the first-level cache.
const RUN: usize = 128;
/// How far a sign reaches past its first byte.
const REACH: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    pub header: Header,
    /// Where the closing line starts.
    pub body_end: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parsed {
    Event(Frame),
    Damaged(usize, &'static str),
    Unfinished(usize),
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

impl<F: FnMut(Parsed)> Framer<'_, F> {
    #[inline(always)]
    pub fn run(self) {
        let outline = dispatch(Outliner(self.text));
        self.follow(outline);
    }

    #[inline(always)]
    pub(super) fn follow(mut self, Outline { frames, has_other_signs }: Outline) {
        let (text, mut start) = (self.text, 0);
        for frame in &frames {
            let stretch = start..frame.body_end;
            if frame.header.date != NO_HEADER && !(has_other_signs && signs(&text[stretch.clone()]) != 1) {
                (self.found)(Parsed::Event(*frame));
            } else {
                self.salvage(stretch, Some(frame.end));
            }
            start = frame.end;
        }
        if start < text.len() {
            self.salvage(start..text.len(), None);
        }
    }
}

/// In place of [`Header::date`].
const NO_HEADER: usize = 0;

/// What leads up to each closing line.
pub(super) struct Outline {
    frames: Vec<Frame>,
    /// There are more signs than those of the frames' headers.
    has_other_signs: bool,
}

pub(super) struct Outliner<'t>(pub &'t [u8]);

impl Kernel for Outliner<'_> {
    type Output = Outline;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Outline {
        let (text, mut headers) = (self.0, Headers::NEW);
        let (mut frames, mut start, mut headless) = (Vec::with_capacity(text.len() / 128), 0, 0);
        let signs = scan(
            simd,
            text,
            #[inline(always)]
            |dots| {
                let Some(Range { start: body_end, end }) = closing_line(text, dots) else { return };
                let header = headers.read(text, start).unwrap_or_else(|| {
                    headless += 1;
                    Header { date: NO_HEADER, ..Header::default() }
                });
                frames.push(Frame { header, body_end, end });
                start = end;
            },
        );
        Outline { has_other_signs: signs != frames.len() - headless, frames }
    }
}

#[inline(never)]
fn signs(text: &[u8]) -> usize {
    struct Counter<'t>(&'t [u8]);

    impl Kernel for Counter<'_> {
        type Output = usize;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> usize {
            scan(simd, self.0, |_| {})
        }
    }
    dispatch(Counter(text))
}

/// Finds two of the dots of each `...`, among some other pairs of dots, and counts the signs.
#[inline(always)]
fn scan<S: Simd>(simd: S, text: &[u8], mut found: impl FnMut(usize)) -> usize {
    let (mut at, mut signs, mut marks) = (0, 0, [(0, 0); RUN]);
    while at < text.len() {
        let mut padded = [b' '; 64 + REACH];
        let mut run = &text[at..text.len().min(at + RUN * 64 + REACH)];
        if run.len() < padded.len() {
            padded[..run.len()].copy_from_slice(run);
            run = &padded;
        }
        let (mut counts, mut marked) = ([0_u8; 64], 0);
        for (block, ahead) in run.as_chunks::<64>().0.iter().zip(run[REACH..].as_chunks::<64>().0) {
            for lane in 0..64 {
                let is_sign = (block[lane] == b'.') & (ahead[lane] == b')') | (block[lane] == 0);
                counts[lane] = counts[lane].wrapping_add(is_sign.into());
            }
            // Wherever the blocks part three dots, two of them are in one block.
            let dots = simd.equal(block, b'.');
            let pairs = dots & dots >> 1;
            // A mark is written even when there is none to keep, because that branch could not be predicted.
            marks[marked % RUN] = (at, pairs);
            marked += usize::from(pairs != 0);
            at += 64;
        }
        signs += total(counts);
        for &(block, pairs) in &marks[..marked] {
            let mut firsts = pairs & !(pairs << 1);
            while firsts != 0 {
                found(block + firsts.trailing_zeros() as usize);
                firsts &= firsts - 1;
            }
        }
    }
    signs
}

/// Out of line, where it is added up in words and not taken out of its vectors a byte at a time.
#[inline(never)]
fn total(counts: [u8; 64]) -> usize {
    const EVEN: u64 = 0x00ff_00ff_00ff_00ff;
    let words = counts.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    let quarters: u64 = words.map(|word| (word & EVEN) + (word >> 8 & EVEN)).sum();
    (quarters.wrapping_mul(0x0001_0001_0001_0001) >> 48) as usize
}

/// The line that has two dots at `at`, with its line end, if it closes an event.
#[inline(always)]
fn closing_line(text: &[u8], at: usize) -> Option<Range<usize>> {
    match text.get(at.wrapping_sub(1)..).and_then(<[u8]>::first_chunk::<6>) {
        Some(line) if line.starts_with(b"\n...\n") => Some(at..at + 4),
        Some(b"\n...\r\n") => Some(at..at + 5),
        _ => unusual_closing_line(text, at),
    }
}

#[inline(never)]
fn unusual_closing_line(text: &[u8], pair: usize) -> Option<Range<usize>> {
    let at = pair - usize::from(text[..pair].ends_with(b"."));
    let start = text[..at].iter().rposition(|&byte| byte != b' ').map_or(0, |before| before + 1);
    if start > 0 && text[start - 1] != b'\n' {
        return None;
    }
    let (line, rest) = split_line(&text[start..]);
    is_closing(line).then_some(start..text.len() - rest.len())
}

#[cfg(test)]
impl<F: FnMut(Parsed)> Framer<'_, F> {
    /// The same results, found a line at a time.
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
