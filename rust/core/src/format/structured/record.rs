//! An ad whose values are decoded when they are asked for.

use classad::{Arena, Attribute, Attributes, Field, Name};

use super::{Member, Notation};
use crate::format::duplicates::without_duplicates;

pub struct Record<'r> {
    pub(super) members: &'r [Member<'r>],
    pub(super) notation: &'r dyn Notation,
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
