//! Reads only the records that a [`Ledger`] does not have, and gives the ledger that has them too.
//!
//! A record is old if the text of its file, up to the record's end, has been read before under any name.
//! A [`survey`] of all files comes first and settles what is unread in each, so every pass sees the same
//! records.

mod checkpoint;
mod ledger;
mod survey;
mod tail;
#[cfg(test)]
mod tests;
mod text;
mod unread;
mod watched;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

pub use self::checkpoint::Checkpoint;
pub use self::ledger::Ledger;
use self::ledger::{Mark, Sighting};
use self::survey::Finding;
use self::text::Text;
use self::unread::Unread;
pub(super) use self::watched::Watched;
use super::content::{Content, WHOLE};
use super::fingerprint::Fingerprint;
use super::{Files, Storage, lock, storage};
use crate::engine::{self, Context, Feed, Position, Source, Sources, Wait};
use crate::{Error, Result};

/// The unread records of some files.
pub struct Resumed {
    files: Arc<Files>,
    ledger: Arc<Ledger>,
    findings: OnceLock<Result<Vec<Option<Finding>>>>,
    progress: Vec<Progress>,
    /// The file in which the last partial ledger ended, to go on decompressing from there.
    sampled: Mutex<Option<(Position, Text)>>,
}

#[derive(Default)]
struct Progress {
    /// The name had gone to another file by the time that it was to be read.
    missed: AtomicBool,
    shrank: Mutex<Vec<storage::Shrinkage>>,
}

impl Resumed {
    pub fn new(files: Arc<Files>, ledger: Arc<Ledger>) -> Resumed {
        let progress = files.entries.iter().map(|_| Progress::default()).collect();
        let (findings, sampled) = Default::default();
        Resumed { files, ledger, findings, progress, sampled }
    }

    /// The ledger once every record before `end` has been delivered, or every record at all.
    pub fn ledger(
        self: &Arc<Self>,
        end: Option<Position>,
        context: &Arc<Context>,
        wait: Wait<'_>,
    ) -> Result<Ledger> {
        let this = self.clone();
        // On a worker, so that the caller can be interrupted.
        let work = move |_, feed: &mut Feed<'_>| this.make_ledger(end, feed);
        Ok(engine::each(context, 1, work, wait)?.remove(0))
    }

    fn findings(&self, feed: &mut Feed<'_>) -> Result<&[Option<Finding>]> {
        let findings = self.findings.get_or_init(|| survey::survey(&self.files, &self.ledger, feed));
        findings.as_deref().map_err(Error::clone)
    }

    fn make_ledger(&self, end: Option<Position>, feed: &mut Feed<'_>) -> Result<Ledger> {
        let end = end.unwrap_or(Position { source: u32::MAX, offset: 0 });
        let findings = self.findings(feed)?;
        let mut sightings = Vec::with_capacity(findings.len());
        let mut any_missed = false;
        for (index, (finding, progress)) in findings.iter().zip(&self.progress).enumerate() {
            let Some(finding) = finding else { continue };
            if lock(&progress.shrank).iter().any(|file| file.happened()) {
                let why = "truncated while it was being read, so nothing was marked as read; run again";
                return Err(Error::format(&self.files.entries[index].label(), why));
            }
            let missed = progress.missed.load(Ordering::Relaxed);
            any_missed |= missed;
            let reached = |offset| Position { source: index as u32, offset } <= end;
            let mark = match &finding.mark {
                _ if missed || (any_missed && finding.repeats_another) => None,
                mark if reached(finding.unread.end) || !(finding.is_new() || finding.repeats_another) => {
                    mark.clone()
                }
                Some(mark) if reached(finding.unread.start + 1) => self.partial(mark, finding, end, feed)?,
                _ => None,
            };
            sightings.push(Sighting { path: &finding.path, known: finding.known, mark });
        }
        Ok(self.ledger.after(sightings, &self.files.watched, storage::now()))
    }

    /// The mark of a file that has been delivered up to `end`.
    fn partial(
        &self,
        whole: &Mark,
        finding: &Finding,
        end: Position,
        feed: &mut Feed<'_>,
    ) -> Result<Option<Mark>> {
        let (index, mut sampled) = (end.source as usize, lock(&self.sampled));
        let entry = &self.files.entries[index];
        let changed = || Error::format(&entry.label(), "changed while it was being read; run again");
        let mut text = match sampled.take() {
            Some((last, text)) if last.source == end.source && last <= end => text,
            _ => {
                let stored = self.reopen(index, finding, feed)?.ok_or_else(changed)?;
                Text::of(self.files.examine(entry, stored, feed)?, feed).ok_or_else(changed)?
            }
        };
        let read = text.fingerprint(end.offset, feed)?.ok_or_else(changed)?;
        let mark = Mark::new(&whole.path, text.head(), read, Vec::new(), whole.modified);
        *sampled = Some((end, text));
        Ok(Some(mark))
    }

    /// `None` if it is no longer the file that was surveyed.
    fn reopen(&self, index: usize, finding: &Finding, feed: &mut Feed<'_>) -> Result<Option<Storage>> {
        let Some(stored) = self.files.storage(index, feed)? else { return Ok(None) };
        let found = Fingerprint::of(&stored).map_err(|error| self.files.entries[index].failed(error))?;
        Ok((found == Some(finding.stored)).then_some(stored))
    }
}

impl Sources for Resumed {
    fn count(&self) -> usize {
        self.files.count()
    }

    fn open(&self, index: usize, feed: &mut Feed<'_>) -> Result<Option<Arc<dyn Source>>> {
        let Some(finding) = self.findings(feed)?[index].as_ref().filter(|finding| finding.is_new()) else {
            return Ok(None);
        };
        let (entry, progress) = (&self.files.entries[index], &self.progress[index]);
        let stored = self.reopen(index, finding, feed)?;
        progress.missed.store(stored.is_none(), Ordering::Relaxed);
        let Some(stored) = stored else { return Ok(None) };
        lock(&progress.shrank).push(stored.shrinkage.clone());
        let mut content = self.files.examine(entry, stored, feed)?;
        let range = match &content {
            Content::Plain { file, stored } if file.format.has_edges() => {
                text::line_before_record(file, stored, finding.unread.start)?..WHOLE.end
            }
            _ => WHOLE,
        };
        let narrowed = |file| Unread::narrow(file, finding.unread.clone());
        content = match content {
            Content::Plain { file, stored } => Content::Plain { file: narrowed(file), stored },
            Content::Stream { file, head, text } => Content::Stream { file: narrowed(file), head, text },
            other => other,
        };
        self.files.source(entry, content, range, feed)
    }
}
