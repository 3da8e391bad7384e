//! Text that can only be read from front to back: pipes and compressed files.

use std::io::Write;
use std::ops::Range;
use std::sync::Mutex;

use super::cutter::{Cut, Cutter};
use super::decode::Reader;
use super::lock;
use super::recognised::Recognised;
use super::storage::Storage;
use crate::Result;
use crate::engine::{Buffer, Feed, Source};

/// One worker decompresses the next chunk while the others parse theirs.
pub struct Sequential {
    file: Recognised,
    cutter: Mutex<Cutter>,
}

impl Sequential {
    pub fn new(file: Recognised, text: Reader) -> Self {
        Sequential { file, cutter: Mutex::new(Cutter::new(text).skipping_oversized()) }
    }
}

impl Source for Sequential {
    fn pieces(&self) -> Option<usize> {
        None
    }

    fn read(&self, _: usize, feed: &mut Feed<'_>) -> Result<()> {
        feed.with_buffer(|feed, buffer| {
            let cut = lock(&self.cutter).next(&self.file, buffer)?;
            feed.pass_turn(!cut.last);
            deliver(&self.file, buffer, cut, feed)
        })
    }
}

/// Reads sequential text backwards, from a temporary copy whose boundaries were noted on the way in.
pub struct Reversed {
    file: Recognised,
    copy: Storage,
    /// Each chunk's offset in the text, its place in the copy, and how it was cut.
    cuts: Vec<(u64, Range<u64>, Cut)>,
}

impl Reversed {
    pub fn new(file: Recognised, text: Reader, feed: &mut Feed<'_>) -> Result<Self> {
        let (mut cutter, mut cuts) = (Cutter::new(text).skipping_oversized(), Vec::new());
        let mut copied = 0..0;
        let copy = Storage::temporary(|copy| {
            loop {
                feed.wait()?;
                let cut = cutter.next(&file, feed.buffer)?;
                copy.write_all(feed.buffer.bytes()).map_err(Storage::temporary_error)?;
                copied = copied.end..copied.end + feed.buffer.bytes().len() as u64;
                cuts.push((feed.buffer.offset(), copied.clone(), cut));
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
        let (offset, Range { start, end }, cut) = self.cuts[piece];
        feed.with_buffer(|feed, buffer| {
            buffer.restart(offset);
            buffer
                .fill((end - start) as usize, |at, space| self.copy.read_at(at - offset + start, space))
                .map_err(Storage::temporary_error)?;
            deliver(&self.file, buffer, cut, feed)
        })
    }
}

fn deliver(file: &Recognised, buffer: &Buffer, cut: Cut, feed: &mut Feed<'_>) -> Result<()> {
    if cut.last && file.is_truncated(feed) {
        return Ok(());
    }
    file.feed(feed, buffer.bytes(), buffer.offset(), cut.last, Some(cut.line))?;
    if cut.precedes_oversized {
        file.skip_oversized(feed, buffer.bytes(), buffer.offset(), Some(cut.line));
    }
    Ok(())
}
