//! Puts keys in order: each worker its own, and then all workers together.

use std::sync::Arc;

use base::Result;
use base::pack::Slices;
use engine::{Context, Wait, WorkerContext, each};

use super::key;

/// Runs are merged in ranges of about this many keys, which stay in a processor's cache.
const RANGE_KEYS: usize = 1 << 13;

/// A key among those of several runs.
#[derive(Clone, Copy)]
pub struct Member {
    pub run: u32,
    pub row: u32,
    /// It is equal to the key before it.
    pub repeats: bool,
}

/// The numbers of `keys`, from the least key to the greatest.
pub fn ascending(keys: &Slices) -> Vec<u32> {
    let mut ranked: Vec<_> = (0..keys.len()).map(|row| (key::prefix(keys.get(row)), row as u32)).collect();
    ranked.sort_unstable_by(|a, b| {
        a.0.cmp(&b.0).then_with(|| keys.get(a.1 as usize).cmp(keys.get(b.1 as usize)))
    });
    let mut rows: Vec<_> = ranked.into_iter().map(|(_, row)| row).collect();
    rows.shrink_to_fit();
    rows
}

/// All the keys of runs that are each ascending, in order. Equal keys are in the order of their runs.
pub fn merged(runs: &Arc<[Slices]>, context: &Arc<Context>, wait: Wait<'_>) -> Result<Vec<Member>> {
    let bounds = bounds(runs);
    if bounds.is_empty() {
        return Ok(merged_between(runs, None, None));
    }
    let (runs, ranges) = (runs.clone(), bounds.len() + 1);
    let merge = move |range: usize, _: &mut WorkerContext<'_>| {
        let bound = |at: Option<usize>| bounds.get(at?).map(|&(run, row)| runs[run].get(row));
        Ok(merged_between(&runs, bound(range.checked_sub(1)), bound(Some(range))))
    };
    Ok(each(context, ranges, merge, wait)?.concat())
}

/// The runs and rows of keys that divide all of them into ranges of like size.
fn bounds(runs: &[Slices]) -> Vec<(usize, usize)> {
    const SAMPLES_IN_RANGE: usize = 32;
    let sampled = runs.iter().enumerate().flat_map(|(run, keys)| {
        (0..keys.len()).step_by(RANGE_KEYS / SAMPLES_IN_RANGE).skip(1).map(move |row| (run, row))
    });
    let mut sampled: Vec<_> = sampled.collect();
    sampled.sort_by_key(|&(run, row)| runs[run].get(row));
    sampled.into_iter().step_by(SAMPLES_IN_RANGE).skip(1).collect()
}

/// The keys from `low` up to, but without, `high`.
fn merged_between(runs: &[Slices], low: Option<&[u8]>, high: Option<&[u8]>) -> Vec<Member> {
    let mut ranked = Vec::new();
    for (run, keys) in (0..).zip(runs) {
        let rows = low.map_or(0, |low| count_below(keys, low))
            ..high.map_or(keys.len(), |high| count_below(keys, high));
        ranked.extend(rows.map(|row| (key::prefix(keys.get(row)), run, row as u32)));
    }
    let key = |&(_, run, row): &(_, u32, u32)| runs[run as usize].get(row as usize);
    let compare = |a: &([u64; 3], _, _), b: &([u64; 3], _, _)| a.0.cmp(&b.0).then_with(|| key(a).cmp(key(b)));
    // The standard stable sort finds the runs and merges them.
    ranked.sort_by(compare);
    let member = |(at, this): (usize, &(_, _, _))| Member {
        run: this.1,
        row: this.2,
        repeats: at > 0 && compare(&ranked[at - 1], this).is_eq(),
    };
    ranked.iter().enumerate().map(member).collect()
}

fn count_below(keys: &Slices, bound: &[u8]) -> usize {
    let (mut low, mut high) = (0, keys.len());
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if keys.get(middle) < bound { (middle + 1, high) } else { (low, middle) };
    }
    low
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    #[test]
    fn runs_merge_across_ranges() {
        let run = |step: u64, count: u64| {
            let mut keys = Slices::default();
            (0..count).rev().for_each(|at| keys.push(format!("{:030}", at * step).as_bytes()));
            keys.picked(&ascending(&keys))
        };
        let runs: Arc<[Slices]> = [run(2, 20_000), run(3, 9_000), run(1, 0), run(6, 100)].into();
        let mut expected: Vec<_> = (0..)
            .zip(&*runs)
            .flat_map(|(run, keys)| (0..keys.len()).map(move |row| (keys.get(row), run)))
            .collect();
        expected.sort();
        let found = merged(&runs, &Context::new(Some(3), TimeZone::UTC, false), &mut || Ok(())).unwrap();
        assert_eq!(found.len(), expected.len());
        for (at, member) in found.iter().enumerate() {
            assert_eq!((runs[member.run as usize].get(member.row as usize), member.run), expected[at]);
            assert_eq!(member.repeats, at > 0 && expected[at - 1].0 == expected[at].0);
        }
    }
}
