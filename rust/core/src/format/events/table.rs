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

use classad::{Arena, Attribute, Field, Name, Value};

use super::text::{number, trim, trim_start};

/// What comes before and after a resource's name to make the field of each column.
const AFFIXES: [(&str, &str); 4] = [("", "Usage"), ("Request", ""), ("", ""), ("Assigned", "")];
const ASSIGNED: usize = 3;

#[derive(Default)]
pub struct Table<'t> {
    heading: &'t [u8],
    layout: OnceCell<Layout>,
    rows: Vec<Row<'t>>,
}

struct Row<'t> {
    resource: &'t [u8],
    /// The text after the colon, which is split when a cell is first asked for.
    text: &'t [u8],
    cells: OnceCell<[&'t [u8]; 4]>,
}

struct Layout {
    /// Where the headings of the columns of numbers end. Old logs have no Allocated column.
    ends: [usize; 3],
    numbers: usize,
    has_assigned: bool,
}

impl<'t> Table<'t> {
    #[inline]
    pub fn clear(&mut self) {
        self.heading = b"";
        self.layout.take();
        self.rows.clear();
    }

    /// Takes a trimmed line if it is the heading, or a row after the heading.
    #[inline]
    pub fn push(&mut self, line: &'t [u8]) -> bool {
        let is_heading = line.starts_with(b"Partitionable Resources");
        if !is_heading && self.heading.is_empty() {
            return false;
        }
        let Some(colon) = memchr::memchr(b':', line) else { return false };
        let (label, text) = (&line[..colon], &line[colon + 1..]);
        if is_heading {
            self.heading = text;
        } else if let Some(resource) = words(label).next() {
            self.rows.push(Row { resource: resource.text, text, cells: OnceCell::new() });
        }
        true
    }

    #[inline]
    pub fn get(&self, name: &Name) -> Option<Value<'t>> {
        let name = name.lower();
        self.rows.iter().rev().find_map(|row| {
            let extra = name.len().checked_sub(row.resource.len())?;
            let column = AFFIXES.iter().position(|(before, after)| before.len() + after.len() == extra)?;
            let (before, after) = AFFIXES[column];
            let (start, rest) = name.split_at(before.len());
            let (resource, end) = rest.split_at(row.resource.len());
            let is_named = resource.eq_ignore_ascii_case(row.resource)
                && start.eq_ignore_ascii_case(before.as_bytes())
                && end.eq_ignore_ascii_case(after.as_bytes());
            is_named.then(|| self.cell(row, column))?
        })
    }

    pub fn cells<'a>(&self, arena: &'a Arena, mut each: impl FnMut(Attribute<'a>))
    where
        't: 'a,
    {
        for row in &self.rows {
            for (column, (before, after)) in AFFIXES.iter().enumerate() {
                if let Some(value) = self.cell(row, column) {
                    let name = bumpalo::collections::Vec::from_iter_in(
                        before.bytes().chain(row.resource.iter().copied()).chain(after.bytes()),
                        arena.bump(),
                    );
                    each((name.into_bump_slice(), Field::Value(value)));
                }
            }
        }
    }

    fn cell(&self, row: &Row<'t>, column: usize) -> Option<Value<'t>> {
        let cells = row.cells.get_or_init(|| self.layout.get_or_init(|| Layout::of(self.heading)).split(row));
        Some(match cells[column] {
            [] => return None,
            [b'"', ids @ .., b'"'] | ids if column == ASSIGNED => Value::Str(ids),
            word => number(word),
        })
    }
}

impl Layout {
    fn of(heading: &[u8]) -> Layout {
        let mut layout = Layout { ends: [0; 3], numbers: 0, has_assigned: false };
        for word in words(heading) {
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

    fn split<'t>(&self, row: &Row<'t>) -> [&'t [u8]; 4] {
        let mut cells: [&[u8]; 4] = [b""; 4];
        let (mut numbers, mut count) = ([Word::default(); 3], 0);
        for word in words(row.text) {
            let is_number = matches!(word.text[0], b'0'..=b'9' | b'-' | b'.');
            if count == self.numbers || (self.has_assigned && !is_number) {
                cells[ASSIGNED] = trim(word.onward);
                break;
            }
            numbers[count] = word;
            count += 1;
        }
        let mut column = 0;
        for (index, word) in numbers[..count].iter().enumerate() {
            let last_possible = self.numbers - (count - index);
            column = if self.is_aligned() {
                (column..=last_possible)
                    .min_by_key(|&column| self.ends[column].abs_diff(word.end))
                    .unwrap_or(column)
            } else if row.resource.starts_with(b"Time") || (index == 0 && word.text.contains(&b'.')) {
                // Times have only a usage, and requests are whole. Otherwise it is the usage that is missing.
                column
            } else {
                last_possible
            };
            cells[column] = word.text;
            column += 1;
        }
        cells
    }
}

#[derive(Clone, Copy, Default)]
struct Word<'t> {
    text: &'t [u8],
    /// The word and all that follows it.
    onward: &'t [u8],
    /// The column after its last character.
    end: usize,
}

#[inline]
fn words(mut text: &[u8]) -> impl Iterator<Item = Word<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let onward = trim_start(text);
        let is_space = |at: usize| onward[at].is_ascii_whitespace() || onward[at..].starts_with(b"\xc2\xa0");
        let length = (0..onward.len()).find(|&at| is_space(at)).unwrap_or(onward.len());
        let gap = &text[..text.len() - onward.len()];
        end += length + gap.len() - if gap.is_ascii() { 0 } else { memchr::memchr_iter(0xc2, gap).count() };
        text = &onward[length..];
        (length > 0).then_some(Word { text: &onward[..length], onward, end })
    })
}
