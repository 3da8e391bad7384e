//! A hash map that stays small by making its keys coarser.
//!
//! How coarse they end up depends only on the set of keys, so every split of the input gives the same map.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

pub trait Entry: Default {
    /// The most keys that a map may have.
    const LIMIT: usize;

    /// Rewrites a key for a `level` from 1 up, or returns false to drop it. Going through lower levels first
    /// must make no difference, and some level must leave no more than `LIMIT` keys.
    fn coarsen(key: &mut Vec<u8>, level: u32) -> bool;

    fn merge(&mut self, other: Self);
}

#[derive(Default, Serialize, Deserialize)]
pub struct BoundedMap<E> {
    level: u32,
    entries: HashMap<Box<[u8]>, E, foldhash::fast::RandomState>,
}

impl<E: Entry> BoundedMap<E> {
    /// Changes the key's entry, unless such keys are being dropped.
    #[inline]
    pub fn update(&mut self, key: &mut Vec<u8>, change: impl FnOnce(&mut E)) {
        if self.level > 0 && !E::coarsen(key, self.level) {
            return;
        }
        match self.entries.get_mut(&key[..]) {
            Some(entry) => change(entry),
            None => {
                change(self.entries.entry(key[..].into()).or_default());
                if self.entries.len() > E::LIMIT {
                    self.raise_to(self.level + 1);
                }
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        if other.level > self.level {
            self.raise_to(other.level);
        }
        self.absorb(other);
    }

    #[cold]
    fn raise_to(&mut self, level: u32) {
        let finer = std::mem::replace(self, BoundedMap { level, entries: HashMap::default() });
        self.absorb(finer);
    }

    fn absorb(&mut self, other: Self) {
        for (key, entry) in other.entries {
            self.update(&mut key.into_vec(), |kept| kept.merge(entry));
        }
    }

    /// Whether every key is still as it was given.
    pub fn is_exact(&self) -> bool {
        self.level == 0
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &E)> {
        self.entries.iter().map(|(key, entry)| (&key[..], entry))
    }

    /// The `most` entries of the greatest weight. Ties are in key order.
    pub fn largest(&self, most: usize, weight: impl Fn(&E) -> u64) -> impl Iterator<Item = (&[u8], &E)> {
        let mut all: Vec<_> = self.iter().collect();
        all.sort_unstable_by_key(|&(key, entry)| (std::cmp::Reverse(weight(entry)), key));
        all.into_iter().take(most)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[derive(Default)]
    struct Tally(u64);

    impl Entry for Tally {
        const LIMIT: usize = 8;

        fn coarsen(key: &mut Vec<u8>, level: u32) -> bool {
            key[0] = key[0] >> level << level;
            true
        }

        fn merge(&mut self, other: Self) {
            self.0 += other.0;
        }
    }

    fn of(keys: &[u8]) -> BoundedMap<Tally> {
        let mut map = BoundedMap::<Tally>::default();
        keys.iter().for_each(|&key| map.update(&mut vec![key], |tally| tally.0 += 1));
        map
    }

    fn tallies(map: &BoundedMap<Tally>) -> Vec<(u8, u64)> {
        map.largest(usize::MAX, |tally| tally.0).map(|(key, tally)| (key[0], tally.0)).collect()
    }

    proptest! {
        #![proptest_config(testing::seeded(200))]

        #[test]
        fn any_split_gives_the_same_small_map(keys in prop::collection::vec(0..40u8, 0..30), cut in 0.0..1.0) {
            let (front, back) = keys.split_at((cut * keys.len() as f64) as usize);
            let mut merged = of(back);
            merged.merge(of(front));
            let found = tallies(&merged);
            prop_assert!(found.len() <= Tally::LIMIT);
            prop_assert_eq!(found.iter().map(|(_, count)| count).sum::<u64>(), keys.len() as u64);
            prop_assert_eq!(found, tallies(&of(&keys)));
        }
    }
}
