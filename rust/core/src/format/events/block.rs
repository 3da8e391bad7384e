//! Events of a classic log, many at a time.

use classad::{Arena, Field, Name, Value};

use super::event::Event;
use super::frame::Frame;
use super::keys::Key;
use super::years::Years;
use crate::engine::Block;
use crate::format::{Chunk, Native};

pub struct Events<'t> {
    pub(super) chunk: Chunk<'t>,
    pub(super) years: &'t Years,
    pub(super) frames: &'t [Frame],
}

impl<'t> Events<'t> {
    #[inline(always)]
    pub fn for_each(&self, mut each: impl FnMut(&Event<'t>)) {
        let mut event = Event::new(self.chunk, self.years);
        for frame in self.frames {
            event.move_to(frame);
            each(&event);
        }
    }

    #[inline(always)]
    fn column<'a>(&'a self, key: Key, name: &Name, arena: &'a Arena) -> Option<&'a [Value<'a>]> {
        let values = arena.bump().alloc_slice_fill_copy(self.frames.len(), Value::Undefined);
        let (mut row, mut is_plain) = (0, true);
        self.for_each(
            #[inline(always)]
            |event| {
                event.with_field(Some(key), name, arena, |field| {
                    match *field {
                        Field::Value(value) => values[row] = value,
                        _ => is_plain = false,
                    }
                    Some(())
                });
                row += 1;
            },
        );
        is_plain.then_some(values)
    }
}

impl Block for Events<'_> {
    fn rows(&self) -> usize {
        self.frames.len()
    }

    fn offset(&self, row: usize) -> u64 {
        self.frames[row].header.start as u64
    }

    /// Only the fields at the start of an event: for any other, each column would read the bodies again.
    fn values<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<&'a [Value<'a>]> {
        let are_terminations = || self.frames.iter().all(|frame| frame.header.code == 5);
        match Key::find(name.key())? {
            // Nearly every query asks for this one, so it has a loop of its own.
            Key::EventTypeNumber => self.column(Key::EventTypeNumber, name, arena),
            key if key.is_in_header() || (key.is_exit_status() && are_terminations()) => {
                self.column(key, name, arena)
            }
            _ => None,
        }
    }

    fn native(&self) -> Option<Native<'_>> {
        Some(Native::Events(self))
    }
}
