//! Plain files, which workers read at independent offsets.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use base::Result;
use engine::{Buffer, MAX_RECORD_BYTES, Source, Wait, WorkerContext};
use format::HEAD_BYTES;

use super::index::Index;
use super::plain::Plain;
use super::recognised::Recognised;
use super::storage::Storage;

pub struct Ranged {
    file: Recognised,
    stored: Storage,
    /// What the morsels cover.
    range: Range<u64>,
    backwards: bool,
    /// The file is one morsel, and opening it left all of it in the worker's buffer.
    preloaded: bool,
    index: Option<Arc<Index>>,
}

impl Source for Ranged {
    fn morsels(&self) -> Option<usize> {
        Some(self.morsel_count())
    }

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        let morsel = if self.backwards { self.morsel_count() - 1 - morsel } else { morsel };
        let from = self.range.start + morsel as u64 * self.file.chunk_bytes as u64;
        let to = self.range.end.min(from + self.file.chunk_bytes as u64);
        worker.context.bytes_read.fetch_add(to - from, Ordering::Relaxed);
        if self.index.as_ref().is_some_and(|index| index.rules_out(morsel, worker.arena())) {
            worker.skip_text();
        } else {
            self.read_range(morsel, from..to, worker)?;
        }
        self.index.iter().for_each(|index| index.count_visit());
        Ok(())
    }

    fn line_at(&self, offset: u64, wait: Wait<'_>) -> Result<Option<u64>> {
        let (mut buffer, mut line) = (Buffer::default(), 1);
        while buffer.end() < offset {
            wait()?;
            buffer.restart(buffer.end());
            let wanted = (offset - buffer.offset()).min(256 << 10) as usize;
            let Ok(1..) = self.plain().load(&mut buffer, wanted) else { return Ok(None) };
            line += memchr::memchr_iter(b'\n', buffer.bytes()).count() as u64;
        }
        Ok(Some(line))
    }
}

impl Ranged {
    /// The head of the file is in the worker's buffer.
    pub fn new(file: Recognised, stored: Storage, range: Range<u64>, backwards: bool) -> Ranged {
        let range = range.start..range.end.min(stored.len);
        let preloaded = range == (0..stored.len) && stored.len <= HEAD_BYTES.min(file.chunk_bytes) as u64;
        Ranged { file, stored, range, backwards, preloaded, index: None }
    }

    /// The range must be the whole file.
    pub fn indexed(self, index: Arc<Index>) -> Ranged {
        Ranged { index: Some(index), ..self }
    }

    fn read_range(&self, morsel: usize, range: Range<u64>, worker: &mut WorkerContext<'_>) -> Result<()> {
        worker.with_buffer(|worker, buffer| {
            if self.preloaded && !self.file.is_truncated(worker) {
                return self.file.read_chunk(worker, buffer.bytes(), 0, true, Some(1));
            }
            let (Some((chunk, precedes_oversized)), false) =
                (self.plain().chunk(range, buffer)?, self.file.is_truncated(worker))
            else {
                return Ok(());
            };
            // The last chunk may yet grow, and a record that is too large gives a notice.
            let is_ordinary = !chunk.last && !precedes_oversized && chunk.text.len() <= MAX_RECORD_BYTES;
            match self.index.as_ref().filter(|_| is_ordinary) {
                Some(index) => self.file.read_stretch(worker, &chunk, index, morsel),
                None => self.file.read_chunk(worker, chunk.text, chunk.offset, chunk.last, None)?,
            }
            if precedes_oversized {
                self.file.skip_oversized(worker, chunk.text, chunk.offset, None);
            }
            Ok(())
        })
    }

    fn morsel_count(&self) -> usize {
        (self.range.end - self.range.start).div_ceil(self.file.chunk_bytes as u64).max(1) as usize
    }

    fn plain(&self) -> Plain<'_> {
        Plain { file: &self.file, stored: &self.stored }
    }
}
