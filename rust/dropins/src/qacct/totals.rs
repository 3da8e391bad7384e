//! Sums of usage by group.
//!
//! Workers only decode. The additions are made in file order, as qacct makes them, because any other order
//! rounds differently and can change the last digit printed.

use classad::{Name, Value};
use fastlog_core::engine::Row;
use hashbrown::HashMap;

use super::table::{Cell, Group, MEASURES, Summary, Usage};
use super::value;

/// The rows of one piece: for each, its usage and where its key ends. A key is the grouped values, each
/// closed by a 0.
#[derive(Default)]
pub struct Usages {
    rows: Vec<(usize, Usage)>,
    keys: Vec<u8>,
    unreadable: u64,
}

impl Usages {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

pub struct Collector {
    grouped: Vec<Name>,
    measures: [Name; MEASURES.len()],
    usages: Usages,
}

impl Collector {
    pub fn new(grouped: Vec<Name>) -> Self {
        Self {
            grouped,
            measures: MEASURES.map(|measure| Name::from(measure.field)),
            usages: Usages::default(),
        }
    }

    #[inline]
    pub fn add(&mut self, row: &Row<'_>) {
        let Usages { rows, keys, unreadable } = &mut self.usages;
        for field in &self.grouped {
            match value(row, field) {
                Value::Str(text) => keys.extend_from_slice(text),
                number => fastlog_core::output::text::integer(number.as_i64().unwrap_or(0), keys),
            }
            keys.push(0);
        }
        rows.push((keys.len(), Usage::default()));
        let Some((_, usage)) = rows.last_mut() else { return };
        for (index, amount) in usage.iter_mut().enumerate() {
            match value(row, &self.measures[index]) {
                // qacct counts only each row's whole seconds of wall time.
                Value::Real(real) if index == 0 => *amount = real as i64 as f64,
                Value::Real(real) => *amount = real,
                other => *unreadable += u64::from(other.is_error()),
            }
        }
    }

    pub fn take(&mut self) -> Usages {
        let Usages { rows, keys, .. } = &self.usages;
        let room = |used: usize| used + used / 8;
        let (rows, keys) = (Vec::with_capacity(room(rows.len())), Vec::with_capacity(room(keys.len())));
        std::mem::replace(&mut self.usages, Usages { rows, keys, unreadable: 0 })
    }
}

pub struct Totals {
    summary: Summary,
    /// In order of first appearance.
    groups: Vec<Group>,
    /// Keys as they are spelled, and as they are compared: several spellings may name one host.
    by_spelling: HashMap<Vec<u8>, usize>,
    by_identity: HashMap<Vec<Cell>, usize>,
    unreadable: u64,
}

impl Totals {
    pub fn new(summary: Summary) -> Self {
        Self {
            summary,
            groups: Vec::new(),
            by_spelling: HashMap::new(),
            by_identity: HashMap::new(),
            unreadable: 0,
        }
    }

    pub fn add(&mut self, usages: &Usages) {
        let mut start = 0;
        for &(end, ref usage) in &usages.rows {
            let key = &usages.keys[start..end];
            let index = self.by_spelling.get(key).copied().unwrap_or_else(|| self.group_of(key));
            let total = &mut self.groups[index].usage;
            *total = std::array::from_fn(|measure| total[measure] + usage[measure]);
            start = end;
        }
        self.unreadable += usages.unreadable;
    }

    #[cold]
    fn group_of(&mut self, key: &[u8]) -> usize {
        let cells = self.summary.cells(key.split(|&byte| byte == 0));
        let index = *self.by_identity.entry(self.summary.identity(&cells)).or_insert(self.groups.len());
        if index == self.groups.len() {
            self.groups.push(Group { cells, usage: Usage::default() });
        }
        self.by_spelling.insert(key.to_vec(), index);
        index
    }

    pub fn remark(&self) -> Option<String> {
        (self.unreadable > 0)
            .then(|| format!("usage values left out because they are not numbers: {}", self.unreadable))
    }

    pub fn print(self) -> Vec<u8> {
        self.summary.print(self.groups)
    }
}
