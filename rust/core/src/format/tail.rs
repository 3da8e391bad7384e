//! Tells whether the end of a file is whole, or may still be being written.
//!
//! A plain scan can take the last record as it is. With a checkpoint, half a record would count as read for good.

use std::ops::Range;
use std::path::Path;

use classad::Arena;
use jiff::tz::TimeZone;
use memchr::memmem;

use super::{Chunk, Edge, Format, Kind, Visitor};
use crate::record::{Batch, Selection};

#[derive(Clone, Copy)]
pub struct Writer {
    /// It has written to the file a moment ago.
    pub is_active: bool,
    /// The file is named as one job's history is, `history.41.0`, which HTCondor puts in place whole.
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
    let boundary = format.last_boundary(text, offset).unwrap_or(0);
    let open_line = &text[last_line_start(text)..];
    let last = found.records.last().cloned().unwrap_or_default();
    let doubtful_from = if is_long_form(format) {
        let is_first = offset == 0 && boundary == 0;
        let is_whole = match open_line {
            // A first ad may be waiting for the banner that would show the file to be a history.
            [] => !is_first || writer.writes_at_once,
            banner => {
                banner.starts_with(b"***")
                    && [&b"CompletionDate"[..], b"CurrentTime"]
                        .iter()
                        .any(|key| memmem::find(banner, key).is_some())
            }
        };
        (!is_whole).then_some(boundary)
    } else if open_line.is_empty() {
        None
    } else if found.damage.is_some_and(|at| at >= last.end) {
        Some(boundary.max(last.end))
    } else if format.kind() == Kind::Accounting {
        // The last field of a row is cut unless it has a value that nothing extends, after a row as long.
        let is_whole = open_line.ends_with(b"}") || (open_line.ends_with(b":0") && found.records.len() > 1);
        (!is_whole).then_some(text.len() - open_line.len())
    } else {
        None
    };
    doubtful_from.map_or(whole, |doubtful| doubtful.min(whole))
}

pub fn last_line_start(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1)
}

fn is_long_form(format: &dyn Format) -> bool {
    format.edge(b"***") == Some(Edge::After)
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
