//! Groups rows into the lines of the summary table, and orders the lines.
//!
//! A group's key is its values, each followed by a NUL. A number is prefixed with its length, so that keys
//! sort correctly as bytes.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use classad::{Name, Value};
use fastlog_core::pack::Slices;
use fastlog_core::query::order;
use foldhash::fast::RandomState;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Compared without case, and perhaps without its domain. It can only be the first value.
    Host,
    Text,
    Number,
    /// Text that neither sorts the rows nor widens its column. It can only be the last value.
    Account,
}

/// Clones share a hash seed, so that hashes from different workers agree.
#[derive(Clone)]
pub struct Grouping {
    fields: Vec<(Name, Kind)>,
    ignore_domains: bool,
    hasher: RandomState,
}

impl Grouping {
    pub fn new(fields: Vec<(Name, Kind)>, ignore_domains: bool) -> Grouping {
        Grouping { fields, ignore_domains, hasher: RandomState::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn fields(&self) -> impl Iterator<Item = &Name> {
        self.fields.iter().map(|(field, _)| field)
    }

    /// `values` are those of the [`fields`](Grouping::fields).
    #[inline]
    pub fn write_key<'a>(&self, values: impl Iterator<Item = Value<'a>>, out: &mut Vec<u8>) {
        for ((_, kind), value) in self.fields.iter().zip(values) {
            if *kind == Kind::Number {
                let mut digits = itoa::Buffer::new();
                let digits = digits.format(value.as_i64().unwrap_or(0));
                out.push(digits.len() as u8);
                out.extend_from_slice(digits.as_bytes());
            } else {
                out.extend_from_slice(value.as_str().unwrap_or_default());
            }
            out.push(0);
        }
    }

    /// The text of each value in a key.
    pub fn values<'a>(&self, key: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let values = key.split(|&byte| byte == 0).zip(&self.fields);
        values
            .map(|(text, (_, kind))| if *kind == Kind::Number { text.get(1..).unwrap_or(text) } else { text })
    }

    #[inline]
    pub fn hash(&self, key: &[u8], scratch: &mut Vec<u8>) -> u32 {
        let Some((host, rest)) = self.host_and_rest(key) else { return self.hasher.hash_one(key) as u32 };
        scratch.clear();
        scratch.extend(host.iter().map(u8::to_ascii_lowercase));
        self.hasher.hash_one((&scratch[..], rest)) as u32
    }

    #[inline]
    pub fn is_same_group(&self, one: &[u8], other: &[u8]) -> bool {
        let is_same_host = |((host, rest), (other_host, other_rest)): ((&[u8], _), (_, _))| {
            host.eq_ignore_ascii_case(other_host) && rest == other_rest
        };
        one == other || self.host_and_rest(one).zip(self.host_and_rest(other)).is_some_and(is_same_host)
    }

    #[inline]
    fn host_and_rest<'a>(&self, key: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let [(_, Kind::Host), ..] = self.fields[..] else { return None };
        let (host, rest) = key.split_at(key.iter().position(|&byte| byte == 0)?);
        Some((host.split(|&byte| self.ignore_domains && byte == b'.').next()?, rest))
    }

    /// The indexes of `keys` in the table's order. `keys` must be in order of first appearance.
    pub fn order(&self, keys: &Slices) -> Vec<u32> {
        let mut order = order::ascending(keys);
        if let [others @ .., (_, Kind::Account)] = &self.fields[..] {
            let others = |&at: &u32| self.values(keys.get(at as usize)).take(others.len());
            for accounts in order.chunk_by_mut(|one, other| others(one).eq(others(other))) {
                accounts.sort_unstable_by_key(|&at| Reverse(at));
            }
        }
        order
    }
}
