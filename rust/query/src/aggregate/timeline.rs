//! How much was going on at each moment: the sum of many weighted spans of time.

use std::collections::HashMap;

use classad::{Arena, Value};
use record::Position;
use serde::{Deserialize, Serialize};

use super::Aggregate;

/// Changes are gathered into slots of the first of these lengths, in seconds, of which few enough are
/// needed. Every time zone's hours begin at a multiple of the last.
const SLOT_SECONDS: [i64; 3] = [1, 60, 900];
const MAX_SLOTS: usize = 4096;
/// What a hash table of 128 places holds.
const MAX_RECENT: usize = 112;
/// Weights are held as whole numbers of this unit, so that the order of additions makes no difference.
const WEIGHT_UNIT: f64 = 1.0 / (1 << 20) as f64;
const MAX_WEIGHT: f64 = 1e12;
/// The start of the year 9000.
const MAX_TIME: f64 = 221_845_392_000.0;

/// Takes `{weight, {from, to, from, to, ...}}`, where a last span with no end goes on for ever; or
/// `{from, to, area}`, which spreads the area evenly over the span, and over a second at least.
#[derive(Default, Serialize, Deserialize)]
pub struct Timeline {
    coarseness: usize,
    /// By the start of each slot.
    recent: HashMap<i64, Change, foldhash::fast::RandomState>,
    /// Earlier slots in a quarter of the memory, for there may be thousands of timelines. A slot may repeat.
    packed: Vec<u8>,
    /// The length of `packed` when it last had no repeats.
    tidy_length: usize,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Change {
    step: i128,
    /// The sum of each step times how long after the slot's start it came.
    lag: i128,
}

impl Change {
    /// Adds a change that is in the slot which starts `late` seconds into this one.
    #[inline]
    fn add(&mut self, other: Change, late: i64) {
        self.step += other.step;
        self.lag += other.lag + other.step * i128::from(late);
    }
}

impl Timeline {
    #[inline]
    fn add_spans(&mut self, weight: Option<f64>, times: &[Value<'_>]) -> bool {
        let Some(weight) = weight.filter(|weight| weight.abs() < MAX_WEIGHT) else { return false };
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

    #[inline]
    fn add(&mut self, time: i64, change: Change) {
        let late = time.rem_euclid(SLOT_SECONDS[self.coarseness]);
        self.recent.entry(time - late).or_default().add(change, late);
        if self.recent.len() >= MAX_RECENT {
            self.put_away();
        }
    }

    #[cold]
    fn put_away(&mut self) {
        self.packed = pack(self.recent.drain(), std::mem::take(&mut self.packed));
        if self.packed.len() > 2 * self.tidy_length.max(8 * MAX_SLOTS) {
            let (coarseness, slots) = self.slots();
            (self.coarseness, self.packed) = (coarseness, pack(slots.into_iter(), Vec::new()));
            self.tidy_length = self.packed.len();
        }
    }

    /// The coarseness that is needed, and each slot once, in order.
    fn slots(&self) -> (usize, Vec<(i64, Change)>) {
        let mut slots: Vec<_> = self.recent.iter().map(|(&time, &change)| (time, change)).collect();
        let mut rest = &self.packed[..];
        while let Ok((slot, after)) = postcard::take_from_bytes(rest) {
            slots.push(slot);
            rest = after;
        }
        slots.sort_unstable_by_key(|&(time, _)| time);
        let mut coarseness = self.coarseness;
        loop {
            for (time, change) in &mut slots {
                let (late, within) = (time.rem_euclid(SLOT_SECONDS[coarseness]), std::mem::take(change));
                change.add(within, late);
                *time -= late;
            }
            slots.dedup_by(|later, kept| (later.0 == kept.0).then(|| kept.1.add(later.1, 0)).is_some());
            if slots.len() <= MAX_SLOTS || coarseness + 1 == SLOT_SECONDS.len() {
                return (coarseness, slots);
            }
            coarseness += 1;
        }
    }
}

fn seconds(time: &Value<'_>) -> Option<f64> {
    time.as_f64().filter(|time| (0.0..MAX_TIME).contains(time))
}

fn pack(slots: impl Iterator<Item = (i64, Change)>, packed: Vec<u8>) -> Vec<u8> {
    slots.fold(packed, |packed, slot| postcard::to_extend(&slot, packed).expect("a vector has room"))
}

impl Aggregate for Timeline {
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        match value {
            Value::List([weight, Value::List(times)]) => self.add_spans(weight.as_f64(), times),
            Value::List([from, to, area]) => {
                let (Some(from), Some(to)) = (seconds(from), seconds(to)) else { return false };
                let (from, to) = (from as i64, (to as i64).max(from as i64 + 1));
                let weight = area.as_f64().map(|area| area / (to - from) as f64);
                self.add_spans(weight, &[Value::Int(from), Value::Int(to)])
            }
            _ => false,
        }
    }

    fn merge(&mut self, other: Self) {
        self.coarseness = self.coarseness.max(other.coarseness);
        self.packed.extend(pack(other.recent.into_iter(), other.packed));
        self.put_away();
    }

    /// The length of a `slot`, and three lists with an item for each slot that has changes. At a slot boundary
    /// `t` after `time` and up to the next, the weights add up to `level`, and have covered an area of
    /// `area + level * (t - time)`.
    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        let (coarseness, changes) = self.slots();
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
            (&b"slot"[..], Value::Int(SLOT_SECONDS[coarseness])),
            (b"time", Value::List(times)),
            (b"level", Value::List(levels)),
            (b"area", Value::List(areas)),
        ]))
    }
}
