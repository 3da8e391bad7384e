//! Cuts a stream of text into runs of whole records.

use std::io::{BufRead, BufReader, Read};

use base::{Error, Result};
use engine::{Buffer, MAX_RECORD_BYTES};
use format::Edge;

use super::decode::Reader;
use super::recognised::Recognised;

pub struct Cutter {
    text: Reader,
    /// What was read past the last boundary.
    carried: Vec<u8>,
    offset: u64,
    line: u64,
    skips_oversized: bool,
}

#[derive(Clone, Copy)]
pub struct Cut {
    pub line: u64,
    pub last: bool,
    /// A record that is too large to read came next, and has been left out.
    pub precedes_oversized: bool,
}

impl Cutter {
    pub fn new(text: Reader) -> Self {
        Cutter::at(text, 0)
    }

    /// For a text that begins `offset` bytes into its file. Lines count from there.
    pub fn at(text: Reader, offset: u64) -> Self {
        Cutter { text, carried: Vec::new(), offset, line: 1, skips_oversized: false }
    }

    /// Leaves out a record that is too large, instead of failing, if a line can show where it ends.
    pub fn skipping_oversized(self) -> Self {
        Cutter { skips_oversized: true, ..self }
    }

    /// Leaves the next run of whole records in `buffer`.
    pub fn next(&mut self, file: &Recognised, buffer: &mut Buffer) -> Result<Cut> {
        buffer.restart(self.offset);
        buffer.extend(&self.carried);
        // Larger than a plain file's chunk, because handing the turn to another worker takes a wake-up.
        let mut wanted = 4 * file.chunk_bytes;
        let mut precedes_oversized = false;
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
                if !(self.skips_oversized && file.format.has_edges()) {
                    return Err(file.too_large(self.offset, Some(self.line)));
                }
                precedes_oversized = true;
                break (file.oversized_start(text, self.offset), false);
            }
            wanted = text.len().min(MAX_RECORD_BYTES / 4);
        };
        self.carried.clear();
        self.carried.extend_from_slice(&buffer.bytes()[end..]);
        buffer.truncate(end);
        let cut = Cut { line: self.line, last, precedes_oversized };
        self.offset += end as u64;
        self.line += memchr::memchr_iter(b'\n', buffer.bytes()).count() as u64;
        if precedes_oversized {
            self.skip_record(file).map_err(Error::io(&file.origin.path))?;
        }
        Ok(cut)
    }

    /// Drops the record with which the carried text starts, keeping no more than a short line in memory.
    fn skip_record(&mut self, file: &Recognised) -> std::io::Result<()> {
        const STEP: usize = 1 << 20;
        let carried = std::io::Cursor::new(std::mem::take(&mut self.carried));
        let mut text = BufReader::new(carried.chain(&mut self.text));
        let (mut line, mut is_line_start) = (Vec::new(), false);
        while text.by_ref().take(STEP as u64).read_until(b'\n', &mut line)? > 0 {
            let edge = file.format.edge(line.strip_suffix(b"\n").unwrap_or(&line)).filter(|_| is_line_start);
            if edge == Some(Edge::Before) {
                break;
            }
            is_line_start = line.ends_with(b"\n");
            (self.offset, self.line) =
                (self.offset + line.len() as u64, self.line + u64::from(is_line_start));
            line.clear();
            if edge.is_some() && is_line_start {
                break;
            }
        }
        line.extend_from_slice(text.buffer());
        text.into_inner().into_inner().0.read_to_end(&mut line)?;
        self.carried = line;
        Ok(())
    }
}
