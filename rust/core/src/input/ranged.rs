//! Plain files, which workers read at independent offsets.
//!
//! A piece is a byte range. It takes the records from the boundary that the first edge line starting in
//! the range marks, up to the one that the first edge line starting after the range marks. So each record
//! belongs to exactly one piece, whatever the size of the pieces.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::recognised::Recognised;
use super::storage::Storage;
use crate::engine::{Buffer, Feed, MAX_RECORD_BYTES, Source, Wait};
use crate::format::{Edge, HEAD_BYTES};
use crate::{Error, Result};

/// Read past a range at first, to finish its last record without a second call.
const OVERSHOOT: usize = 8 << 10;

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
            // The byte before the range tells whether a line starts with it.
            buffer.restart(from.saturating_sub(1));
            self.load(buffer, (to - buffer.offset()) as usize + OVERSHOOT)?;
            let limit = (to - buffer.offset()) as usize;
            let start = if from == 0 { Some(0) } else { self.boundary(buffer, 1, limit)? };
            let end = if start.is_some() { self.boundary(buffer, limit, usize::MAX)? } else { None };
            let (Some(start), false) = (start, self.file.is_truncated(feed)) else { return Ok(()) };
            let text = &buffer.bytes()[start..end.unwrap_or(buffer.bytes().len())];
            self.file.feed(feed, text, buffer.offset() + start as u64, end.is_none(), None)
        })
    }

    fn line_at(&self, offset: u64, wait: Wait<'_>) -> Result<Option<u64>> {
        let (mut buffer, mut line) = (Buffer::default(), 1);
        while buffer.end() < offset {
            wait()?;
            buffer.restart(buffer.end());
            let wanted = (offset - buffer.offset()).min(256 << 10) as usize;
            let Ok(1..) = self.load(&mut buffer, wanted) else { return Ok(None) };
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

    fn load(&self, buffer: &mut Buffer, wanted: usize) -> Result<usize> {
        buffer
            .fill(wanted, |at, space| self.stored.read_at(at, space))
            .map_err(Error::io(&self.file.origin.path))
    }

    /// The boundary marked by the first edge line that starts in `from..limit` of the buffer.
    fn boundary(&self, buffer: &mut Buffer, from: usize, limit: usize) -> Result<Option<usize>> {
        let Some(mut newline) = self.newline(buffer, from - 1, limit - 1, from)? else { return Ok(None) };
        while newline + 1 < limit {
            let start = newline + 1;
            let Some(end) = self.newline(buffer, start, usize::MAX, from)? else { break };
            match self.file.format.edge(&buffer.bytes()[start..end]) {
                Some(Edge::Before) => return Ok(Some(start)),
                Some(Edge::After) => return Ok(Some(end + 1)),
                None => newline = self.before_next_candidate(buffer.bytes(), end),
            }
        }
        Ok(None)
    }

    /// The last newline from `newline` on that only lines which cannot be edges lead up to.
    fn before_next_candidate(&self, text: &[u8], newline: usize) -> usize {
        let Some(byte) = self.file.format.edge_byte() else { return newline };
        let rest = &text[newline..];
        let without = &rest[..memchr::memchr(byte, rest).unwrap_or(rest.len())];
        newline + memchr::memrchr(b'\n', without).unwrap_or(0)
    }

    /// The first newline in `from..limit`, reading on as needed. The search for a boundary began at `began`.
    fn newline(
        &self,
        buffer: &mut Buffer,
        mut from: usize,
        limit: usize,
        began: usize,
    ) -> Result<Option<usize>> {
        loop {
            let loaded = buffer.bytes().len();
            let unseen = buffer.bytes().get(from..loaded.min(limit)).unwrap_or_default();
            if let Some(at) = memchr::memchr(b'\n', unseen) {
                return Ok(Some(from + at));
            }
            let searched = loaded.saturating_sub(began);
            if searched > MAX_RECORD_BYTES {
                return Err(self.file.too_large(buffer.offset() + began as u64, None));
            }
            if loaded >= limit || self.load(buffer, searched.clamp(OVERSHOOT, MAX_RECORD_BYTES / 4))? == 0 {
                return Ok(None);
            }
            from = from.max(loaded);
        }
    }
}
