//! Job state that takes more records, says what changed, and can be saved, for any scheduler.
//!
//! A [`Tracker`] keeps each record under the id of its job. It makes no rows itself: a [`Snapshot`] of some
//! jobs' records is the input of an ordinary query, so its rows are those that a scan of the files would give.

mod extraction;
mod fields;
mod files;
mod intake;
mod saved;
mod snapshot;
mod store;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use base::{Error, Result};
use engine::{Report, Wait};
use hashbrown::HashSet;
use input::{Changes, FileRead, Follower, ReadState};
use jobs::View;
use query::{Plan, Query};

use self::fields::Names;
use self::intake::{Intake, NewRecords};
pub use self::snapshot::Snapshot;
use self::store::{Record, Store};

pub struct Tracker {
    /// How to read. It has no locations.
    plan: Plan,
    follower: Follower,
    store: Store,
    state_file: Option<PathBuf>,
    is_saved: bool,
}

/// What the user should be told of one read.
#[derive(Default)]
pub struct Notices {
    pub report: Report,
    /// Named paths that do not exist yet. Each is told once.
    pub missing: Vec<PathBuf>,
}

impl Tracker {
    /// Goes on from `state_file`, if that exists.
    pub fn open(plan: Plan, state_file: Option<&Path>) -> Result<Tracker> {
        let saved = state_file.map(|path| saved::read(path, &plan)).transpose()?.flatten();
        let is_saved = saved.is_some();
        let (read, store) =
            saved.unwrap_or_else(|| (ReadState::default(), Store::new(plan.registry.schedulers)));
        let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let plan = Plan { view: View::Records, locations: Vec::new(), steps: Vec::new(), ..plan };
        Ok(Tracker {
            plan,
            follower: Follower::new(read),
            store,
            state_file: state_file.and_then(resolved),
            is_saved,
        })
    }

    /// Follows these files, folders or globs too.
    pub fn add(&mut self, paths: Vec<PathBuf>) {
        self.follower.add(paths);
    }

    /// Takes the records that are new. After an error none has been taken, and the next read finds them again.
    pub fn read(&mut self, wait: Wait<'_>) -> Result<Notices> {
        let mut changes = self.follower.changes(self.state_file.as_slice(), self.plan.threads);
        let mut notices = Notices { missing: std::mem::take(&mut changes.missing), ..Notices::default() };
        for failure in std::mem::take(&mut changes.failures) {
            self.tolerate(failure, &mut notices.report)?;
        }
        if changes.is_empty() {
            return Ok(notices);
        }
        match self.read_changed(&changes, wait) {
            Ok((query, state, names, records)) => {
                let sources = self.follower.advance(changes, query.resumed()?, state);
                (self.store.names, self.is_saved) = (Arc::new(names), false);
                self.take(&sources, records);
                notices.report.append(query.report());
            }
            Err(error) => {
                self.tolerate(error, &mut notices.report)?;
                self.follower.postpone(changes);
            }
        }
        Ok(notices)
    }

    /// One bad file must not keep the others from being followed.
    fn tolerate(&self, error: Error, report: &mut Report) -> Result<()> {
        if self.plan.strict || self.follower.has_one_file() { Err(error) } else { report.fail(error) }
    }

    fn read_changed(
        &self,
        changes: &Changes,
        wait: Wait<'_>,
    ) -> Result<(Query, ReadState, Names, Vec<NewRecords>)> {
        let mut plan = Plan { locations: changes.locations(), ..self.plan.clone() };
        plan.read.state = Some(self.follower.state_for(changes));
        let (query, names) = (Query::new(&plan)?, Arc::new(Mutex::new(Names::clone(&self.store.names))));
        let (schedulers, shared, mut records) = (self.store.schedulers, names.clone(), Vec::new());
        let intake = move || Intake::new(schedulers, &plan.zone, shared.clone());
        query.run(intake).drain(wait, |more| records.extend(more))?;
        let state = query.read_state(wait)?;
        let names = std::mem::take(&mut *names.lock().unwrap_or_else(PoisonError::into_inner));
        Ok((query, state, names, records))
    }

    fn take(&mut self, sources: &[Option<FileRead>], records: Vec<NewRecords>) {
        let store = &mut self.store;
        let mut files = Arc::unwrap_or_clone(std::mem::take(&mut store.files));
        let mut numbers = files.locate(sources);
        for NewRecords { source, origin, scheduler, records } in records {
            let Some(read) = &sources[source] else { continue };
            let number = *numbers[source].get_or_insert_with(|| files.add(read, &origin, scheduler));
            let Some(file) = files.by_number.get_mut(&number) else { continue };
            for (filing, fields) in records {
                file.server = file.server.take().or(filing.server);
                filing.time.into_iter().for_each(|time| file.note_time(store.count, time, &self.plan.zone));
                store.insert(scheduler, &filing.ids, &Record { file: number, number: store.count, fields });
                store.count += 1;
            }
        }
        store.files = Arc::new(files);
    }

    /// How many records have ever been read.
    pub fn count(&self) -> u64 {
        self.store.count
    }

    pub fn all(&self) -> Snapshot {
        Snapshot::new(&self.store, self.store.records.keys().copied().collect(), |_| true)
    }

    /// The jobs whose ids have had records since [`mark_delivered`](Self::mark_delivered), if there are any.
    pub fn changed(&self) -> Option<Snapshot> {
        let keys = self.store.with_groups(self.store.changed.iter().copied());
        (!keys.is_empty()).then(|| Snapshot::new(&self.store, keys, |_| true))
    }

    /// The same ids, without their new records.
    pub fn before_changes(&self) -> Snapshot {
        let keys = self.store.with_groups(self.store.changed.iter().copied());
        Snapshot::new(&self.store, keys, |record| record.number < self.store.delivered)
    }

    /// Only the records of the files whose first paths end like this.
    pub fn of_files(&self, suffix: &str) -> Snapshot {
        let files = self.store.files.by_number.iter().filter(|(_, file)| file.origin.path.ends_with(suffix));
        let files: HashSet<_> = files.map(|(&number, _)| number).collect();
        let is_wanted = |record: &Record| files.contains(&record.file);
        let jobs = self.store.records.iter().filter(|(_, records)| records.iter().any(is_wanted));
        Snapshot::new(&self.store, jobs.map(|(&key, _)| key).collect(), is_wanted)
    }

    pub fn mark_delivered(&mut self) {
        self.is_saved &= self.store.changed.is_empty();
        (self.store.delivered, self.store.changed) = (self.store.count, HashSet::new());
    }

    /// The first numbers of the ids of the groups, such as clusters, that have more jobs to make.
    pub fn open_groups(&self) -> Vec<u32> {
        self.store.open_groups.iter().map(|(_, id)| id.job()).collect()
    }

    /// Forgets the `finished` jobs, and all records that are of none of the `kept` ones. An id that is in both
    /// stays, as does one with undelivered changes. A job is its `scheduler` and `job_id` with a space between.
    /// Gives how many ids were forgotten.
    pub fn forget(&mut self, kept: Vec<String>, finished: Vec<String>) -> usize {
        let store = &mut self.store;
        let before = (store.records.len(), store.files.by_number.len());
        let count = store.forget(&kept.into_iter().collect(), &finished.into_iter().collect());
        let numbers = store.records.values().flatten().map(|record| record.file).collect();
        Arc::make_mut(&mut store.files).retain(&self.follower.paths().collect(), &numbers);
        self.is_saved &= before == (store.records.len(), store.files.by_number.len());
        count
    }

    pub fn save(&mut self) -> Result<()> {
        let Some(path) = &self.state_file else {
            return Err(Error::Query("save() needs a file to write; pass state= to the Tracker".into()));
        };
        if !(self.is_saved && path.exists()) {
            saved::write(path, self.follower.state(), &self.store)
                .map_err(Error::io(&path.to_string_lossy()))?;
        }
        self.is_saved = true;
        Ok(())
    }
}
