//! One vector pass over a chunk: where its lines are, and a one-byte hash of each attribute's name.
//! Finding an attribute is then a search of about 150 bytes, and nothing else in the ad is decoded.

use std::ops::Range;

use classad::{Arena, Syntax};

use super::line::{Line, looks_whole};
use crate::vector::{self, Kernel, Simd, push_bits, window};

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
    let mixed = usize::from(first & 31) * 37 + usize::from(last & 31) * 8 + len * 3;
    (mixed as u8).max(1)
}

impl Index {
    pub fn of(text: &[u8]) -> Index {
        vector::dispatch(Indexer(text))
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
    #[inline]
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
pub struct Indexer<'a>(pub &'a [u8]);

impl Kernel for Indexer<'_> {
    type Output = Index;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Index {
        let text = self.0;
        let mut starts = Vec::with_capacity(text.len() / 24 + 80);
        starts.push(0);
        let (blocks, _) = text.as_chunks::<64>();
        let mut base = 1;
        for block in blocks {
            push_bits::<4>(simd.equal(block, b'\n'), base, &mut starts);
            base += 64;
        }
        push_bits::<4>(simd.equal(&window(text, blocks.len() * 64), b'\n'), base, &mut starts);
        if text.last().is_some_and(|&last| last != b'\n') {
            starts.push(text.len() as u32 + 1);
        }

        let (mut tags, mut name_lens) = (vec![UNUSUAL; starts.len() - 1], vec![0; starts.len() - 1]);
        for ((bounds, tag), name_len) in starts.windows(2).zip(&mut tags).zip(&mut name_lens) {
            let (start, end) = (bounds[0] as usize, bounds[1] as usize - 1);
            (*tag, *name_len) = match text.get(start..).and_then(<[u8]>::first_chunk) {
                Some(head) => classify(simd, head, text, end),
                None => classify(simd, &window(text, start), text, end),
            };
        }
        Index { starts, tags, name_lens }
    }
}

/// The tag and the name's length for the line that begins with `head` and ends at `end` of `text`.
#[inline(always)]
fn classify<S: Simd>(simd: S, head: &[u8; 68], text: &[u8], end: usize) -> (u8, u8) {
    // Spaces, quotes, stars and control bytes all sort below the digits, so any of them ends the name.
    let mut len = simd.below(&window(head, 0), b'0').trailing_zeros() as usize;
    if len == 32 {
        len += simd.below(&window(head, 32), b'0').trailing_zeros() as usize;
    }
    let byte_before = |at: usize| text.get(at.wrapping_sub(1)).copied().unwrap_or(0);
    let last = match byte_before(end) {
        b'\r' => byte_before(end - 1),
        last => last,
    };
    let after_name = u32::from_le_bytes(window(head, len));
    let usual = after_name << 8 == u32::from_le_bytes(*b"\0 = ")
        && len > 0
        && looks_whole((after_name >> 24) as u8, last);
    if usual { (tag(head[0], head[len - 1], len), len as u8) } else { (UNUSUAL, 0) }
}
