//! Events of a classic log as a batch.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use classad::{Arena, Field, Name, Value};
use record::{Batch, Chunk, Column, EachRecord, Selection};

use super::event::Event;
use super::frame::Frame;
use super::keys::Key;
use super::years::Years;

/// Where the events of a batch lie in their chunk.
pub(super) struct Frames {
    pub years: Arc<Years>,
    pub frames: Vec<Frame>,
}

pub struct Events<'t> {
    pub(super) chunk: Chunk<'t>,
    pub(super) table: &'t Frames,
}

impl<'t> Events<'t> {
    /// The batch as events, if it comes straight from a classic log.
    pub fn of(batch: &'t dyn Batch) -> Option<Events<'t>> {
        let (chunk, table) = batch.parsed()?;
        Some(Events { chunk, table: table.downcast_ref()? })
    }

    /// Passes each selected event with its row number.
    #[inline(always)]
    pub fn for_each(&self, rows: Selection<'_>, mut each: impl FnMut(usize, &Event<'t>)) {
        let mut event = Event::new(self.chunk, &self.table.years);
        for row in rows.iter() {
            event.move_to(&self.table.frames[row]);
            each(row, &event);
        }
    }

    fn decode<'a>(
        &'a self,
        key: Key,
        name: &Name,
        rows: Selection<'_>,
        arena: &'a Arena,
    ) -> Option<Column<'a>> {
        let values = Column::UNDEFINED.to_values(rows.len(), arena);
        let (mut index, mut is_plain) = (0, true);
        self.for_each(
            rows,
            #[inline(always)]
            |_, event| {
                event.with_field(Some(key), name, arena, |field| {
                    match field {
                        Field::Value(value) => values[index].set(value),
                        _ => is_plain = false,
                    }
                    Some(())
                });
                index += 1;
            },
        );
        is_plain.then_some(Column::Values(values))
    }
}

impl Batch for Events<'_> {
    fn len(&self) -> usize {
        self.table.frames.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        self.for_each(rows, |row, event| each(row, event));
    }

    fn span(&self, row: usize) -> Range<usize> {
        let frame = &self.table.frames[row];
        frame.header.start..frame.end
    }

    /// Only the fields at the start of an event: for any other, each column would read the bodies again.
    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        let code = |row: usize| self.table.frames[row].header.code;
        match Key::find(name.key())? {
            Key::EventTypeNumber => Some(Column::Values(rows.map(arena, |row| Value::Int(code(row) as i64)))),
            key if key.is_in_header() || (key.is_exit_status() && rows.iter().all(|row| code(row) == 5)) => {
                self.decode(key, name, rows, arena)
            }
            _ => None,
        }
    }

    fn parsed(&self) -> Option<(Chunk<'_>, &dyn Any)> {
        Some((self.chunk, self.table))
    }
}
