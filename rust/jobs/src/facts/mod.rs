//! What is known of a job or a run.

mod holds;
mod kinds;
mod packed;

use bumpalo::Bump;

pub use self::holds::Hold;
use self::kinds::Fact::{Own, Status};
pub use self::kinds::*;
pub use self::packed::{Places, take, take_bytes};

const TEXTS: usize = Own as usize + 1;
const NUMBERS: usize = Status as usize - TEXTS;
const TEXT_FACTS: FactSet = (1 << TEXTS) - 1;

#[derive(Clone, Default)]
pub struct Facts<'a> {
    /// The facts that have a value. The others' places hold stale data.
    known: FactSet,
    pub status: Option<State>,
    pub outcome: Option<State>,
    texts: [Option<&'a [u8]>; TEXTS],
    numbers: [f64; NUMBERS],
}

#[inline]
fn members(mut facts: FactSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (facts != 0).then(|| facts.trailing_zeros() as usize);
        facts &= facts.wrapping_sub(1);
        first
    })
}

impl<'a> Facts<'a> {
    #[inline]
    pub fn known(&self) -> FactSet {
        self.known
    }

    #[inline]
    pub fn has(&self, fact: Fact) -> bool {
        self.known >> fact as u8 & 1 == 1
    }

    #[inline]
    pub fn get(&self, fact: Fact) -> Option<f64> {
        self.has(fact).then(|| self.numbers[fact as usize - TEXTS])
    }

    #[inline]
    pub fn text(&self, fact: Fact) -> Option<&'a [u8]> {
        self.texts[fact as usize].filter(|_| self.has(fact))
    }

    /// `None` changes nothing.
    #[inline]
    pub fn set(&mut self, fact: Fact, number: impl Into<Option<f64>>) {
        if let Some(number) = number.into() {
            self.known |= 1 << fact as u8;
            self.numbers[fact as usize - TEXTS] = number;
        }
    }

    #[inline]
    pub fn set_text(&mut self, fact: Fact, text: Option<&'a [u8]>) {
        if let Some(text @ [_, ..]) = text {
            self.known |= 1 << fact as u8;
            self.texts[fact as usize] = Some(text);
        }
    }

    /// A list of times is kept as a text.
    pub fn set_times(&mut self, fact: Fact, times: &[f64], bump: &'a Bump) {
        self.known |= set(&[fact]);
        self.texts[fact as usize] =
            Some(bump.alloc_slice_fill_iter(times.iter().map(|time| time.to_le_bytes())).as_flattened());
    }

    pub fn times(&self, fact: Fact) -> Option<impl ExactSizeIterator<Item = f64>> {
        Some(self.text(fact)?.as_chunks().0.iter().map(|&time| f64::from_le_bytes(time)))
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.known, self.status, self.outcome) = (0, None, None);
    }

    #[inline]
    pub fn forget(&mut self, facts: FactSet) {
        self.known &= !facts;
    }

    /// `None` makes the fact unknown.
    #[inline]
    pub fn replace(&mut self, fact: Fact, number: Option<f64>) {
        self.forget(set(&[fact]));
        self.set(fact, number);
    }

    /// Multiplies those of these numbers that are known.
    #[inline]
    pub fn scale(&mut self, facts: FactSet, factor: f64) {
        members((facts & self.known) >> TEXTS).for_each(|at| self.numbers[at] *= factor);
    }

    /// The time from one fact to another, unless the second is earlier.
    #[inline]
    pub fn between(&self, from: Fact, to: Fact) -> Option<f64> {
        elapsed(self.get(from), self.get(to))
    }

    /// Takes these facts from a later record of the same job.
    #[inline]
    pub fn update(&mut self, later: &Facts<'a>, facts: FactSet, bump: &'a Bump) {
        let own = self.text(Own).zip(later.text(Own)).filter(|_| facts & set(&[Own]) != 0);
        self.copy(later, facts);
        self.set_text(Own, own.map(|(earlier, later)| either(later, earlier, bump)));
    }

    /// Takes those of these facts that are still unknown.
    #[inline]
    pub fn fill(&mut self, other: &Facts<'a>, facts: FactSet, bump: &'a Bump) {
        let own = self.text(Own).zip(other.text(Own)).filter(|_| facts & set(&[Own]) != 0);
        self.copy(other, facts & !self.known);
        self.set_text(Own, own.map(|(first, second)| either(first, second, bump)));
    }

    #[inline]
    pub fn copy(&mut self, other: &Facts<'a>, facts: FactSet) {
        let facts = facts & other.known;
        members(facts & TEXT_FACTS).for_each(|at| self.texts[at] = other.texts[at]);
        members(facts >> TEXTS).for_each(|at| self.numbers[at] = other.numbers[at]);
        self.known |= facts;
    }

    /// Combines these numbers with another's. One that only the other knows is taken as it is.
    #[inline]
    pub fn combine(&mut self, other: &Facts<'a>, facts: FactSet, how: impl Fn(f64, f64) -> f64) {
        for at in members((facts & self.known & other.known) >> TEXTS) {
            self.numbers[at] = how(self.numbers[at], other.numbers[at]);
        }
        self.copy(other, facts & !self.known);
    }
}

#[inline]
pub fn elapsed(from: Option<f64>, to: Option<f64>) -> Option<f64> {
    let seconds = to? - from?;
    // Epoch seconds leave a float too few digits for more than microseconds.
    let is_whole = f64::from(seconds as i32) == seconds;
    (seconds >= 0.0).then(|| if is_whole { seconds + 0.0 } else { (seconds * 1e6 + 0.5) as u64 as f64 / 1e6 })
}

#[inline]
pub fn ratio(part: Option<f64>, whole: Option<f64>) -> Option<f64> {
    Some(part? / whole.filter(|&whole| whole > 0.0)?)
}

/// The packed value of each field in [`Fact::Own`]. It is empty if the record lacks the field.
pub fn own_fields(mut own: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || (!own.is_empty()).then(|| take_bytes(&mut own)))
}

/// Each own field from `first` if it is there, and otherwise from `second`.
fn either<'a>(first: &'a [u8], second: &'a [u8], bump: &'a Bump) -> &'a [u8] {
    let pairs = || own_fields(first).zip(own_fields(second));
    if pairs().all(|(first, second)| !first.is_empty() || second.is_empty()) {
        return first;
    }
    let mut merged = bumpalo::collections::Vec::with_capacity_in(first.len() + second.len(), bump);
    for value in pairs().map(|(first, second)| if first.is_empty() { second } else { first }) {
        merged.extend_from_slices_copy(&[&(value.len() as u32).to_le_bytes(), value]);
    }
    merged.into_bump_slice()
}
