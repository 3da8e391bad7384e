//! Text that can only be read from front to back: pipes and compressed files.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use super::RECORD_TOO_LARGE;
use super::decode::{self, Reader};
use super::storage::Storage;
use crate::engine::{Buffer, Feed, MAX_RECORD_BYTES, Origin, Place, Source};
use crate::format::{Chunk, Format, Reread};
use crate::{Error, Result};

/// A file whose format is known.
pub struct Recognised {
    pub origin: Origin,
    pub format: Box<dyn Format>,
    /// Absent for a pipe.
    pub stored: Option<Storage>,
    pub chunk_bytes: usize,
}

impl Recognised {
    /// Passes on the records in `text`. Give the number of its first line if that is known.
    pub fn feed(
        &self,
        feed: &mut Feed<'_>,
        text: &[u8],
        offset: u64,
        last: bool,
        line: Option<u64>,
    ) -> Result<()> {
        feed.chunk(&self.origin, &*self.format, &Chunk { text, offset, last, file: self }, line)
    }

    pub fn too_large(&self, offset: u64, line: Option<u64>) -> Error {
        Error::Limit {
            place: Place { path: self.origin.path.to_string(), offset, line },
            why: RECORD_TOO_LARGE.into(),
        }
    }
}

impl Reread for Recognised {
    /// Stops at an error, which the main pass will meet and report.
    fn reread(&self, each: &mut dyn FnMut(u64, &[u8])) {
        let Some(Ok(text)) = self.stored.as_ref().map(|stored| decode::text(stored.reader(), Arc::default()))
        else {
            return;
        };
        let (mut cutter, mut buffer) = (Cutter::new(text), Buffer::default());
        while let Ok(cut) = cutter.next(self, &mut buffer) {
            each(buffer.offset(), buffer.bytes());
            if cut.last {
                break;
            }
        }
    }
}

pub struct Cutter {
    text: Reader,
    /// What was read past the last boundary.
    carried: Vec<u8>,
    offset: u64,
    line: u64,
}

#[derive(Clone, Copy)]
pub struct Cut {
    line: u64,
    pub last: bool,
}

impl Cutter {
    pub fn new(text: Reader) -> Self {
        Cutter { text, carried: Vec::new(), offset: 0, line: 1 }
    }

    /// Leaves the next run of whole records in `buffer`.
    pub fn next(&mut self, file: &Recognised, buffer: &mut Buffer) -> Result<Cut> {
        buffer.restart(self.offset);
        buffer.extend(&self.carried);
        // Larger than a plain file's chunk, because handing the turn to another worker takes a wake-up.
        let mut wanted = 4 * file.chunk_bytes;
        let (end, last) = loop {
            let count = buffer
                .fill(wanted, |_, space| self.text.read(space))
                .map_err(Error::io(&file.origin.path))?;
            let text = buffer.bytes();
            if count < wanted {
                break (text.len(), true);
            } else if let Some(end) = file.format.last_boundary(text).filter(|&end| end > 0) {
                break (end, false);
            } else if text.len() > MAX_RECORD_BYTES {
                return Err(file.too_large(self.offset, Some(self.line)));
            }
            wanted = text.len().min(MAX_RECORD_BYTES / 4);
        };
        self.carried.clear();
        self.carried.extend_from_slice(&buffer.bytes()[end..]);
        buffer.truncate(end);
        let cut = Cut { line: self.line, last };
        self.offset += end as u64;
        self.line += memchr::memchr_iter(b'\n', buffer.bytes()).count() as u64;
        Ok(cut)
    }
}

/// One worker decompresses the next chunk while the others parse theirs.
pub struct Sequential {
    file: Recognised,
    cutter: Mutex<Cutter>,
}

impl Sequential {
    pub fn new(file: Recognised, text: Reader) -> Self {
        Sequential { file, cutter: Mutex::new(Cutter::new(text)) }
    }
}

impl Source for Sequential {
    fn pieces(&self) -> Option<usize> {
        None
    }

    fn read(&self, _: usize, feed: &mut Feed<'_>) -> Result<()> {
        feed.with_buffer(|feed, buffer| {
            let cut = self.cutter.lock().unwrap_or_else(PoisonError::into_inner).next(&self.file, buffer)?;
            feed.pass_turn(!cut.last);
            self.file.feed(feed, buffer.bytes(), buffer.offset(), cut.last, Some(cut.line))
        })
    }
}

/// Reads sequential text backwards, from a temporary copy whose boundaries were noted on the way in.
pub struct Reversed {
    file: Recognised,
    copy: Storage,
    cuts: Vec<(u64, usize, Cut)>,
}

impl Reversed {
    pub fn new(file: Recognised, text: Reader, feed: &mut Feed<'_>) -> Result<Self> {
        let (mut cutter, mut cuts) = (Cutter::new(text), Vec::new());
        let copy = Storage::temporary(|copy| {
            loop {
                feed.wait()?;
                let cut = cutter.next(&file, feed.buffer)?;
                copy.write_all(feed.buffer.bytes()).map_err(Storage::temporary_error)?;
                cuts.push((feed.buffer.offset(), feed.buffer.bytes().len(), cut));
                if cut.last {
                    return Ok(());
                }
            }
        })?;
        cuts.reverse();
        Ok(Reversed { file, copy, cuts })
    }
}

impl Source for Reversed {
    fn pieces(&self) -> Option<usize> {
        Some(self.cuts.len())
    }

    fn read(&self, piece: usize, feed: &mut Feed<'_>) -> Result<()> {
        let (offset, len, cut) = self.cuts[piece];
        feed.with_buffer(|feed, buffer| {
            buffer.restart(offset);
            buffer.fill(len, |at, space| self.copy.read_at(at, space)).map_err(Storage::temporary_error)?;
            self.file.feed(feed, buffer.bytes(), offset, cut.last, Some(cut.line))
        })
    }
}
