//! The resource table of a termination or an eviction.
//!
//! ```text
//! Partitionable Resources :    Usage  Request Allocated Assigned
//!    Cpus                 :                 1         1
//!    Gpus (Average)       :     0.99        1         1 "CUDA4"
//! ```
//!
//! Any cell can be blank. Cells are told apart by where they end, counted from their own line's colon.

use std::cell::OnceCell;
use std::ops::Range;

use classad::{Arena, Attribute, Field, Name, Value};

use super::text::{integer, range_in, trim};
use crate::vector::{Kernel, Simd, dispatch, window};

/// What comes before and after a resource's name to make the field of each column.
const AFFIXES: [(&str, &str); 4] = [("", "Usage"), ("Request", ""), ("", ""), ("Assigned", "")];
const ASSIGNED: usize = 3;

pub struct Table<'t> {
    /// The whole chunk, so that a vector can be loaded from a short row.
    text: &'t [u8],
    is_open: bool,
    /// The latest heading, after its colon. The next table usually has the same one.
    heading: &'t [u8],
    layout: Layout,
    rows: Vec<Row<'t>>,
}

struct Row<'t> {
    resource: &'t [u8],
    /// The text after the colon, which is split when a cell is first asked for.
    text: &'t [u8],
    cells: OnceCell<[&'t [u8]; 4]>,
}

#[derive(Default)]
struct Layout {
    /// Where the headings of the columns of numbers end. Old logs have no Allocated column.
    ends: [usize; 3],
    numbers: usize,
    has_assigned: bool,
}

impl<'t> Table<'t> {
    pub fn new(text: &'t [u8]) -> Table<'t> {
        Table { text, is_open: false, heading: b"", layout: Layout::default(), rows: Vec::new() }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.is_open = false;
        self.rows.clear();
    }

    /// Takes a trimmed line if it is the heading, or a row after the heading.
    #[inline(always)]
    pub fn push(&mut self, line: &'t [u8]) -> bool {
        if !(self.is_open || line.starts_with(b"Partitionable Resources")) {
            return false;
        }
        let Some(colon) = memchr::memchr(b':', line) else { return false };
        let text = &line[colon + 1..];
        if self.is_open {
            let name = line.iter().position(|&byte| !(byte.is_ascii_graphic() && byte != b':'));
            let resource = &line[..name.unwrap_or(colon)];
            self.rows.extend((!resource.is_empty()).then(|| Row { resource, text, cells: OnceCell::new() }));
        } else if text != self.heading {
            (self.heading, self.layout) = (text, Layout::of(self.words(text).as_slice()));
        }
        self.is_open = true;
        true
    }

    #[inline]
    pub fn get(&self, name: &Name) -> Option<Field<'t>> {
        if self.rows.is_empty() {
            return None;
        }
        let name = name.lower();
        let find = |resource: Option<&[u8]>, column| Some((self.find(resource?, column)?, column));
        let (cell, column) = find(name.strip_suffix(b"usage"), 0)
            .or_else(|| find(name.strip_prefix(b"request"), 1))
            .or_else(|| find(Some(name), 2))
            .or_else(|| find(name.strip_prefix(b"assigned"), ASSIGNED))?;
        field(cell, column)
    }

    fn find(&self, resource: &[u8], column: usize) -> Option<&'t [u8]> {
        let rows = self.rows.iter().rev().filter(|row| row.resource.eq_ignore_ascii_case(resource));
        rows.map(|row| self.cell(row, column)).find(|cell| !cell.is_empty())
    }

    pub fn cells<'a>(&self, arena: &'a Arena, mut each: impl FnMut(Attribute<'a>))
    where
        't: 'a,
    {
        // A resource called `DiskUsage` shares a name with the usage of `Disk`, and `get` settles which wins.
        let may_clash = self.rows.iter().any(|row| has_affix(row.resource));
        for row in &self.rows {
            for (column, (before, after)) in AFFIXES.iter().enumerate() {
                if let Some(field) = field(self.cell(row, column), column) {
                    let name = bumpalo::collections::Vec::from_iter_in(
                        before.bytes().chain(row.resource.iter().copied()).chain(after.bytes()),
                        arena.bump(),
                    );
                    let winner = may_clash.then(|| self.get(&Name::new(&name))).flatten();
                    each((name.into_bump_slice(), winner.unwrap_or(field)));
                }
            }
        }
    }

    #[inline]
    fn cell(&self, row: &Row<'t>, column: usize) -> &'t [u8] {
        row.cells.get_or_init(|| self.layout.split(row, self.words(row.text).as_slice()))[column]
    }

    #[inline]
    fn words(&self, part: &[u8]) -> Words<'t> {
        dispatch(WordFinder { text: self.text, within: range_in(self.text, part) })
    }
}

fn has_affix(resource: &[u8]) -> bool {
    let is = |part: Option<&[u8]>, affix: &str| {
        part.is_some_and(|part| !affix.is_empty() && part.eq_ignore_ascii_case(affix.as_bytes()))
    };
    AFFIXES.iter().any(|(before, after)| {
        is(resource.get(..before.len()), before)
            || is(resource.get(resource.len().wrapping_sub(after.len())..), after)
    })
}

/// Each arm builds its own result: copying a value that was just written stalls the processor.
#[inline(always)]
fn field(cell: &[u8], column: usize) -> Option<Field<'_>> {
    match cell {
        [] => None,
        [b'"', ids @ .., b'"'] | ids if column == ASSIGNED => Some(Field::Value(Value::Str(ids))),
        word => match integer(word) {
            Some((number, [])) => Some(Field::Value(Value::Int(number))),
            _ => Some(Field::Value(fast_float2::parse(word).map_or(Value::Error, Value::Real))),
        },
    }
}

impl Layout {
    fn of(heading: &[Word<'_>]) -> Layout {
        let mut layout = Layout::default();
        for word in heading {
            if word.text == b"Assigned" {
                layout.has_assigned = true;
            } else if layout.numbers < 3 {
                layout.ends[layout.numbers] = word.end;
                layout.numbers += 1;
            }
        }
        layout
    }

    /// A page that runs spaces together leaves `: Usage`, where HTCondor writes `:    Usage`.
    fn is_aligned(&self) -> bool {
        self.ends[0] > " Usage".len()
    }

    #[inline]
    fn split<'t>(&self, row: &Row<'t>, words: &[Word<'t>]) -> [&'t [u8]; 4] {
        let mut cells: [&[u8]; 4] = [b""; 4];
        let is_number =
            |word: &&Word<'_>| !self.has_assigned || matches!(word.text, [b'0'..=b'9' | b'-' | b'.', ..]);
        let count = words.iter().take(self.numbers).take_while(is_number).count();
        if let Some(word) = words.get(count) {
            cells[ASSIGNED] = trim(&row.text[range_in(row.text, word.text).start..]);
        }
        let mut column = 0;
        for (index, word) in words[..count].iter().enumerate() {
            let last_possible = self.numbers - (count - index);
            if self.is_aligned() {
                let distance = |column: usize| self.ends[column].abs_diff(word.end);
                while column < last_possible && distance(column + 1) < distance(column) {
                    column += 1;
                }
            } else if !(row.resource.starts_with(b"Time") || (index == 0 && word.text.contains(&b'.'))) {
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
