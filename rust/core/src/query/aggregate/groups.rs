//! One worker's groups.

use std::hash::BuildHasher;

use classad::{Abort, Arena, Value, same_bytes};
use hashbrown::HashTable;

use super::columns::{Columns, Values, twins};
use super::operand::Operand;
use super::{Grouping, States};
use crate::engine::{Position, Row, Rows, Sink};
use crate::query::pack::Slices;
use crate::query::{key, order};
use crate::{Error, Result};

pub struct Groups {
    pub(super) grouping: Grouping,
    key_operands: Vec<Operand>,
    arguments: Vec<Operand>,
    pub(super) keys: Slices,
    /// Each group's number, with half of its hash so that growing the table need not visit the keys.
    lookup: HashTable<(u32, u32)>,
    hasher: foldhash::fast::RandomState,
    pub(super) states: Vec<Box<dyn States>>,
    /// For each measure, the values that it could not use.
    pub(super) unusable: Vec<u64>,
    key: Vec<u8>,
}

impl Groups {
    pub fn new(grouping: &Grouping) -> Groups {
        let grouping = grouping.clone();
        let key_operands = grouping.keys.iter().map(|key| Operand::new(&key.expr)).collect();
        let arguments = grouping.measures.iter().map(|measure| Operand::new(&measure.argument)).collect();
        let states = grouping.measures.iter().map(|measure| (measure.function.states)()).collect();
        let unusable = vec![0; grouping.measures.len()];
        let (keys, lookup, hasher, key) = Default::default();
        let mut groups =
            Groups { grouping, key_operands, arguments, keys, lookup, hasher, states, unusable, key };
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
        let spread = |half: u32| u64::from(half) << 32 | u64::from(half);
        let half = self.hasher.hash_one(&self.key[..]) as u32;
        let is_key = |&(group, hash): &(u32, u32)| {
            hash == half && same_bytes(self.keys.get(group as usize), &self.key)
        };
        if let Some(&(group, _)) = self.lookup.find(spread(half), is_key) {
            return group as usize;
        }
        let group = self.keys.len();
        self.lookup.insert_unique(spread(half), (group as u32, half), |&(_, hash)| spread(hash));
        self.keys.push(&self.key);
        self.states.iter_mut().for_each(|states| states.add_group());
        group
    }

    /// What [`add`](Groups::add) needs of the `chosen` rows of a block, or of all.
    pub(super) fn input<'a>(&self, columns: &mut Columns<'a>, chosen: Option<&[usize]>) -> Option<Input<'a>> {
        let mut values = bumpalo::collections::Vec::with_capacity_in(16, columns.bump());
        for operand in self.key_operands.iter().chain(&self.arguments) {
            let column = operand.column(columns)?;
            values.push(columns.pick(column, chosen));
        }
        let (keys, arguments) = values.into_bump_slice().split_at(self.key_operands.len());
        let is_positional = self.grouping.measures.iter().any(|measure| measure.function.is_positional);
        let positions = if is_positional { columns.positions() } else { &[] };
        let rows = chosen.map_or(columns.rows(), <[_]>::len);
        Some(Input { rows, keys, arguments, positions: columns.pick(positions, chosen) })
    }

    pub(super) fn add(&mut self, &Input { rows, keys, arguments, positions }: &Input<'_>, arena: &Arena) {
        let groups = arena.bump().alloc_slice_fill_copy(rows, 0);
        let mut look_up = |row: usize| {
            self.key.clear();
            keys.iter().for_each(|values| key::push(&values[row], &mut self.key));
            self.group_of_key()
        };
        match keys {
            [] => {}
            // Equal texts of a column mostly have one address, which is quicker to look up than the text.
            [values @ [Value::Str(_), ..]] => {
                let mut recent = [(std::ptr::slice_from_raw_parts(std::ptr::null::<u8>(), 0), 0); 256];
                for (row, value) in values.iter().enumerate() {
                    groups[row] = match *value {
                        Value::Str(text) => {
                            let (address, group) = &mut recent[text.as_ptr().addr() / 4 % 256];
                            if !std::ptr::eq(*address, text) {
                                (*address, *group) = (text, look_up(row));
                            }
                            *group
                        }
                        _ => look_up(row),
                    };
                }
            }
            _ => {
                for (row, &twin) in twins(keys, arena.bump()).iter().enumerate() {
                    groups[row] = if twin < row { groups[twin] } else { look_up(row) };
                }
            }
        }
        for ((values, states), unusable) in arguments.iter().zip(&mut self.states).zip(&mut self.unusable) {
            *unusable += states.update_all(groups, values, positions);
        }
    }
}

/// The values that some rows of a block have for a grouping.
pub(super) struct Input<'a> {
    rows: usize,
    keys: &'a [Values<'a>],
    arguments: &'a [Values<'a>],
    positions: &'a [Position],
}

fn garbled(error: postcard::Error) -> Error {
    Error::Internal(format!("a partial result is garbled: {error}"))
}

impl Sink for Groups {
    type Batch = Groups;

    #[inline]
    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        self.key.clear();
        for operand in &self.key_operands {
            operand.with(
                row,
                #[inline(always)]
                |value| key::push(value, &mut self.key),
            )?;
        }
        let group = if self.key.is_empty() { 0 } else { self.group_of_key() };
        for (index, argument) in self.arguments.iter().enumerate() {
            argument.with(
                row,
                #[inline(always)]
                |value| match value {
                    Value::Undefined => {}
                    Value::Error => self.unusable[index] += 1,
                    value if self.states[index].update(group, value, row.position) => {}
                    _ => self.unusable[index] += 1,
                },
            )?;
        }
        Ok(())
    }

    fn block(&mut self, rows: &Rows<'_>) -> bool {
        self.input(&mut Columns::new(rows), None).map(|input| self.add(&input, rows.arena)).is_some()
    }

    /// Sorts here, on the worker, which leaves a merge that reads its memory from front to back.
    fn finish(&mut self) -> Option<Groups> {
        let mut done = std::mem::replace(self, Groups::new(&Grouping::default()));
        done.lookup = HashTable::new();
        let order = order::ascending(&done.keys);
        done.keys = done.keys.picked(&order);
        done.states.iter_mut().for_each(|states| states.arrange(&order));
        Some(done)
    }
}
