//! The rows that wait for the rest of their jobs, by job id.

use hashbrown::HashMap;

use super::entries::Held;
use crate::view::job_id::JobId;

const TALLIES: usize = 1 << 18;

#[derive(Default)]
pub struct Holding {
    rows: HashMap<JobId, Vec<Held>>,
    /// How many of the ids share each tally; a full one stays full. Every row's id is looked up, by one
    /// worker at a time. Ids that are near have near tallies, so unlike `rows` these are in the cache.
    tallies: Vec<u8>,
}

#[inline]
fn tally_of(JobId(id): JobId) -> usize {
    ((id >> 32) * 13).wrapping_add(id) as usize % TALLIES
}

impl Holding {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    #[inline]
    pub fn has(&self, id: JobId) -> bool {
        self.tallies.get(tally_of(id)).is_some_and(|&tally| tally > 0) && self.rows.contains_key(&id)
    }

    /// The rows of a job, for adding to.
    pub fn of(&mut self, id: JobId) -> &mut Vec<Held> {
        self.rows.entry(id).or_insert_with(|| {
            self.tallies.resize(TALLIES, 0);
            self.tallies[tally_of(id)] = self.tallies[tally_of(id)].saturating_add(1);
            Vec::new()
        })
    }

    pub fn take(&mut self, id: JobId) -> Vec<Held> {
        let Some(rows) = self.rows.remove(&id) else { return Vec::new() };
        let tally = &mut self.tallies[tally_of(id)];
        *tally -= u8::from(*tally < u8::MAX);
        rows
    }

    /// The rows of each job, in the order of their first.
    pub fn take_all(&mut self) -> Vec<Vec<Held>> {
        let mut jobs: Vec<_> = std::mem::take(self).rows.into_values().collect();
        jobs.sort_by_cached_key(|rows| rows[0].number);
        jobs
    }
}
