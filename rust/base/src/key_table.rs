//! Numbers distinct keys in the order in which they are first met.

use hashbrown::HashTable;

use crate::pack::Slices;

/// Each key's number, with its hash so that growing the table need not visit the keys.
#[derive(Default)]
pub struct KeyTable(HashTable<(u32, u32)>);

impl KeyTable {
    /// The key's place in `keys`. A new one is added at their end, and then `on_new` is called.
    #[inline]
    pub fn number(
        &mut self,
        keys: &mut Slices,
        (key, hash): (&[u8], u32),
        is_same: impl Fn(&[u8], &[u8]) -> bool,
        on_new: impl FnOnce(),
    ) -> usize {
        // The table takes its bucket from the low bits of a hash and its tag from the high ones.
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_key = |&(number, known): &(u32, u32)| known == hash && is_same(keys.get(number as usize), key);
        if let Some(&(number, _)) = self.0.find(spread(hash), is_key) {
            return number as usize;
        }
        let number = keys.len();
        self.0.insert_unique(spread(hash), (number as u32, hash), |&(_, hash)| spread(hash));
        keys.push(key);
        on_new();
        number
    }
}
