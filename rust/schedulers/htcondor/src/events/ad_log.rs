//! Event logs that were written as JSON or XML ads.

use std::ops::Range;
use std::sync::LazyLock;

use classad::{Arena, Attribute, Attributes, Field, Name, Value};
use format::duplicates::without_duplicates;
use format::{Chunk, Edge, Format, Kind, Visitor};
use record::{Batch, EachRecord, Selection};

use super::date::{Clock, Date};
use super::keys::{Key, type_name};
use crate::structured::{AdStream, Ads};

static CODE: LazyLock<Name> = LazyLock::new(|| Name::new(Key::EventTypeNumber.name()));
static TIME: LazyLock<Name> = LazyLock::new(|| Name::new(Key::EventTime.name()));

pub struct AdLog(pub AdStream);

impl Format for AdLog {
    fn kind(&self) -> Kind {
        super::EVENTS
    }

    fn is_header(&self, record: &[u8]) -> bool {
        super::is_global_header(record)
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        self.0.edge(line)
    }

    fn last_boundary(&self, text: &[u8], offset: u64) -> Option<usize> {
        self.0.last_boundary(text, offset)
    }

    fn has_edges(&self) -> bool {
        self.0.has_edges()
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let clock = Clock::default();
        self.0.read_ads(chunk, visitor, |visitor, ads| {
            let mut events = Vec::with_capacity(ads.len());
            for row in 0..ads.len() {
                let (ad, arena) = (&ads.record(row), visitor.arena());
                match ad.get(&CODE, arena).and_then(|code| arena.field(code, ad).ok()?.as_i64()) {
                    Some(code) => events.push((row, code)),
                    None => visitor.damaged(ads.span(row).start, "the event has no EventTypeNumber"),
                }
            }
            visitor.batch(&AdEvents { ads, events: &events, clock: &clock }, Selection::all(events.len()));
        });
    }
}

struct AdEvents<'e> {
    ads: &'e Ads<'e>,
    /// The row of each event among the ads, and its code.
    events: &'e [(usize, i64)],
    clock: &'e Clock,
}

impl Batch for AdEvents<'_> {
    fn len(&self) -> usize {
        self.events.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        for row in rows.iter() {
            let (ad, code) = self.events[row];
            each(row, &AdEvent { ad: &self.ads.record(ad), code, clock: self.clock });
        }
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.ads.span(self.events[row].0)
    }
}

struct AdEvent<'e> {
    ad: &'e dyn Attributes,
    code: i64,
    clock: &'e Clock,
}

impl AdEvent<'_> {
    /// The fields that are worked out, so that they agree with a classic log's.
    fn derived<'a>(&'a self, key: Key, arena: &'a Arena) -> Option<Field<'a>> {
        let date = || Date::parse(arena.field(self.ad.get(&TIME, arena)?, self.ad).ok()?.as_str()?);
        Some(Field::Value(match key {
            // As written, it has the type of the event that triggered it.
            Key::MyType if self.code == 28 => Value::Str(type_name(28).as_bytes()),
            Key::EventTime => self.clock.local_text(&date()?.0, arena),
            Key::timestamp => self.clock.timestamp(&date()?.0, arena.zone()),
            _ => return None,
        }))
    }
}

impl Attributes for AdEvent<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        Key::find(name.key()).and_then(|key| self.derived(key, arena)).or_else(|| self.ad.get(name, arena))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let written = self.ad.all(arena);
        let mut all = bumpalo::collections::Vec::with_capacity_in(written.len() + 3, arena.bump());
        all.extend_from_slice_copy(written);
        let derived = [Key::MyType, Key::EventTime, Key::timestamp];
        all.extend(derived.into_iter().filter_map(|key| Some((key.name(), self.derived(key, arena)?))));
        without_duplicates(all.into_bump_slice_mut(), arena)
    }
}
