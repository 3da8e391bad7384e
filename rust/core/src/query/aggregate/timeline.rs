//! How much was going on at each moment: the sum of many weighted spans of time.

use std::collections::HashMap;

use classad::{Arena, Value};
use serde::{Deserialize, Serialize};

use super::Aggregate;
use crate::engine::Position;

/// Changes are gathered into slots of the first of these lengths, in seconds, of which few enough are
/// needed. Every time zone's hours begin at a multiple of the last.
const SLOT_SECONDS: [i64; 3] = [1, 60, 900];
const MAX_SLOTS: usize = 4096;
/// Weights are held as whole numbers of this unit, so that the order of additions makes no difference.
const WEIGHT_UNIT: f64 = 1.0 / (1 << 20) as f64;
const MAX_WEIGHT: f64 = 1e12;
/// The start of the year 9000.
const MAX_TIME: f64 = 221_845_392_000.0;

/// Takes `{weight, {from, to, from, to, ...}}`, where a last span with no end goes on for ever.
#[derive(Default, Serialize, Deserialize)]
pub struct Timeline {
    coarseness: usize,
    /// By the start of each slot.
    changes: HashMap<i64, Change, foldhash::fast::RandomState>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Change {
    step: i128,
    /// The sum of each step times how long after the slot's start it came.
    lag: i128,
}

impl Timeline {
    #[inline]
    fn add(&mut self, time: i64, change: Change) {
        let late = time.rem_euclid(SLOT_SECONDS[self.coarseness]);
        let slot = self.changes.entry(time - late).or_default();
        slot.step += change.step;
        slot.lag += change.lag + change.step * i128::from(late);
        if self.changes.len() > MAX_SLOTS && self.coarseness + 1 < SLOT_SECONDS.len() {
            self.coarsen(self.coarseness + 1);
        }
    }

    #[cold]
    fn coarsen(&mut self, coarseness: usize) {
        self.coarseness = coarseness;
        std::mem::take(&mut self.changes).into_iter().for_each(|(time, change)| self.add(time, change));
    }
}

impl Aggregate for Timeline {
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        let Value::List([weight, Value::List(times)]) = value else { return false };
        let seconds = |time: &Value<'_>| time.as_f64().filter(|time| (0.0..MAX_TIME).contains(time));
        let Some(weight) = weight.as_f64().filter(|weight| weight.abs() < MAX_WEIGHT) else { return false };
        if !times.iter().all(|time| seconds(time).is_some()) {
            return false;
        }
        let mut step = i128::from((weight / WEIGHT_UNIT).round() as i64);
        for time in times.iter().filter_map(seconds) {
            self.add(time as i64, Change { step, lag: 0 });
            step = -step;
        }
        true
    }

    fn merge(&mut self, other: Self) {
        if other.coarseness > self.coarseness {
            self.coarsen(other.coarseness);
        }
        other.changes.into_iter().for_each(|(time, change)| self.add(time, change));
    }

    /// The length of a `slot`, and three lists with an item for each slot that has changes. At a slot boundary
    /// `t` after `time` and up to the next, the weights add up to `level`, and have covered an area of
    /// `area + level * (t - time)`.
    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        let mut changes: Vec<_> = self.changes.iter().map(|(&time, &change)| (time, change)).collect();
        changes.sort_unstable_by_key(|&(time, _)| time);
        let list = || arena.bump().alloc_slice_fill_copy(changes.len(), Value::Undefined);
        let (times, levels, areas) = (list(), list(), list());
        let (mut before, mut level, mut area) = (0, 0, 0i128);
        for (slot, &(time, change)) in changes.iter().enumerate() {
            area = area.saturating_add(i128::from(time - before).saturating_mul(level) - change.lag);
            (before, level) = (time, level + change.step);
            times[slot] = Value::Int(time);
            levels[slot] = Value::Real(level as f64 * WEIGHT_UNIT);
            areas[slot] = Value::Real(area as f64 * WEIGHT_UNIT);
        }
        Value::Map(arena.bump().alloc([
            (&b"slot"[..], Value::Int(SLOT_SECONDS[self.coarseness])),
            (b"time", Value::List(times)),
            (b"level", Value::List(levels)),
            (b"area", Value::List(areas)),
        ]))
    }
}
