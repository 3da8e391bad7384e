//! Lines as a batch of records.

use std::any::Any;
use std::cell::{OnceCell, Ref, RefCell};
use std::ops::Range;

use classad::{Arena, Attribute, Attributes, Field, Name, Value, name_key};
use format::Visitor;
use record::{Batch, Chunk, Column, EachRecord, Selection};

use super::line::{Clock, LINE_FIELDS, Line, LineField, line_field};
use super::pairs::{Pair, Splitter};
use super::values::Type;

/// The text of this many lines stays in a processor's cache while they are used.
const LINES: usize = 64;

/// The lines of a batch, and the pairs of those that have been split.
#[derive(Default)]
pub(super) struct LineTable {
    /// Each with its stretch of `pairs`.
    lines: Vec<(Line, OnceCell<Range<usize>>)>,
    /// Each after the [`name_key`] of its key.
    pairs: RefCell<Vec<(u64, Pair)>>,
    splitter: RefCell<Splitter>,
    clock: Clock,
}

impl LineTable {
    #[inline]
    pub fn push(&mut self, line: Line, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        self.lines.push((line, OnceCell::new()));
        if self.lines.len() == LINES {
            self.deliver(chunk, visitor);
        }
    }

    pub fn deliver(&mut self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        if !self.lines.is_empty() {
            visitor.batch(&Lines { chunk: *chunk, table: self }, Selection::all(self.lines.len()));
        }
        self.lines.clear();
        self.pairs.get_mut().clear();
    }
}

pub struct Lines<'t> {
    chunk: Chunk<'t>,
    table: &'t LineTable,
}

impl<'t> Lines<'t> {
    /// The batch as lines, if it comes straight from an accounting log.
    pub fn of(batch: &'t dyn Batch) -> Option<Lines<'t>> {
        let (chunk, table) = batch.parsed()?;
        Some(Lines { chunk, table: table.downcast_ref()? })
    }

    #[inline(always)]
    pub fn line_field(&self, row: usize, field: LineField, arena: &Arena) -> Option<Value<'t>> {
        self.table.lines[row].0.field(field, self.chunk.text, &self.table.clock, arena.zone())
    }

    /// Splits a row's message, keeping nothing. Returns the text in which its pairs lie.
    #[inline]
    pub fn split(&self, row: usize, splitter: &mut Splitter) -> &'t [u8] {
        splitter.split(self.chunk.text, self.table.lines[row].0.message.clone());
        self.chunk.text
    }

    pub fn value(&self, row: usize, name: &Name, arena: &Arena) -> Option<Value<'t>> {
        match line_field(name.as_bytes()) {
            Some(field) => self.line_field(row, field, arena),
            None => self.pair_value(row, name),
        }
    }

    /// Of two pairs with the same key the first counts, since the second may be part of a user's text.
    fn pair_value(&self, row: usize, name: &Name) -> Option<Value<'t>> {
        self.pairs(row).iter().find(|(key, _)| *key == name.key()).map(|(_, pair)| self.decode(pair))
    }

    fn decode(&self, pair: &Pair) -> Value<'t> {
        Type::of(&self.chunk.text[pair.key.clone()]).decode(&self.chunk.text[pair.value.clone()])
    }

    fn pairs(&self, row: usize) -> Ref<'t, [(u64, Pair)]> {
        let stretch = self.table.lines[row].1.get_or_init(|| {
            let (mut pairs, mut splitter) = (self.table.pairs.borrow_mut(), self.table.splitter.borrow_mut());
            let (first, text) = (pairs.len(), self.split(row, &mut splitter));
            pairs.extend(splitter.pairs.drain(..).map(|pair| (name_key(&text[pair.key.clone()]), pair)));
            first..pairs.len()
        });
        Ref::map(self.table.pairs.borrow(), |pairs| &pairs[stretch.clone()])
    }
}

impl Batch for Lines<'_> {
    fn len(&self) -> usize {
        self.table.lines.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        rows.iter().for_each(|row| each(row, &Record { lines: self, row }));
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.table.lines[row].0.span.clone()
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        Some(Column::Values(match line_field(name.as_bytes()) {
            Some(field) => {
                rows.map(arena, |row| self.line_field(row, field, arena).unwrap_or(Value::Undefined))
            }
            None => rows.map(arena, |row| self.pair_value(row, name).unwrap_or(Value::Undefined)),
        }))
    }

    fn parsed(&self) -> Option<(Chunk<'_>, &dyn Any)> {
        Some((self.chunk, self.table))
    }
}

struct Record<'a> {
    lines: &'a Lines<'a>,
    row: usize,
}

impl Attributes for Record<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.lines.value(self.row, name, arena).map(Field::Value)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let Record { lines, row } = *self;
        let pairs = lines.pairs(row);
        let mut all =
            bumpalo::collections::Vec::with_capacity_in(LINE_FIELDS.len() + pairs.len(), arena.bump());
        for (name, field) in LINE_FIELDS {
            all.extend(
                lines.line_field(row, field, arena).map(|value| (name.as_bytes(), Field::Value(value))),
            );
        }
        let mut seen = hashbrown::HashSet::with_capacity(pairs.len());
        for (key, pair) in pairs.iter() {
            let name = &lines.chunk.text[pair.key.clone()];
            if line_field(name).is_none() && seen.insert(*key) {
                all.push((name, Field::Value(lines.decode(pair))));
            }
        }
        all.into_bump_slice()
    }
}
