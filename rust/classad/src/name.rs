//! Attribute and function names, which ignore ASCII case.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A name that keeps its spelling but compares and hashes without regard to ASCII case.
#[derive(Clone)]
pub struct Name {
    key: u64,
    len: usize,
    /// The spelling, then its lower case, then a lossy decoding if the spelling is not UTF-8.
    forms: Arc<[u8]>,
}

impl Name {
    pub fn new(spelling: impl AsRef<[u8]>) -> Name {
        let spelling = spelling.as_ref();
        let lossy = match String::from_utf8_lossy(spelling) {
            Cow::Borrowed(_) => String::new(),
            Cow::Owned(lossy) => lossy,
        };
        let lower = spelling.iter().map(u8::to_ascii_lowercase);
        let forms = spelling.iter().copied().chain(lower).chain(lossy.bytes()).collect();
        Name { key: name_key(spelling), len: spelling.len(), forms }
    }

    /// The name as it was spelled.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.forms[..self.len]
    }

    /// The spelling, with U+FFFD for bytes that are not UTF-8.
    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).or_else(|_| str::from_utf8(&self.forms[2 * self.len..])).unwrap_or("")
    }

    #[inline]
    pub fn lower(&self) -> &[u8] {
        &self.forms[self.len..2 * self.len]
    }

    /// The [`name_key`] of this name.
    #[inline]
    pub fn key(&self) -> u64 {
        self.key
    }

    /// Whether `other` spells this name, in any case.
    #[inline]
    pub fn matches(&self, other: &[u8]) -> bool {
        self.len == other.len()
            && (same_bytes(self.as_bytes(), other) || self.lower().eq_ignore_ascii_case(other))
    }
}

/// Equality without a call to the C library, which takes longer than a name of the usual length does.
#[inline(always)]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            0 => true,
            1 => a[0] == b[0],
            2..4 => same_ends::<2>(a, b),
            4..8 => same_ends::<4>(a, b),
            8..16 => same_ends::<8>(a, b),
            16..=32 => same_ends::<16>(a, b),
            _ => a == b,
        }
}

/// A hash that is equal for names that differ only in case, and well mixed in every bit.
#[inline]
pub const fn name_key(name: &[u8]) -> u64 {
    const fn mix(state: u64, word: u64) -> u64 {
        const CASE_BITS: u64 = 0x2020_2020_2020_2020;
        let product = (state ^ (word | CASE_BITS)) as u128 * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    }

    let mut state = 0x243f_6a88_85a3_08d3_u64.wrapping_mul(name.len() as u64 + 1);
    let mut rest = name;
    while let Some((word, tail @ [_, ..])) = rest.split_first_chunk() {
        state = mix(state, u64::from_le_bytes(*word));
        rest = tail;
    }
    let last = if let Some(word) = name.last_chunk() {
        u64::from_le_bytes(*word)
    } else if let (Some(low), Some(high)) = (name.first_chunk(), name.last_chunk()) {
        u32::from_le_bytes(*low) as u64 | (u32::from_le_bytes(*high) as u64) << 32
    } else if let [first, ..] = name {
        *first as u64 | (name[name.len() / 2] as u64) << 8 | (name[name.len() - 1] as u64) << 16
    } else {
        0
    };
    mix(mix(state, last), 0)
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Name) -> bool {
        self.key == other.key && same_bytes(self.lower(), other.lower())
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.key);
    }
}

impl From<&str> for Name {
    fn from(spelling: &str) -> Name {
        Name::new(spelling)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
