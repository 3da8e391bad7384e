//! One ad, as lines of an indexed chunk.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use base::simd::set_bits;
use classad::{Arena, Attribute, Attributes, Field, Name, Syntax, Value, name_key, same_bytes};
use format::duplicates::without_duplicates;
use memchr::memmem;

use super::line::banner_type;
use super::line_table::{Index, NameTable, Outline};

/// Two different values of either in one record mean that it holds two jobs.
pub const IDENTITY: [&[u8]; 2] = [b"ClusterId", b"ProcId"];

/// A search of an ad takes about a fifteenth of the time of making a table of its names.
const SEARCHES_BEFORE_TABLE: u32 = 18;

pub struct LongAd<'a> {
    text: &'a [u8],
    index: &'a Index,
    lines: Range<usize>,
    banner: Option<&'a [u8]>,
    searches: Cell<u32>,
    names: OnceCell<Box<NameTable>>,
}

impl<'a> LongAd<'a> {
    #[inline]
    pub fn new(text: &'a [u8], index: &'a Index, lines: Range<usize>, banner: Option<&'a [u8]>) -> Self {
        LongAd { text, index, lines, banner, searches: Cell::new(0), names: OnceCell::new() }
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

    /// The line's value, if it defines `name`.
    #[inline(always)]
    fn value_if_named(&self, line: usize, name: &Name) -> Option<Field<'a>> {
        let (spelling, value) = self.line(line);
        (same_bytes(name.as_bytes(), spelling) || name.matches(spelling))
            .then_some(Field::Text(value, Syntax::Old))
    }

    fn alike(&self, outline: Outline) -> impl Iterator<Item = usize> {
        let starts = self.lines.clone().step_by(64);
        starts.flat_map(move |start| {
            set_bits(self.index.alike(outline, start..self.lines.end)).map(move |bit| start + bit)
        })
    }
}

/// The banner's type answers by name, but is not one of the ad's attributes.
#[inline]
pub fn banner_field<'a>(banner: Option<&'a [u8]>, name: &Name) -> Option<Field<'a>> {
    const RECORD_TYPE: u64 = name_key(b"record_type");
    banner.filter(|_| name.key() == RECORD_TYPE).map(|banner| Field::Value(Value::Str(banner_type(banner))))
}

impl Attributes for LongAd<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        // From the end, because the last definition wins.
        let (outline, mut end) = (Outline::of(name.as_bytes()), self.lines.end);
        self.searches.update(|searches| searches.saturating_add(1));
        if self.searches.get() > SEARCHES_BEFORE_TABLE && self.lines.len() <= NameTable::MAX_LINES {
            let names = self.names.get_or_init(|| Box::new(NameTable::of(self.index, self.lines.clone())));
            let mut lines = names.candidates(outline).map(|line| self.lines.start + line);
            let found = lines.find_map(|line| {
                (self.index.outline(line) == outline).then(|| self.value_if_named(line, name))?
            });
            return found.or_else(|| banner_field(self.banner, name));
        }
        while end > self.lines.start {
            let start = end.saturating_sub(64).max(self.lines.start);
            let mut alike = self.index.alike(outline, start..end);
            while let Some(bit) = alike.checked_ilog2() {
                if let Some(field) = self.value_if_named(start + bit as usize, name) {
                    return Some(field);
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
