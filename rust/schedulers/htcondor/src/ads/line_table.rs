//! One vector pass over a chunk: where its lines are, and two bytes that outline each attribute's name.
//! Finding an attribute is then a search of about 300 bytes, and nothing else in the ad is decoded.

use std::ops::Range;

use base::simd::{self, BASELINE, Kernel, Simd, Windows, push_bits, set_bits, window};
use classad::{Arena, Syntax};

use super::line::{Line, looks_whole};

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
fn tag(first: u8, last: u8) -> u8 {
    ((first & 31) * 8).wrapping_add(last & 31).max(1)
}

/// What the index keeps of a name: its tag and its length. Few names of one ad have the same.
#[derive(Clone, Copy, PartialEq)]
pub struct Outline(u8, u8);

impl Outline {
    #[inline(always)]
    pub fn of(name: &[u8]) -> Outline {
        let [first, last] = [name.first(), name.last()].map(|byte| byte.copied().unwrap_or(0));
        Outline(tag(first, last), u8::try_from(name.len()).unwrap_or(u8::MAX))
    }

    #[inline(always)]
    fn bucket(self) -> usize {
        (usize::from(self.0) + usize::from(self.1) * 167) % NameTable::BUCKETS
    }
}

/// One ad's lines, chained by their outlines. Lines count from 1 at the ad's first, and 0 ends a chain.
pub struct NameTable {
    last: [u16; Self::BUCKETS],
    earlier: [u16; Self::MAX_LINES + 1],
}

impl NameTable {
    const BUCKETS: usize = 512;
    pub const MAX_LINES: usize = 511;

    pub fn of(index: &Index, lines: Range<usize>) -> NameTable {
        let mut table = NameTable { last: [0; _], earlier: [0; _] };
        let outlines = index.tags[lines.clone()].iter().zip(&index.name_lens[lines]);
        for ((&tag, &len), (number, earlier)) in outlines.zip((1..).zip(&mut table.earlier[1..])) {
            *earlier = std::mem::replace(&mut table.last[Outline(tag, len).bucket()], number);
        }
        table
    }

    /// The lines that may have this outline, last first, counted from 0 at the ad's first.
    #[inline(always)]
    pub fn candidates(&self, outline: Outline) -> impl Iterator<Item = usize> {
        let mut next = self.last[outline.bucket()];
        std::iter::from_fn(move || {
            let line = usize::from(next).checked_sub(1)?;
            next = self.earlier[usize::from(next) % self.earlier.len()];
            Some(line)
        })
    }
}

impl Index {
    /// The lines of `text` from `start` on.
    pub fn of(text: &[u8], start: usize) -> Index {
        simd::dispatch(Indexer { text, start })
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

    #[inline(always)]
    pub fn outline(&self, line: usize) -> Outline {
        Outline(self.tags[line], self.name_lens[line])
    }

    /// A bit for each of the first 64 of `lines` that has this outline.
    #[inline(always)]
    pub fn alike(&self, Outline(tag, len): Outline, lines: Range<usize>) -> u64 {
        let (tags, lens) =
            (window::<64>(&self.tags, lines.start), window::<64>(&self.name_lens, lines.start));
        BASELINE.equal(&std::array::from_fn(|at| (tags[at] ^ tag) | (lens[at] ^ len)), 0)
            & !u64::MAX.unbounded_shl(lines.len().min(64) as u32)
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
        let admitted = spaced.is_some_and(|rest| rest.starts_with(value) && !rest.contains(&0))
            && is_whole(value, arena);
        if admitted {
            Outline(self.tags[line], self.name_lens[line]) = Outline::of(name);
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
        let (starts, has_nul) = line_starts(simd, &text[start..], start as u32);
        let lines = starts.len() - 1;
        let (mut tags, mut name_lens) = (Vec::with_capacity(lines), Vec::with_capacity(lines));
        let mut samples = Samples { edges: [0; _], name_lens: [0; _], name_lasts: [0; _], signs: [0; _] };
        for first in (0..lines).step_by(BATCH) {
            // One start more than there are lines: it shows how the last of them ends.
            let batch = &starts[first..=lines.min(first + BATCH)];
            match Windows::new(text, batch, BEHIND as u32) {
                Some(windows) => samples.take_all(simd, windows),
                None => samples.take_at_the_ends(simd, text, batch),
            }
            tags.extend_from_slice(&samples.tags()[..batch.len() - 1]);
            name_lens.extend_from_slice(&samples.name_lens[..batch.len() - 1]);
        }
        // A run of NUL bytes can leave a line that looks whole.
        if has_nul {
            for (tag, line) in tags.iter_mut().zip(starts.windows(2)) {
                if memchr::memchr(0, &text[line[0] as usize..line[1] as usize - 1]).is_some() {
                    *tag = UNUSUAL;
                }
            }
        }
        Index { starts, tags, name_lens }
    }
}

/// Also whether the text has a NUL.
#[inline(always)]
fn line_starts<S: Simd>(simd: S, text: &[u8], base: u32) -> (Vec<u32>, bool) {
    let mut starts = Vec::with_capacity(text.len() / 16);
    starts.push(base);
    let (blocks, tail) = text.as_chunks::<64>();
    let has_nul = simd.push_newlines(blocks, base + 1, &mut starts) || tail.contains(&0);
    let rest = blocks.len() * 64;
    push_bits::<4>(simd.equal(&window(text, rest), b'\n'), base + rest as u32 + 1, &mut starts);
    if text.last().is_some_and(|&last| last != b'\n') {
        starts.push(base + text.len() as u32 + 1);
    }
    (starts, has_nul)
}

const BATCH: usize = 256;

/// A line's start, with the end of the line before it, and so much after it that no name's length, being a
/// byte, needs a bounds check.
type Around = [u8; BEHIND + 255 + 4];
const BEHIND: usize = 3;

/// The few bytes of each line that decide its tag. Gathering them first lets the compiler vectorize the
/// decision.
struct Samples {
    /// The two bytes before the previous line's `\n`, the `\n`, and this line's first byte.
    edges: [u32; BATCH + 1],
    name_lens: [u8; BATCH + 1],
    name_lasts: [u8; BATCH + 1],
    /// The three bytes after the name, and the start of the value.
    signs: [u32; BATCH + 1],
}

impl Samples {
    /// In separate loops without branches, because the processor overlaps short chains of work best.
    #[inline(always)]
    fn take_all<S: Simd>(&mut self, simd: S, windows: Windows<'_, { size_of::<Around>() }>) {
        let lines = windows.count().min(BATCH + 1);
        for line in 0..lines {
            self.name_lens[line] = name_len(simd, windows.get(line), 0);
        }
        for first in (0..BATCH).step_by(64) {
            for line in set_bits(simd.equal(&window(&self.name_lens, first), 32)).map(|bit| first + bit) {
                if line < lines {
                    self.name_lens[line] += name_len(simd, windows.get(line), 32);
                }
            }
        }
        for line in 0..lines {
            self.take(line, windows.get(line));
        }
    }

    /// For a batch that has lines at the very start or end of the text.
    #[inline(always)]
    fn take_at_the_ends<S: Simd>(&mut self, simd: S, text: &[u8], starts: &[u32]) {
        for (line, &start) in starts.iter().enumerate() {
            let (start, mut padded) = (start as usize, None);
            let inside = start.checked_sub(BEHIND).and_then(|place| text.get(place..)?.first_chunk());
            let around = inside.unwrap_or_else(|| padded.insert(padded_around(text, start)));
            let len = name_len(simd, around, 0);
            self.name_lens[line] = if len == 32 { len + name_len(simd, around, 32) } else { len };
            self.take(line, around);
        }
    }

    #[inline(always)]
    fn take(&mut self, line: usize, around: &Around) {
        let name_end = BEHIND + usize::from(self.name_lens[line]);
        self.edges[line] = u32::from_le_bytes(window(around, 0));
        self.name_lasts[line] = around[name_end - 1];
        self.signs[line] = u32::from_le_bytes(window(around, name_end));
    }

    /// Each loop reads one width of number, or it would be vectorized only a few lines at a time.
    #[inline(always)]
    fn tags(&self) -> [u8; BATCH] {
        let [mut tags, mut firsts, mut openers, mut closers] = [[0; BATCH]; 4];
        for (opener, &sign) in openers.iter_mut().zip(&self.signs) {
            *opener = if sign << 8 == u32::from_le_bytes(*b"\0 = ") { sign >> 24 } else { 0 } as u8;
        }
        for (closer, &end) in closers.iter_mut().zip(&self.edges[1..]) {
            *closer = if end & 0xff00 == u32::from(b'\r') << 8 { end } else { end >> 8 } as u8;
        }
        for (first, &edge) in firsts.iter_mut().zip(&self.edges) {
            *first = (edge >> 24) as u8;
        }
        for line in 0..BATCH {
            let usual = (self.name_lens[line] > 0) & looks_whole(openers[line], closers[line]);
            // With a branch in place of the mask, this is not vectorized.
            tags[line] = tag(firsts[line], self.name_lasts[line]) & u8::from(usual).wrapping_neg();
        }
        tags
    }
}

/// Up to 32 bytes of a name, from `skip` bytes in. Spaces, quotes, stars and control bytes all sort below
/// the digits, so any of them ends it.
#[inline(always)]
fn name_len<S: Simd>(simd: S, around: &Around, skip: usize) -> u8 {
    simd.below(&window(around, BEHIND + skip), b'0').trailing_zeros() as u8
}

#[cold]
fn padded_around(text: &[u8], start: usize) -> Around {
    let (mut around, from) = ([0; size_of::<Around>()], start.saturating_sub(BEHIND));
    let (space, text) = (&mut around[from + BEHIND - start..], text.get(from..).unwrap_or_default());
    let len = space.len().min(text.len());
    space[..len].copy_from_slice(&text[..len]);
    around
}
