//! Exact quantiles.

use std::collections::HashMap;

use classad::{Arena, Value};
use record::Position;
use serde::{Deserialize, Serialize};

use super::Aggregate;

/// Values are tallied in batches of this many, as long as they have few distinct values (seconds and
/// megabytes do). Beyond that each one takes 8 bytes.
const BATCH: usize = 4096;
const MAX_TALLIED: usize = 1 << 17;

#[derive(Default, Serialize, Deserialize)]
pub struct Quantile {
    values: Vec<f64>,
    /// How often each value occurred, by its bits.
    tallies: HashMap<u64, u64, foldhash::fast::RandomState>,
}

impl Aggregate for Quantile {
    #[inline]
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        let Some(value) = value.as_f64().filter(|value| !value.is_nan()) else { return false };
        self.values.push(value + 0.0);
        if self.values.len() == BATCH && self.tallies.len() < MAX_TALLIED {
            self.values.drain(..).for_each(|value| *self.tallies.entry(value.to_bits()).or_default() += 1);
        }
        true
    }

    fn merge(&mut self, mut other: Self) {
        self.values.append(&mut other.values);
        other.tallies.into_iter().for_each(|(bits, count)| *self.tallies.entry(bits).or_default() += count);
    }

    fn result(&self, fraction: f64, _: &Arena) -> Value<'_> {
        let mut values = self.values.clone();
        values.sort_unstable_by(f64::total_cmp);
        let mut tallies: Vec<_> =
            self.tallies.iter().map(|(&bits, &count)| (f64::from_bits(bits), count)).collect();
        tallies.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let count = values.len() as u64 + self.tallies.values().sum::<u64>();
        if count == 0 {
            Value::Undefined
        } else {
            Value::Real(interpolated(&values, &tallies, count, fraction))
        }
    }
}

/// A quantile of two sorted lists that hold `count` values together. It lies between the two nearest values,
/// as in NumPy and SQL's `percentile_cont`.
pub(super) fn interpolated(values: &[f64], tallies: &[(f64, u64)], count: u64, fraction: f64) -> f64 {
    let rank = fraction * (count - 1) as f64;
    let [low, high] = [rank.floor(), rank.ceil()].map(|rank| nth(values, tallies, rank as u64));
    if low == high { low } else { low + (high - low) * rank.fract() }
}

/// The value of a rank among two sorted lists.
fn nth(mut values: &[f64], tallies: &[(f64, u64)], mut rank: u64) -> f64 {
    for &(tallied, count) in tallies {
        let smaller = values.partition_point(|&value| value < tallied);
        if rank < smaller as u64 {
            break;
        } else if rank < smaller as u64 + count {
            return tallied;
        }
        (values, rank) = (&values[smaller..], rank - smaller as u64 - count);
    }
    values[rank as usize]
}
