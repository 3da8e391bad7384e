//! Formats turn chunks of text into records whose fields are decoded only when asked for.

pub mod accounting;
pub mod ads;
mod duplicates;
pub mod events;
pub mod field_table;
mod native;
pub mod parquet;
mod remark;
pub mod structured;
#[cfg(any(test, fuzzing))]
pub mod testing;

use std::ops::Range;

use classad::{Arena, Attributes, Name};
use serde::{Deserialize, Serialize};

pub use self::native::Native;
use crate::engine::Block;

/// What a record describes, whichever syntax it was written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Ads,
    Events,
    Accounting,
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::Ads, Kind::Events, Kind::Accounting];
}

/// What detection may go by, besides the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    /// The user said what the file holds, so the most doubtful text will do.
    pub kind: Option<Kind>,
    /// The file was found in a folder, among programs' output that may look like anything.
    pub unnamed: bool,
    /// The year of the first date that has none.
    pub year: Option<i16>,
    /// When the file was last written, in epoch seconds. For a pipe it is now.
    pub modified: i64,
}

/// How much of a file detection sees.
pub const HEAD_BYTES: usize = 256 << 10;

pub type Detector = fn(&[u8], &Hints) -> Option<Box<dyn Format>>;

/// Recognises a file from its head: up to [`HEAD_BYTES`], which may end in mid-line.
pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    const DETECTORS: [(Kind, Detector); 4] = [
        (Kind::Events, events::detect),
        (Kind::Accounting, accounting::detect),
        (Kind::Ads, structured::detect),
        (Kind::Ads, ads::detect),
    ];
    let first = |wanted: Option<Kind>, hints: &Hints| {
        let mut allowed = DETECTORS.iter().filter(|(kind, _)| wanted.is_none_or(|wanted| wanted == *kind));
        allowed.find_map(|(_, detect)| detect(head, hints))
    };
    if has_only_carriage_returns(head) {
        return None;
    }
    let unprompted = Hints { kind: None, ..*hints };
    // The user's word settles a doubt about a file that they named. It does not make ads into events.
    let is_doubtful = || hints.kind.is_some() && !hints.unnamed && first(None, &unprompted).is_none();
    first(hints.kind, &unprompted).or_else(|| is_doubtful().then(|| first(hints.kind, hints))?)
}

/// What an editor or a web page may have done to a file that is not recognised.
pub fn likely_mishap(head: &[u8]) -> Option<&'static str> {
    let has = |text: &str| memchr::memmem::find(head, text.as_bytes()).is_some();
    if head.contains(&0) {
        Some("it holds NUL bytes, so it is binary or UTF-16 without a byte-order mark")
    } else if has_only_carriage_returns(head) {
        Some("its lines end in CR alone, which `tr '\\r' '\\n'` mends")
    } else if has("\u{a0}") {
        Some("it holds no-break spaces, as if pasted from a page")
    } else {
        (has("\"job_number\"") && has("\"qname\""))
            .then_some("JSON accounting needs one row on each line, which `jq -c .` or, for an array, `jq -c '.[]'` gives")
    }
}

fn has_only_carriage_returns(head: &[u8]) -> bool {
    memchr::memchr(b'\n', head).is_none() && head.trim_ascii_end().contains(&b'\r')
}

/// The side of a line on which one record ends and the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Before,
    After,
}

/// The reader of one file.
///
/// The file is cut at any subset of its boundaries, so `read` must report the same records and the same
/// damage wherever the cuts fall: nothing may carry over a boundary.
pub trait Format: Send + Sync {
    fn kind(&self) -> Kind;

    /// Whether this line, given without its `\n`, marks a boundary.
    fn edge(&self, line: &[u8]) -> Option<Edge>;

    /// A byte that every edge line has and few others do, to find one without asking about each line.
    fn edge_byte(&self) -> Option<u8> {
        None
    }

    /// The last boundary in `text`, which starts at one, `offset` bytes into the file.
    fn last_boundary(&self, text: &[u8], _offset: u64) -> Option<usize> {
        let mut end = memchr::memrchr(b'\n', text)?;
        loop {
            let start = memchr::memrchr(b'\n', &text[..end]).map_or(0, |newline| newline + 1);
            match self.edge(&text[start..end]) {
                Some(Edge::After) => return Some(end + 1),
                Some(Edge::Before) if start > 0 => return Some(start),
                _ => end = start.checked_sub(1)?,
            }
        }
    }

    /// False when no single line shows a boundary. The file is then cut front to back, by `last_boundary`.
    fn has_edges(&self) -> bool {
        true
    }

    /// True when `read` may call [`Reread::reread`]. A pipe is then saved to a temporary file first.
    fn rereads(&self) -> bool {
        false
    }

    /// Allows `read` to pass over records for which `condition` is not true, without looking for damage.
    fn may_skip_unless(&mut self, _condition: &classad::Expr) {}

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor);
}

/// A run of whole records, in UTF-8 or any other superset of ASCII.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub text: &'a [u8],
    /// Where `text` starts in the file, once decompressed.
    pub offset: u64,
    /// The chunk ends the file, so its last record may be unfinished or lack its final newline.
    pub last: bool,
    pub file: &'a dyn Reread,
}

/// Access to the rest of the file, for the rare fact that a chunk cannot tell.
pub trait Reread {
    /// Passes the whole file, in order and in runs of whole records, with each run's offset.
    fn reread(&self, each: &mut dyn FnMut(u64, &[u8]));

    /// The same for one part of the file, or false if there are fewer. Parts can be read side by side.
    fn reread_part(&self, part: usize, each: &mut dyn FnMut(u64, &[u8])) -> bool {
        (part == 0).then(|| self.reread(each)).is_some()
    }
}

/// Receives what a format finds. Positions count from the start of the chunk.
pub trait Visitor {
    fn record(&mut self, span: Range<usize>, fields: &dyn Attributes);

    /// See [`Sink::wants_blocks`](crate::engine::Sink::wants_blocks).
    fn wants_blocks(&self) -> bool {
        false
    }

    /// Takes many records at once, or says false, and is then given them one by one.
    fn block(&mut self, _block: &dyn Block) -> bool {
        false
    }

    /// A record that was skipped. `why` is a lower-case phrase, such as "the event has no closing `...`".
    fn damaged(&mut self, at: usize, why: &'static str);

    /// The file ends in a record that is still being written.
    fn unfinished(&mut self, at: usize);

    /// False when the query rejects every record in which the fields named `known` have these values, so
    /// that the format may skip such records. The answer holds for the whole chunk.
    fn could_match(&mut self, known: &[Name], fields: &dyn Attributes) -> bool;

    fn arena(&self) -> &Arena;
}
