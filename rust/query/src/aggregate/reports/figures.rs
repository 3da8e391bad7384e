//! Small running figures that come out the same in whatever order they are given their values.

use classad::{Arena, Value};
use serde::{Deserialize, Serialize};

/// The least and the greatest of some positive numbers.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Range {
    least: f64,
    pub greatest: f64,
}

impl Default for Range {
    fn default() -> Range {
        Range { least: f64::INFINITY, greatest: 0.0 }
    }
}

impl Range {
    #[inline(always)]
    pub fn add(&mut self, value: Option<f64>) {
        if let Some(value) = value {
            self.merge(Range { least: value, greatest: value });
        }
    }

    #[inline(always)]
    pub fn merge(&mut self, other: Range) {
        (self.least, self.greatest) = (self.least.min(other.least), self.greatest.max(other.greatest));
    }

    pub fn value<'a>(&self, arena: &'a Arena) -> Value<'a> {
        match self.greatest > 0.0 {
            true => Value::List(arena.bump().alloc([Value::Real(self.least), Value::Real(self.greatest)])),
            false => Value::Undefined,
        }
    }
}

/// A sum of positive numbers, in whole 1024ths.
#[derive(Default, Serialize, Deserialize)]
pub struct Total(pub u128);

impl Total {
    #[inline(always)]
    pub fn add(&mut self, value: f64) {
        self.0 += (value * 1024.0) as i64 as u128;
    }

    pub fn value<'a>(&self) -> Value<'a> {
        Value::Real(self.0 as f64 / 1024.0)
    }
}

/// The text that all rows have, of those that have one.
#[derive(Default, Serialize, Deserialize)]
pub enum Shared {
    #[default]
    Unseen,
    Same(Box<[u8]>),
    Various,
}

impl Shared {
    #[inline(always)]
    pub fn add(&mut self, text: Option<&[u8]>) {
        match (&*self, text) {
            (Shared::Unseen, Some(text)) => *self = Shared::Same(text.into()),
            (Shared::Same(seen), Some(text)) if !classad::same_bytes(seen, text) => *self = Shared::Various,
            _ => {}
        }
    }

    pub fn merge(&mut self, other: Shared) {
        match other {
            Shared::Various => *self = Shared::Various,
            other => self.add(other.text()),
        }
    }

    pub fn text(&self) -> Option<&[u8]> {
        if let Shared::Same(text) = self { Some(text) } else { None }
    }
}
