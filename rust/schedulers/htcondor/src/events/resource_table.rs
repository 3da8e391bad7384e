//! The resource table of a termination or an eviction.
//!
//! ```text
//! Partitionable Resources :    Usage  Request Allocated Assigned
//!    Cpus                 :                 1         1
//!    Gpus (Average)       :     0.99        1         1 "CUDA4"
//! ```

use base::simd::{Kernel, Simd, dispatch, window};
use classad::{Arena, Field, Value, name_key, same_bytes};

use super::layout::{ASSIGNED, Layout};
use super::text::{integer, range_in};

/// What comes before and after a resource's name to make the field of each column.
const AFFIXES: [(&[u8], &[u8]); 4] = [(b"", b"Usage"), (b"Request", b""), (b"", b""), (b"Assigned", b"")];

/// So many resources are remembered from one table to the next.
const MAX_KNOWN: usize = 32;

pub struct ResourceTable<'t> {
    /// The whole chunk, so that a vector can be loaded from a short row.
    text: &'t [u8],
    is_open: bool,
    /// The latest heading, after its colon. The next table usually has the same one.
    heading: &'t [u8],
    layout: Layout,
    resources: Vec<Resource<'t>>,
    rows: Vec<Row<'t>>,
    scratch: Vec<u8>,
}

struct Resource<'t> {
    /// The start of its row, up to and with the colon.
    label: &'t [u8],
    name: &'t [u8],
    /// The [`name_key`] of the field of each column.
    keys: [u64; 4],
    has_affix: bool,
}

struct Row<'t> {
    resource: usize,
    /// The text after the colon.
    text: &'t [u8],
    /// What [`Layout::usual_row`] gave, or 0.
    numerals: u64,
}

impl<'t> ResourceTable<'t> {
    pub fn new(text: &'t [u8]) -> ResourceTable<'t> {
        let (is_open, heading, layout, resources, rows, scratch) = Default::default();
        ResourceTable { text, is_open, heading, layout, resources, rows, scratch }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.is_open = false;
        self.rows.clear();
        self.resources.truncate(MAX_KNOWN);
    }

    /// Takes a trimmed line if it is the heading, or a row after the heading.
    pub fn push(&mut self, line: &'t [u8]) -> bool {
        if !(self.is_open || line.starts_with(b"Partitionable Resources")) {
            return false;
        }
        let Some(colon) = memchr::memchr(b':', line) else { return false };
        let (label, text) = line.split_at(colon + 1);
        if self.is_open {
            let resource = self.known(label).or_else(|| self.learn(label));
            self.rows.extend(resource.map(|resource| Row { resource, text, numerals: 0 }));
        } else if text != self.heading {
            (self.heading, self.layout) = (text, Layout::of(self.text, text));
        }
        self.is_open = true;
        true
    }

    /// Takes the rows that start `text`, while they are of known resources and have only aligned numbers.
    /// Gives the text after them.
    #[inline]
    pub fn push_usual(&mut self, text: &'t [u8]) -> &'t [u8] {
        if self.is_open && !text.is_empty() { dispatch(UsualRows { table: self, text }) } else { text }
    }

    /// The resource whose label starts `line`.
    #[inline(always)]
    fn known(&self, line: &[u8]) -> Option<usize> {
        let fits = |resource: &Resource<'_>| {
            line.get(..resource.label.len()).is_some_and(|start| same_bytes(start, resource.label))
        };
        let next = self.rows.last().map_or(0, |row| row.resource + 1);
        let is_next = self.resources.get(next).is_some_and(fits);
        if is_next { Some(next) } else { self.resources.iter().take(MAX_KNOWN).position(fits) }
    }

    fn learn(&mut self, label: &'t [u8]) -> Option<usize> {
        let length = label.iter().position(|&byte| !byte.is_ascii_graphic() || byte == b':');
        let name = &label[..length.filter(|&length| length > 0)?];
        let keys = AFFIXES.map(|(before, after)| {
            self.scratch.clear();
            [before, name, after].iter().for_each(|part| self.scratch.extend_from_slice(part));
            name_key(&self.scratch)
        });
        self.resources.push(Resource { label, name, keys, has_affix: has_affix(name) });
        Some(self.resources.len() - 1)
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Takes a [`name_key`]. Of the cells with one name, the earliest column wins, and then the latest row.
    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<Field<'t>> {
        let (cell, column) = if self.rows.is_empty() { None } else { self.find(key) }?;
        Some(Field::Value(self.value(cell, column)))
    }

    fn find(&self, key: u64) -> Option<(&'t [u8], usize)> {
        let mut best: Option<(&[u8], usize)> = None;
        for row in &self.rows {
            let Some(column) = self.resources[row.resource].keys.iter().position(|&its| its == key) else {
                continue;
            };
            let cell = match row.numerals {
                0 => self.cells(row)[column],
                numerals => self.layout.usual_cell(row.text, numerals, column),
            };
            if !cell.is_empty() && best.is_none_or(|(_, best)| column <= best) {
                best = Some((cell, column));
            }
        }
        best
    }

    /// Whether two cells may have one name, as a resource called `DiskUsage` has with the usage of `Disk`.
    pub fn may_clash(&self) -> bool {
        let key = |row: &Row<'_>| self.resources[row.resource].keys[0];
        self.rows.len() > MAX_KNOWN
            || self.rows.iter().enumerate().any(|(index, row)| {
                self.resources[row.resource].has_affix
                    || self.rows[..index].iter().any(|earlier| key(earlier) == key(row))
            })
    }

    /// Passes the [`name_key`], name and value of each cell that is not blank.
    #[inline(always)]
    pub fn each_cell<'a>(&self, arena: &'a Arena, mut each: impl FnMut(u64, &'a [u8], Value<'a>))
    where
        't: 'a,
    {
        for row in &self.rows {
            let (&Resource { name, keys, .. }, cells) = (&self.resources[row.resource], self.cells(row));
            let joined = |parts: &[&[u8]]| {
                let mut joined = bumpalo::collections::Vec::new_in(arena.bump());
                joined.extend_from_slices_copy(parts);
                joined.into_bump_slice()
            };
            let ((request, _), (_, usage)) = (AFFIXES[1], AFFIXES[0]);
            let both = joined(&[request, name, usage]);
            for (column, cell) in cells.into_iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
                let name = match column {
                    0 => &both[request.len()..],
                    1 => &both[..both.len() - usage.len()],
                    ASSIGNED => joined(&[AFFIXES[ASSIGNED].0, name]),
                    _ => name,
                };
                each(keys[column], name, self.value(cell, column));
            }
        }
    }

    #[inline(always)]
    fn cells(&self, row: &Row<'t>) -> [&'t [u8]; 4] {
        let usual = |column| self.layout.usual_cell(row.text, row.numerals, column);
        match row.numerals {
            0 => self.layout.split(self.text, self.resources[row.resource].name, row.text),
            _ => [usual(0), usual(1), usual(2), b""],
        }
    }

    #[inline(always)]
    fn value(&self, cell: &'t [u8], column: usize) -> Value<'t> {
        if column == ASSIGNED {
            return Value::Str(if let [b'"', ids @ .., b'"'] = cell { ids } else { cell });
        }
        // With the text that follows it, a short number is read at once.
        let onwards = &self.text[range_in(self.text, cell).start..];
        match integer(onwards) {
            Some((number, rest)) if rest.len() + cell.len() == onwards.len() => Value::Int(number),
            _ => fast_float2::parse(cell).map_or(Value::Error, Value::Real),
        }
    }
}

fn has_affix(name: &[u8]) -> bool {
    let is = |part: Option<&[u8]>, affix: &[u8]| {
        part.is_some_and(|part| !affix.is_empty() && part.eq_ignore_ascii_case(affix))
    };
    AFFIXES.iter().any(|(before, after)| {
        is(name.get(..before.len()), before) || is(name.get(name.len().wrapping_sub(after.len())..), after)
    })
}

struct UsualRows<'r, 't> {
    table: &'r mut ResourceTable<'t>,
    text: &'t [u8],
}

impl<'t> Kernel for UsualRows<'_, 't> {
    type Output = &'t [u8];

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> &'t [u8] {
        let UsualRows { table, mut text } = self;
        while let Some(line @ [b'A'..=b'Z' | b'a'..=b'z', ..]) = text.strip_prefix(b"\t   ")
            && let Some(resource) = table.known(line)
            && let cells = &line[table.resources[resource].label.len()..]
            && let block = window(table.text, range_in(table.text, cells).start)
            && let Some((length, numerals)) = table.layout.usual_row(simd, &block)
        {
            let Some((row, [_, rest @ ..])) = cells.split_at_checked(length) else { break };
            table.rows.push(Row { resource, text: row, numerals });
            text = rest;
        }
        text
    }
}
