//! Cuts a stream of text into runs of whole records.

use std::io::Read;

use super::decode::Reader;
use super::recognised::Recognised;
use crate::engine::{Buffer, MAX_RECORD_BYTES};
use crate::{Error, Result};

pub struct Cutter {
    text: Reader,
    /// What was read past the last boundary.
    carried: Vec<u8>,
    offset: u64,
    line: u64,
}

#[derive(Clone, Copy)]
pub struct Cut {
    pub line: u64,
    pub last: bool,
}

impl Cutter {
    pub fn new(text: Reader) -> Self {
        Cutter::at(text, 0)
    }

    /// For a text that begins `offset` bytes into its file. Lines count from there.
    pub fn at(text: Reader, offset: u64) -> Self {
        Cutter { text, carried: Vec::new(), offset, line: 1 }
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
            } else if let Some(end) = file.format.last_boundary(text, self.offset).filter(|&end| end > 0) {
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
