//! Knows a text by its content, at a cost that does not depend on its length.

use std::fmt;
use std::io;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Storage;

/// A text is hashed whole up to this length. Of a longer one, this much of its start is, and its [`TAIL`].
pub const HEAD: usize = 64 << 10;
pub const TAIL: usize = 16 << 10;

/// The first `len` bytes of a text. Ledgers store these, so how they are computed is part of their format.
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
        blank_global_header(&mut head);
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

impl Fingerprint {
    /// Of a file as it is stored. `None` if it has shrunk since it was opened.
    pub fn of(stored: &Storage) -> io::Result<Option<Fingerprint>> {
        Head::of(stored)?.prefix(stored, stored.len)
    }
}

/// At rotation HTCondor rewrites the first event of a global event log in place, with a new date and new
/// totals. Only the part that identifies the file stays as it was.
fn blank_global_header(head: &mut [u8]) -> Option<()> {
    const REACH: usize = 2048;
    let text = &head[..head.len().min(REACH)];
    let identity = memmem::find(text, b"Global JobLog: ctime=")?;
    let totals = identity + memmem::find(&text[identity..], b" size=")?;
    let closings = [&b"\n..."[..], b"}", b"</c>"].into_iter();
    let end = closings.filter_map(|closing| memmem::find(text, closing)).min().filter(|&end| end > totals)?;
    head[..identity].fill(0);
    head[totals..end].fill(0);
    Some(())
}
