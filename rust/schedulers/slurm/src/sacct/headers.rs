//! Knows which header is in force at each place in a file, since dumps with other fields may be appended to it.
//!
//! Each chunk is searched for headers when it is read. As chunks are mostly read in order, the text before one has
//! nearly always been searched already; what has not is read again.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use format::Chunk;
use memchr::memmem::Finder;

use super::header::Header;
use crate::values::line_at;

pub struct Headers {
    pub first: Arc<Header>,
    /// A word that each later header must have, so that they can be found quickly.
    word: Finder<'static>,
    found: Mutex<Found>,
    /// Held while text is read again, so that only one worker does it.
    rereading: Mutex<()>,
}

#[derive(Default)]
struct Found {
    /// By offset.
    headers: BTreeMap<u64, Arc<Header>>,
    /// The ranges that have been searched, from start to end. None touches another.
    searched: BTreeMap<u64, u64>,
}

impl Headers {
    /// `line` is the text of the first header.
    pub fn new(first: Header, line: &[u8]) -> Headers {
        let first_name = line.split(|byte| !byte.is_ascii_alphanumeric()).find(|name| !name.is_empty());
        let has_id = memchr::memmem::find(line, b"JobID").is_some();
        let word = Finder::new(first_name.filter(|_| !has_id).unwrap_or(b"JobID")).into_owned();
        Headers { first: Arc::new(first), word, found: Mutex::default(), rereading: Mutex::default() }
    }

    /// The header that this line is, if it is one.
    pub fn of_line(&self, line: &[u8]) -> Option<Arc<Header>> {
        self.word.find(line)?;
        Header::parse(line)
            .map(|header| if header == *self.first { self.first.clone() } else { Arc::new(header) })
    }

    /// Searches what `text` adds to the start of the file that has been searched. It ends with a whole line.
    pub fn read_on(&self, text: &[u8], offset: u64) {
        let known = lock(&self.found).searched.get(&0).copied().unwrap_or(0);
        if let Some(new) = known.checked_sub(offset).and_then(|skipped| text.get(skipped as usize..)) {
            self.search(new, known);
        }
    }

    /// Notes the headers in whole lines that start `offset` bytes into the file.
    fn search(&self, text: &[u8], offset: u64) {
        let (mut headers, mut from) = (Vec::new(), 0);
        while let Some(found) = self.word.find(&text[from..]) {
            let start = memchr::memrchr(b'\n', &text[..from + found]).map_or(0, |newline| newline + 1);
            let (line, next) = line_at(text, start);
            headers.extend(self.of_line(line).map(|header| (offset + start as u64, header)));
            from = next;
        }
        let mut found = lock(&self.found);
        found.headers.extend(headers);
        found.cover(offset..offset + text.len() as u64);
    }

    /// The header for the first rows of a chunk.
    pub fn before(&self, chunk: &Chunk<'_>) -> Arc<Header> {
        self.search(chunk.text, chunk.offset);
        let gap = || lock(&self.found).gap_before(chunk.offset);
        if gap().is_some() {
            let _turn = lock(&self.rereading);
            while let Some(gap) = gap() {
                chunk.file.reread_range(gap.clone(), &mut |offset, text| self.search(text, offset));
                lock(&self.found).cover(gap);
            }
        }
        let found = lock(&self.found);
        found.headers.range(..chunk.offset).next_back().map_or(&self.first, |(_, header)| header).clone()
    }
}

impl Found {
    fn cover(&mut self, Range { mut start, mut end }: Range<u64>) {
        while let Some((&from, &to)) = self.searched.range(..=end).next_back().filter(|&(_, &to)| to >= start)
        {
            self.searched.remove(&from);
            (start, end) = (start.min(from), end.max(to));
        }
        self.searched.insert(start, end);
    }

    /// The last range that has not been searched between the last known header and `offset`, which has been.
    fn gap_before(&self, offset: u64) -> Option<Range<u64>> {
        let mut earlier = self.searched.range(..=offset).rev();
        let (&end, _) = earlier.next()?;
        let start = earlier.next().map_or(0, |(_, &to)| to);
        (start < end && self.headers.range(end..offset).next().is_none()).then_some(start..end)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
