//! A stable sort. Each worker sorts its own rows, and with a limit keeps only its best.

use std::cmp::Ordering;
use std::sync::Arc;

use classad::{Abort, Attributes};

use super::pack::Slices;
use super::table::{self, Layout, Table};
use super::{Relation, SortKey, key};
use crate::Result;
use crate::engine::{Row, Sink, Sources};

pub fn sorted(input: Relation, keys: &[SortKey], limit: Option<u64>, layout: Layout) -> Arc<dyn Sources> {
    let keys: Vec<_> = keys.iter().map(|key| SortKey { expr: key.expr.optimized(), ..*key }).collect();
    let limit = limit.map_or(usize::MAX, |limit| usize::try_from(limit).unwrap_or(usize::MAX));
    table::deferred(move |feed| {
        let (keys, packing) = (keys.clone(), layout.clone());
        let sorter = move || Sorter {
            keys: keys.clone(),
            layout: packing.clone(),
            limit,
            run: Run::default(),
            key: Vec::new(),
            worst: None,
        };
        let (mut runs, mut order) = (Vec::new(), Vec::new());
        input.run(sorter).drain(&mut || feed.wait(), |(run, sorted): (Run, Vec<Ranked>)| {
            order.extend(sorted.into_iter().map(|ranked| ranked.in_run(runs.len())));
            runs.push(run);
        })?;
        // The standard stable sort finds the sorted runs and merges them.
        order.sort_by(|a, b| a.compare(b, |ranked| runs[ranked.run as usize].keys.get(ranked.row as usize)));
        order.truncate(limit);
        Ok(Sorted { runs, order, layout: layout.clone() })
    })
}

#[derive(Default)]
struct Run {
    keys: Slices,
    rows: Slices,
}

/// A key among those of several workers.
#[derive(Clone, Copy)]
pub struct Ranked {
    prefix: [u64; 3],
    pub run: u32,
    pub row: u32,
}

impl Ranked {
    pub fn in_run(self, run: usize) -> Ranked {
        Ranked { run: run as u32, ..self }
    }

    #[inline]
    pub fn compare<'a>(&self, other: &Ranked, key: impl Fn(&Ranked) -> &'a [u8]) -> Ordering {
        self.prefix.cmp(&other.prefix).then_with(|| key(self).cmp(key(other)))
    }

    pub fn sort(keys: &Slices) -> Vec<Ranked> {
        let rank = |row| Ranked { prefix: key::prefix(keys.get(row)), run: 0, row: row as u32 };
        let mut order: Vec<_> = (0..keys.len()).map(rank).collect();
        order.sort_unstable_by(|a, b| a.compare(b, |ranked| keys.get(ranked.row as usize)));
        order
    }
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
    type Batch = (Run, Vec<Ranked>);

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        self.key.clear();
        for SortKey { expr, descending } in &self.keys {
            let push = if *descending { key::push_descending } else { key::push };
            push(row.arena.eval_plain(expr, row.fields)?, &mut self.key);
        }
        self.key.extend(row.position.source.to_be_bytes());
        self.key.extend(row.position.offset.to_be_bytes());
        if self.worst.as_ref().is_some_and(|worst| self.key > *worst) {
            return Ok(());
        }
        self.layout.pack(row, &mut self.run.rows.bytes)?;
        self.run.rows.close();
        self.run.keys.push(&self.key);
        if self.run.keys.len() > self.limit.saturating_mul(2).saturating_add(256) {
            self.keep_best();
        }
        Ok(())
    }

    fn finish(&mut self) -> Option<Self::Batch> {
        let order = Ranked::sort(&self.run.keys);
        Some((std::mem::take(&mut self.run), order))
    }
}

impl Sorter {
    fn keep_best(&mut self) {
        let all = std::mem::take(&mut self.run);
        for ranked in Ranked::sort(&all.keys).into_iter().take(self.limit) {
            self.run.keys.push(all.keys.get(ranked.row as usize));
            self.run.rows.push(all.rows.get(ranked.row as usize));
        }
        self.worst =
            Some(self.limit.checked_sub(1).map_or(Vec::new(), |last| self.run.keys.get(last).to_vec()));
    }
}

struct Sorted {
    runs: Vec<Run>,
    order: Vec<Ranked>,
    layout: Layout,
}

impl Table for Sorted {
    fn rows(&self) -> usize {
        self.order.len()
    }

    fn row(&self, index: usize, each: &mut dyn FnMut(&dyn Attributes) -> Result<()>) -> Result<()> {
        let Ranked { run, row, .. } = self.order[index];
        each(&self.layout.unpack(self.runs[run as usize].rows.get(row as usize)))
    }
}
