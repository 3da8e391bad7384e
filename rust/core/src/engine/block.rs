//! Rows that a source can give column by column, which is several times quicker than one by one.

use classad::{Arena, Name, Value};

use super::{Origin, Position};
use crate::format::Native;

pub trait Block {
    fn rows(&self) -> usize;

    /// Where a row is, counted from where the source says that the block is.
    fn offset(&self, row: usize) -> u64 {
        row as u64
    }

    /// Where the text of a row ends, counted likewise.
    fn end(&self, row: usize) -> u64 {
        self.offset(row)
    }

    /// The plain value of a field in each row, if the block has them ready.
    fn values<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<&'a [Value<'a>]>;

    /// The same values with less to copy, if the block finds that all are integers or all are reals.
    fn numbers<'a>(&'a self, _name: &Name, _arena: &'a Arena) -> Option<Numbers<'a>> {
        None
    }

    /// The [shape](classad::Attributes::shape) that all of the rows have. Their fields are then just those
    /// for which there are [`values`](Block::values).
    fn shape(&self) -> Option<u64> {
        None
    }

    fn native(&self) -> Option<Native<'_>> {
        None
    }
}

#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    Int(&'a [i64]),
    Real(&'a [f64]),
}

/// What a sink is given: the counterpart of a [`Row`](super::Row).
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub block: &'a dyn Block,
    /// It is cleared after each block.
    pub arena: &'a Arena,
    pub origin: &'a Origin,
    pub(super) base: Position,
}

impl<'a> Rows<'a> {
    /// The same place, with some of its rows.
    pub fn with(&self, block: &'a dyn Block) -> Rows<'a> {
        Rows { block, ..*self }
    }

    /// The end of the last row's text.
    pub fn end(&self) -> Position {
        let end = self.block.rows().checked_sub(1).map_or(0, |last| self.block.end(last));
        Position { offset: self.base.offset + end, ..self.base }
    }

    pub fn position(&self, row: usize) -> Position {
        Position { offset: self.base.offset + self.block.offset(row), ..self.base }
    }
}
