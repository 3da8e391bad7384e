//! One vector pass over a chunk: where its lines are, and a one-byte hash of each attribute's name.
//! Finding an attribute is then a search of about 150 bytes, and nothing else in the ad is decoded.

use std::ops::Range;

use classad::{Arena, Syntax};

use super::line::{Line, looks_whole};
use crate::vector::{self, Kernel, Simd, push_bits, push_masks, window};

/// The tag of a line that is not `Name = value` in the usual spacing, with a value that looks whole.
pub const UNUSUAL: u8 = 0;

#[derive(Debug, PartialEq)]
pub struct Index {
    /// Where each line starts, and where one after the last would.
    starts: Vec<u32>,
    pub tags: Vec<u8>,
    /// The lengths of the names, or 255 for longer ones.
    name_lens: Vec<u8>,
}

#[inline(always)]
pub fn tag(first: u8, last: u8, len: usize) -> u8 {
    ((first & 31) * 8).wrapping_add(last & 31).wrapping_add((len as u8).wrapping_mul(37)).max(1)
}

impl Index {
    /// The lines of `text` from `start` on.
    pub fn of(text: &[u8], start: usize) -> Index {
        vector::dispatch(Indexer { text, start })
    }

    #[inline]
    pub fn start(&self, line: usize) -> usize {
        self.starts[line] as usize
    }

    /// A line without its `\n`.
    #[inline]
    pub fn span(&self, line: usize) -> Range<usize> {
        self.start(line)..self.start(line + 1) - 1
    }

    /// The name and the value of a line that has a tag.
    #[inline(always)]
    pub fn attribute<'a>(&self, text: &'a [u8], line: usize) -> (&'a [u8], &'a [u8]) {
        let text = &text[self.span(line)];
        let name_len = match self.name_lens[line] {
            u8::MAX => memchr::memchr(b' ', text).unwrap_or(0),
            len => usize::from(len),
        };
        let (name, rest) = text.split_at(name_len);
        (name, rest.get(3..).unwrap_or_default().trim_ascii_end())
    }

    /// Tags an unusual line if all that is unusual is a long name or the look of a valid value.
    pub fn admit(&mut self, line: usize, text: &[u8], arena: &Arena) -> bool {
        let Line::Attribute { name, value } = Line::of(text) else { return false };
        let spaced = text.strip_prefix(name).and_then(|rest| rest.strip_prefix(b" = "));
        let admitted = spaced.is_some_and(|rest| rest.starts_with(value)) && is_whole(value, arena);
        if admitted {
            self.tags[line] = tag(name[0], name[name.len() - 1], name.len());
            self.name_lens[line] = u8::try_from(name.len()).unwrap_or(u8::MAX);
        }
        admitted
    }
}

pub fn is_whole(value: &[u8], arena: &Arena) -> bool {
    let (Some(&first), Some(&last)) = (value.first(), value.last()) else { return false };
    looks_whole(first, last) || arena.parse(value, Syntax::Old).is_ok()
}

#[derive(Clone, Copy)]
pub struct Indexer<'a> {
    pub text: &'a [u8],
    pub start: usize,
}

impl Kernel for Indexer<'_> {
    type Output = Index;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Index {
        let Indexer { text, start } = self;
        let starts = line_starts(simd, &text[start..], start as u32);
        let lines = starts.len() - 1;
        let (mut tags, mut name_lens) = (Vec::with_capacity(lines), Vec::with_capacity(lines));
        let mut samples = Samples { edges: [0; _], name_lens: [0; _], name_ends: [0; _] };
        for first in (0..lines).step_by(BATCH) {
            // One start more than there are lines: it shows how the last of them ends.
            let batch = &starts[first..=lines.min(first + BATCH)];
            samples.take_all(simd, text, batch);
            tags.extend_from_slice(&samples.tags()[..batch.len() - 1]);
            name_lens.extend_from_slice(&samples.name_lens[..batch.len() - 1]);
        }
        Index { starts, tags, name_lens }
    }
}

#[inline(always)]
fn line_starts<S: Simd>(simd: S, text: &[u8], base: u32) -> Vec<u32> {
    let mut starts = Vec::with_capacity(text.len() / 24);
    starts.push(base);
    let (blocks, _) = text.as_chunks::<64>();
    push_masks::<4>(
        blocks,
        base + 1,
        &mut starts,
        #[inline(always)]
        |block| simd.equal(block, b'\n'),
    );
    let rest = blocks.len() * 64;
    push_bits::<4>(simd.equal(&window(text, rest), b'\n'), base + rest as u32 + 1, &mut starts);
    if text.last().is_some_and(|&last| last != b'\n') {
        starts.push(base + text.len() as u32 + 1);
    }
    starts
}

const BATCH: usize = 256;

/// A line's start, with the end of the line before it and room for a name of 64 bytes and what follows.
type Around = [u8; BEHIND + 72];
const BEHIND: usize = 3;

/// The few bytes of each line that decide its tag. Gathering them first lets the compiler vectorize the
/// decision, which is a fifth faster than deciding line by line.
struct Samples {
    /// The two bytes before the previous line's `\n`, the `\n`, and this line's first byte.
    edges: [u32; BATCH + 1],
    name_lens: [u8; BATCH + 1],
    /// The name's last byte, the three after it, and the start of the value.
    name_ends: [u64; BATCH + 1],
}

impl Samples {
    #[inline(always)]
    fn take_all<S: Simd>(&mut self, simd: S, text: &[u8], starts: &[u32]) {
        let starts = &starts[..starts.len().min(BATCH + 1)];
        for (line, &start) in starts.iter().enumerate() {
            let place = (start as usize).checked_sub(BEHIND);
            match place.and_then(|place| text.get(place..place + size_of::<Around>())?.first_chunk()) {
                Some(around) => self.take(line, around, name_len(simd, around, 0)),
                None => self.name_lens[line] = 32,
            }
        }
        // Long names and the very ends of the text are rare, and would slow down that loop for all.
        let mut line = 0;
        while let Some(skipped) = memchr::memchr(32, &self.name_lens[line..starts.len()]) {
            line += skipped;
            let around = around(text, starts[line] as usize);
            let len = name_len(simd, &around, 0);
            self.take(line, &around, if len == 32 { len + name_len(simd, &around, 32) } else { len });
            line += 1;
        }
    }

    #[inline(always)]
    fn take(&mut self, line: usize, around: &Around, name_len: usize) {
        self.edges[line] = u32::from_le_bytes(window(around, 0));
        self.name_lens[line] = name_len as u8;
        self.name_ends[line] = u64::from_le_bytes(window(around, BEHIND + name_len - 1));
    }

    #[inline(always)]
    fn tags(&self) -> [u8; BATCH] {
        let (mut tags, mut firsts, mut lasts, mut openers, mut closers) =
            ([0; BATCH], [0; BATCH], [0; BATCH], [0; BATCH], [0; BATCH]);
        for line in 0..BATCH {
            let (name_end, line_end) = (self.name_ends[line], self.edges[line + 1]);
            let spaced = (name_end as u32) >> 8 == u32::from_le_bytes(*b" = \0");
            openers[line] = if spaced { (name_end >> 32) as u8 } else { 0 };
            closers[line] = if (line_end >> 8) as u8 == b'\r' { line_end } else { line_end >> 8 } as u8;
            (firsts[line], lasts[line]) = ((self.edges[line] >> 24) as u8, name_end as u8);
        }
        for line in 0..BATCH {
            let len = self.name_lens[line];
            let usual = (len > 0) & looks_whole(openers[line], closers[line]);
            tags[line] = if usual { tag(firsts[line], lasts[line], len.into()) } else { UNUSUAL };
        }
        tags
    }
}

/// Up to 32 bytes of a name, from `skip` bytes in. Spaces, quotes, stars and control bytes all sort below
/// the digits, so any of them ends it.
#[inline(always)]
fn name_len<S: Simd>(simd: S, around: &Around, skip: usize) -> usize {
    simd.below(&window(around, BEHIND + skip), b'0').trailing_zeros() as usize
}

#[inline(always)]
fn around(text: &[u8], start: usize) -> Around {
    match start.checked_sub(BEHIND) {
        Some(place) => window(text, place),
        None => std::array::from_fn(|at| text.get((start + at).wrapping_sub(BEHIND)).copied().unwrap_or(0)),
    }
}
