//! Finds the records of a byte range of a plain file.
//!
//! The chunk of a byte range has the records from the boundary that the first edge line starting in
//! the range marks, up to the one that the first edge line starting after the range marks. So each record
//! belongs to exactly one chunk, whatever the size of the ranges.

use std::ops::Range;

use base::{Error, Result};
use engine::{Buffer, MAX_RECORD_BYTES};
use format::{Chunk, Edge};

use super::recognised::Recognised;
use super::storage::Storage;

/// Read past a range at first, to finish its last record without a second call.
const OVERSHOOT: usize = 8 << 10;

pub struct Plain<'f> {
    pub file: &'f Recognised,
    pub stored: &'f Storage,
}

impl<'f> Plain<'f> {
    /// `None` if the range is all within a record of an earlier chunk. The flag is true if the chunk is
    /// followed by a record that is too large to read, which no other chunk has either.
    pub fn chunk(&self, range: Range<u64>, buffer: &'f mut Buffer) -> Result<Option<(Chunk<'f>, bool)>> {
        // The byte before the range tells whether a line starts with it.
        buffer.restart(range.start.saturating_sub(1));
        let limit = (range.end - buffer.offset()) as usize;
        self.load(buffer, limit + OVERSHOOT)?;
        let start = if range.start == 0 { Some(0) } else { self.boundary(buffer, 1, limit)? };
        let Some(start) = start else { return Ok(None) };
        let end = self.boundary(buffer, limit, usize::MAX)?;
        let (mut text, offset) =
            (&buffer.bytes()[start..end.unwrap_or(buffer.bytes().len())], buffer.offset() + start as u64);
        let is_oversized = end.is_none() && gives_up(buffer, limit);
        if is_oversized {
            text = &text[..self.file.oversized_start(text, offset)];
        }
        Ok(Some((
            Chunk { text, offset, last: end.is_none() && !is_oversized, file: self.file },
            is_oversized,
        )))
    }

    /// Passes the chunks of a range with their offsets, and returns false at an error.
    pub fn reread(&self, range: Range<u64>, each: &mut dyn FnMut(u64, &[u8])) -> bool {
        let (mut buffer, step) = (Buffer::default(), self.file.chunk_bytes);
        range.clone().step_by(step).all(|from| {
            let chunk = self.chunk(from..range.end.min(from + step as u64), &mut buffer);
            chunk.map(|chunk| chunk.inspect(|(chunk, _)| each(chunk.offset, chunk.text))).is_ok()
        })
    }

    pub fn load(&self, buffer: &mut Buffer, wanted: usize) -> Result<usize> {
        buffer
            .fill(wanted, |at, space| self.stored.read_at(at, space))
            .map_err(Error::io(&self.file.origin.path))
    }

    /// The boundary marked by the first edge line that starts in `from..limit` of the buffer.
    fn boundary(&self, buffer: &mut Buffer, from: usize, limit: usize) -> Result<Option<usize>> {
        let Some(mut newline) = self.newline(buffer, from - 1, limit - 1, from)? else { return Ok(None) };
        while newline + 1 < limit {
            let start = newline + 1;
            let Some(end) = self.newline(buffer, start, usize::MAX, from)? else {
                let starts_oversized = gives_up(buffer, from)
                    && self.file.format.edge(&buffer.bytes()[start..]) == Some(Edge::Before);
                return Ok(starts_oversized.then_some(start));
            };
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
            if loaded >= limit
                || gives_up(buffer, began)
                || self.load(buffer, searched.clamp(OVERSHOOT, MAX_RECORD_BYTES / 4))? == 0
            {
                return Ok(None);
            }
            from = from.max(loaded);
        }
    }
}

/// Whether a search for a boundary that began at `began` has read more than any record may hold.
fn gives_up(buffer: &Buffer, began: usize) -> bool {
    buffer.bytes().len().saturating_sub(began) > MAX_RECORD_BYTES
}
