//! The records of the jobs that have not been forgotten, by job id.

use std::sync::Arc;

use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};
use jobs::{JobId, UpdateRole};

use crate::extraction::Schedulers;
use crate::fields::Names;
use crate::files::Files;

/// This many ids are remembered after their jobs are forgotten.
const FORGOTTEN_KEPT: usize = 100_000;

/// A scheduler's place in the list of all, and one of its ids.
pub type JobKey = (usize, JobId);

#[derive(Clone)]
pub struct Record {
    pub file: u32,
    /// Counts all records that were ever read.
    pub number: u64,
    pub fields: Arc<[u8]>,
}

pub struct Store {
    pub schedulers: Schedulers,
    pub names: Arc<Names>,
    pub files: Arc<Files>,
    pub records: HashMap<JobKey, Vec<Record>>,
    /// The number of the next record.
    pub count: u64,
    /// The caller has been given the jobs of the records below this number.
    pub delivered: u64,
    /// The ids that have later records.
    pub changed: HashSet<JobKey>,
    /// The ids of the groups that have more jobs to make.
    pub open_groups: HashSet<JobKey>,
    /// The [`label`](Store::label) of each forgotten job, with the number of its last record.
    pub forgotten: HashMap<String, u64>,
}

impl Store {
    pub fn new(schedulers: Schedulers) -> Store {
        let (names, files, records, count, delivered, changed, open_groups, forgotten) = Default::default();
        Store { schedulers, names, files, records, count, delivered, changed, open_groups, forgotten }
    }

    pub fn insert(&mut self, scheduler: usize, ids: &[(JobId, UpdateRole)], record: &Record) {
        for &(id, role) in ids {
            let key = (scheduler, id);
            match role {
                UpdateRole::OpensGroup => _ = self.open_groups.insert(key),
                UpdateRole::ClosesGroup => _ = self.open_groups.remove(&key),
                // Alone it would look like a new job: one that completed would come back as removed.
                UpdateRole::FollowsJob if self.is_forgotten(key) => continue,
                _ => {}
            }
            let records = self.records.entry(key).or_insert_with(|| Vec::with_capacity(1));
            if records.last().is_none_or(|last| last.number != record.number) {
                records.push(record.clone());
            }
            if record.number >= self.delivered {
                self.changed.insert(key);
            }
        }
    }

    fn is_forgotten(&self, key: JobKey) -> bool {
        !self.forgotten.is_empty()
            && !self.records.contains_key(&key)
            && self.forgotten.contains_key(&self.label(key))
    }

    /// The `scheduler` and `job_id` columns, with a space between them.
    pub fn label(&self, (scheduler, id): JobKey) -> String {
        let scheduler = self.schedulers[scheduler];
        match id {
            JobId::UNKNOWN => format!("{} ", scheduler.name()),
            _ => format!(
                "{} {}",
                scheduler.name(),
                String::from_utf8_lossy(scheduler.id_text(id, &Bump::new()))
            ),
        }
    }

    /// The ids, and those of their groups.
    pub fn with_groups(&self, keys: impl IntoIterator<Item = JobKey>) -> HashSet<JobKey> {
        let group = |(scheduler, id): JobKey| Some((scheduler, self.schedulers[scheduler].group_of(id)?));
        keys.into_iter().flat_map(|key| [key].into_iter().chain(group(key))).collect()
    }

    /// Drops all but the jobs with these labels and those that have changed. Gives how many of `finished` went.
    pub fn forget(&mut self, kept: &HashSet<String>, finished: &HashSet<String>) -> usize {
        let is_kept = |key: &JobKey| {
            self.changed.contains(key) || self.open_groups.contains(key) || kept.contains(&self.label(*key))
        };
        let keys = self.with_groups(self.records.keys().copied().filter(is_kept));
        let dropped: Vec<_> = self.records.extract_if(|key, _| !keys.contains(key)).collect();
        let mut count = 0;
        for (key, records) in dropped {
            if let Some(label) = finished.get(&self.label(key)) {
                self.forgotten.insert(label.clone(), records.last().map_or(0, |last| last.number));
                count += 1;
            }
        }
        if let Some(excess @ 1..) = self.forgotten.len().checked_sub(FORGOTTEN_KEPT) {
            let mut numbers: Vec<_> = self.forgotten.values().copied().collect();
            let oldest_kept = *numbers.select_nth_unstable(excess).1;
            self.forgotten.retain(|_, number| *number >= oldest_kept);
        }
        self.records.shrink_to_fit();
        count
    }

    /// The records of these ids, each once, by file and then in order.
    pub fn records_of<'a>(&self, keys: impl IntoIterator<Item = &'a JobKey>) -> Vec<Record> {
        let lists = keys.into_iter().filter_map(|key| self.records.get(key));
        let mut records: Vec<_> = lists.flatten().cloned().collect();
        records.sort_unstable_by_key(|record| (record.file, record.number));
        records.dedup_by_key(|record| record.number);
        records
    }
}
