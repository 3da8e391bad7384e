//! The selected rows of a batch with their place in the input, which is what a sink is given.

use std::cell::RefCell;

use classad::{Abort, Arena, Attributes, Expr, Field, Value};
use jiff::tz::TimeZone;

use super::{Batch, Origin, Position, Selection};

/// One worker's memory for evaluating.
pub struct Scratch {
    /// For columns. Reset it after each batch.
    pub arena: Arena,
    /// Cleared after each record, so that costly expressions do not add up over a batch.
    record_arena: RefCell<Arena>,
    /// The offsets of the records in which an evaluation passed a limit, perhaps with repeats.
    pub past_limit: RefCell<Vec<(u64, Abort)>>,
}

impl Scratch {
    pub fn new(zone: &TimeZone) -> Scratch {
        let arena = || Arena::new(zone.clone());
        Scratch { arena: arena(), record_arena: arena().into(), past_limit: RefCell::default() }
    }
}

/// The part of a source that a batch was made from.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    pub origin: &'a Origin,
    /// What the batch's spans count from.
    pub start: Position,
    /// The chunk's text, if the records are text.
    pub text: &'a [u8],
}

#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub batch: &'a dyn Batch,
    pub selection: Selection<'a>,
    /// It is cleared after each batch.
    pub arena: &'a Arena,
    pub origin: &'a Origin,
    start: Position,
    text: &'a [u8],
    scratch: &'a Scratch,
}

impl<'a> Rows<'a> {
    pub fn new(batch: &'a dyn Batch, selection: Selection<'a>, at: Extent<'a>, scratch: &'a Scratch) -> Self {
        let Extent { origin, start, text } = at;
        Rows { batch, selection, arena: &scratch.arena, origin, start, text, scratch }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.selection.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.selection.is_empty()
    }

    /// Other rows of the same batch.
    pub fn selecting(&self, selection: Selection<'a>) -> Rows<'a> {
        Rows { selection, ..*self }
    }

    /// The same rows of a batch that adds to this one.
    pub fn extended(&self, batch: &'a dyn Batch) -> Rows<'a> {
        Rows { batch, ..*self }
    }

    /// All rows of a batch that was computed from these, and so has no text.
    pub fn replaced(&self, batch: &'a dyn Batch) -> Rows<'a> {
        Rows { batch, selection: Selection::all(batch.len()), text: &[], ..*self }
    }

    /// The position of the row that is selected at `index`.
    pub fn position(&self, index: usize) -> Position {
        self.position_at(self.batch.span(self.selection.get(index)).start)
    }

    /// The end of the last row's text.
    pub fn end(&self) -> Position {
        self.position_at(self.batch.span(self.selection.get(self.len() - 1)).end)
    }

    #[inline]
    fn position_at(&self, at: usize) -> Position {
        Position { offset: self.start.offset + at as u64, ..self.start }
    }

    /// Visits the records in order.
    #[inline]
    pub fn for_each(&self, mut each: impl FnMut(&Row<'_>)) {
        self.batch.records(self.selection, &mut |row, fields| {
            let (span, mut arena) = (self.batch.span(row), self.scratch.record_arena.borrow_mut());
            let (position, text) = (self.position_at(span.start), self.text.get(span).unwrap_or_default());
            each(&Row { fields, arena: &arena, origin: self.origin, position, text, scratch: self.scratch });
            arena.reset();
        });
    }

    /// For a caller that reads a row of the batch by itself: lends the arena that is cleared after each
    /// record, and counts the record if `work` passed a limit.
    #[inline]
    pub fn with_arena(&self, row: usize, work: impl FnOnce(&Arena) -> Result<(), Abort>) {
        let mut arena = self.scratch.record_arena.borrow_mut();
        if let Err(abort) = work(&arena) {
            let offset = self.position_at(self.batch.span(row).start).offset;
            self.scratch.past_limit.borrow_mut().push((offset, abort));
        }
        arena.reset();
    }

    /// Whether the records come straight from a text file.
    pub fn is_text(&self) -> bool {
        !self.text.is_empty()
    }

    /// Takes back the limits that were passed from `position` on, for a sink that wants no such rows.
    pub fn forget_limits_from(&self, position: Position) {
        self.scratch.past_limit.borrow_mut().retain(|&(offset, _)| offset < position.offset);
    }
}

/// One record. A value whose evaluation passes a limit is undefined, and the record is counted in a notice.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub fields: &'a dyn Attributes,
    /// For evaluating. It is cleared after each row.
    pub arena: &'a Arena,
    pub origin: &'a Origin,
    pub position: Position,
    /// The record as written, if it comes straight from a text file.
    pub text: &'a [u8],
    scratch: &'a Scratch,
}

impl<'a> Row<'a> {
    /// The plain value of one of the record's fields, [lent](Arena::lend_plain) where it is or in `slot`.
    #[inline]
    pub fn value<'v>(&self, field: &'v Field<'a>, slot: &'v mut Value<'a>) -> &'v Value<'a> {
        self.arena.lend_plain(field, self.fields, slot).unwrap_or_else(|abort| self.past_limit(abort))
    }

    /// Passes each field with its place in the row and its plain value.
    #[inline]
    pub fn each_value(&self, mut each: impl FnMut(usize, &'a [u8], &Value<'a>)) {
        let mut slot = Value::Undefined;
        for (place, (name, field)) in self.fields.all(self.arena).iter().enumerate() {
            each(place, name, self.value(field, &mut slot));
        }
    }

    /// Puts the plain value of `expr` in `out`.
    #[inline]
    pub fn evaluate(&self, expr: &'a Expr, out: &mut Value<'a>) {
        if let Err(abort) = self.arena.store_plain(expr, self.fields, out) {
            *out = *self.past_limit(abort);
        }
    }

    /// Counts the record, and gives the value that stands in.
    #[cold]
    pub fn past_limit(&self, abort: Abort) -> &'static Value<'static> {
        self.scratch.past_limit.borrow_mut().push((self.position.offset, abort));
        &Value::Undefined
    }
}
