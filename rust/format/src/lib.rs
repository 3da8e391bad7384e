//! Formats turn chunks of text into batches of records whose fields are decoded only when asked for.

pub mod comment;
pub mod duplicates;
pub mod field_table;
mod head;
pub mod landmarks;
mod overlap;
mod registry;
pub mod tail;

use std::ops::Range;

use classad::{Arena, Attributes};
use record::{Batch, EachRecord, Predicate, Selection, Statistics};
pub use record::{Chunk, Kind, Reread};

pub use self::head::longer_head;
pub use self::overlap::{Overlap, RecordKey};
pub use self::registry::{Detector, FormatInfo, Formats, one_of};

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
        last_edge(self, text)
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

    /// Whether this record is a header, which different files may share and a writer may rewrite.
    fn is_header(&self, _record: &[u8]) -> bool {
        false
    }

    /// Whether two jobs might each have written this whole text, so that two such files are not copies.
    fn is_anonymous(&self, _text: &[u8]) -> bool {
        false
    }

    /// Whether the record shows that its file only ever grows, unlike a dump, which is written anew.
    fn is_of_a_log(&self, _record: &[u8]) -> bool {
        true
    }

    /// Where the part of a growing file starts that may be cut short though it reads well.
    fn doubtful_from(&self, tail: &tail::Tail<'_>) -> Option<usize> {
        tail.damaged_from()
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor);
}

/// The last boundary that an edge line marks in `text`, which starts at one.
pub fn last_edge(format: &(impl Format + ?Sized), text: &[u8]) -> Option<usize> {
    let mut end = memchr::memrchr(b'\n', text)?;
    loop {
        let start = memchr::memrchr(b'\n', &text[..end]).map_or(0, |newline| newline + 1);
        match format.edge(&text[start..end]) {
            Some(Edge::After) => return Some(end + 1),
            Some(Edge::Before) if start > 0 => return Some(start),
            _ => end = start.checked_sub(1)?,
        }
    }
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

    /// A record was left out for its values of the predicate's [`prefilter_fields`](Predicate::prefilter_fields).
    /// The index must hear of each one.
    fn prefiltered(&self, _values: &dyn Statistics) {}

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
