//! A file whose format is known, however it is then read.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base::{Error, Result};
use classad::Arena;
use engine::{Buffer, MAX_RECORD_BYTES, Place, Text, WorkerContext};
use format::{Chunk, Edge, Format, Reread, Visitor};
use record::{Batch, Origin, Predicate, Selection};

use super::cutter::Cutter;
use super::index::Index;
use super::plain::Plain;
use super::storage::Storage;
use super::{RECORD_TOO_LARGE, decode};

const CHUNKS_PER_PART: u64 = 16;

pub struct Recognised {
    pub origin: Origin,
    pub format: Box<dyn Format>,
    /// Absent for a pipe.
    pub stored: Option<Storage>,
    pub chunk_bytes: usize,
    /// Stands in for the query's predicate, when the text that it rules out need not be checked for damage.
    pub prefilter: Option<Predicate>,
    /// The format has asked for the rest of the file.
    pub was_reread: Arc<AtomicBool>,
}

impl Recognised {
    /// Passes on the records in `text`. Give the number of its first line if that is known.
    pub fn read_chunk(
        &self,
        worker: &mut WorkerContext<'_>,
        text: &[u8],
        offset: u64,
        last: bool,
        line: Option<u64>,
    ) -> Result<()> {
        let chunk = Chunk { text, offset, last, file: self };
        let text = Text { origin: &self.origin, bytes: text, offset, line };
        worker.begin_text(&text);
        self.format.read(&chunk, &mut ChunkVisitor { worker, text, prefilter: self.prefilter.as_ref() });
        Ok(())
    }

    /// The same for a stretch that the index may know, or else takes note of.
    pub fn read_stretch(
        &self,
        worker: &mut WorkerContext<'_>,
        chunk: &Chunk<'_>,
        index: &Index,
        number: usize,
    ) {
        let text = Text { origin: &self.origin, bytes: chunk.text, offset: chunk.offset, line: None };
        worker.begin_text(&text);
        let zone = &worker.context.zone;
        let mut query = ChunkVisitor { worker, text, prefilter: self.prefilter.as_ref() };
        index.read(number, self, chunk, zone, &mut query);
    }

    /// Counts the oversized record that follows `text` as damaged.
    pub fn skip_oversized(
        &self,
        worker: &mut WorkerContext<'_>,
        text: &[u8],
        offset: u64,
        line: Option<u64>,
    ) {
        worker.damaged(
            &Text { origin: &self.origin, bytes: text, offset, line },
            text.len(),
            RECORD_TOO_LARGE,
        );
    }

    /// Where the oversized record starts in which `text` ends. The text itself starts at a boundary.
    pub fn oversized_start(&self, text: &[u8], offset: u64) -> usize {
        let open_line = memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1);
        match self.format.edge(&text[open_line..]) {
            Some(Edge::Before) => open_line,
            _ => self.format.last_boundary(text, offset).unwrap_or(0),
        }
    }

    /// After a truncation, what is at an offset is cut short or belongs to another text. It is reported once.
    pub fn is_truncated(&self, worker: &mut WorkerContext<'_>) -> bool {
        let Some(stored) = self.stored.as_ref().filter(|stored| stored.shrinkage.happened()) else {
            return false;
        };
        worker.report().truncated.add(u64::from(stored.shrinkage.is_news()), || self.origin.path.to_string());
        true
    }

    /// The file, if it can be read from any offset.
    fn plain(&self) -> Option<Plain<'_>> {
        let stored = self.stored.as_ref().filter(|_| self.format.has_edges())?;
        let head = stored.read_range(0..decode::MAGIC_BYTES as u64).ok()?;
        decode::is_plain(&head).then_some(Plain { file: self, stored })
    }

    pub fn too_large(&self, offset: u64, line: Option<u64>) -> Error {
        Error::Limit {
            place: Place { path: self.origin.path.to_string(), offset, line },
            why: RECORD_TOO_LARGE.into(),
        }
    }
}

/// Passes what a format finds in a chunk on to the engine.
struct ChunkVisitor<'a, 'w> {
    worker: &'a mut WorkerContext<'w>,
    text: Text<'a>,
    prefilter: Option<&'a Predicate>,
}

impl Visitor for ChunkVisitor<'_, '_> {
    fn batch(&mut self, batch: &dyn Batch, rows: Selection<'_>) {
        if self.text.bytes.len() <= MAX_RECORD_BYTES {
            return self.worker.push_text(&self.text, batch, rows);
        }
        let arena = Arena::default();
        let fitting = rows.filter(&arena, |index| {
            let span = batch.span(rows.get(index));
            (span.len() > MAX_RECORD_BYTES).then(|| self.damaged(span.start, RECORD_TOO_LARGE)).is_none()
        });
        self.worker.push_text(&self.text, batch, fitting);
    }

    fn damaged(&mut self, at: usize, why: &'static str) {
        self.worker.damaged(&self.text, at, why);
    }

    fn unfinished(&mut self, _at: usize) {
        self.worker.report().unfinished.add(1, || self.text.origin.path.to_string());
    }

    fn predicate(&self) -> Option<&Predicate> {
        Some(self.prefilter.unwrap_or(self.worker.predicate))
    }

    fn arena(&self) -> &Arena {
        self.worker.arena()
    }
}

impl Reread for Recognised {
    /// Stops at an error, which the main pass will meet and report.
    fn reread(&self, each: &mut dyn FnMut(u64, &[u8])) {
        self.was_reread.store(true, Ordering::Release);
        let Some(Ok(text)) =
            self.stored.as_ref().map(|stored| decode::text(stored.reader_at(0), Arc::default()))
        else {
            return;
        };
        let (mut cutter, mut buffer) = (Cutter::new(text).skipping_oversized(), Buffer::default());
        while let Ok(cut) = cutter.next(self, &mut buffer) {
            each(buffer.offset(), buffer.bytes());
            if cut.last {
                break;
            }
        }
    }

    fn reread_range(&self, range: Range<u64>, each: &mut dyn FnMut(u64, &[u8])) {
        match self.plain() {
            Some(plain) => _ = plain.reread(range, each),
            None => self.reread(each),
        }
    }

    fn reread_part(&self, part: usize, each: &mut dyn FnMut(u64, &[u8])) -> bool {
        self.was_reread.store(true, Ordering::Release);
        let Some(plain) = self.plain() else { return (part == 0).then(|| self.reread(each)).is_some() };
        let length = CHUNKS_PER_PART * self.chunk_bytes as u64;
        let range = part as u64 * length..plain.stored.len.min((part as u64 + 1) * length);
        !range.is_empty() && plain.reread(range, each)
    }
}
