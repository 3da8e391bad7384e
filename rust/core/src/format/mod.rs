//! Formats turn chunks of text into batches of records whose fields are decoded only when asked for.

pub mod accounting;
pub mod ads;
mod duplicates;
pub mod events;
pub mod field_table;
mod head;
pub mod landmarks;
mod overlap;
pub mod parquet;
mod remark;
pub mod structured;
pub mod tail;
#[cfg(any(test, fuzzing))]
pub mod testing;

use std::ops::Range;

use classad::{Arena, Attributes};

pub use self::head::longer_head;
pub use self::overlap::{Overlap, RecordKey};
use crate::record::{Batch, EachRecord, Predicate, Selection};
pub use crate::record::{Chunk, Kind, Reread};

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

/// How much of a file detection sees, unless [`longer_head`] asks for more.
pub const HEAD_BYTES: usize = 256 << 10;

pub type Detector = fn(&[u8], &Hints) -> Option<Box<dyn Format>>;

/// Recognises a file from its head: about [`HEAD_BYTES`], which may end in mid-line.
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

    /// Set if files of two sorts may hold the same records of this kind.
    fn overlap(&self) -> Option<Overlap> {
        None
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor);
}

/// Receives what a format finds. Positions count from the start of the chunk.
pub trait Visitor {
    fn batch(&mut self, batch: &dyn Batch, rows: Selection<'_>);

    /// Passes on a batch of one, for a record whose parser keeps only the last.
    fn record(&mut self, span: Range<usize>, fields: &dyn Attributes) {
        self.batch(&Single { span, fields }, Selection::all(1));
    }

    /// A record that was skipped. `why` is a lower-case phrase, such as "the event has no closing `...`".
    fn damaged(&mut self, at: usize, why: &'static str);

    /// The file ends in a record that is still being written.
    fn unfinished(&mut self, at: usize);

    /// The format may leave out the records that this rules out.
    fn predicate(&self) -> Option<&Predicate> {
        None
    }

    fn arena(&self) -> &Arena;
}

struct Single<'a> {
    span: Range<usize>,
    fields: &'a dyn Attributes,
}

impl Batch for Single<'_> {
    fn len(&self) -> usize {
        1
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        rows.iter().for_each(|row| each(row, self.fields));
    }

    fn span(&self, _: usize) -> Range<usize> {
        self.span.clone()
    }
}
