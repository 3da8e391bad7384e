//! Compares the decoded texts of two files.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use base::Result;
use engine::WorkerContext;

use super::decode::{self, Reader};
use super::{Files, Storage};

/// How a text relates to another.
#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    /// It is the other, or its beginning.
    Within,
    /// It has all of the other, and then more.
    Extends,
    Differs,
}

impl Files {
    /// Compares the text of one entry from an offset on with that of another. If the other cannot be read,
    /// they differ: its own reading reports that.
    pub(super) fn compare(
        &self,
        (index, offset): (usize, u64),
        (other, other_offset): (usize, u64),
        worker: &WorkerContext<'_>,
    ) -> Result<Likeness> {
        let failed = |error| self.entries[index].failed(error);
        let (Some(ours), Ok(Some(theirs))) = (self.reopen(index)?, self.reopen(other)) else {
            return Ok(Likeness::Differs);
        };
        let mut ours = text_from(&ours, offset).map_err(failed)?;
        let Ok(mut theirs) = text_from(&theirs, other_offset) else { return Ok(Likeness::Differs) };
        loop {
            worker.wait()?;
            let Ok(right) = theirs.fill_buf() else { return Ok(Likeness::Differs) };
            let left = ours.fill_buf().map_err(failed)?;
            let count = left.len().min(right.len());
            match count {
                0 if left.is_empty() => return Ok(Likeness::Within),
                0 => return Ok(Likeness::Extends),
                _ if left[..count] != right[..count] => return Ok(Likeness::Differs),
                _ => {}
            }
            ours.consume(count);
            theirs.consume(count);
        }
    }
}

fn text_from(stored: &Storage, offset: u64) -> io::Result<BufReader<Reader>> {
    let text: Reader = if decode::is_plain(&stored.read_range(0..decode::MAGIC_BYTES as u64)?) {
        Box::new(stored.reader_at(offset))
    } else {
        let mut text = decode::text(stored.reader_at(0), Arc::default())?;
        io::copy(&mut text.by_ref().take(offset), &mut io::sink())?;
        text
    };
    Ok(BufReader::with_capacity(64 << 10, text))
}
