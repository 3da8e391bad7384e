//! Knows a text by its content, at a cost that does not depend on its length.

use std::fmt;
use std::io::{self, Read};
use std::sync::Arc;

use format::{Format, landmarks};
use memchr::memmem;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::{Storage, decode};

/// A text is hashed whole up to this length. Of a longer one, this much of its start is, and its [`TAIL`].
pub const HEAD: usize = 64 << 10;
pub const TAIL: usize = 16 << 10;

/// The first `len` bytes of a text. Checkpoints and archives store these, so how they are computed is part of their format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint {
    pub len: u64,
    hash: u64,
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:016x}", self.len, self.hash)
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> String {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = |(len, hash): (&str, &str)| {
            Some(Fingerprint { len: len.parse().ok()?, hash: u64::from_str_radix(hash, 16).ok()? })
        };
        text.split_once(':').and_then(parse).ok_or("a fingerprint is malformed")
    }
}

/// The start of a text, without the bytes that its writer changes afterwards.
pub struct Head(Vec<u8>);

impl Head {
    pub fn new(text: &[u8]) -> Head {
        let mut head = text[..text.len().min(HEAD)].to_vec();
        blank_rewritten(&mut head);
        Head(head)
    }

    pub fn of(stored: &Storage) -> io::Result<Head> {
        Ok(Head::new(&stored.read_range(0..HEAD as u64)?))
    }

    /// The fingerprint of the first `len` bytes, if they are all in the head.
    pub fn within(&self, len: u64) -> Option<Fingerprint> {
        Some(Fingerprint { len, hash: XxHash3_64::oneshot(self.0.get(..usize::try_from(len).ok()?)?) })
    }

    /// The fingerprint of `len` bytes, more than the head has, that end in these [`TAIL`] bytes.
    pub fn ending(&self, len: u64, tail: &[u8]) -> Fingerprint {
        Fingerprint { len, hash: XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(&self.0), tail) }
    }

    /// The fingerprint of the first `len` bytes of the file whose head this is, if it has as many.
    pub fn prefix(&self, stored: &Storage, len: u64) -> io::Result<Option<Fingerprint>> {
        if len <= HEAD as u64 || len > stored.len {
            return Ok(self.within(len));
        }
        let tail = stored.read_range(len - TAIL as u64..len)?;
        Ok((tail.len() == TAIL).then(|| self.ending(len, &tail)))
    }
}

/// Zeroes the bytes at the start of a text that its writer changes afterwards.
///
/// At rotation HTCondor rewrites the first event of a global event log in place, with a new date and new
/// totals. Only the part that identifies the file stays as it was. Stored fingerprints depend on this,
/// so it belongs to their format and not to a scheduler.
fn blank_rewritten(head: &mut [u8]) -> Option<()> {
    const GLOBAL_HEADER: &[u8] = b"Global JobLog: ctime=";
    const REACH: usize = 2048;
    let text = &head[..head.len().min(REACH)];
    let identity = memmem::find(text, GLOBAL_HEADER)?;
    let totals = identity + memmem::find(&text[identity..], b" size=")?;
    let closings = [&b"\n..."[..], b"}", b"</c>"].into_iter();
    let end = closings.filter_map(|closing| memmem::find(text, closing)).min().filter(|&end| end > totals)?;
    head[..identity].fill(0);
    head[totals..end].fill(0);
    Some(())
}

impl Fingerprint {
    /// Of a file as it is stored. `None` if it has shrunk since it was opened.
    pub fn of(stored: &Storage) -> io::Result<Option<Fingerprint>> {
        Head::of(stored)?.prefix(stored, stored.len)
    }

    /// Of the first `len` bytes of a file's decoded text, if it has as many.
    pub fn of_text(stored: &Storage, len: u64) -> io::Result<Option<Fingerprint>> {
        let start = stored.read_range(0..HEAD as u64)?;
        if decode::is_plain(&start) {
            return Head::new(&start).prefix(stored, len);
        }
        let (start, mut text) = decode::peek(decode::text(stored.reader_at(0), Arc::default())?, HEAD)?;
        let (head, mut tail) = (Head::new(&start), Vec::new());
        if len <= HEAD as u64 {
            return Ok(head.within(len));
        }
        io::copy(&mut text.by_ref().take(len - TAIL as u64), &mut io::sink())?;
        text.take(TAIL as u64).read_to_end(&mut tail)?;
        Ok((tail.len() == TAIL).then(|| head.ending(len, &tail)))
    }
}

/// A text's first record, which its copies share and other logs do not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FirstRecord {
    pub hash: u64,
    /// Where it starts, after any header.
    pub start: u32,
}

impl FirstRecord {
    pub fn of(format: &dyn Format, head: &[u8]) -> Option<FirstRecord> {
        let head = &head[..head.len().min(HEAD)];
        let span = landmarks::records(format, head).next()?;
        Some(FirstRecord { start: span.start as u32, hash: FirstRecord::hash(&head[span]) })
    }

    /// A table has no records to hash, so its stored bytes stand in.
    pub fn of_table(stored: Fingerprint) -> FirstRecord {
        FirstRecord { hash: stored.hash, start: 0 }
    }

    pub fn hash(record: &[u8]) -> u64 {
        XxHash3_64::oneshot(record.trim_ascii())
    }
}

/// How many of its last records a text is known by.
pub const LAST_RECORDS: usize = 8;
/// Of each of those, the last this many bytes are hashed: nearly all that a tail holds, since two long records
/// may differ only at their start.
const RECORD_END: usize = TAIL - 1024;

/// Never 0.
pub fn short_hash(record: &[u8]) -> u32 {
    let record = record.trim_ascii();
    XxHash3_64::oneshot(&record[record.len().saturating_sub(RECORD_END)..]) as u32 | 1
}

/// The first and last records of a text. Unlike a [`Fingerprint`], they can be found at any offset of a file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Ends {
    pub first: FirstRecord,
    /// Newest first, and then zeroes.
    last: [u32; LAST_RECORDS],
}

impl Ends {
    /// `tail` is the end of the text, and `is_all` if it is its start too.
    pub fn new(format: &dyn Format, first: FirstRecord, tail: &[u8], is_all: bool) -> Ends {
        // The first record of a tail lacks its start, which matters unless it is long.
        let is_whole = |span: &std::ops::Range<usize>| {
            is_all || span.start > 0 || tail[span.clone()].trim_ascii().len() > RECORD_END
        };
        let spans: Vec<_> = landmarks::records(format, tail).filter(is_whole).collect();
        let mut last = [0; LAST_RECORDS];
        last.iter_mut().zip(spans.into_iter().rev()).for_each(|(hash, span)| *hash = short_hash(&tail[span]));
        Ends { first, last }
    }

    /// The [`short_hash`] of each, newest first.
    pub fn last(&self) -> &[u32] {
        &self.last[..self.last.iter().take_while(|&&hash| hash != 0).count()]
    }
}

impl From<Ends> for String {
    fn from(ends: Ends) -> String {
        let first = format!("{}:{:016x}", ends.first.start, ends.first.hash);
        ends.last().iter().fold(first, |text, hash| text + &format!(":{hash:08x}"))
    }
}

impl TryFrom<String> for Ends {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = || {
            let (mut parts, mut last) = (text.split(':'), [0; LAST_RECORDS]);
            let start = parts.next()?.parse().ok()?;
            let hash = u64::from_str_radix(parts.next()?, 16).ok()?;
            for (slot, part) in last.iter_mut().zip(parts) {
                *slot = u32::from_str_radix(part, 16).ok()?;
            }
            Some(Ends { first: FirstRecord { hash, start }, last })
        };
        parse().ok_or("the hashes of a file's records are malformed")
    }
}
