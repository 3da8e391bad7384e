//! Sums of usage by group.
//!
//! Workers only decode and hash. The additions are made in file order, as qacct makes them, because any other
//! order rounds differently and can change the last digit printed.

use classad::{Expr, Name, Value};
use fastlog_core::KeyTable;
use fastlog_core::pack::Slices;
use fastlog_core::record::{Expressions, Rows};

use super::groups::Grouping;
use super::table::{Groups, MEASURES, Usage, WALLCLOCK};
use crate::byte_stream::take_leaving_room;

/// The keys and usage of one chunk's rows.
#[derive(Default)]
pub struct Usages {
    keys: Slices,
    /// For each row, the hash of its key and its usage.
    rows: Vec<(u32, Usage)>,
    unreadable: u64,
}

pub struct Collector {
    grouping: Grouping,
    /// The measures, and then the fields of the key.
    fields: Expressions,
    usages: Usages,
    scratch: Vec<u8>,
}

impl Collector {
    pub fn new(grouping: Grouping) -> Self {
        let measures = MEASURES.map(|measure| Name::from(measure.field));
        let fields: Vec<_> = measures.iter().chain(grouping.fields()).cloned().map(Expr::Attr).collect();
        Self { grouping, fields: Expressions::new(&fields), usages: Usages::default(), scratch: Vec::new() }
    }

    pub fn add(&mut self, input: &Rows<'_>) {
        let (amounts, key) = self.fields.evaluate(input).split_at(MEASURES.len());
        let Usages { keys, rows, unreadable } = &mut self.usages;
        let first = rows.len();
        for index in 0..input.len() {
            self.grouping.write_key(key.iter().map(|column| column.get(index)), &mut keys.bytes);
            keys.close();
            rows.push((self.grouping.hash(keys.get(rows.len()), &mut self.scratch), Usage::default()));
        }
        let added = &mut rows[first..];
        for (measure, column) in amounts.iter().enumerate() {
            column.for_each(input.len(), |index, amount| {
                *unreadable += u64::from(matches!(amount, Value::Error));
                added[index].1[measure] = amount.as_f64().unwrap_or(0.0);
            });
        }
        // qacct counts only each row's whole seconds of wall time.
        added.iter_mut().for_each(|(_, usage)| usage[WALLCLOCK] = usage[WALLCLOCK] as i64 as f64);
    }

    /// The rows so far, if there are any.
    pub fn take(&mut self) -> Option<Usages> {
        let Usages { keys, rows, unreadable } = &mut self.usages;
        Some(Usages {
            keys: keys.take()?,
            rows: take_leaving_room(rows),
            unreadable: std::mem::take(unreadable),
        })
    }
}

pub struct Totals {
    grouping: Grouping,
    groups: Groups,
    lookup: KeyTable,
    unreadable: u64,
}

impl Totals {
    pub fn new(grouping: Grouping) -> Self {
        Self { grouping, groups: Groups::default(), lookup: KeyTable::default(), unreadable: 0 }
    }

    pub fn add(&mut self, usages: &Usages) {
        for (at, (hash, usage)) in usages.rows.iter().enumerate() {
            let group = self.group_of(usages.keys.get(at), *hash);
            self.groups.usages[group].iter_mut().zip(usage).for_each(|(total, amount)| *total += amount);
        }
        self.unreadable += usages.unreadable;
    }

    #[inline]
    fn group_of(&mut self, key: &[u8], hash: u32) -> usize {
        let Groups { keys, usages } = &mut self.groups;
        let is_same = |known: &[u8], key: &[u8]| self.grouping.is_same_group(known, key);
        self.lookup.number(keys, (key, hash), is_same, || usages.push(Usage::default()))
    }

    pub fn notice(&self) -> Option<String> {
        (self.unreadable > 0)
            .then(|| format!("usage values left out because they are not numbers: {}", self.unreadable))
    }

    pub fn into_groups(self) -> Groups {
        self.groups
    }
}
