//! Plain files, which workers read at independent offsets.

use std::ops::Range;
use std::sync::atomic::Ordering;

use base::Result;
use engine::{Buffer, Source, Wait, WorkerContext};
use format::{Chunk, HEAD_BYTES};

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
        worker.with_buffer(|worker, buffer| {
            if self.preloaded && !self.file.is_truncated(worker) {
                return self.file.read_chunk(worker, buffer.bytes(), 0, true, Some(1));
            }
            match (self.plain().chunk(from..to, buffer)?, self.file.is_truncated(worker)) {
                (Some((Chunk { text, offset, last, .. }, precedes_oversized)), false) => {
                    self.file.read_chunk(worker, text, offset, last, None)?;
                    if precedes_oversized {
                        self.file.skip_oversized(worker, text, offset, None);
                    }
                    Ok(())
                }
                _ => Ok(()),
            }
        })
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
        Ranged { file, stored, range, backwards, preloaded }
    }

    fn morsel_count(&self) -> usize {
        (self.range.end - self.range.start).div_ceil(self.file.chunk_bytes as u64).max(1) as usize
    }

    fn plain(&self) -> Plain<'_> {
        Plain { file: &self.file, stored: &self.stored }
    }
}
