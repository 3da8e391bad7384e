//! Finds what is unread in each file.

use std::io::ErrorKind;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use base::{Error, Result};
use engine::WorkerContext;
use format::tail::{self, Writer};

use super::lookup::Lookup;
use super::overlap::without;
use super::repeats;
use super::state::{Mark, ReadState, TRAILS_KEPT};
use super::text::Text;
use super::watched::absolute;
use crate::content::Content;
use crate::entry::Entry;
use crate::files::Files;
use crate::fingerprint::Fingerprint;
use crate::{Storage, decode, storage};

/// A file that has not been written for this long is not in the middle of a record.
pub const QUIET_SECONDS: i64 = 60;

#[derive(Default)]
pub struct Finding {
    pub path: Arc<str>,
    /// The file as stored, to know it again when it is read.
    pub stored: Fingerprint,
    /// The old mark whose text the file begins with.
    pub known: Option<usize>,
    /// The mark once the file has been read. `None` while it has no whole record.
    pub mark: Option<Arc<Mark>>,
    /// From the end of the old text that the file begins with to the end of its last whole record.
    pub rest: Range<u64>,
    /// The ranges of `rest` that are old too.
    pub old: Box<[Range<u64>]>,
    /// Some of its new text is left to another file that begins the same.
    pub repeats_another: bool,
}

impl Finding {
    /// In the decoded text.
    pub fn unread(&self) -> Vec<Range<u64>> {
        without(self.rest.clone(), &self.old)
    }

    pub fn is_new(&self) -> bool {
        !self.rest.is_empty() && (self.old.is_empty() || !self.unread().is_empty())
    }
}

pub struct Surveyor {
    pub files: Arc<Files>,
    pub lookup: Lookup,
}

/// A finding for each file, but for those that are gone, cannot be read, or are read by another entry.
pub fn survey(
    files: &Arc<Files>,
    state: &Arc<ReadState>,
    worker: &mut WorkerContext<'_>,
) -> Result<Vec<Option<Finding>>> {
    files.watched.report(worker.context)?;
    let surveyor = Arc::new(Surveyor { files: files.clone(), lookup: Lookup::new(state.clone()) });
    let shared = surveyor.clone();
    let work = move |index, worker: &mut WorkerContext<'_>| {
        let finding = shared.look_at(index, worker);
        shared.files.tolerate(finding, worker)
    };
    let mut findings = engine::each(worker.context, files.entries.len(), work, &mut || worker.wait())?;
    repeats::settle(&surveyor, &mut findings, worker)?;
    worker.context.bytes_read.store(0, Ordering::Relaxed);
    Ok(findings)
}

impl Surveyor {
    /// The text of an entry, from its start. `None` if it has gone, or is not text.
    pub fn text(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Text>> {
        let Some(stored) = self.files.storage(index, worker)? else { return Ok(None) };
        Ok(Text::of(self.files.examine(&self.files.entries[index], stored, worker)?, worker))
    }

    fn look_at(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Finding>> {
        let entry = &self.files.entries[index];
        let Some(stored) = self.files.storage(index, worker)? else { return Ok(None) };
        let Some(whole) = Fingerprint::of(&stored).map_err(|error| entry.failed(error))? else {
            return Ok(None);
        };
        let path = if entry.is_transient { entry.label().into_owned() } else { absolute(&entry.path) };
        let finished =
            self.lookup.finished(whole, &path).map(|known| (known, &self.lookup.state.files[known]));
        // A mark without its ends is measured again, which gives it them.
        if let Some((known, old)) = finished.filter(|(_, old)| old.ends.is_some()) {
            let mark = match *old.path == path && old.gone.is_none() {
                true => old.clone(),
                false => Arc::new(Mark { path: path.into(), gone: None, ..Mark::clone(old) }),
            };
            let (path, rest, known) = (mark.path.clone(), old.read.len..old.read.len, Some(known));
            return Ok(Some(Finding {
                path,
                stored: whole,
                known,
                mark: Some(mark),
                rest,
                ..Finding::default()
            }));
        }
        let mut finding = Finding { path: path.into(), stored: whole, ..Finding::default() };
        let is_active = !entry.is_transient && (storage::now() - stored.modified).abs() < QUIET_SECONDS;
        match self.measure(index, stored, Writer::of(&entry.path, is_active), &mut finding, worker) {
            // A compressor is still at work on it.
            Err(Error::Io { source, .. }) if is_active && source.kind() == ErrorKind::UnexpectedEof => {
                withhold(entry, worker);
                Ok(None)
            }
            result => result.map(|()| Some(finding)),
        }
    }

    fn measure(
        &self,
        index: usize,
        stored: Storage,
        writer: Writer,
        finding: &mut Finding,
        worker: &mut WorkerContext<'_>,
    ) -> Result<()> {
        let (entry, modified) = (&self.files.entries[index], stored.modified);
        let content = self.files.examine(entry, stored, worker)?;
        let is_plain = decode::is_plain(worker.buffer.bytes());
        match content {
            Content::Table(_) if entry.named || self.files.tables.part_number(&entry.path).is_some() => {
                return Err(Error::Query(format!(
                    "{} is Parquet, whose rows cannot be told from those read before; use the logs it came from",
                    entry.label()
                )));
            }
            Content::Unrecognised(_) if writer.is_active && tail::is_just_begun(worker.buffer.bytes()) => {
                withhold(entry, worker);
                return Ok(());
            }
            Content::Unrecognised(cause) => return self.files.pass_over(entry, cause, worker),
            Content::Table(_) => return self.files.pass_over(entry, None, worker),
            _ => {}
        }
        let Some(mut text) = Text::of(content, worker) else { return Ok(()) };
        let (longest, known) = self.lookup.longest_prefix(&mut text, &finding.path, worker)?;
        finding.known = known;
        let start = longest.map_or(0, |prefix| prefix.len);
        let (whole, len) = text.whole_records(writer, worker)?;
        let end = whole.max(start);
        if end < len {
            withhold(entry, worker);
        }
        let read = if end == start { longest } else { text.fingerprint(end, worker)? };
        let Some(read) = read else { return Ok(()) };
        // Most of the trails of very many files would only be dropped again.
        let count = self.files.entries.len();
        let may_keep_trail =
            index + TRAILS_KEPT >= count || (writer.is_active && (known.is_some() || count <= 1000));
        let mark = text.mark(finding.path.clone(), read, may_keep_trail, modified, worker)?;
        let is_final = !is_plain && (end == len || !writer.is_active);
        finding.mark = Some(Arc::new(Mark { stored: is_final.then_some(finding.stored), ..mark }));
        finding.rest = start..end;
        Ok(())
    }
}

fn withhold(entry: &Entry, worker: &mut WorkerContext<'_>) {
    worker.report().unfinished.add(1, || entry.label().into_owned());
}
