//! What the index keeps of one field in one stretch: the range of its numbers, and a Bloom filter of its values.

use classad::Value;
use serde::{Deserialize, Serialize};

/// The sorts of value that a field had, as bits.
const UNDEFINED: u8 = 1;
const INTEGER: u8 = 2;
const REAL: u8 = 4;
const TEXT: u8 = 8;
/// Anything else, such as an expression, whose value may be another tomorrow.
const OTHER: u8 = 16;

/// The size of a filter while it is filled. It is then halved for as long as it stays this sparse.
const FILTER_WORDS: usize = 256;
const BITS_SET_PER_WORD: u32 = 12;

/// Above every text that is summarised.
const LAST_TEXT: u8 = 0xff;

#[derive(Serialize, Deserialize)]
pub struct Summary {
    sorts: u8,
    least: f64,
    greatest: f64,
    /// A power of two of words, or none if only the range is kept.
    filter: Vec<u64>,
}

impl Summary {
    pub fn new(has_filter: bool) -> Summary {
        let filter = vec![0; if has_filter { FILTER_WORDS } else { 0 }];
        Summary { sorts: 0, least: f64::INFINITY, greatest: f64::NEG_INFINITY, filter }
    }

    #[inline(always)]
    pub fn add(&mut self, value: &Value<'_>) {
        let (sort, hash) = match *value {
            Value::Undefined => return self.sorts |= UNDEFINED,
            Value::Int(number) => (INTEGER, self.widen(number as f64)),
            Value::Real(number) if !number.is_nan() => (REAL, self.widen(number)),
            Value::Str(text) if text.first() != Some(&LAST_TEXT) => (TEXT, text_hash(text)),
            _ => return self.sorts |= OTHER,
        };
        self.sorts |= sort;
        if !self.filter.is_empty() {
            let (word, bits) = self.place(hash);
            self.filter[word] |= bits;
        }
    }

    #[inline(always)]
    fn widen(&mut self, number: f64) -> u64 {
        self.least = if number < self.least { number } else { self.least };
        self.greatest = if number > self.greatest { number } else { self.greatest };
        number_hash(number)
    }

    /// Makes the filter no larger than its values need.
    pub fn shrink(&mut self) {
        let bits_set: u32 = self.filter.iter().map(|word| word.count_ones()).sum();
        let words = (bits_set.div_ceil(BITS_SET_PER_WORD) as usize).next_power_of_two();
        for at in words..self.filter.len() {
            self.filter[at & (words - 1)] |= self.filter[at];
        }
        self.filter.truncate(words);
    }

    #[inline(always)]
    fn place(&self, hash: u64) -> (usize, u64) {
        let mixed = u128::from(hash ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
        let mixed = (mixed >> 64) as u64 ^ mixed as u64;
        let bit = |shift: u32| 1_u64 << (mixed >> shift & 63);
        ((mixed >> 32) as usize & (self.filter.len() - 1), bit(58) | bit(52) | bit(46))
    }

    pub fn bounds(&self) -> record::Bounds<'static> {
        match self.sorts & !UNDEFINED {
            0 => record::Bounds::Absent,
            TEXT => record::Bounds::Range(Value::Str(b""), Value::Str(&[LAST_TEXT])),
            sorts if sorts & !(INTEGER | REAL) == 0 => {
                record::Bounds::Range(Value::Real(self.least), Value::Real(self.greatest))
            }
            _ => record::Bounds::Unknown,
        }
    }

    pub fn may_equal(&self, value: Value<'_>) -> bool {
        let hash = value.as_str().map(text_hash).or(value.as_f64().map(number_hash));
        hash.filter(|_| !self.filter.is_empty()).is_none_or(|hash| {
            let (word, bits) = self.place(hash);
            self.filter[word] & bits == bits
        })
    }

    pub fn is_always_defined(&self) -> bool {
        self.sorts & (UNDEFINED | OTHER) == 0
    }

    pub fn is_always_integer(&self) -> bool {
        self.sorts & !INTEGER == 0
    }
}

/// Eight ids in a row share a hash. They are mostly in the same stretches, so the filters are that much smaller.
#[inline(always)]
fn number_hash(number: f64) -> u64 {
    (number as i64 >> 3) as u64
}

/// The same in upper and lower case, which `==` takes as equal.
#[inline(always)]
fn text_hash(text: &[u8]) -> u64 {
    text.iter().fold(0, |hash: u64, &byte| hash.rotate_left(7) ^ u64::from(byte | 32))
}
