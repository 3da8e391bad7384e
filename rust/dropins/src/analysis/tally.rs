//! For each kind of job, how many slots fall under each outcome and pass each test.

use std::sync::Arc;

use fastlog_core::Result;
use fastlog_core::engine::{Sink, Wait};
use fastlog_core::record::Rows;

use super::matching::{MatchResults, Matcher};
use super::pool::Slot;
use super::truth::Truth;
use crate::byte_stream::numbers;

/// How many slots of an outcome `-verbose` names.
pub const NAMED: usize = 10;

#[derive(Clone, Copy)]
pub enum Outcome {
    Unwanted,
    Refuses,
    ServesOwner,
    ServesOthers,
    Willing,
    WillingIfDrained,
    /// An offline slot that matches. It is also counted under one of the four outcomes above.
    Offline,
}

#[derive(Clone, Default)]
pub struct Slots {
    pub count: u64,
    /// Positions in [`Pool::slots`](super::pool::Pool::slots).
    pub first: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct KindTally {
    outcomes: [Slots; Outcome::Offline as usize + 1],
    /// The slots that the job would fit only if they were drained, and how many of them would then pass each
    /// test.
    pub drained: Slots,
    pub drained_tests: Vec<u64>,
}

pub struct Tally {
    pub kinds: Vec<KindTally>,
    /// By test.
    pub tests: Vec<u64>,
    /// The slots that `tests` was counted on.
    pub slots: u64,
}

impl Slots {
    #[inline]
    fn add(&mut self, slot: usize) {
        self.count += 1;
        if self.first.len() < NAMED {
            self.first.push(slot);
        }
    }

    fn merge(&mut self, other: &Slots) {
        self.count += other.count;
        self.first.extend(&other.first);
        self.first.sort_unstable();
        self.first.truncate(NAMED);
    }
}

impl std::ops::Index<Outcome> for KindTally {
    type Output = Slots;

    fn index(&self, outcome: Outcome) -> &Slots {
        &self.outcomes[outcome as usize]
    }
}

impl KindTally {
    pub fn total(&self) -> u64 {
        self.outcomes[..Outcome::Offline as usize].iter().map(|slots| slots.count).sum()
    }
}

impl Tally {
    /// With `by_parent`, dynamic slots are left out, and their partitionable slot is also tried as if it were
    /// drained.
    pub fn count(matcher: &Arc<Matcher>, by_parent: bool, wait: Wait<'_>) -> Result<Tally> {
        let shared = matcher.clone();
        let counter = move || {
            let (now, drained) = Default::default();
            Counter { matcher: shared.clone(), by_parent, now, drained, tally: Some(Tally::empty(&shared)) }
        };
        let mut total = Tally::empty(matcher);
        let slots = numbers(&matcher.pool.context, matcher.pool.slots.len());
        slots.run(counter).drain(wait, |part| total.merge(&part))?;
        Ok(total)
    }

    fn empty(matcher: &Matcher) -> Tally {
        let kind =
            |tests: &Vec<usize>| KindTally { drained_tests: vec![0; tests.len()], ..KindTally::default() };
        Tally {
            kinds: matcher.tests_of.iter().map(kind).collect(),
            tests: vec![0; matcher.test_count()],
            slots: 0,
        }
    }

    fn merge(&mut self, other: &Tally) {
        self.slots += other.slots;
        add(&mut self.tests, other.tests.iter().copied());
        for (kind, other) in self.kinds.iter_mut().zip(&other.kinds) {
            kind.outcomes.iter_mut().zip(&other.outcomes).for_each(|(slots, other)| slots.merge(other));
            kind.drained.merge(&other.drained);
            add(&mut kind.drained_tests, other.drained_tests.iter().copied());
        }
    }
}

#[inline]
fn add(counts: &mut [u64], more: impl Iterator<Item = impl Into<u64>>) {
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more.into());
}

struct Counter {
    matcher: Arc<Matcher>,
    by_parent: bool,
    now: MatchResults,
    drained: MatchResults,
    tally: Option<Tally>,
}

impl Sink for Counter {
    type Output = Tally;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            let Counter { matcher, by_parent, now, drained, tally: Some(tally) } = self else { return };
            let (number, slots) = (row.position.offset as usize, &matcher.pool.slots);
            let slot = &slots[number];
            let has_outcome = !(*by_parent && slot.dynamic);
            let has_tests = !(*by_parent && slot.is_numbered_child()) || slots.len() == 1;
            if !has_outcome && !has_tests {
                return;
            }
            matcher.compare(&slot.ad, row.arena, now);
            if has_tests {
                tally.slots += 1;
                add(&mut tally.tests, now.tests.iter().map(|truth| truth.holds()));
            }
            if !has_outcome {
                return;
            }

            now.fits.clear();
            if let Some(ad) = slot.drained.as_ref().filter(|_| *by_parent) {
                matcher.check_limits(&slot.ad, row.arena, now);
                if now.fits.contains(&Truth::False) {
                    matcher.check_limits(ad, row.arena, drained);
                    matcher.compare(ad, row.arena, drained);
                }
            }
            let kinds = matcher.pool.kinds.iter().zip(&mut tally.kinds).enumerate();
            for (at, (kind, tally)) in kinds.filter(|(_, (kind, _))| kind.runs_on_slots) {
                let fits = now.fits.get(at) != Some(&Truth::False);
                let results = if fits || drained.fits[at] == Truth::False {
                    &*now
                } else {
                    tally.drained.add(number);
                    let truths = matcher.tests_of[at].iter().map(|&test| drained.tests[test].holds());
                    add(&mut tally.drained_tests, truths);
                    &*drained
                };
                let outcome = if !matcher.is_wanted(results, at) {
                    Outcome::Unwanted
                } else if !results.accepts[at].holds() {
                    Outcome::Refuses
                } else {
                    if slot.offline {
                        tally.outcomes[Outcome::Offline as usize].add(number);
                    }
                    availability(slot, &kind.user, fits)
                };
                tally.outcomes[outcome as usize].add(number);
            }
        });
    }

    fn finish(&mut self) -> Option<Tally> {
        self.tally.take()
    }
}

#[inline]
fn availability(slot: &Slot, user: &[u8], fits: bool) -> Outcome {
    match &slot.serving {
        Some(served) if **served == *user => Outcome::ServesOwner,
        Some(_) => Outcome::ServesOthers,
        None if fits => Outcome::Willing,
        None => Outcome::WillingIfDrained,
    }
}
