//! Takes the updates of the whole input. Any later file may say more of a job, so none is finished before the end.
//!
//! With many workers, the job ids are shared out among several partitions, which are filled side by side.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base::Result;
use engine::{Context, Wait, each};
use hashbrown::HashMap;
use jobs::{FileUpdates, FinishedJobs, JobState, Updates, View, Wanted};
use twox_hash::XxHash3_64;

use super::clock::LogClock;
use super::finished::{AllFragments, Morsel};
use super::partition::JobPartition;
use super::update::{Update, UpdateKind};

/// Filling partitions is less than this part of the work.
const WORKERS_PER_PARTITION: usize = 4;
const MAX_PARTITIONS: usize = 16;
/// Several partitions are filled in rounds, each with enough updates to be worth starting a thread for each.
const UPDATES_PER_ROUND: u64 = 8192;

pub struct File {
    pub path: String,
    /// A hash of its folder.
    pub folder: u64,
    /// A hash of its path, which is the same for the rotations of one log.
    pub log: u64,
    /// The access point of its first submit event.
    pub queue: Option<Vec<u8>>,
    /// The time of its last event. Once all files are read, that of its log's.
    pub last_time: Option<f64>,
}

/// When a cluster whose jobs are made a few at a time was in the queue, as one file has it.
pub struct Factory {
    pub file: u32,
    pub begin: f64,
    pub end: Option<f64>,
}

pub struct HtCondorState {
    context: Arc<Context>,
    view: View,
    partitions: Arc<[Mutex<JobPartition>]>,
    files: Vec<File>,
    /// By cluster.
    factories: HashMap<u32, Vec<Factory>>,
    clock: LogClock,
    waiting: Vec<Waiting>,
    /// How many updates there have been.
    count: u64,
    finished: std::vec::IntoIter<Morsel>,
}

/// Updates that no partition has been given yet.
struct Waiting {
    file: u32,
    /// The number of the first.
    first: u64,
    updates: Updates,
}

impl HtCondorState {
    pub fn new(wanted: &Wanted, context: &Arc<Context>) -> HtCondorState {
        let count = (context.threads / WORKERS_PER_PARTITION).clamp(1, MAX_PARTITIONS);
        let partitions = (0..count).map(|_| Mutex::default()).collect();
        let (files, factories, clock, waiting, count, finished) = Default::default();
        let (context, view) = (context.clone(), wanted.view);
        HtCondorState { context, view, partitions, files, factories, clock, waiting, count, finished }
    }

    fn enter(&mut self, path: String) {
        if self.files.last().is_some_and(|file| file.path == path) {
            return;
        }
        let folder = Path::new(&path).parent().unwrap_or(Path::new("")).as_os_str().as_encoded_bytes();
        let (folder, log) =
            (XxHash3_64::oneshot(folder), XxHash3_64::oneshot(without_rotation(&path).as_bytes()));
        if self.files.last().is_none_or(|file| file.log != log) {
            self.clock = LogClock::default();
        }
        self.files.push(File { path, folder, log, queue: None, last_time: None });
    }

    /// Does what needs the events of all jobs in their order.
    fn follow_events(&mut self, file: u32, updates: &mut Updates) {
        let zone = &self.context.zone;
        for index in 0..updates.len() {
            let Update { kind, time: logged, .. } = Update::first(updates.get(index));
            if kind.is_ad() {
                continue;
            }
            let (time, cluster) = (self.clock.correct(logged, zone), updates.id(index).job());
            if time > logged {
                Update::retime(updates.get_mut(index), |_| time);
            }
            if kind == UpdateKind::FactoryBegin {
                self.factories.entry(cluster).or_default().push(Factory { file, begin: time, end: None });
            } else if kind == UpdateKind::FactoryEnd {
                let factories = self.factories.get_mut(&cluster).into_iter().flatten();
                factories
                    .filter(|factory| factory.end.is_none())
                    .for_each(|factory| factory.end = Some(time));
            }
        }
        updates.last_time = updates.last_time.map(|time| self.clock.correct(time, zone));
    }

    /// Gives each partition its waiting updates, and then calls `then` with it.
    fn fill(&mut self, then: fn(&mut JobPartition), wait: Wait<'_>) -> Result<()> {
        let (partitions, waiting) = (self.partitions.clone(), std::mem::take(&mut self.waiting));
        let fill = move |place: usize| {
            let mut partition = lock(&partitions[place]);
            for Waiting { file, first, updates } in &waiting {
                for index in
                    (0..updates.len()).filter(|&index| updates.id(index).bucket(partitions.len()) == place)
                {
                    partition.add(updates.id(index), *file, first + index as u64, updates.get(index));
                }
            }
            then(&mut partition);
            Ok(())
        };
        match self.partitions.len() {
            many @ 2.. if self.count > 0 => {
                each(&self.context, many, move |place, _| fill(place), wait).map(drop)
            }
            _ => fill(0),
        }
    }
}

impl JobState for HtCondorState {
    fn apply(&mut self, FileUpdates { path, mut updates, .. }: FileUpdates, wait: Wait<'_>) -> Result<()> {
        self.enter(path);
        let number = self.files.len() - 1;
        self.follow_events(number as u32, &mut updates);
        let file = &mut self.files[number];
        file.queue = file.queue.take().or(updates.server.take());
        file.last_time = updates.last_time.or(file.last_time);
        let first = self.count;
        self.count += updates.len() as u64;
        self.waiting.push(Waiting { file: number as u32, first, updates });
        match self.partitions.len() as u64 {
            many @ 2.. if self.count - self.waiting[0].first < many * UPDATES_PER_ROUND => Ok(()),
            _ => self.fill(|_| {}, wait),
        }
    }

    fn finish(&mut self, wait: Wait<'_>) -> Result<()> {
        self.fill(JobPartition::close, wait)?;
        let partitions =
            self.partitions.iter().map(|partition| std::mem::take(&mut lock(partition).fragments));
        let (files, factories) = (std::mem::take(&mut self.files), std::mem::take(&mut self.factories));
        let all = AllFragments::new(partitions.collect(), files, factories, self.count, &self.context.zone);
        self.finished = all.into_morsels(self.view).into_iter();
        Ok(())
    }

    fn take_finished(&mut self) -> Option<Box<dyn FinishedJobs>> {
        Some(Box::new(self.finished.next()?))
    }
}

fn lock(partition: &Mutex<JobPartition>) -> MutexGuard<'_, JobPartition> {
    partition.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `EventLog` for `EventLog.1`, `EventLog.old` and `EventLog-20270101.gz`.
pub fn without_rotation(path: &str) -> &str {
    let name =
        [".gz", ".zst", ".xz", ".bz2"].iter().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path);
    let is_rotation =
        |suffix: &str| suffix == "old" || suffix.bytes().all(|byte| byte.is_ascii_digit() || byte == b'T');
    name.rsplit_once(['.', '-']).filter(|(_, suffix)| is_rotation(suffix)).map_or(name, |(log, _)| log)
}
