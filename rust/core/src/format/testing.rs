//! Runs a format on text in memory, for the formats' own tests and fuzz targets.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use classad::{Arena, Attributes, Name, Syntax, Value};
use jiff::tz::TimeZone;

use super::{Chunk, Detector, Edge, Format, Hints, Kind, Reread, Visitor, detect};
use crate::engine::{Block, Numbers};

/// Each record's evaluated fields in ClassAd notation, and the offsets of what was not a record.
#[derive(Debug, Default, PartialEq)]
pub struct Found {
    pub records: Vec<Vec<(String, String)>>,
    pub damaged: Vec<usize>,
    pub unfinished: Option<usize>,
}

impl Found {
    /// One field of every record.
    pub fn column(&self, name: &str) -> Vec<&str> {
        let values = self.records.iter().map(|record| record.iter().find(|(key, _)| key == name));
        values.map(|field| field.map_or("undefined", |(_, value)| value.as_str())).collect()
    }
}

/// Detects the format and reads `text`, checking that cutting it at every boundary changes nothing, and
/// that each field is the same by name and in a block as in the listing.
pub fn read(text: &[u8], hints: &Hints) -> Found {
    read_as(&*detect(text, hints).expect("the format is recognised"), text)
}

/// Makes the checks of [`read`] on any text that `detect` accepts.
pub fn fuzz(text: &[u8], kind: Kind, detect: Detector) {
    // These would differ between two readings.
    let varies = ["random", "time(", "currenttime"]
        .iter()
        .any(|name| text.windows(name.len()).any(|part| part.eq_ignore_ascii_case(name.as_bytes())));
    let hints = Hints { kind: Some(kind), modified: 1_800_000_000, ..Hints::default() };
    if let Some(format) = detect(text, &hints).filter(|_| !varies) {
        read_as(&*format, text);
    }
}

pub fn read_as(format: &dyn Format, text: &[u8]) -> Found {
    let whole = read_cut(format, text, &[], None);
    assert_eq!(read_cut(format, text, &boundaries(format, text), None), whole, "cut at every boundary");
    let names: BTreeSet<_> = whole.records.iter().flatten().map(|(name, _)| name).collect();
    assert_eq!(
        read_cut(format, text, &[], Some(names.into_iter().map(Name::new).collect())),
        whole,
        "in blocks"
    );
    whole
}

fn boundaries(format: &dyn Format, text: &[u8]) -> Vec<usize> {
    let (mut cuts, mut start) = (Vec::new(), 0);
    if !format.has_edges() {
        for end in (0..text.len()).step_by(7) {
            start += format.last_boundary(&text[start..end], start as u64).unwrap_or(0);
            cuts.push(start);
        }
        return cuts;
    }
    for end in memchr::memchr_iter(b'\n', text) {
        cuts.extend(
            format.edge(&text[start..end]).map(|edge| if edge == Edge::After { end + 1 } else { start }),
        );
        start = end + 1;
    }
    cuts
}

fn read_cut(format: &dyn Format, text: &[u8], cuts: &[usize], columns: Option<Vec<Name>>) -> Found {
    let (found, offered) = Default::default();
    let mut collector = Collector { found, arena: Arena::new(TimeZone::UTC), start: 0, columns, offered };
    for (index, end) in cuts.iter().copied().chain([text.len()]).enumerate() {
        let start = collector.start;
        let chunk = Chunk {
            text: &text[start..end],
            offset: start as u64,
            last: index == cuts.len(),
            file: &Whole(text),
        };
        format.read(&chunk, &mut collector);
        collector.start = end;
    }
    assert!(collector.offered.is_empty(), "a block had rows that are no records");
    collector.found
}

struct Whole<'a>(&'a [u8]);

impl Reread for Whole<'_> {
    fn reread(&self, each: &mut dyn FnMut(u64, &[u8])) {
        each(0, self.0);
    }
}

struct Collector {
    found: Found,
    arena: Arena,
    start: usize,
    /// What to ask blocks for, if they are wanted. They are then declined, so their rows follow.
    columns: Option<Vec<Name>>,
    /// What blocks said of the rows at these offsets.
    offered: BTreeMap<u64, Offer>,
}

struct Offer {
    shape: Option<u64>,
    values: Vec<(Name, String)>,
}

fn shown(value: Value<'_>) -> String {
    let mut text = Vec::new();
    value.write(Syntax::Old, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

impl Visitor for Collector {
    fn wants_blocks(&self) -> bool {
        self.columns.is_some()
    }

    fn block(&mut self, block: &dyn Block) -> bool {
        let mut offers: Vec<_> =
            (0..block.rows()).map(|_| Offer { shape: block.shape(), values: Vec::new() }).collect();
        for name in self.columns.iter().flatten() {
            let numbers: Vec<_> = match block.numbers(name, &self.arena) {
                Some(Numbers::Int(numbers)) => numbers.iter().copied().map(Value::Int).collect(),
                Some(Numbers::Real(numbers)) => numbers.iter().copied().map(Value::Real).collect(),
                None => Vec::new(),
            };
            for values in [block.values(name, &self.arena).unwrap_or_default(), &numbers] {
                offers
                    .iter_mut()
                    .zip(values)
                    .for_each(|(offer, &value)| offer.values.push((name.clone(), shown(value))));
            }
        }
        self.offered.extend((0..).zip(offers).map(|(row, offer)| (block.offset(row), offer)));
        false
    }

    fn record(&mut self, span: Range<usize>, fields: &dyn Attributes) {
        let show = |field| shown(self.arena.field_plain(field, fields).unwrap_or(Value::Error));
        if let Some(Offer { shape, values }) = self.offered.remove(&(span.start as u64)) {
            assert!(shape.is_none() || shape == fields.shape(), "the shape of a block");
            for (name, value) in values {
                assert_eq!(
                    fields.get(&name, &self.arena).map_or("undefined".into(), show),
                    value,
                    "{name} in a block"
                );
            }
        }
        let listed = fields.all(&self.arena).iter().map(|&(name, field)| {
            let (name_text, value) = (String::from_utf8_lossy(name).into_owned(), show(field));
            let by_name = fields.get(&Name::new(name.to_ascii_uppercase()), &self.arena).map(show);
            assert_eq!(by_name.as_ref(), Some(&value), "{name_text} by name");
            (name_text, value)
        });
        self.found.records.push(listed.collect());
    }

    fn damaged(&mut self, at: usize, _: &'static str) {
        self.found.damaged.push(self.start + at);
    }

    fn unfinished(&mut self, at: usize) {
        self.found.unfinished = Some(self.start + at);
    }

    fn could_match(&mut self, _: &[Name], _: &dyn Attributes) -> bool {
        true
    }

    fn arena(&self) -> &Arena {
        &self.arena
    }
}
