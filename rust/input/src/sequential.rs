//! Text that can only be read from front to back: pipes and compressed files.

use std::io::Write;
use std::ops::Range;
use std::sync::Mutex;

use base::Result;
use engine::{Buffer, Source, WorkerContext};

use super::cutter::{Cut, Cutter};
use super::decode::Reader;
use super::lock;
use super::recognised::Recognised;
use super::storage::Storage;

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
    fn morsels(&self) -> Option<usize> {
        None
    }

    fn read(&self, _: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        worker.with_buffer(|worker, buffer| {
            let cut = lock(&self.cutter).next(&self.file, buffer)?;
            worker.pass_turn(!cut.last);
            deliver(&self.file, buffer, cut, worker)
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
    pub fn new(file: Recognised, text: Reader, worker: &mut WorkerContext<'_>) -> Result<Self> {
        let (mut cutter, mut cuts) = (Cutter::new(text).skipping_oversized(), Vec::new());
        let mut copied = 0..0;
        let copy = Storage::temporary(|copy| {
            loop {
                worker.wait()?;
                let cut = cutter.next(&file, worker.buffer)?;
                copy.write_all(worker.buffer.bytes()).map_err(Storage::temporary_error)?;
                copied = copied.end..copied.end + worker.buffer.bytes().len() as u64;
                cuts.push((worker.buffer.offset(), copied.clone(), cut));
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
    fn morsels(&self) -> Option<usize> {
        Some(self.cuts.len())
    }

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        let (offset, Range { start, end }, cut) = self.cuts[morsel];
        worker.with_buffer(|worker, buffer| {
            buffer.restart(offset);
            buffer
                .fill((end - start) as usize, |at, space| self.copy.read_at(at - offset + start, space))
                .map_err(Storage::temporary_error)?;
            deliver(&self.file, buffer, cut, worker)
        })
    }
}

fn deliver(file: &Recognised, buffer: &Buffer, cut: Cut, worker: &mut WorkerContext<'_>) -> Result<()> {
    if cut.last && file.is_truncated(worker) {
        return Ok(());
    }
    file.read_chunk(worker, buffer.bytes(), buffer.offset(), cut.last, Some(cut.line))?;
    if cut.precedes_oversized {
        file.skip_oversized(worker, buffer.bytes(), buffer.offset(), Some(cut.line));
    }
    Ok(())
}
