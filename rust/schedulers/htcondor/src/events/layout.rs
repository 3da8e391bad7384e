//! Splits a row of the resource table into cells. Any cell can be blank, so they are told apart by where they
//! end, counted from their own line's colon.

use std::ops::Range;

use base::simd::{Kernel, Simd, dispatch, window};

use super::text::{range_in, trim};

/// The last of the columns, after the usage, the request and the allocation.
pub const ASSIGNED: usize = 3;

#[derive(Default)]
pub struct Layout {
    /// Where the headings of the columns of numbers end. Old logs have no Allocated column.
    ends: [usize; 3],
    numbers: usize,
    has_assigned: bool,
    /// For each column, the bit of the place of a number's last digit.
    last_digits: [u64; 4],
}

impl Layout {
    /// `heading` follows a colon, and is a slice of `text`.
    pub fn of(text: &[u8], heading: &[u8]) -> Layout {
        let mut layout = Layout::default();
        for word in Words::of(text, heading).as_slice() {
            if word.text == b"Assigned" {
                layout.has_assigned = true;
            } else if layout.numbers < 3 {
                layout.ends[layout.numbers] = word.end;
                layout.numbers += 1;
            }
        }
        if layout.is_aligned() {
            for (last_digit, end) in layout.last_digits.iter_mut().zip(layout.ends) {
                *last_digit = if (1..64).contains(&end) { 1 << (end - 1) } else { 0 };
            }
        }
        layout
    }

    /// A page that runs spaces together leaves `: Usage`, where HTCondor writes `:    Usage`.
    fn is_aligned(&self) -> bool {
        self.ends[0] > " Usage".len()
    }

    /// The length of the line that starts `block`, and a mask of its numbers, if it has nothing but numbers
    /// that end where their headings do.
    #[inline(always)]
    pub fn usual_row<S: Simd>(&self, simd: S, block: &[u8; 64]) -> Option<(usize, u64)> {
        let numerals = simd.between(block, b'0', b'9') | simd.equal(block, b'.');
        let length = (numerals | simd.equal(block, b' ')).trailing_ones() as usize;
        let numerals = (block.get(length) == Some(&b'\n')).then(|| numerals & ((1 << length) - 1))?;
        let [usage, request, allocated, _] = self.last_digits;
        (numerals & !(numerals >> 1) & !(usage | request | allocated) == 0).then_some((length, numerals))
    }

    /// A cell of a row that [`usual_row`](Layout::usual_row) gave this mask for.
    #[inline(always)]
    pub fn usual_cell<'t>(&self, row: &'t [u8], numerals: u64, column: usize) -> &'t [u8] {
        let last_digit = numerals & !(numerals >> 1) & self.last_digits[column];
        if last_digit == 0 {
            return b"";
        }
        let end = last_digit.trailing_zeros() as usize + 1;
        &row[end - (numerals << (64 - end)).leading_ones() as usize..end]
    }

    /// The cells of any row. `row` follows a colon, and is a slice of `text`.
    #[inline(never)]
    pub fn split<'t>(&self, text: &'t [u8], resource: &[u8], row: &'t [u8]) -> [&'t [u8]; 4] {
        let words = Words::of(text, row);
        let words = words.as_slice();
        let mut cells: [&[u8]; 4] = [b""; 4];
        let is_number =
            |word: &&Word<'_>| !self.has_assigned || matches!(word.text, [b'0'..=b'9' | b'-' | b'.', ..]);
        let count = words.iter().take(self.numbers).take_while(is_number).count();
        if let Some(word) = words.get(count) {
            cells[ASSIGNED] = trim(&row[range_in(row, word.text).start..]);
        }
        let mut column = 0;
        for (index, word) in words[..count].iter().enumerate() {
            let last_possible = self.numbers - (count - index);
            if self.is_aligned() {
                let distance = |column: usize| self.ends[column].abs_diff(word.end);
                while column < last_possible && distance(column + 1) < distance(column) {
                    column += 1;
                }
            } else if !(resource.starts_with(b"Time") || (index == 0 && word.text.contains(&b'.'))) {
                // Times have only a usage, and requests are whole. Otherwise it is the usage that is missing.
                column = last_possible;
            }
            cells[column] = word.text;
            column += 1;
        }
        cells
    }
}

#[derive(Clone, Copy, Default)]
struct Word<'t> {
    text: &'t [u8],
    /// The column after its last character.
    end: usize,
}

/// The first words of a line, as many as there can be columns.
#[derive(Default)]
struct Words<'t> {
    words: [Word<'t>; 4],
    count: usize,
}

impl<'t> Words<'t> {
    fn of(text: &'t [u8], line: &[u8]) -> Words<'t> {
        dispatch(WordFinder { text, within: range_in(text, line) })
    }

    fn as_slice(&self) -> &[Word<'t>] {
        &self.words[..self.count]
    }
}

/// Bytes that are not ASCII part words too: they are the no-break spaces of a web page.
struct WordFinder<'t> {
    text: &'t [u8],
    within: Range<usize>,
}

impl<'t> Kernel for WordFinder<'t> {
    type Output = Words<'t>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Words<'t> {
        let WordFinder { text, within } = self;
        let (mut found, mut open, mut wide_spaces) = (Words::default(), None, 0);
        for at in (within.start..=within.end).step_by(32) {
            let block = window::<64>(text, at);
            let inside = (1_u64 << (within.end - at).min(32)) - 1;
            let letters = !simd.below(&window(&block, 0), b'!') & inside as u32;
            let wide = simd.equal(&block, 0xc2) & inside;
            let mut edges = letters ^ (letters << 1 | u32::from(open.is_some()));
            while edges != 0 && found.count < found.words.len() {
                let bit = edges.trailing_zeros() as usize;
                edges &= edges - 1;
                let Some(start) = open.take() else {
                    open = Some(at + bit);
                    continue;
                };
                let end =
                    at + bit - within.start - wide_spaces - (wide & ((1 << bit) - 1)).count_ones() as usize;
                found.words[found.count] = Word { text: &text[start..at + bit], end };
                found.count += 1;
            }
            wide_spaces += wide.count_ones() as usize;
        }
        found
    }
}
