//! The values of a chunk as they are gathered. Each is kept once, with a code for each row, while they repeat.

use std::hash::BuildHasher;

use classad::same_bytes;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

/// The most values to add at a time. Between two such steps, codes are given up if they do not pay.
pub const STEP: usize = 512;

/// Codes have 16 bits, and a reader needs one of them for null.
const MAX_DISTINCT: usize = u16::MAX as usize - STEP;

/// Integers or reals, as their bits.
#[derive(Default)]
pub struct Numbers {
    /// The distinct numbers, or all of them once there are no codes.
    pub values: Vec<u64>,
    pub codes: Vec<u16>,
    lookup: HashMap<u64, u16>,
}

impl Numbers {
    pub fn extend(&mut self, numbers: &[u64]) {
        let Some(&first) = numbers.first() else { return };
        // Packed differences take little room, so a dictionary must save much to be worth its lookups.
        if !self.codes.is_empty() && self.values.len() > MAX_DISTINCT.min(1024 + self.codes.len() / 4) {
            self.values = self.codes.drain(..).map(|code| self.values[usize::from(code)]).collect();
        }
        if self.codes.is_empty() && !self.values.is_empty() {
            return self.values.extend_from_slice(numbers);
        }
        let Numbers { values, codes, lookup } = self;
        let mut code = |number: u64| match lookup.get(&number) {
            Some(&code) => code,
            None => {
                lookup.insert(number, values.len() as u16);
                values.push(number);
                (values.len() - 1) as u16
            }
        };
        if numbers.iter().fold(0, |differences, number| differences | (number ^ first)) == 0 {
            codes.resize(codes.len() + numbers.len(), code(first));
        } else {
            codes.extend(numbers.iter().map(|&number| code(number)));
        }
    }

    pub fn memory(&self) -> usize {
        8 * self.values.len() + 2 * self.codes.len() + 16 * self.lookup.len()
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.codes.clear();
        self.lookup.clear();
    }
}

#[derive(Default)]
pub struct Texts {
    /// The distinct texts, or all of them once there are no codes. Each comes after its length, as in a page.
    pub page: Vec<u8>,
    pub codes: Vec<u16>,
    /// Where each text in `page` starts and ends.
    spans: Vec<(u32, u32)>,
    /// Each code, with half of its text's hash so that growing the table need not visit the texts.
    lookup: HashTable<(u16, u32)>,
    hasher: DefaultHashBuilder,
}

impl Texts {
    /// Takes the texts that lie between these offsets.
    pub fn extend(&mut self, bytes: &[u8], offsets: &[i32]) {
        let texts = offsets.windows(2).map(|span| &bytes[span[0] as usize..span[1] as usize]);
        let Some(first) = texts.clone().next() else { return };
        if !self.codes.is_empty() && self.spans.len() > MAX_DISTINCT.min(256 + self.codes.len() / 16 * 15) {
            self.drop_codes();
        }
        if self.codes.is_empty() && !self.spans.is_empty() {
            return texts.for_each(|text| self.push(text));
        }
        let all = &bytes[offsets[0] as usize..offsets[texts.len()] as usize];
        if texts.clone().all(|text| text.len() == first.len()) && all.starts_with(&all[first.len()..]) {
            let code = self.code(first);
            return self.codes.resize(self.codes.len() + texts.len(), code);
        }
        for text in texts {
            let code = self.code(text);
            self.codes.push(code);
        }
    }

    #[inline(always)]
    fn code(&mut self, text: &[u8]) -> u16 {
        let spread = |half: u32| u64::from(half) << 32 | u64::from(half);
        let half = self.hasher.hash_one(text) as u32;
        let is_text = |&(code, hash): &(u16, u32)| hash == half && same_bytes(self.get(code.into()), text);
        if let Some(&(code, _)) = self.lookup.find(spread(half), is_text) {
            return code;
        }
        let code = self.spans.len() as u16;
        self.lookup.insert_unique(spread(half), (code, half), |&(_, hash)| spread(hash));
        self.push(text);
        code
    }

    fn push(&mut self, text: &[u8]) {
        self.page.extend((text.len() as u32).to_le_bytes());
        self.spans.push((self.page.len() as u32, (self.page.len() + text.len()) as u32));
        self.page.extend_from_slice(text);
    }

    fn drop_codes(&mut self) {
        let distinct = std::mem::take(self);
        distinct.codes.iter().for_each(|&code| self.push(distinct.get(code.into())));
    }

    #[inline]
    fn get(&self, index: usize) -> &[u8] {
        &self.page[self.spans[index].0 as usize..self.spans[index].1 as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.spans.len()).map(|index| self.get(index))
    }

    pub fn memory(&self) -> usize {
        self.page.len() + 2 * self.codes.len() + 8 * self.spans.len() + 12 * self.lookup.len()
    }

    pub fn clear(&mut self) {
        self.page.clear();
        self.codes.clear();
        self.spans.clear();
        self.lookup.clear();
    }
}
