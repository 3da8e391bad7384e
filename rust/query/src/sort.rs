//! A stable sort. Each worker sorts its own rows, and with a limit keeps only its best.

use std::sync::Arc;

use base::pack::Slices;
use classad::{Attributes, Value};
use engine::{Sink, Sources};
use record::Rows;

use super::order::{self, Member};
use super::table::{self, Layout, MemoryTable};
use super::{Relation, SortKey, key};

pub fn sorted(input: Relation, keys: &[SortKey], limit: Option<u64>, layout: Layout) -> Arc<dyn Sources> {
    let keys: Vec<_> = keys.iter().map(|key| SortKey { expr: key.expr.optimized(), ..*key }).collect();
    let limit = limit.map_or(usize::MAX, |limit| usize::try_from(limit).unwrap_or(usize::MAX));
    table::deferred(move |worker| {
        let (keys, packing) = (keys.clone(), layout.clone());
        let sorter = move || Sorter {
            keys: keys.clone(),
            layout: packing.clone(),
            limit,
            run: Run::default(),
            key: Vec::new(),
            worst: None,
        };
        let (mut keys, mut rows) = (Vec::new(), Vec::new());
        input.run(sorter).drain(&mut || worker.wait(), |run: Run| {
            keys.push(run.keys);
            rows.push(run.rows);
        })?;
        let mut order = order::merged(&keys.into(), worker.context, &mut || worker.wait())?;
        order.truncate(limit);
        Ok(Sorted { rows, order, layout: layout.clone() })
    })
}

#[derive(Default)]
struct Run {
    keys: Slices,
    rows: Slices,
}

struct Sorter {
    keys: Vec<SortKey>,
    layout: Layout,
    limit: usize,
    run: Run,
    key: Vec<u8>,
    /// A key beyond this one cannot be within the limit.
    worst: Option<Vec<u8>>,
}

impl Sink for Sorter {
    type Output = Run;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            self.key.clear();
            let mut value = Value::Undefined;
            for SortKey { expr, descending } in &self.keys {
                row.evaluate(expr, &mut value);
                let push = if *descending { key::push_descending } else { key::push };
                push(&value, &mut self.key);
            }
            self.key.extend(row.position.source.to_be_bytes());
            self.key.extend(row.position.offset.to_be_bytes());
            if self.worst.as_ref().is_some_and(|worst| self.key > *worst) {
                return;
            }
            self.layout.pack(row, &mut self.run.rows.bytes);
            self.run.rows.close();
            self.run.keys.push(&self.key);
            if self.run.keys.len() > self.limit.saturating_mul(2).saturating_add(256) {
                self.keep_best();
            }
        });
    }

    fn finish(&mut self) -> Option<Self::Output> {
        self.keep_best();
        Some(std::mem::take(&mut self.run))
    }
}

impl Sorter {
    /// Also puts them in order, so that all that follows reads its memory from front to back.
    fn keep_best(&mut self) {
        let mut best = order::ascending(&self.run.keys);
        best.truncate(self.limit);
        self.run.keys = self.run.keys.picked(&best);
        self.run.rows = self.run.rows.picked(&best);
        self.worst =
            Some(best.len().checked_sub(1).map_or(Vec::new(), |last| self.run.keys.get(last).to_vec()));
    }
}

struct Sorted {
    /// Those of each run.
    rows: Vec<Slices>,
    order: Vec<Member>,
    layout: Layout,
}

impl MemoryTable for Sorted {
    fn rows(&self) -> usize {
        self.order.len()
    }

    fn row(&self, index: usize, each: &mut dyn FnMut(&dyn Attributes)) {
        let Member { run, row, .. } = self.order[index];
        each(&self.layout.unpack(self.rows[run as usize].get(row as usize)))
    }
}
