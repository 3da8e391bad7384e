//! Reads only the records that a [`ReadState`] does not have, and gives the state that has them too.
//!
//! A record is old if the text of its file, up to the record's end, has been read before under any name, or
//! if it lies in such a text that was trimmed at the front or joined to another.
//! A [`survey`] of all files comes first and settles what is unread in each, so every pass sees the same
//! records.

mod checkpoint;
mod follower;
mod lookup;
mod overlap;
mod repeats;
mod siblings;
mod state;
mod survey;
#[cfg(test)]
mod tests;
mod text;
mod unread;
mod watched;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use base::{Error, Result};
use engine::{Context, Source, Sources, Wait, WorkerContext};
use record::Position;

pub use self::checkpoint::Checkpoint;
pub use self::follower::{Changes, FileRead, Follower};
pub(super) use self::lookup::Lookup;
pub(super) use self::overlap::without;
pub use self::state::ReadState;
use self::state::{Mark, Sighting};
pub(super) use self::survey::Finding;
pub(super) use self::text::Text;
pub(super) use self::watched::{Watched, Watcher, absolute};
use super::fingerprint::Fingerprint;
use super::{Files, Storage, lock, storage};

/// The unread records of some files.
pub struct Resumed {
    files: Arc<Files>,
    state: Arc<ReadState>,
    findings: OnceLock<Result<Vec<Option<Finding>>>>,
    /// The files whose names had gone to others by the time that they were to be read.
    missed: Vec<AtomicBool>,
    /// Of each file that was opened to be read.
    shrinkages: Mutex<Vec<(usize, storage::Shrinkage)>>,
    /// The file in which the last partial state ended, to go on decompressing from there.
    sampled: Mutex<Option<(Position, Text)>>,
}

impl Resumed {
    pub fn new(files: Arc<Files>, state: Arc<ReadState>) -> Resumed {
        let missed = files.entries.iter().map(|_| AtomicBool::new(false)).collect();
        let (findings, shrinkages, sampled) = Default::default();
        Resumed { files, state, findings, missed, shrinkages, sampled }
    }

    /// The state once every record before `end` has been delivered, or every record at all.
    pub fn state(
        self: &Arc<Self>,
        end: Option<Position>,
        context: &Arc<Context>,
        wait: Wait<'_>,
    ) -> Result<ReadState> {
        let this = self.clone();
        // On a worker, so that the caller can be interrupted.
        let work = move |_, worker: &mut WorkerContext<'_>| this.make_state(end, worker);
        Ok(engine::each(context, 1, work, wait)?.remove(0))
    }

    fn findings(&self, worker: &mut WorkerContext<'_>) -> Result<&[Option<Finding>]> {
        let findings = self.findings.get_or_init(|| survey::survey(&self.files, &self.state, worker));
        findings.as_deref().map_err(Error::clone)
    }

    fn make_state(&self, end: Option<Position>, worker: &mut WorkerContext<'_>) -> Result<ReadState> {
        let end = end.unwrap_or(Position { source: u32::MAX, offset: 0 });
        let findings = self.findings(worker)?;
        if let Some((index, _)) = lock(&self.shrinkages).iter().find(|(_, file)| file.happened()) {
            let why = "truncated while it was being read, so nothing was marked as read; run again";
            return Err(Error::format(&self.files.entries[*index].label(), why));
        }
        let mut sightings = Vec::with_capacity(findings.len());
        let any_missed = self.missed.iter().any(|missed| missed.load(Ordering::Relaxed));
        for (index, (finding, missed)) in findings.iter().zip(&self.missed).enumerate() {
            let Some(finding) = finding else { continue };
            let missed = missed.load(Ordering::Relaxed);
            let reached = |offset| Position { source: index as u32, offset } <= end;
            let mark = match &finding.mark {
                _ if missed || (any_missed && finding.repeats_another) => None,
                mark if reached(finding.rest.end) || !(finding.is_new() || finding.repeats_another) => {
                    mark.clone()
                }
                Some(mark) if reached(finding.rest.start + 1) => {
                    Some(self.partial(mark, finding, end, worker)?.into())
                }
                // The marks by which its old text was found may not outlast this read.
                Some(mark) if !finding.repeats_another && !finding.old.is_empty() => {
                    let offset = finding.unread()[0].start;
                    let start = Position { source: index as u32, offset };
                    (offset > 0)
                        .then(|| self.partial(mark, finding, start, worker))
                        .transpose()?
                        .map(Arc::new)
                }
                _ => None,
            };
            sightings.push(Sighting { path: &finding.path, known: finding.known, mark });
        }
        Ok(self.state.after(sightings, &self.files.watched, storage::now()))
    }

    /// The mark of a file that has been delivered up to `end`.
    fn partial(
        &self,
        whole: &Mark,
        finding: &Finding,
        end: Position,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Mark> {
        let (index, mut sampled) = (end.source as usize, lock(&self.sampled));
        let entry = &self.files.entries[index];
        let changed = || Error::format(&entry.label(), "changed while it was being read; run again");
        let mut text = match sampled.take() {
            Some((last, text)) if last.source == end.source && last <= end => text,
            _ => {
                let stored = self.reopen(index, finding, worker)?.ok_or_else(changed)?;
                Text::of(self.files.examine(entry, stored, worker)?, worker).ok_or_else(changed)?
            }
        };
        let read = text.fingerprint(end.offset, worker)?.ok_or_else(changed)?;
        let mark = text.mark(whole.path.clone(), read, false, whole.modified, worker)?;
        *sampled = Some((end, text));
        Ok(mark)
    }

    /// `None` if it is no longer the file that was surveyed.
    fn reopen(
        &self,
        index: usize,
        finding: &Finding,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Option<Storage>> {
        let Some(stored) = self.files.storage(index, worker)? else { return Ok(None) };
        let found = Fingerprint::of(&stored).map_err(|error| self.files.entries[index].failed(error))?;
        Ok((found == Some(finding.stored)).then_some(stored))
    }
}

impl Sources for Resumed {
    /// At least one, because the survey may have to tell that every file is gone.
    fn count(&self) -> usize {
        self.files.count().max(1)
    }

    fn open(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        let Some(finding) =
            self.findings(worker)?.get(index).and_then(Option::as_ref).filter(|finding| finding.is_new())
        else {
            return Ok(None);
        };
        let stored = self.reopen(index, finding, worker)?;
        self.missed[index].store(stored.is_none(), Ordering::Relaxed);
        let Some(stored) = stored else { return Ok(None) };
        lock(&self.shrinkages).push((index, stored.shrinkage.clone()));
        let entry = &self.files.entries[index];
        let content = self.files.examine(entry, stored, worker)?;
        let left_out = self.files.left_out(index, &content, Some(self.findings(worker)?), worker)?;
        let (content, range) = content.without(left_out).narrowed(finding.unread())?;
        self.files.source(entry, content, range, worker)
    }
}
