//! The rows that wait for the rest of their jobs, by job id.

use hashbrown::HashMap;
use jobs::JobId;

use super::update::WaitingRow;

const COUNTERS: usize = 1 << 18;

#[derive(Default)]
pub struct WaitingRows {
    rows: HashMap<JobId, Vec<WaitingRow>>,
    /// A counting filter in front of `rows`, since every row's id is looked up and few are there. Ids that are near
    /// have near counters, which are therefore in the cache. A full counter stays full.
    counters: Vec<u8>,
}

#[inline]
fn counter_of(id: JobId) -> usize {
    (id.job() as usize * 13 + id.part() as usize) % COUNTERS
}

impl WaitingRows {
    #[inline]
    pub fn has(&self, id: JobId) -> bool {
        self.counters.get(counter_of(id)).is_some_and(|&count| count > 0) && self.rows.contains_key(&id)
    }

    /// The rows of a job, for adding to.
    pub fn of(&mut self, id: JobId) -> &mut Vec<WaitingRow> {
        self.rows.entry(id).or_insert_with(|| {
            self.counters.resize(COUNTERS, 0);
            self.counters[counter_of(id)] = self.counters[counter_of(id)].saturating_add(1);
            Vec::new()
        })
    }

    pub fn take(&mut self, id: JobId) -> Vec<WaitingRow> {
        let Some(rows) = self.rows.remove(&id) else { return Vec::new() };
        let count = &mut self.counters[counter_of(id)];
        *count -= u8::from(*count < u8::MAX);
        rows
    }

    /// The rows of each job, in the order of their first.
    pub fn take_all(&mut self) -> Vec<(JobId, Vec<WaitingRow>)> {
        let mut jobs: Vec<_> = std::mem::take(self).rows.into_iter().collect();
        jobs.sort_by_cached_key(|(_, rows)| rows[0].number);
        jobs
    }
}
