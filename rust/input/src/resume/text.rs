//! The decoded text of a file, read no more than its fingerprints need.

use std::ops::Range;
use std::sync::Arc;

use base::{Error, Result};
use engine::{Buffer, MAX_RECORD_BYTES, WorkerContext};
use format::tail::{self, Writer, last_line_start};
use format::{Chunk, Format, landmarks};

use super::state::Mark;
use crate::Storage;
use crate::content::Content;
use crate::cutter::Cutter;
use crate::fingerprint::{Ends, Fingerprint, FirstRecord, HEAD, Head, TAIL};
use crate::recognised::Recognised;

/// A trail has the start of each of this many last records. Before them its steps double.
const CLOSE_STEPS: usize = 16;

pub struct Text {
    file: Recognised,
    head: Head,
    first: Option<FirstRecord>,
    is_anonymous: bool,
    access: Access,
}

enum Access {
    Random(Storage),
    Forward(Box<Forward>),
}

struct Forward {
    cutter: Cutter,
    chunk: Buffer,
    /// Up to [`TAIL`] bytes from before the chunk.
    earlier: Vec<u8>,
    ended: bool,
}

impl Text {
    /// `None` if the content is not text.
    pub fn of(content: Content, worker: &WorkerContext<'_>) -> Option<Text> {
        let new = |file: Recognised, head: &[u8], access| Text {
            first: FirstRecord::of(&*file.format, head),
            is_anonymous: file.format.is_anonymous(head),
            head: Head::new(head),
            file,
            access,
        };
        match content {
            Content::Plain { file, stored } => Some(new(file, worker.buffer.bytes(), Access::Random(stored))),
            Content::Stream { file, head, text } => {
                let (chunk, earlier, ended) = Default::default();
                let forward =
                    Forward { cutter: Cutter::new(text).skipping_oversized(), chunk, earlier, ended };
                Some(new(file, &head, Access::Forward(Box::new(forward))))
            }
            _ => None,
        }
    }

    pub fn has_record_before(&self, offset: u64) -> bool {
        self.first.is_some_and(|first| u64::from(first.start) < offset)
    }

    pub fn head(&self) -> &Head {
        &self.head
    }

    /// Of the first `len` bytes, if there are as many. Ask in rising order.
    pub fn fingerprint(&mut self, len: u64, worker: &WorkerContext<'_>) -> Result<Option<Fingerprint>> {
        match &mut self.access {
            Access::Random(stored) => {
                self.head.prefix(stored, len).map_err(Error::io(&self.file.origin.path))
            }
            Access::Forward(_) if len <= HEAD as u64 => Ok(self.head.within(len)),
            Access::Forward(_) => Ok(self.tail(len, worker)?.map(|tail| self.head.ending(len, &tail))),
        }
    }

    /// Up to [`TAIL`] bytes before `end`, if the text has as many and has not been read past them.
    fn tail(&mut self, end: u64, worker: &WorkerContext<'_>) -> Result<Option<Vec<u8>>> {
        match &mut self.access {
            Access::Random(stored) => {
                read(&self.file, stored, end.saturating_sub(TAIL as u64)..end).map(Some)
            }
            Access::Forward(forward) => {
                forward.reach(end, &self.file, worker)?;
                let in_chunk = end.checked_sub(forward.chunk.offset());
                let in_chunk = in_chunk.and_then(|count| forward.chunk.bytes().get(..count as usize));
                Ok(in_chunk.map(|bytes| last_bytes(&forward.earlier, bytes)))
            }
        }
    }

    /// The mark of this text once the prefix `read` has been read.
    pub fn mark(
        &mut self,
        path: Arc<str>,
        read: Fingerprint,
        with_trail: bool,
        modified: i64,
        worker: &WorkerContext<'_>,
    ) -> Result<Mark> {
        let trail = if with_trail && !self.is_anonymous { self.trail(read.len, worker)? } else { Vec::new() };
        let tail = self.tail(read.len, worker)?.unwrap_or_default();
        let ends = |first| Ends::new(&*self.file.format, first, &tail, tail.len() as u64 == read.len);
        Ok(Mark {
            ends: self.first.filter(|_| self.has_record_before(read.len)).map(ends),
            anonymous: self.is_anonymous,
            ..Mark::new(path, &self.head, read, trail, modified)
        })
    }

    /// Passes each record from `start` on, with its place. Nothing else may have been asked of this text.
    pub fn each_record(
        self,
        start: u64,
        worker: &WorkerContext<'_>,
        mut each: impl FnMut(&dyn Format, Range<u64>, &[u8]),
    ) -> Result<()> {
        let Text { file, access, .. } = self;
        let mut visit = |text: &[u8], offset: u64| {
            let skipped = start.saturating_sub(offset).min(text.len() as u64);
            let (text, offset) = (&text[skipped as usize..], offset + skipped);
            for span in landmarks::records(&*file.format, text) {
                each(&*file.format, offset + span.start as u64..offset + span.end as u64, &text[span]);
            }
        };
        let mut cutter = match access {
            _ if !file.format.has_edges() => return Ok(()),
            // A cutter's buffer would cost more than a small file does.
            Access::Random(stored) if stored.len.saturating_sub(start) <= file.chunk_bytes as u64 => {
                return read(&file, &stored, start..stored.len).map(|text| visit(&text, start));
            }
            Access::Random(stored) => {
                Cutter::at(Box::new(stored.reader_at(start)), start).skipping_oversized()
            }
            Access::Forward(forward) => forward.cutter,
        };
        let mut chunk = Buffer::default();
        loop {
            worker.wait()?;
            let cut = cutter.next(&file, &mut chunk)?;
            visit(chunk.bytes(), chunk.offset());
            if cut.last {
                return Ok(());
            }
        }
    }

    /// Where the last whole record ends, and where the text does.
    pub fn whole_records(&mut self, writer: Writer, worker: &WorkerContext<'_>) -> Result<(u64, u64)> {
        let measure = |text: &[u8], offset: u64| {
            let chunk = Chunk { text, offset, last: true, file: &self.file };
            let whole = tail::whole_len(&*self.file.format, &chunk, writer, &worker.context.zone);
            (offset + whole as u64, offset + text.len() as u64)
        };
        match &mut self.access {
            Access::Random(stored) => {
                let start = boundary_before(&self.file, stored, stored.len.saturating_sub(1))?;
                Ok(measure(&read(&self.file, stored, start..stored.len)?, start))
            }
            Access::Forward(forward) => {
                forward.reach(u64::MAX, &self.file, worker)?;
                Ok(measure(forward.chunk.bytes(), forward.chunk.offset()))
            }
        }
    }

    /// See [`Mark::trail`]. A file that is not plain is not cut back, and has none.
    fn trail(&mut self, end: u64, worker: &WorkerContext<'_>) -> Result<Vec<Fingerprint>> {
        let Access::Random(stored) = &self.access else { return Ok(Vec::new()) };
        let (stored, mut trail, mut at) = (stored.clone(), Vec::new(), end);
        loop {
            let step = if trail.len() < CLOSE_STEPS { 1 } else { end - at };
            at = or_start(boundary_before(&self.file, &stored, at.saturating_sub(step)))?;
            match self.fingerprint(at, worker)? {
                Some(prefix) if at > 0 => trail.push(prefix),
                _ => return Ok(trail),
            }
        }
    }
}

impl Forward {
    fn reach(&mut self, offset: u64, file: &Recognised, worker: &WorkerContext<'_>) -> Result<()> {
        while self.chunk.end() < offset && !self.ended {
            worker.wait()?;
            self.earlier = last_bytes(&self.earlier, self.chunk.bytes());
            self.ended = self.cutter.next(file, &mut self.chunk)?.last;
        }
        Ok(())
    }
}

/// The last [`TAIL`] bytes of two texts together.
fn last_bytes(first: &[u8], second: &[u8]) -> Vec<u8> {
    let second = &second[second.len().saturating_sub(TAIL)..];
    [&first[(first.len() + second.len()).saturating_sub(TAIL)..], second].concat()
}

fn read(file: &Recognised, stored: &Storage, range: Range<u64>) -> Result<Vec<u8>> {
    stored.read_range(range).map_err(Error::io(&file.origin.path))
}

/// Searches ever more of the text before `end`, from the start of a line, until `find` finds an offset.
fn search_back(
    file: &Recognised,
    stored: &Storage,
    end: u64,
    find: impl Fn(&[u8], u64) -> Option<usize>,
) -> Result<u64> {
    let mut reach = 8 << 10;
    loop {
        let start = end.saturating_sub(reach);
        let text = read(file, stored, start..end)?;
        let first_line = if start == 0 { Some(0) } else { memchr::memchr(b'\n', &text).map(|at| at + 1) };
        match first_line.and_then(|line| Some(line + find(&text[line..], start + line as u64)?)) {
            Some(found) => return Ok(start + found as u64),
            None if start == 0 => return Ok(0),
            None if reach > MAX_RECORD_BYTES as u64 => return Err(file.too_large(start, None)),
            None => reach *= 4,
        }
    }
}

/// The last boundary that the text before `end` shows, or the start of the file.
fn boundary_before(file: &Recognised, stored: &Storage, end: u64) -> Result<u64> {
    match file.format.has_edges() {
        true => search_back(file, stored, end, |text, offset| file.format.last_boundary(text, offset)),
        false => Ok(0),
    }
}

/// The start of a range that has the record at `offset`: a range has what follows the edge lines in it.
pub fn line_before_record(file: &Recognised, stored: &Storage, offset: u64) -> Result<u64> {
    let newline = or_start(boundary_before(file, stored, offset))?.saturating_sub(1);
    or_start(search_back(file, stored, newline, |text, _| Some(last_line_start(text))))
}

/// The start of the file will do for a boundary that lies behind a record too large to search.
fn or_start(boundary: Result<u64>) -> Result<u64> {
    match boundary {
        Err(Error::Limit { .. }) => Ok(0),
        other => other,
    }
}
