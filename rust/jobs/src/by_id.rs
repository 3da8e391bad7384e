//! Gathers updates by job id, for a scheduler whose jobs are complete only when the input ends.

use hashbrown::HashMap;

use super::{JobId, Updates};

/// This many consecutive job numbers share a bucket. Jobs that run together then fill only a few.
const NUMBERS_PER_BUCKET: u32 = 1024;

const UPDATES_PER_MORSEL: usize = 2048;

/// Adding only copies each update to its bucket. The sorting is left to the worker that makes the rows.
#[derive(Default)]
pub struct UpdatesById {
    buckets: HashMap<u32, Updates>,
    /// The buckets that have not been taken, with the lowest ids last.
    left: Vec<(u32, Updates)>,
}

impl UpdatesById {
    pub fn add(&mut self, updates: &Updates) {
        for index in 0..updates.len() {
            let id = updates.id(index);
            self.buckets.entry(id.job() / NUMBERS_PER_BUCKET).or_default().push(id, |bytes| {
                bytes.extend_from_slice(updates.get(index));
                true
            });
        }
    }

    /// The updates of the lowest ids that are left. Call it when all have been added.
    pub fn take(&mut self) -> Option<GatheredUpdates> {
        if !self.buckets.is_empty() {
            self.left.extend(self.buckets.drain());
            self.left.sort_unstable_by_key(|&(number, _)| std::cmp::Reverse(number));
        }
        let (mut buckets, mut count) = (Vec::new(), 0);
        while count < UPDATES_PER_MORSEL
            && let Some((_, bucket)) = self.left.pop()
        {
            count += bucket.len();
            buckets.push(bucket);
        }
        (count > 0).then_some(GatheredUpdates(buckets))
    }
}

/// All the updates of some job ids.
pub struct GatheredUpdates(Vec<Updates>);

impl GatheredUpdates {
    /// Passes each id, from the lowest, with its updates in the order of the input.
    pub fn for_each<'a>(&'a self, mut each: impl FnMut(JobId, &[&'a [u8]])) {
        let (mut order, mut updates) = (Vec::new(), Vec::new());
        for bucket in &self.0 {
            order.clear();
            order.extend((0..bucket.len()).map(|index| u128::from(bucket.id(index).0) << 64 | index as u128));
            order.sort_unstable();
            for of_id in order.chunk_by(|a, b| a >> 64 == b >> 64) {
                updates.clear();
                updates.extend(of_id.iter().map(|&place| bucket.get(place as u64 as usize)));
                each(JobId((of_id[0] >> 64) as u64), &updates);
            }
        }
    }
}
