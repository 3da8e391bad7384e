//! One ad, as lines of an indexed chunk.

use std::ops::Range;

use classad::{Arena, Attribute, Attributes, Field, Name, Syntax, Value, name_key};
use memchr::memmem;

use super::index::{Index, tag};
use super::line::banner_type;
use crate::format::structured::without_duplicates;

/// Two different values of either in one record mean that it holds two jobs.
pub const IDENTITY: [&[u8]; 2] = [b"ClusterId", b"ProcId"];

pub struct LongAd<'a> {
    text: &'a [u8],
    index: &'a Index,
    first: usize,
    tags: &'a [u8],
    banner: Option<&'a [u8]>,
}

impl<'a> LongAd<'a> {
    #[inline]
    pub fn new(text: &'a [u8], index: &'a Index, lines: Range<usize>, banner: Option<&'a [u8]>) -> Self {
        LongAd { text, index, first: lines.start, tags: &index.tags[lines], banner }
    }

    /// Whether these lines are more than one ad, as a torn write or a lost separator leaves them.
    #[inline]
    pub fn runs_together(&self) -> bool {
        let [cluster, proc] = IDENTITY.map(name_tag);
        let mut seen = [None; 2];
        memchr::memchr3_iter(cluster, proc, self.tags[0], self.tags).any(|line| {
            let (name, value) = self.line(line);
            match IDENTITY.iter().position(|identity| *identity == name) {
                Some(which) => is_other_job(seen[which].replace(value), value),
                None => {
                    line > 0
                        && line + 1 < self.tags.len()
                        && self.same_name(0, line)
                        && self.same_name(1, line + 1)
                }
            }
        })
    }

    /// Whether the banner tells of earlier records and of an id that the ad lacks, as after `tail`.
    pub fn lost_its_start(&self) -> bool {
        self.banner.is_some_and(|banner| {
            let has = |text: &[u8]| memmem::find(banner, text).is_some();
            let body = &self.text[..self.index.start(self.first + self.tags.len())];
            let lacks = |name| has(name) && memmem::find(body, name).is_none();
            has(b"Offset = ") && !has(b"Offset = 0 ") && IDENTITY.into_iter().any(lacks)
        })
    }

    #[inline]
    fn line(&self, line: usize) -> (&'a [u8], &'a [u8]) {
        self.index.attribute(self.text, self.first + line)
    }

    fn same_name(&self, a: usize, b: usize) -> bool {
        self.tags[a] == self.tags[b] && self.line(a).0 == self.line(b).0
    }
}

/// A cluster's shared attributes come first with a `ProcId` of -1, and the job's own override them.
pub fn is_other_job(earlier: Option<&[u8]>, later: &[u8]) -> bool {
    earlier.is_some_and(|earlier| earlier != later && !earlier.starts_with(b"-"))
}

#[inline]
fn name_tag(name: &[u8]) -> u8 {
    tag(name.first().copied().unwrap_or(0), name.last().copied().unwrap_or(0), name.len())
}

/// The banner's type answers by name, but is not one of the ad's attributes.
pub fn banner_field<'a>(banner: Option<&'a [u8]>, name: &Name) -> Option<Field<'a>> {
    const RECORD_TYPE: u64 = name_key(b"record_type");
    banner.filter(|_| name.key() == RECORD_TYPE).map(|banner| Field::Value(Value::Str(banner_type(banner))))
}

impl Attributes for LongAd<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        // From the end, because the last definition wins.
        let mut candidates =
            memchr::memchr_iter(name_tag(name.as_bytes()), self.tags).rev().map(|line| self.line(line));
        match candidates.find(|(spelling, _)| name.matches(spelling)) {
            Some((_, value)) => Some(Field::Text(value, Syntax::Old)),
            None => banner_field(self.banner, name),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        distinct((0..self.tags.len()).map(|line| self.line(line)), arena)
    }
}

pub fn distinct<'a>(
    lines: impl ExactSizeIterator<Item = (&'a [u8], &'a [u8])>,
    arena: &'a Arena,
) -> &'a [Attribute<'a>] {
    let attributes = lines.map(|(name, value)| (name, Field::Text(value, Syntax::Old)));
    without_duplicates(arena.bump().alloc_slice_fill_iter(attributes), arena)
}
