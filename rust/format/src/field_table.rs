//! Finds a format's fixed fields by name.

use classad::{Name, name_key};

/// A caseless map from a fixed set of names to their positions in that set. Build it as a `static`.
pub struct FieldTable {
    keys: [u64; Self::SLOTS],
    positions: [u8; Self::SLOTS],
}

impl FieldTable {
    const SLOTS: usize = 512;
    const EMPTY: u8 = u8::MAX;

    pub const fn new(names: &[&str]) -> Self {
        assert!(names.len() < Self::EMPTY as usize);
        let mut table = Self { keys: [0; Self::SLOTS], positions: [Self::EMPTY; Self::SLOTS] };
        let mut position = 0;
        while position < names.len() {
            let key = name_key(names[position].as_bytes());
            let mut slot = key as usize % Self::SLOTS;
            while table.positions[slot] != Self::EMPTY {
                assert!(table.keys[slot] != key, "a name is listed twice");
                slot = (slot + 1) % Self::SLOTS;
            }
            (table.keys[slot], table.positions[slot]) = (key, position as u8);
            position += 1;
        }
        table
    }

    /// Names are told apart by their 64-bit keys alone: this runs for every field of every record.
    #[inline]
    pub fn find(&self, name: &Name) -> Option<usize> {
        self.find_key(name.key())
    }

    #[inline]
    pub fn find_key(&self, key: u64) -> Option<usize> {
        let mut slot = key as usize % Self::SLOTS;
        while self.positions[slot] != Self::EMPTY {
            if self.keys[slot] == key {
                return Some(usize::from(self.positions[slot]));
            }
            slot = (slot + 1) % Self::SLOTS;
        }
        None
    }
}
