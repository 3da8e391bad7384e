//! The least, median, 95th percentile and greatest of some numbers, in bounded memory.

use classad::{Arena, Value};
use record::Position;
use serde::{Deserialize, Serialize};

use super::Aggregate;
use super::quantile::interpolated;

/// Up to this many numbers are kept as they are. More are counted by their leading bits.
const MAX_EXACT: u64 = 10_000;
/// These fraction bits hold a number to within 0.1%, and every whole number up to 2048 exactly.
const KEPT_BITS: u32 = 10;
const DROPPED_BITS: u32 = 52 - KEPT_BITS;
/// Anything nearer to 0 is counted as 0, and anything beyond the ceiling as that.
const FLOOR: f64 = 1.0 / (1 << 20) as f64;
const CEILING: f64 = (1u64 << 60) as f64;

#[derive(Default, Serialize, Deserialize)]
pub struct Distribution {
    count: u64,
    least: f64,
    greatest: f64,
    exact: Vec<f64>,
    /// For the positive and the negative numbers, a count for each size from [`FLOOR`] up. They are narrow so
    /// that many distributions fit in a processor's cache.
    bins: [Vec<u16>; 2],
    /// What overflowed the bins.
    carried: Vec<(f64, u64)>,
}

#[inline]
fn bin_of(value: f64) -> usize {
    bin_of_bits(value.abs().min(CEILING).to_bits())
}

#[inline]
fn bin_of_bits(bits: u64) -> usize {
    (bits.saturating_sub(FLOOR.to_bits()) >> DROPPED_BITS) as usize
}

fn value_of(bin: usize, is_negative: bool) -> f64 {
    let size = f64::from_bits(FLOOR.to_bits() + ((bin as u64) << DROPPED_BITS));
    match (bin, is_negative) {
        (0, _) => 0.0,
        (_, true) => -size,
        (_, false) => size,
    }
}

impl Distribution {
    #[inline(never)]
    fn add(&mut self, value: f64) -> bool {
        if !value.is_finite() {
            return false;
        }
        let value = value + 0.0;
        self.widen(value, value, 1);
        if self.count <= MAX_EXACT {
            self.exact.push(value);
            return true;
        }
        if !self.exact.is_empty() {
            self.tally_exact();
        }
        self.tally(value);
        true
    }

    #[inline]
    fn tally(&mut self, value: f64) {
        match self.bins[usize::from(value < 0.0)].get_mut(bin_of(value)) {
            Some(count) if *count < u16::MAX => *count += 1,
            _ => self.make_room(value),
        }
    }

    #[cold]
    fn make_room(&mut self, value: f64) {
        let (bins, bin) = (&mut self.bins[usize::from(value < 0.0)], bin_of(value));
        bins.resize(bins.len().max(bin + 1), 0);
        if let full @ 1.. = std::mem::replace(&mut bins[bin], 1) {
            self.carried.push((value_of(bin, value < 0.0), full.into()));
        }
    }

    #[cold]
    fn tally_exact(&mut self) {
        std::mem::take(&mut self.exact).into_iter().for_each(|value| self.tally(value));
    }

    /// What has been tallied, and how often.
    fn tallies(&self) -> Vec<(f64, u64)> {
        let binned = self.bins.iter().zip([false, true]).flat_map(|(bins, is_negative)| {
            let filled = bins.iter().enumerate().filter(|(_, count)| **count > 0);
            filled.map(move |(bin, &count)| (value_of(bin, is_negative), count.into()))
        });
        binned.chain(self.carried.iter().copied()).collect()
    }

    #[inline]
    fn widen(&mut self, least: f64, greatest: f64, count: u64) {
        if self.count == 0 || least < self.least {
            self.least = least;
        }
        if self.count == 0 || greatest > self.greatest {
            self.greatest = greatest;
        }
        self.count += count;
    }
}

impl Aggregate for Distribution {
    #[inline]
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        let Some(value) = value.as_f64() else { return false };
        // There are bins only once numbers are being tallied. A sign or an infinity puts a number past them all.
        match self.bins[0].get_mut(bin_of_bits(value.to_bits())) {
            Some(count) if *count < u16::MAX && self.least <= value && value <= self.greatest => {
                (*count, self.count) = (*count + 1, self.count + 1);
                true
            }
            _ => self.add(value),
        }
    }

    fn merge(&mut self, mut other: Self) {
        if other.count > 0 {
            self.widen(other.least, other.greatest, other.count);
            self.exact.append(&mut other.exact);
            self.carried.extend(other.tallies());
        }
        if self.count > MAX_EXACT {
            self.tally_exact();
        }
    }

    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        if self.count == 0 {
            return Value::Undefined;
        }
        let (mut exact, mut tallies) = (self.exact.clone(), self.tallies());
        exact.sort_unstable_by(f64::total_cmp);
        tallies.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let quantile = |fraction| {
            Value::Real(interpolated(&exact, &tallies, self.count, fraction).clamp(self.least, self.greatest))
        };
        Value::Map(arena.bump().alloc([
            (&b"count"[..], Value::Int(self.count as i64)),
            (b"min", Value::Real(self.least)),
            (b"median", quantile(0.5)),
            (b"p95", quantile(0.95)),
            (b"max", Value::Real(self.greatest)),
        ]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn of(values: &[f64]) -> Distribution {
        let mut distribution = Distribution::default();
        assert!(values.iter().all(|&value| distribution.update(Value::Real(value), Position::default())));
        distribution
    }

    fn figures(distribution: &Distribution) -> Vec<f64> {
        let arena = Arena::default();
        let Value::Map(figures) = distribution.result(0.0, &arena) else { return Vec::new() };
        figures.iter().filter_map(|(_, figure)| figure.as_f64()).collect()
    }

    #[test]
    fn a_bin_can_overflow() {
        let values = [vec![0.0; 70_000], vec![8.0; 140_000], vec![-3.0; 69_999]].concat();
        assert_eq!(figures(&of(&values)), [279_999.0, -3.0, 8.0, 8.0, 8.0]);
    }

    proptest! {
        #![proptest_config(testing::seeded(20))]

        #[test]
        fn any_split_gives_the_same_close_figures(count in 1..25_000usize, cut in 0.0..1.0, shift in -9e3..9e3) {
            let mut values: Vec<f64> = (0..count).map(|n| (n * 7919 % 10_007) as f64 * 1.37 + shift).collect();
            let (front, back) = values.split_at((cut * count as f64) as usize);
            let mut merged = of(back);
            merged.merge(of(front));
            let found = figures(&merged);
            prop_assert_eq!(&found, &figures(&of(&values)));

            values.sort_by(f64::total_cmp);
            let tolerance = if count as u64 <= MAX_EXACT { 0.0 } else { 0.001 };
            for (found, fraction) in found[1..].iter().zip([0.0, 0.5, 0.95, 1.0]) {
                let exact = interpolated(&values, &[], count as u64, fraction);
                prop_assert!((found - exact).abs() <= tolerance * exact.abs(), "{found} for {exact}");
            }
        }
    }
}
