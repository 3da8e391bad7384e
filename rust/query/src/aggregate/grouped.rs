//! All workers' groups, merged into a table in key order.

use std::sync::Arc;

use base::Result;
use base::pack::Slices;
use classad::{Arena, Attribute, Attributes, Field, Name};
use engine::{Context, Sink, Wait};

use super::{Grouping, Groups};
use crate::key;
use crate::order::{self, Member};
use crate::table::MemoryTable;

pub struct Grouped {
    parts: Vec<Groups>,
    /// Those of each part.
    keys: Arc<[Slices]>,
    /// For each group in key order, the part that its states were merged into.
    order: Vec<Member>,
}

impl Grouped {
    /// `parts` are what [`Sink::finish`] or [`Groups::load`] gave.
    pub fn merge(
        grouping: &Grouping,
        mut parts: Vec<Groups>,
        context: &Arc<Context>,
        wait: Wait<'_>,
    ) -> Result<Grouped> {
        parts.extend(Groups::new(grouping).finish());
        let keys = parts.iter_mut().map(|part| std::mem::take(&mut part.keys)).collect();
        let mut order = order::merged(&keys, context, wait)?;
        order.dedup_by(|later, kept| {
            if later.repeats
                && let Ok([into, from]) = parts.get_disjoint_mut([kept.run as usize, later.run as usize])
            {
                for (states, other) in into.states.iter_mut().zip(&mut from.states) {
                    states.merge(kept.row as usize, &mut **other, later.row as usize);
                }
            }
            later.repeats
        });
        Ok(Grouped { parts, keys, order })
    }

    /// What `each` makes of a group's row.
    pub fn row<T>(&self, index: usize, each: &mut dyn FnMut(&dyn Attributes) -> T) -> T {
        let Member { run, row, .. } = self.order[index];
        let (run, group) = (run as usize, row as usize);
        each(&Group { groups: &self.parts[run], group, key: self.keys[run].get(group) })
    }

    /// A sentence for each aggregate that met values which it could not use.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.parts[0].grouping.measures.iter().enumerate().filter_map(|(index, measure)| {
            let count: u64 = self.parts.iter().map(|part| part.unusable[index]).sum();
            let values = if count == 1 { "value that is an error or" } else { "values that are errors or" };
            (count > 0).then(|| format!("{} left out {count} {values} of the wrong type", measure.name))
        })
    }
}

impl MemoryTable for Grouped {
    fn rows(&self) -> usize {
        self.order.len()
    }

    fn row(&self, index: usize, each: &mut dyn FnMut(&dyn Attributes)) {
        Grouped::row(self, index, each);
    }
}

struct Group<'a> {
    groups: &'a Groups,
    group: usize,
    key: &'a [u8],
}

impl Group<'_> {
    fn keys<'a>(&'a self, arena: &'a Arena) -> impl Iterator<Item = Attribute<'a>> {
        let mut key = self.key;
        self.groups
            .grouping
            .keys
            .iter()
            .map(move |column| (column.name.as_bytes(), key::pop(&mut key, arena)))
    }

    fn measure<'a>(&'a self, index: usize, arena: &'a Arena) -> Attribute<'a> {
        let measure = &self.groups.grouping.measures[index];
        (
            measure.name.as_bytes(),
            Field::Value(self.groups.states[index].result(self.group, measure.parameter, arena)),
        )
    }
}

impl Attributes for Group<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match self.groups.grouping.measures.iter().position(|measure| measure.name == *name) {
            Some(index) => Some(self.measure(index, arena).1),
            None => self.keys(arena).find(|(spelling, _)| name.matches(spelling)).map(|(_, field)| field),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let (mut key, Grouping { keys, measures }) = (self.key, &self.groups.grouping);
        arena.bump().alloc_slice_fill_with(keys.len() + measures.len(), |index| match keys.get(index) {
            Some(column) => (column.name.as_bytes(), key::pop(&mut key, arena)),
            None => self.measure(index - keys.len(), arena),
        })
    }
}
