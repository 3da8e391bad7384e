//! One ad, as lines of an indexed chunk.

use std::ops::Range;

use base::simd::set_bits;
use classad::{Arena, Attribute, Attributes, Field, Name, Syntax, Value, name_key};
use format::duplicates::without_duplicates;
use memchr::memmem;

use super::line::banner_type;
use super::line_table::{Index, Outline};

/// Two different values of either in one record mean that it holds two jobs.
pub const IDENTITY: [&[u8]; 2] = [b"ClusterId", b"ProcId"];

pub struct LongAd<'a> {
    text: &'a [u8],
    index: &'a Index,
    lines: Range<usize>,
    banner: Option<&'a [u8]>,
}

impl<'a> LongAd<'a> {
    #[inline]
    pub fn new(text: &'a [u8], index: &'a Index, lines: Range<usize>, banner: Option<&'a [u8]>) -> Self {
        LongAd { text, index, lines, banner }
    }

    /// Whether these lines may be more than one ad, as a torn write or a lost separator leaves them.
    #[inline]
    pub fn may_run_together(&self) -> bool {
        let Range { start: first, end } = self.lines;
        // The first name of the next ad may be joined to a torn line.
        let second = (first + 1).min(end - 1);
        let outlines = [Outline::of(IDENTITY[0]), Outline::of(IDENTITY[1]), self.index.outline(second)];
        // That takes one of these names twice, which the index nearly always rules out.
        let (mut met, mut repeats) = ([0; 3], 0);
        for start in (first..end).step_by(64) {
            for (met, outline) in met.iter_mut().zip(outlines) {
                let alike = self.index.alike(outline, start..end);
                repeats |= alike & alike.wrapping_sub(1) | u64::from((*met != 0) & (alike != 0));
                *met |= alike;
            }
        }
        let is_repeated = |&name: &&[u8]| {
            self.alike(Outline::of(name)).filter(|&line| self.line(line).0 == name).nth(1).is_some()
        };
        repeats != 0 && [IDENTITY[0], IDENTITY[1], self.line(second).0].iter().any(is_repeated)
    }

    /// Whether the banner tells of earlier records and of an id that the ad lacks, as after `tail`.
    pub fn lost_its_start(&self) -> bool {
        self.banner.is_some_and(|banner| {
            let has = |text: &[u8]| memmem::find(banner, text).is_some();
            let body = &self.text[..self.index.start(self.lines.end)];
            let lacks = |name| has(name) && memmem::find(body, name).is_none();
            has(b"Offset = ") && !has(b"Offset = 0 ") && IDENTITY.into_iter().any(lacks)
        })
    }

    #[inline]
    fn line(&self, line: usize) -> (&'a [u8], &'a [u8]) {
        self.index.attribute(self.text, line)
    }

    fn alike(&self, outline: Outline) -> impl Iterator<Item = usize> {
        let starts = self.lines.clone().step_by(64);
        starts.flat_map(move |start| {
            set_bits(self.index.alike(outline, start..self.lines.end)).map(move |bit| start + bit)
        })
    }
}

/// The banner's type answers by name, but is not one of the ad's attributes.
pub fn banner_field<'a>(banner: Option<&'a [u8]>, name: &Name) -> Option<Field<'a>> {
    const RECORD_TYPE: u64 = name_key(b"record_type");
    banner.filter(|_| name.key() == RECORD_TYPE).map(|banner| Field::Value(Value::Str(banner_type(banner))))
}

impl Attributes for LongAd<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        // From the end, because the last definition wins.
        let (outline, mut end) = (Outline::of(name.as_bytes()), self.lines.end);
        while end > self.lines.start {
            let start = end.saturating_sub(64).max(self.lines.start);
            let mut alike = self.index.alike(outline, start..end);
            while let Some(bit) = alike.checked_ilog2() {
                let (spelling, value) = self.line(start + bit as usize);
                if name.matches(spelling) {
                    return Some(Field::Text(value, Syntax::Old));
                }
                alike ^= 1 << bit;
            }
            end = start;
        }
        banner_field(self.banner, name)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        distinct(self.lines.clone().map(|line| self.line(line)), arena)
    }
}

pub fn distinct<'a>(
    lines: impl ExactSizeIterator<Item = (&'a [u8], &'a [u8])>,
    arena: &'a Arena,
) -> &'a [Attribute<'a>] {
    let attributes = lines.map(|(name, value)| (name, Field::Text(value, Syntax::Old)));
    without_duplicates(arena.bump().alloc_slice_fill_iter(attributes), arena)
}
