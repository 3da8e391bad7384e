//! Decides which piece a free worker takes, and puts the results back in order. No threads here.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::Source;

pub enum Task {
    /// Open the source, then read its first piece.
    Open(usize),
    Read {
        index: usize,
        piece: usize,
        source: Arc<dyn Source>,
    },
}

struct Slot<T> {
    /// Present while there are pieces left to claim, so that files are closed early.
    source: Option<Arc<dyn Source>>,
    /// Unknown while the source is opening, and until a sequential source ends.
    total: Option<usize>,
    claimed: usize,
    /// A worker is opening the source, or has the turn on a sequential one.
    busy: bool,
    delivered: usize,
    /// Results that wait for an earlier piece. Most pieces of an aggregate or a filter have none.
    waiting: BTreeMap<usize, Option<T>>,
    held: usize,
}

pub struct Schedule<T> {
    sources: usize,
    /// The sources from the oldest undelivered one to the newest opened one.
    slots: VecDeque<Slot<T>>,
    first: usize,
    /// The sources that have, or may yet have, pieces to claim.
    active: Vec<usize>,
    pub ready: VecDeque<T>,
    /// Results that are finished but not yet taken. Workers pause at `window`, which bounds memory.
    held: usize,
    pub window: usize,
}

impl<T> Schedule<T> {
    pub fn new(sources: usize, window: usize) -> Self {
        let (slots, active, ready) = Default::default();
        Schedule { sources, slots, first: 0, active, ready, held: 0, window }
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
        let task = Task::Read { index, piece: slot.claimed, source: slot.source.clone()? };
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
            !slot.busy && (has_room || (index == self.first && slot.held + self.ready.len() < self.window))
        });
        free.or((has_room && self.opened() < self.sources).then_some(self.opened()))
    }

    /// Every piece has been claimed.
    pub fn exhausted(&self) -> bool {
        self.active.is_empty() && self.opened() == self.sources
    }

    pub fn opened_as(&mut self, index: usize, source: &Arc<dyn Source>) {
        let slot = self.slot(index);
        slot.total = source.pieces();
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

    pub fn complete(&mut self, index: usize, piece: usize, result: Option<T>) {
        let count = usize::from(result.is_some());
        self.held += count;
        let slot = self.slot(index);
        slot.held += count;
        slot.waiting.insert(piece, result);
        while let Some(oldest) = self.slots.front_mut() {
            while let Some(result) = oldest.waiting.remove(&oldest.delivered) {
                oldest.delivered += 1;
                oldest.held -= usize::from(result.is_some());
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
        self.ready.pop_front().inspect(|_| self.held -= 1)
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
