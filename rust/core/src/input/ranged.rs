//! Plain files, which workers read at independent offsets.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::plain::Plain;
use super::recognised::Recognised;
use super::storage::Storage;
use crate::Result;
use crate::engine::{Buffer, Feed, Source, Wait};
use crate::format::{Chunk, HEAD_BYTES};

pub struct Ranged {
    file: Recognised,
    stored: Storage,
    /// What the pieces cover.
    range: Range<u64>,
    backwards: bool,
    /// The file is one piece, and opening it left all of it in the worker's buffer.
    preloaded: bool,
}

impl Source for Ranged {
    fn pieces(&self) -> Option<usize> {
        Some(self.piece_count())
    }

    fn read(&self, piece: usize, feed: &mut Feed<'_>) -> Result<()> {
        let piece = if self.backwards { self.piece_count() - 1 - piece } else { piece };
        let from = self.range.start + piece as u64 * self.file.chunk_bytes as u64;
        let to = self.range.end.min(from + self.file.chunk_bytes as u64);
        feed.context.bytes_read.fetch_add(to - from, Ordering::Relaxed);
        feed.with_buffer(|feed, buffer| {
            if self.preloaded && !self.file.is_truncated(feed) {
                return self.file.feed(feed, buffer.bytes(), 0, true, Some(1));
            }
            match (self.plain().chunk(from..to, buffer)?, self.file.is_truncated(feed)) {
                (Some((Chunk { text, offset, last, .. }, precedes_oversized)), false) => {
                    self.file.feed(feed, text, offset, last, None)?;
                    if precedes_oversized {
                        self.file.skip_oversized(feed, text, offset, None);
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

    fn piece_count(&self) -> usize {
        (self.range.end - self.range.start).div_ceil(self.file.chunk_bytes as u64).max(1) as usize
    }

    fn plain(&self) -> Plain<'_> {
        Plain { file: &self.file, stored: &self.stored }
    }
}
