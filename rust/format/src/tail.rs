//! Tells whether the end of a file is whole, or may still be being written.
//!
//! A plain scan can take the last record as it is. With a checkpoint, half a record would count as read for good.

use std::ops::Range;
use std::path::Path;

use classad::Arena;
use jiff::tz::TimeZone;
use record::{Batch, Selection};

use super::{Chunk, Format, Visitor};

#[derive(Clone, Copy)]
pub struct Writer {
    /// It has written to the file a moment ago.
    pub is_active: bool,
    /// The file is named for one job, as `history.41.0` is, and so is put in place whole.
    writes_at_once: bool,
}

impl Writer {
    pub const FINISHED: Writer = Writer { is_active: false, writes_at_once: false };

    pub fn of(path: &Path, is_active: bool) -> Writer {
        let is_number = |text: &&[u8]| !text.is_empty() && text.iter().all(u8::is_ascii_digit);
        let suffixes = path.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'.');
        Writer { is_active, writes_at_once: suffixes.take_while(is_number).count() >= 2 }
    }
}

/// Whether a text that is not recognised may be the first bytes of one that will be.
pub fn is_just_begun(text: &[u8]) -> bool {
    let is_preamble =
        |line: &[u8]| matches!(line.trim_ascii_start().first(), None | Some(b'#' | b'<' | b'['));
    let mut whole_lines = text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    text.len() < 4096 && (whole_lines.all(is_preamble) || (text.starts_with(b"{") && !text.contains(&b'}')))
}

/// How much of a chunk that ends its file is settled.
pub fn whole_len(format: &dyn Format, chunk: &Chunk<'_>, writer: Writer, zone: &TimeZone) -> usize {
    let Chunk { text, offset, .. } = *chunk;
    let mut found =
        Found { arena: Arena::new(zone.clone()), records: Vec::new(), damage: None, unfinished: None };
    format.read(chunk, &mut found);
    let whole = found.unfinished.unwrap_or(text.len());
    if !writer.is_active {
        return whole;
    }
    let tail = Tail {
        text,
        open_line: &text[last_line_start(text)..],
        boundary: format.last_boundary(text, offset).unwrap_or(0),
        starts_file: offset == 0,
        writes_at_once: writer.writes_at_once,
        records: &found.records,
        last_damage: found.damage,
    };
    format.doubtful_from(&tail).map_or(whole, |doubtful| doubtful.min(whole))
}

/// The last chunk of a file that is being written, and what its format found there.
pub struct Tail<'a> {
    pub text: &'a [u8],
    /// What follows the last newline.
    pub open_line: &'a [u8],
    /// The last boundary between records.
    pub boundary: usize,
    pub starts_file: bool,
    /// The file has a name such as `history.41.0`, and so was put in place whole.
    pub writes_at_once: bool,
    pub records: &'a [Range<usize>],
    last_damage: Option<usize>,
}

impl Tail<'_> {
    /// Where damage starts that may only be a record in mid-write.
    pub fn damaged_from(&self) -> Option<usize> {
        let end = self.records.last().map_or(0, |record| record.end);
        (!self.open_line.is_empty() && self.last_damage >= Some(end)).then_some(self.boundary.max(end))
    }
}

pub fn last_line_start(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1)
}

struct Found {
    arena: Arena,
    records: Vec<Range<usize>>,
    damage: Option<usize>,
    unfinished: Option<usize>,
}

impl Visitor for Found {
    fn batch(&mut self, batch: &dyn Batch, rows: Selection<'_>) {
        self.records.extend(rows.iter().map(|row| batch.span(row)));
    }

    fn damaged(&mut self, at: usize, _: &'static str) {
        self.damage = Some(at);
    }

    fn unfinished(&mut self, at: usize) {
        self.unfinished = Some(at);
    }

    fn arena(&self) -> &Arena {
        &self.arena
    }
}
