//! One worker's groups.

use std::hash::BuildHasher;

use base::pack::Slices;
use base::{Error, KeyTable, Result};
use classad::{Arena, Value, same_bytes};
use engine::Sink;
use record::{Column, Expressions, Rows};

use super::twins::twins;
use super::{Grouping, States};
use crate::{key, order};

pub struct Groups {
    pub(super) grouping: Grouping,
    /// The keys, and then the argument of each measure.
    inputs: Expressions,
    pub(super) keys: Slices,
    lookup: KeyTable,
    hasher: foldhash::fast::RandomState,
    pub(super) states: Vec<Box<dyn States>>,
    /// For each measure, the values that it could not use.
    pub(super) unusable: Vec<u64>,
    key: Vec<u8>,
}

impl Groups {
    pub fn new(grouping: &Grouping) -> Groups {
        let grouping = grouping.clone();
        let inputs = Expressions::new(grouping.expressions());
        let states = grouping.measures.iter().map(|measure| (measure.function.states)()).collect();
        let unusable = vec![0; grouping.measures.len()];
        let (keys, lookup, hasher, key) = Default::default();
        let mut groups = Groups { grouping, inputs, keys, lookup, hasher, states, unusable, key };
        if groups.grouping.keys.is_empty() {
            groups.group_of_key();
        }
        groups
    }

    /// Finished groups as bytes, for another process with the same grouping to [`load`](Groups::load).
    pub fn save(&self) -> Result<Vec<u8>> {
        let states: postcard::Result<Vec<_>> = self.states.iter().map(|states| states.save()).collect();
        states.and_then(|states| postcard::to_stdvec(&(&self.keys, states, &self.unusable))).map_err(garbled)
    }

    pub fn load(grouping: &Grouping, bytes: &[u8]) -> Result<Groups> {
        let (keys, states, unusable): (Slices, Vec<&[u8]>, _) =
            postcard::from_bytes(bytes).map_err(garbled)?;
        let mut groups = Groups { keys, unusable, ..Groups::new(grouping) };
        groups
            .states
            .iter_mut()
            .zip(states)
            .try_for_each(|(states, bytes)| states.load(bytes))
            .map_err(garbled)?;
        Ok(groups)
    }

    #[inline]
    fn group_of_key(&mut self) -> usize {
        let hash = self.hasher.hash_one(&self.key[..]) as u32;
        let add_group = || self.states.iter_mut().for_each(|states| states.add_group());
        self.lookup.number(&mut self.keys, (&self.key, hash), same_bytes, add_group)
    }

    /// The group of each of `len` rows that have these keys.
    fn groups_of<'a>(&mut self, keys: &[Column<'a>], len: usize, arena: &'a Arena) -> &'a [usize] {
        let groups = arena.bump().alloc_slice_fill_copy(len, 0);
        let keys = &*arena.bump().alloc_slice_fill_iter(keys.iter().map(|column| column.values(len, arena)));
        let mut look_up = |row: usize| {
            self.key.clear();
            keys.iter().for_each(|values| key::push(&values[row], &mut self.key));
            self.group_of_key()
        };
        match keys {
            [] => {}
            _ if len == 1 => groups[0] = look_up(0),
            // Equal texts of a column mostly have one address, which is quicker to look up than the text.
            [values @ [Value::Str(_), ..]] => {
                let mut latest = [0_u16; 256];
                for (row, value) in values.iter().enumerate() {
                    let text = value.as_str();
                    let slot = &mut latest[text.map_or(0, |text| text.as_ptr().addr() / 4 % 256)];
                    let twin = usize::from(std::mem::replace(slot, row as u16));
                    let is_same = text.zip(values[twin].as_str()).is_some_and(|(a, b)| std::ptr::eq(a, b));
                    groups[row] = if is_same && twin < row { groups[twin] } else { look_up(row) };
                }
            }
            _ => {
                for (row, &twin) in twins(keys, arena.bump()).iter().enumerate() {
                    groups[row] = if twin < row { groups[twin] } else { look_up(row) };
                }
            }
        }
        groups
    }
}

fn garbled(error: postcard::Error) -> Error {
    Error::Internal(format!("a partial result is garbled: {error}"))
}

impl Sink for Groups {
    type Output = Groups;

    fn push(&mut self, rows: &Rows<'_>) {
        let inputs = std::mem::take(&mut self.inputs);
        let (keys, arguments) = inputs.evaluate(rows).split_at(self.grouping.keys.len());
        let groups = self.groups_of(keys, rows.len(), rows.arena);
        for ((&values, states), unusable) in arguments.iter().zip(&mut self.states).zip(&mut self.unusable) {
            *unusable += states.update(groups, values, rows);
        }
        self.inputs = inputs;
    }

    /// Sorts here, on the worker, which leaves a merge that reads its memory from front to back.
    fn finish(&mut self) -> Option<Groups> {
        let mut done = std::mem::replace(self, Groups::new(&Grouping::default()));
        done.lookup = KeyTable::default();
        let order = order::ascending(&done.keys);
        done.keys = done.keys.picked(&order);
        done.states.iter_mut().for_each(|states| states.arrange(&order));
        Some(done)
    }
}
