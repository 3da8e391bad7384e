//! Runs a format on text in memory, for the formats' own tests and fuzz targets.

use classad::{Arena, Attributes, Name, Syntax, Value};
use format::{Chunk, Detector, Edge, Format, FormatInfo, Formats, Hints, Kind, Reread, Visitor};
use record::{Batch, Predicate, Selection};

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
/// that each field is the same by name and in a column as in the listing.
pub fn read(formats: &[FormatInfo], text: &[u8], hints: &Hints) -> Found {
    read_as(&*detect(formats, text, hints).expect("the format is recognised"), text)
}

pub fn detect(formats: &[FormatInfo], text: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    Formats::from_iter(formats.iter().copied()).detect(text, hints)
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
    read_skipping(format, text, &Predicate::default())
}

pub fn read_skipping(format: &dyn Format, text: &[u8], predicate: &Predicate) -> Found {
    let whole = read_cut(format, text, &[], predicate);
    assert_eq!(read_cut(format, text, &boundaries(format, text), predicate), whole, "cut at every boundary");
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

fn read_cut(format: &dyn Format, text: &[u8], cuts: &[usize], predicate: &Predicate) -> Found {
    let mut collector = Collector { found: Found::default(), arena: Arena::default(), start: 0, predicate };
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

/// A file that is all in memory.
pub struct Whole<'a>(pub &'a [u8]);

impl Reread for Whole<'_> {
    fn reread(&self, each: &mut dyn FnMut(u64, &[u8])) {
        each(0, self.0);
    }
}

struct Collector<'p> {
    found: Found,
    arena: Arena,
    start: usize,
    predicate: &'p Predicate,
}

fn shown(value: Value<'_>) -> String {
    let mut text = Vec::new();
    value.write(Syntax::Old, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

impl Collector<'_> {
    fn listing(&self, fields: &dyn Attributes) -> Vec<(String, String)> {
        let show = |field| shown(self.arena.field_plain(field, fields).unwrap_or(Value::Error));
        let listed = fields.all(&self.arena).iter().map(|&(name, field)| {
            let (name_text, value) = (String::from_utf8_lossy(name).into_owned(), show(field));
            let by_name = fields.get(&Name::new(name.to_ascii_uppercase()), &self.arena).map(show);
            assert_eq!(by_name.as_ref(), Some(&value), "{name_text} by name");
            (name_text, value)
        });
        listed.collect()
    }

    fn check_column(&self, batch: &dyn Batch, rows: Selection<'_>, name: &Name) {
        let Some(column) = batch.column(name, rows, &self.arena) else { return };
        let mut values = column.values(rows.len(), &self.arena).iter();
        batch.records(rows, &mut |_, fields| {
            let value = fields.get(name, &self.arena).map(|field| self.arena.field_plain(field, fields));
            let expected = shown(value.map_or(Value::Undefined, |value| value.unwrap_or(Value::Error)));
            assert_eq!(values.next().copied().map(shown), Some(expected), "{name} in a column");
        });
    }
}

impl Visitor for Collector<'_> {
    fn batch(&mut self, batch: &dyn Batch, rows: Selection<'_>) {
        let mut records = Vec::new();
        batch.records(rows, &mut |_, fields| records.push(self.listing(fields)));
        let names: std::collections::BTreeSet<_> = records.iter().flatten().map(|(name, _)| name).collect();
        let check = |rows| names.iter().for_each(|name| self.check_column(batch, rows, &Name::new(name)));
        check(rows.filter(&self.arena, |index| index % 2 == 1));
        if let Some(shape) = batch.shape() {
            batch
                .records(rows, &mut |_, fields| assert_eq!(fields.shape(), Some(shape), "the batch's shape"));
        }
        check(rows);
        self.found.records.extend(records);
    }

    fn damaged(&mut self, at: usize, _: &'static str) {
        self.found.damaged.push(self.start + at);
    }

    fn unfinished(&mut self, at: usize) {
        self.found.unfinished = Some(self.start + at);
    }

    fn predicate(&self) -> Option<&Predicate> {
        Some(self.predicate)
    }

    fn arena(&self) -> &Arena {
        &self.arena
    }
}
