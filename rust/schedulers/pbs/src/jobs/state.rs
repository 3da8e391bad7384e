//! Keeps all updates until the input ends, and the time up to which each server's log goes.

use std::sync::Arc;

use base::Result;
use bumpalo::Bump;
use engine::Wait;
use hashbrown::HashMap;
use jiff::tz::TimeZone;
use jobs::facts::Fact;
use jobs::{FileUpdates, FinishedJobs, GatheredUpdates, JobId, JobRows, JobState, UpdatesById};

use super::identity;
use super::replay::Replay;
use super::update::{Event, Update};

/// By the hash of the server's name.
type LastTimes = HashMap<u32, f64>;

pub struct PbsState {
    updates: UpdatesById,
    zone: TimeZone,
    last_times: LastTimes,
    /// That of the latest update.
    server: Option<u32>,
    /// The file that is being read, and the time of its latest record.
    file: (String, Option<f64>),
    /// `last_times`, once the input has ended.
    finished: Option<Arc<LastTimes>>,
}

impl PbsState {
    pub fn new(zone: TimeZone) -> PbsState {
        let (updates, last_times, server, file, finished) = Default::default();
        PbsState { updates, zone, last_times, server, file, finished }
    }

    #[inline]
    fn note(&mut self, server: u32, time: f64) {
        let last = self.last_times.entry(server).or_insert(time);
        *last = last.max(time);
    }

    fn close_file(&mut self) {
        if let Some((server, time)) = self.server.zip(self.file.1.take()) {
            self.note(server, time);
        }
    }
}

impl JobState for PbsState {
    fn apply(&mut self, FileUpdates { path, updates, .. }: FileUpdates, _: Wait<'_>) -> Result<()> {
        if path != self.file.0 {
            self.close_file();
        }
        self.file = (path, updates.last_time.or(self.file.1));
        for index in 0..updates.len() {
            let update = Update::of(updates.get(index));
            // A licence record names no server. It counts if it ends its file.
            if update.server != 0 || update.event != Event::Other {
                self.note(update.server, update.time);
                self.server = Some(update.server);
            }
        }
        self.updates.add(&updates);
        Ok(())
    }

    fn finish(&mut self, _: Wait<'_>) -> Result<()> {
        self.close_file();
        self.finished = Some(Arc::new(std::mem::take(&mut self.last_times)));
        Ok(())
    }

    fn take_finished(&mut self) -> Option<Box<dyn FinishedJobs>> {
        let last_times = self.finished.clone()?;
        Some(Box::new(Finished { updates: self.updates.take()?, last_times, zone: self.zone.clone() }))
    }
}

struct Finished {
    updates: GatheredUpdates,
    last_times: Arc<LastTimes>,
    zone: TimeZone,
}

impl FinishedJobs for Finished {
    fn rows<'a>(&'a self, rows: &mut JobRows<'a, '_>) {
        self.each_job(rows.bump, |id, replay| {
            rows.report(id, replay.lacks_end.then_some("no recorded end, over a day past its time limit"));
            rows.job(id, &mut replay.job, &mut replay.runs);
        });
    }
}

impl Finished {
    fn each_job<'a>(&'a self, bump: &'a Bump, mut each: impl FnMut(JobId, &mut Replay<'a>)) {
        let (mut updates, mut replay) = (Vec::new(), Replay::new(bump));
        self.updates.for_each(|id, written| {
            updates.clear();
            updates.extend(written.iter().filter(|_| id != JobId::UNKNOWN).map(|bytes| Update::of(bytes)));
            updates.sort_by_key(|update| update.server);
            for of_server in updates.chunk_by_mut(|a, b| a.server == b.server) {
                let error = identity::put_in_order(of_server, &self.zone);
                let last_time = self.last_times.get(&of_server[0].server).map(|time| time - error);
                for of_job in identity::jobs(of_server) {
                    replay.play(of_job, last_time);
                    each(id, &mut replay);
                }
            }
        });
    }
}

/// Whether all these jobs have ended. One that has not depends on its server's last record, which may be any job's.
pub fn have_ended(files: &[FileUpdates], zone: &TimeZone) -> bool {
    let (mut gathered, mut have_ended) = (UpdatesById::default(), true);
    files.iter().for_each(|file| gathered.add(&file.updates));
    while let Some(updates) = gathered.take() {
        let jobs = Finished { updates, last_times: Arc::default(), zone: zone.clone() };
        jobs.each_job(&Bump::new(), |_, replay| have_ended &= replay.job.has(Fact::End));
    }
    have_ended
}
