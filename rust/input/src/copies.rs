//! Finds the records of a file that an earlier file, or an archive in the same input, has too.
//!
//! Opening a file hashes its first record, which is in memory anyway. Only files with the same first record are
//! compared, so many small logs cost no extra reads. The first file in reading order gives a repeated record,
//! which makes the result the same for any number of threads.

use std::ops::Range;
use std::sync::Mutex;

use base::Result;
use engine::WorkerContext;
use format::Kind;
use format::tail::Writer;
use hashbrown::HashMap;

use super::compare::Likeness;
use super::content::{Content, WHOLE};
use super::fingerprint::{Fingerprint, FirstRecord};
use super::resume::{Text, without};
use super::{Files, lock};

/// Of many files with one first record, each is compared with the largest and this many others before it.
const COMPARED: usize = 16;

#[derive(Default)]
pub struct Copies {
    alike: Mutex<Alike>,
    /// Kept so that a second pass need not compare again.
    found: Mutex<HashMap<usize, Option<Repeat>>>,
}

/// The files so far, by the hash of their first record.
#[derive(Default)]
struct Alike {
    count: usize,
    first: HashMap<u64, u32>,
    /// Each further file, with the largest up to it.
    later: HashMap<u64, Vec<(u32, u32)>>,
}

/// A file of which some records are read from elsewhere.
#[derive(Clone)]
pub struct Repeat {
    /// The ranges of its decoded text that are left to read.
    pub unread: Vec<Range<u64>>,
    pub original: String,
}

impl Files {
    /// Examines a file, and tells which ranges of it to read if not all.
    pub(super) fn examine_for_copies(
        &self,
        index: usize,
        worker: &mut WorkerContext<'_>,
    ) -> Result<(Content, Option<Vec<Range<u64>>>)> {
        let entry = &self.entries[index];
        let examine = |worker: &mut WorkerContext<'_>| match self.storage(index, worker)? {
            Some(stored) => self.examine(entry, stored, worker),
            None => Ok(Content::Empty),
        };
        if self.entries.len() == 1 || entry.is_transient || entry.part.is_some() {
            return Ok((examine(worker)?, entry.part.as_ref().and_then(|part| part.unread.clone())));
        }
        // A worker on a later file waits here for this one, in place of opening it too.
        let mut examined = None;
        let first = *entry.first_record.get_or_init(|| {
            let content = examined.insert(examine(worker)).as_ref().ok()?;
            self.first_record(index, content, worker)
        });
        let content = examined.unwrap_or_else(|| examine(worker))?;
        let kind = content.file().map(|file| file.origin.kind);
        // The buffer is set aside, because it holds this file's head.
        let repeat = worker.with_buffer(|worker, _| self.repeat(index, first, kind, worker))?;
        let Some(Repeat { unread, original }) = repeat else { return Ok((content, None)) };
        worker.report().copies.add(1, || format!("{}, which repeats {original}", entry.label()));
        Ok((content, Some(unread)))
    }

    fn first_record(
        &self,
        index: usize,
        content: &Content,
        worker: &WorkerContext<'_>,
    ) -> Option<FirstRecord> {
        let (file, head) = match content {
            Content::Plain { file, .. } => (file, worker.buffer.bytes()),
            Content::Stream { file, head, .. } => (file, &head[..]),
            Content::Table(stored) => {
                self.tables.part_number(&self.entries[index].path)?;
                return Fingerprint::of(stored).ok()?.map(FirstRecord::of_table);
            }
            Content::Empty | Content::Unrecognised(_) => return None,
        };
        FirstRecord::of(&*file.format, head).filter(|_| !file.format.is_anonymous(head))
    }

    /// `kind` is `None` if the file is not text.
    fn repeat(
        &self,
        index: usize,
        first: Option<FirstRecord>,
        kind: Option<Kind>,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Option<Repeat>> {
        let earlier = first.map_or_else(Vec::new, |first| self.earlier_alike(index, first, worker));
        let may_be_archived = kind.is_some() && !self.archives.is_empty();
        if earlier.is_empty() && !may_be_archived {
            return Ok(None);
        }
        if let Some(found) = lock(&self.copies.found).get(&index) {
            return Ok(found.clone());
        }
        let mut repeat = if may_be_archived { self.archived(index, worker)? } else { None };
        let is_all_read = repeat.as_ref().is_some_and(|repeat| repeat.unread.is_empty());
        if let Some(first) = first.filter(|_| !is_all_read)
            && let Some((other, shared)) = self.longest_shared(index, first, &earlier, worker)?
        {
            let unread = repeat.map_or(vec![WHOLE], |repeat| repeat.unread);
            let unread = unread
                .into_iter()
                .flat_map(|range| without(range, std::slice::from_ref(&(0..shared))))
                .collect();
            repeat = Some(Repeat { unread, original: self.entries[other].label().into_owned() });
        }
        let stays_whole = self.options.builds_jobs && kind.is_some_and(|kind| kind.spreads_jobs);
        repeat.take_if(|repeat| stays_whole && !repeat.unread.is_empty());
        lock(&self.copies.found).insert(index, repeat.clone());
        Ok(repeat)
    }

    /// The earlier files with the same first record that are worth comparing, the likeliest first.
    fn earlier_alike(&self, index: usize, record: FirstRecord, worker: &mut WorkerContext<'_>) -> Vec<usize> {
        let mut alike = lock(&self.copies.alike);
        while alike.count <= index {
            let (next, entry) = (alike.count, &self.entries[alike.count]);
            let Some(known) = entry.first_record.get() else {
                drop(alike);
                entry.first_record.get_or_init(|| {
                    let stored = self.reopen(next).ok().flatten().filter(|_| !entry.is_transient)?;
                    self.first_record(next, &self.examine(entry, stored, worker).ok()?, worker)
                });
                alike = lock(&self.copies.alike);
                continue;
            };
            if let Some(FirstRecord { hash, .. }) = *known
                && let (first, next) = (*alike.first.entry(hash).or_insert(next as u32), next as u32)
                && first != next
            {
                let later = alike.later.entry(hash).or_default();
                let largest = later.last().map_or(first, |&(_, largest)| largest);
                let len = |index: u32| self.entries[index as usize].len.get();
                later.push((next, if len(next) > len(largest) { next } else { largest }));
            }
            alike.count += 1;
        }
        let later = alike.later.get(&record.hash).map_or(&[][..], Vec::as_slice);
        let later = &later[..later.partition_point(|&(other, _)| (other as usize) < index)];
        let first = alike.first.get(&record.hash).copied().filter(|&first| (first as usize) < index);
        let largest = later.last().map(|&(_, largest)| largest);
        let others = later.iter().rev().take(COMPARED).map(|&(other, _)| other).chain(first);
        let others = largest.into_iter().chain(others.filter(|&other| Some(other) != largest));
        others.map(|other| other as usize).collect()
    }

    /// The earlier file that has most of this one, and up to which offset.
    fn longest_shared(
        &self,
        index: usize,
        first: FirstRecord,
        earlier: &[usize],
        worker: &mut WorkerContext<'_>,
    ) -> Result<Option<(usize, u64)>> {
        let mut longest: Option<(usize, u64)> = None;
        for &other in earlier {
            let Some(&Some(theirs)) = self.entries[other].first_record.get() else { continue };
            let Ok(Some(stored)) = self.reopen(other) else { continue };
            let Ok(content) = self.examine(&self.entries[other], stored, worker) else { continue };
            // A plain file's length tells at once whether it could add anything.
            let as_ours = |offset: u64| (offset + u64::from(first.start)).saturating_sub(theirs.start.into());
            let adds = |offset| longest.is_none_or(|(_, shared)| as_ours(offset) > shared);
            if matches!(&content, Content::Plain { stored, .. } if !adds(stored.len)) {
                continue;
            }
            let text = Text::of(content, worker);
            match (self.compare((index, first.start.into()), (other, theirs.start.into()), worker)?, text) {
                (Likeness::Within, _) => return Ok(Some((other, WHOLE.end))),
                (Likeness::Extends, Some(mut text)) => {
                    // A record in which the other is cut off is not read from there.
                    let (whole, _) = text.whole_records(Writer::FINISHED, worker)?;
                    if adds(whole) && whole > theirs.start.into() {
                        longest = Some((other, as_ours(whole)));
                    }
                }
                _ => {}
            }
        }
        Ok(longest)
    }
}
