//! What jobs used of memory or disk, for each size of request.

use classad::{Arena, Value};
use record::Position;
use serde::{Deserialize, Serialize};

use super::bounded::{BoundedMap, Entry};
use super::{amount, count, list, record};
use crate::aggregate::Aggregate;
use crate::aggregate::distribution::Distribution;

const MOST_SIZES: usize = 12;

/// Takes `{requested, used}`, and passes over a job that lacks either.
#[derive(Default, Serialize, Deserialize)]
pub struct Requests {
    jobs: u64,
    sizes: BoundedMap<Size>,
    #[serde(skip)]
    key: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
struct Size {
    jobs: u64,
    exceeded: u64,
    used: Distribution,
}

/// A key is the bits of a positive real, which sort as it does.
fn bits(key: &[u8]) -> u64 {
    key.try_into().map_or(0, u64::from_be_bytes)
}

impl Entry for Size {
    const LIMIT: usize = 4096;

    /// People type round numbers and expressions compute odd ones, so the sizes with the most digits go first.
    fn coarsen(key: &mut Vec<u8>, level: u32) -> bool {
        bits(key).trailing_zeros() >= 35 + level
    }

    fn merge(&mut self, other: Self) {
        self.jobs += other.jobs;
        self.exceeded += other.exceeded;
        self.used.merge(other.used);
    }
}

impl Aggregate for Requests {
    #[inline]
    fn update(&mut self, value: Value<'_>, position: Position) -> bool {
        let Value::List([requested, used]) = value else { return false };
        if let (Some(requested), Some(used)) =
            (amount(requested), used.as_f64().filter(|used| used.is_finite()))
        {
            self.jobs += 1;
            self.key.clear();
            self.key.extend(requested.to_bits().to_be_bytes());
            self.sizes.update(&mut self.key, |size| {
                size.jobs += 1;
                size.exceeded += u64::from(used > requested);
                size.used.update(Value::Real(used), position);
            });
        }
        true
    }

    fn merge(&mut self, other: Self) {
        self.jobs += other.jobs;
        self.sizes.merge(other.sizes);
    }

    /// The number of `jobs`, and their commonest `sizes`.
    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        let sizes = self.sizes.largest(MOST_SIZES, |size| size.jobs).map(|(key, size)| {
            let members = [
                ("requested", Value::Real(f64::from_bits(bits(key)))),
                ("used", size.used.result(0.0, arena)),
                ("exceeded", count(size.exceeded)),
            ];
            record(arena, members)
        });
        record(arena, [("jobs", count(self.jobs)), ("sizes", list(arena, sizes))])
    }
}
