//! Checksums of a file's column chunks, attachments and footer. docs/archive.md describes where they are.
//!
//! The `parquet` crate cannot write the format's own page checksums, and those leave out the footer.

use std::collections::VecDeque;
use std::hash::Hasher;
use std::io::{self, Write};

use parquet::errors::ParquetError;
use twox_hash::XxHash3_64;

/// The key in the footer under which the chunks' checksums are listed, by row group and then by leaf column.
pub const KEY: &str = "fastlog.checksums";

/// How `created_by` begins. Other tools keep the footer's keys when they rewrite a file, but not this.
pub const CREATOR: &str = "fastlog version ";

/// The footer's checksum, and then this mark, come just before the footer.
const MARK: &[u8; 8] = b"fastlog1";
pub const SEAL_BYTES: usize = 16;

const DIGITS: usize = 16;

pub fn of(bytes: &[u8]) -> String {
    hexadecimal(XxHash3_64::oneshot(bytes))
}

fn hexadecimal(checksum: u64) -> String {
    format!("{checksum:0DIGITS$x}")
}

/// Checks `bytes` against the checksum at `place` in `list`.
pub fn check(
    bytes: &[u8],
    list: &str,
    place: usize,
    what: impl FnOnce() -> String,
) -> Result<(), ParquetError> {
    if list.get(place * DIGITS..(place + 1) * DIGITS) == Some(&of(bytes)) {
        Ok(())
    } else {
        Err(damaged(&what()))
    }
}

pub fn damaged(what: &str) -> ParquetError {
    ParquetError::General(format!("the file is damaged, because {what} does not match its checksum"))
}

/// What comes just before `footer`.
pub fn seal(footer: &[u8]) -> Vec<u8> {
    [XxHash3_64::oneshot(footer).to_le_bytes(), *MARK].concat()
}

/// Whether `footer` has a checksum in the bytes `before` it. It is an error if that does not match.
pub fn is_sealed(before: &[u8], footer: &[u8]) -> Result<bool, ParquetError> {
    match before.ends_with(MARK) {
        true if before != seal(footer) => Err(damaged("its footer")),
        is_marked => Ok(is_marked),
    }
}

/// Passes bytes on, and sums the chunks among them.
pub struct Summing<W> {
    pub out: W,
    /// The lengths of the chunks that come next. The first counts only what is left of it.
    pub expected: VecDeque<usize>,
    /// The checksums of the chunks so far.
    pub list: String,
    /// If set, bytes go here instead, so that the footer can be changed before it is written.
    pub held: Option<Vec<u8>>,
    chunk: XxHash3_64,
}

impl<W> Summing<W> {
    pub fn new(out: W) -> Self {
        Summing { out, expected: VecDeque::new(), list: String::new(), held: None, chunk: XxHash3_64::new() }
    }
}

impl<W: Write> Write for Summing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(held) = &mut self.held {
            return held.write(bytes);
        }
        self.out.write_all(bytes)?;
        let mut rest = bytes;
        while let Some(left) = self.expected.front_mut() {
            let (own, later) = rest.split_at(rest.len().min(*left));
            self.chunk.write(own);
            (*left, rest) = (*left - own.len(), later);
            if *left > 0 {
                break;
            }
            self.list += &hexadecimal(std::mem::take(&mut self.chunk).finish());
            self.expected.pop_front();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
