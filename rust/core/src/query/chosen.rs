//! Filters a block of rows a column at a time.

use classad::{Arena, Expr, Name, Value};

use super::aggregate::Columns;
use crate::engine::{Block, Rows};

/// The rows of a block for which some conditions are true.
pub struct Chosen<'r> {
    block: &'r dyn Block,
    rows: &'r [usize],
}

impl<'r> Chosen<'r> {
    /// `None` if a condition has to be evaluated row by row, or has a value that calls for a remark.
    pub fn new<'e>(rows: &Rows<'r>, conditions: impl Iterator<Item = &'e Expr>) -> Option<Chosen<'r>> {
        let mut columns = Columns::new(rows);
        let mut chosen = rows.arena.bump().alloc_slice_fill_with(rows.block.rows(), |row| row);
        for condition in conditions {
            let (verdicts, mut count) = (columns.of(condition)?, 0);
            for index in 0..chosen.len() {
                let verdict = verdicts[chosen[index]];
                chosen[count] = chosen[index];
                count += usize::from(verdict.as_bool().or(verdict.is_undefined().then_some(false))?);
            }
            chosen = &mut chosen[..count];
        }
        Some(Chosen { block: rows.block, rows: chosen })
    }
}

impl Block for Chosen<'_> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn offset(&self, row: usize) -> u64 {
        self.block.offset(self.rows[row])
    }

    fn end(&self, row: usize) -> u64 {
        self.block.end(self.rows[row])
    }

    fn values<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<&'a [Value<'a>]> {
        let values = self.block.values(name, arena)?;
        Some(match values.len() == self.rows.len() {
            true => values,
            false => arena.bump().alloc_slice_fill_iter(self.rows.iter().map(|&row| values[row])),
        })
    }

    fn shape(&self) -> Option<u64> {
        self.block.shape()
    }
}
