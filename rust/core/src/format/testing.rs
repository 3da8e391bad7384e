//! Runs a format on text in memory, for the formats' own tests and fuzz targets.

use std::ops::Range;

use classad::{Arena, Attributes, Name, Syntax};
use jiff::tz::TimeZone;

use super::{Chunk, Detector, Edge, Format, Hints, Kind, Reread, Visitor, detect};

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

/// Detects the format and reads `text`, checking that cutting it at every boundary changes nothing and
/// that each field is the same by name as in the listing.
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
    let whole = read_cut(format, text, &[]);
    assert_eq!(read_cut(format, text, &boundaries(format, text)), whole, "cut at every boundary");
    whole
}

fn boundaries(format: &dyn Format, text: &[u8]) -> Vec<usize> {
    let (mut cuts, mut start) = (Vec::new(), 0);
    if !format.has_edges() {
        for end in (0..text.len()).step_by(7) {
            start += format.last_boundary(&text[start..end]).unwrap_or(0);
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

fn read_cut(format: &dyn Format, text: &[u8], cuts: &[usize]) -> Found {
    let mut collector = Collector { found: Found::default(), arena: Arena::new(TimeZone::UTC), start: 0 };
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
}

impl Visitor for Collector {
    fn record(&mut self, _: Range<usize>, fields: &dyn Attributes) {
        let show = |field| {
            let mut text = Vec::new();
            self.arena
                .field_plain(field, fields)
                .unwrap_or(classad::Value::Error)
                .write(Syntax::Old, &mut text);
            String::from_utf8_lossy(&text).into_owned()
        };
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
