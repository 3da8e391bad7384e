//! Turns events and ads into updates.

mod ads;
mod description;
mod events;
mod keys;
mod resources;
mod times;

use classad::{Name, Value};
use jobs::{ByName, Extractor, Fields, Key as _, Reader, Record, Updates, Wanted};
use record::Rows;

pub use self::description::{UniverseNumber, set_universe};
use self::events::SeenJobs;
pub use self::keys::Key;
use crate::events::{self as log, Event, Events};

type Ad<'a> = Record<'a, Key, ByName<'a>>;

pub struct HtCondorExtractor {
    reader: Reader<Key>,
    seen: SeenJobs,
}

impl HtCondorExtractor {
    pub fn new(wanted: &Wanted) -> HtCondorExtractor {
        HtCondorExtractor { reader: Reader::new(wanted), seen: SeenJobs::default() }
    }

    #[inline(always)]
    fn event(&mut self, fields: &impl Fields<Key>, bump: &bumpalo::Bump, is_last: bool, out: &mut Updates) {
        let event = self.reader.record(fields);
        events::extract(&event, bump, &mut self.seen, out);
        if is_last {
            out.last_time = event.number(Key::timestamp).or(out.last_time);
        }
    }
}

impl Extractor for HtCondorExtractor {
    fn push(&mut self, rows: &Rows<'_>, out: &mut Updates) {
        if rows.origin.kind != log::EVENTS {
            return ByName::each(rows, |fields| _ = ads::extract(&self.reader.record(fields), out));
        }
        if out.is_empty() {
            self.seen = SeenJobs::default();
        }
        let mut left = rows.len();
        let mut is_last = || {
            left -= 1;
            left == 0
        };
        let Some(events) = Events::of(rows.batch) else {
            return ByName::each(rows, |fields| self.event(fields, fields.arena.bump(), is_last(), out));
        };
        events.for_each(
            rows.selection,
            #[inline(always)]
            |row, event| {
                rows.with_arena(
                    row,
                    #[inline(always)]
                    |arena| {
                        let fields = ByPosition { event, by_name: ByName::new(event, arena) };
                        self.event(&fields, arena.bump(), is_last(), out);
                        fields.by_name.finish()
                    },
                );
            },
        );
    }
}

/// An event of a classic log, most of whose fields need no search for their names.
struct ByPosition<'a, 't> {
    event: &'a Event<'t>,
    by_name: ByName<'a>,
}

impl Fields<Key> for ByPosition<'_, '_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: Key, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        const POSITIONS: [Option<log::Key>; Key::ALL.len()] = jobs::positions!(Key, log::Key::named);
        self.event.with_field(
            POSITIONS[key.index()],
            name,
            self.by_name.arena,
            #[inline(always)]
            |field| self.by_name.lend(field, &take),
        )
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        self.by_name.value(name)
    }
}
