//! Decides which morsel a free worker takes, and puts the results back in order. No threads here.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::Source;

/// What the result of a morsel of the usual size weighs. Those of small files weigh less, down to 1, so that
/// many can wait and the reader need not be woken for every few.
const FULL_WEIGHT: usize = 16;
const BYTES_PER_WEIGHT: usize = 16 << 10;

/// The weight of the result of a morsel that had this much text, or none.
pub fn weight(text_bytes: usize) -> usize {
    if text_bytes == 0 { FULL_WEIGHT } else { text_bytes.div_ceil(BYTES_PER_WEIGHT).min(FULL_WEIGHT) }
}

pub enum Task {
    /// Open the source, then read its first morsel.
    Open(usize),
    Read {
        index: usize,
        morsel: usize,
        source: Arc<dyn Source>,
    },
}

struct Slot<T> {
    /// Present while there are morsels left to claim, so that files are closed early.
    source: Option<Arc<dyn Source>>,
    /// Unknown while the source is opening, and until a sequential source ends.
    total: Option<usize>,
    claimed: usize,
    /// A worker is opening the source, or has the turn on a sequential one.
    busy: bool,
    delivered: usize,
    /// Results that wait for an earlier morsel. Most morsels of an aggregate or a filter have none.
    waiting: BTreeMap<usize, Option<(usize, T)>>,
    held: usize,
}

pub struct Schedule<T> {
    sources: usize,
    /// The sources from the oldest undelivered one to the newest opened one.
    slots: VecDeque<Slot<T>>,
    first: usize,
    /// The sources that have, or may yet have, morsels to claim.
    active: Vec<usize>,
    /// Results in order, each with its weight, and the sum of those.
    ready: VecDeque<(usize, T)>,
    ready_weight: usize,
    /// The weight of the results that are not yet taken. Workers pause at `window`, which bounds memory.
    held: usize,
    window: usize,
}

impl<T> Schedule<T> {
    /// Workers may be ahead of the reader by this many `morsels` of the usual size.
    pub fn new(sources: usize, morsels: usize) -> Self {
        let (slots, active, ready) = Default::default();
        Schedule {
            sources,
            slots,
            first: 0,
            active,
            ready,
            ready_weight: 0,
            held: 0,
            window: morsels * FULL_WEIGHT,
        }
    }

    pub fn claim(&mut self) -> Option<Task> {
        let index = self.claimable()?;
        if index == self.opened() {
            let waiting = BTreeMap::new();
            self.slots.push_back(Slot {
                source: None,
                total: None,
                claimed: 1,
                busy: true,
                delivered: 0,
                waiting,
                held: 0,
            });
            self.active.push(index);
            return Some(Task::Open(index));
        }
        let slot = self.slot(index);
        let task = Task::Read { index, morsel: slot.claimed, source: slot.source.clone()? };
        slot.claimed += 1;
        slot.busy = slot.total.is_none();
        self.retire_if_claimed(index);
        Some(task)
    }

    /// The source that the next task would be in.
    pub fn claimable(&self) -> Option<usize> {
        let has_room = self.held < self.window;
        let free = self.active.iter().copied().find(|&index| {
            let slot = &self.slots[index - self.first];
            // The oldest source has a window of its own: the others' results are all waiting for it.
            !slot.busy && (has_room || (index == self.first && slot.held + self.ready_weight < self.window))
        });
        free.or((has_room && self.opened() < self.sources).then_some(self.opened()))
    }

    /// Every morsel has been claimed.
    pub fn exhausted(&self) -> bool {
        self.active.is_empty() && self.opened() == self.sources
    }

    pub fn opened_as(&mut self, index: usize, source: &Arc<dyn Source>) {
        let slot = self.slot(index);
        slot.total = source.morsels();
        slot.busy = slot.total.is_none();
        slot.source = Some(source.clone());
        self.retire_if_claimed(index);
    }

    pub fn pass_turn(&mut self, index: usize, more: bool) {
        let slot = self.slot(index);
        slot.busy = false;
        if !more {
            slot.total = Some(slot.claimed);
            self.retire_if_claimed(index);
        }
    }

    /// A result comes with its [`weight`].
    pub fn complete(&mut self, index: usize, morsel: usize, result: Option<(usize, T)>) {
        let weight_of = |result: &Option<(usize, T)>| result.as_ref().map_or(0, |(weight, _)| *weight);
        self.held += weight_of(&result);
        let slot = self.slot(index);
        slot.held += weight_of(&result);
        slot.waiting.insert(morsel, result);
        while let Some(oldest) = self.slots.front_mut() {
            while let Some(result) = oldest.waiting.remove(&oldest.delivered) {
                oldest.delivered += 1;
                oldest.held -= weight_of(&result);
                self.ready_weight += weight_of(&result);
                self.ready.extend(result);
            }
            if oldest.total != Some(oldest.delivered) {
                break;
            }
            self.slots.pop_front();
            self.first += 1;
        }
    }

    pub fn take(&mut self) -> Option<T> {
        let (weight, result) = self.ready.pop_front()?;
        self.held -= weight;
        self.ready_weight -= weight;
        Some(result)
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn is_half_full(&self) -> bool {
        self.ready_weight >= self.window / 2
    }

    fn opened(&self) -> usize {
        self.first + self.slots.len()
    }

    fn slot(&mut self, index: usize) -> &mut Slot<T> {
        &mut self.slots[index - self.first]
    }

    fn retire_if_claimed(&mut self, index: usize) {
        let slot = self.slot(index);
        if slot.total == Some(slot.claimed) {
            slot.source = None;
            self.active.retain(|&active| active != index);
        }
    }
}
