//! Ads whose values are decoded when they are asked for.

use std::ops::Range;

use classad::{Arena, Attribute, Attributes, Field, Name};
use format::duplicates::without_duplicates;
use record::{Batch, EachRecord, Selection};

use super::{Member, Notation};

/// A batch of ads that have been split.
pub struct Ads<'t> {
    /// Those of all the ads, end to end.
    members: Vec<Member<'t>>,
    /// The text of each ad, and its part of `members`.
    places: Vec<(Range<usize>, Range<usize>)>,
    notation: &'t dyn Notation,
}

impl<'t> Ads<'t> {
    pub(super) fn new(notation: &'t dyn Notation) -> Self {
        Ads { members: Vec::new(), places: Vec::new(), notation }
    }

    pub(super) fn push(&mut self, span: Range<usize>, members: &[Member<'t>]) {
        self.places.push((span, self.members.len()..self.members.len() + members.len()));
        self.members.extend_from_slice(members);
    }

    /// Any more would not stay in the processor's cache.
    pub(super) fn is_full(&self) -> bool {
        self.members.len() >= 2048 || self.places.len() >= 128
    }

    pub(super) fn clear(&mut self) {
        self.members.clear();
        self.places.clear();
    }

    pub fn record(&self, row: usize) -> Record<'_> {
        Record { members: &self.members[self.places[row].1.clone()], notation: self.notation }
    }
}

impl Batch for Ads<'_> {
    fn len(&self) -> usize {
        self.places.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        rows.iter().for_each(|row| each(row, &self.record(row)));
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.places[row].0.clone()
    }
}

pub struct Record<'r> {
    members: &'r [Member<'r>],
    notation: &'r dyn Notation,
}

impl Attributes for Record<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let (_, value) = self.members.iter().rfind(|(written, _)| name.matches(written))?;
        Some(self.notation.decode(value, arena))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let decoded = self.members.iter().map(|&(name, value)| (name, self.notation.decode(value, arena)));
        without_duplicates(arena.bump().alloc_slice_fill_iter(decoded), arena)
    }
}
