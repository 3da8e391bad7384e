//! Sums with no rounding until the end, so that their order makes no difference.

use serde::{Deserialize, Serialize};

/// Fixed-point units per 1. With 72 fraction bits, any real from a millionth up to 2^54 is a whole number
/// of units, and adding it is one integer addition.
const FRACTION_BITS: i32 = 72;
const UNIT: f64 = 1.0 / (1u128 << FRACTION_BITS) as f64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ExactSum {
    integers: i128,
    units: i128,
    has_reals: bool,
    /// Whatever did not fit in `units`.
    rest: Expansion,
}

impl ExactSum {
    #[inline]
    pub fn add_integer(&mut self, value: i128) {
        match self.integers.checked_add(value) {
            Some(sum) => self.integers = sum,
            None => self.rest.add_scaled(value, 1.0),
        }
    }

    #[inline]
    pub fn add_real(&mut self, value: f64) {
        self.has_reals = true;
        let bits = value.to_bits();
        let shift = (bits >> 52 & 0x7ff) as i32 - 1075 + FRACTION_BITS;
        if (0..=73).contains(&shift) {
            let magnitude = i128::from(bits & ((1 << 52) - 1) | 1 << 52) << shift;
            self.add_units(if value < 0.0 { -magnitude } else { magnitude });
        } else if value != 0.0 {
            self.rest.add(value);
        }
    }

    /// Adds `a * b`, with the bits that the product would round away.
    pub fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        self.add_real(product);
        if product.is_finite() {
            self.add_real(a.mul_add(b, -product));
        }
    }

    #[inline]
    fn add_units(&mut self, units: i128) {
        self.units = self.units.checked_add(units).unwrap_or_else(|| {
            self.rest.add_scaled(self.units, UNIT);
            units
        });
    }

    pub fn merge(&mut self, other: &ExactSum) {
        self.add_integer(other.integers);
        self.add_units(other.units);
        self.has_reals |= other.has_reals;
        other.rest.0.iter().for_each(|&part| self.rest.add(part));
    }

    /// The sum, if only integers were added and it fits one.
    pub fn as_integer(&self) -> Option<i64> {
        i64::try_from(self.integers).ok().filter(|_| !self.has_reals && self.rest.0.is_empty())
    }

    /// The nearest real.
    pub fn as_real(&self) -> f64 {
        match (self.integers, self.rest.0.is_empty()) {
            (0, true) => self.units as f64 * UNIT,
            _ => self.expansion().rounded(),
        }
    }

    /// Reals that add up to exactly the sum.
    pub fn parts(&self) -> Vec<f64> {
        self.expansion().0
    }

    fn expansion(&self) -> Expansion {
        let mut all = self.rest.clone();
        all.add_scaled(self.integers, 1.0);
        all.add_scaled(self.units, UNIT);
        all
    }
}

/// Reals of increasing size whose bits do not overlap (Shewchuk, "Adaptive Precision Floating-Point
/// Arithmetic", 1997), or a single infinity or NaN.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Expansion(Vec<f64>);

impl Expansion {
    #[cold]
    fn add(&mut self, mut carry: f64) {
        self.0.retain_mut(|part| {
            (carry, *part) = two_sum(carry, *part);
            carry.is_finite() && *part != 0.0
        });
        if !carry.is_finite() {
            self.0.clear();
        }
        if carry != 0.0 {
            self.0.push(carry);
        }
    }

    /// `scale` is a power of two.
    fn add_scaled(&mut self, value: i128, scale: f64) {
        const LOW: i128 = (1 << 43) - 1;
        for limb in [value & LOW, value & LOW << 43, value >> 86 << 86] {
            self.add(limb as f64 * scale);
        }
    }

    fn rounded(&self) -> f64 {
        let mut smaller = self.0.iter().rev().copied();
        let mut total = smaller.next().unwrap_or(0.0);
        while let Some(part) = smaller.next() {
            let error;
            (total, error) = two_sum(total, part);
            if error != 0.0 {
                // A tie was rounded to even, but what lies below may break it.
                let beyond = total + 2.0 * error;
                let breaks_tie = beyond - total == 2.0 * error
                    && smaller.next().is_some_and(|next| (next < 0.0) == (error < 0.0));
                return if breaks_tie { beyond } else { total };
            }
        }
        total
    }
}

/// The rounded sum and what the rounding lost.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sum(values: &[f64]) -> ExactSum {
        let mut sum = ExactSum::default();
        values.iter().for_each(|&value| sum.add_real(value));
        sum
    }

    #[test]
    fn nothing_is_lost_to_rounding() {
        assert_eq!(sum(&[0.1; 10]).as_real(), 1.0);
        assert_eq!(sum(&[1e100, 1.0, 1e-30, -1e100, -1.0]).as_real(), 1e-30);
        assert_eq!(sum(&[1.5e16; 100]).as_real(), 1.5e18);
        assert_eq!(sum(&[2f64.powi(53), 1.0, 1e-30]).as_real(), 2f64.powi(53) + 2.0);
        assert_eq!(sum(&[1.0, f64::INFINITY, 1e300]).as_real(), f64::INFINITY);
    }

    proptest! {
        #![proptest_config(testing::seeded(200))]

        #[test]
        fn any_split_gives_the_same_bits(values in prop::collection::vec((-1.0..1.0f64, -30..30), 1..60), cut in 0..60usize) {
            let values: Vec<f64> = values.into_iter().map(|(digits, power)| digits * 10f64.powi(power)).collect();
            let (front, back) = values.split_at(cut % values.len());
            let mut merged = sum(back);
            merged.merge(&sum(front));
            prop_assert_eq!(merged.as_real().to_bits(), sum(&values).as_real().to_bits());
        }
    }
}
