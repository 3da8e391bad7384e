//! The files of a query, as sources for the engine.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use base::draft::Readers;
use base::{Error, Result};
use engine::{Source, Sources, WorkerContext};
use format::Formats;
use hashbrown::{HashMap, HashSet};

use super::archives::Archive;
use super::content::{Content, WHOLE};
use super::copies::Copies;
use super::entry::Entry;
use super::failures::Tolerant;
use super::identity::{Identity, identity, repeats};
use super::index::Index;
use super::ranged::Ranged;
use super::resume::{Watched, Watcher};
use super::storage::Storage;
use super::twins::Repeats;
use super::{Location, ReadOptions, TableFormat, decode, listing, lock, rotation};

/// The newest files are opened at once, so that a rotation in mid-scan cannot shift their names.
const OPENED_AT_ONCE: usize = 64;

pub struct Files {
    pub(super) entries: Vec<Entry>,
    pub(super) options: ReadOptions,
    pub formats: Formats,
    pub(super) tables: Box<dyn TableFormat>,
    pub(super) archives: Vec<Archive>,
    pub(super) copies: Copies,
    pub(super) twins: OnceLock<Result<Repeats>>,
    pub(super) watched: Watched,
    /// Which entry reads each file, so that one which is renamed in mid-scan is not read again.
    readers: Mutex<HashMap<Identity, usize>>,
    save_pipes: AtomicBool,
    /// Those of the files that are being read.
    indexes: Mutex<Vec<Weak<Index>>>,
}

impl Files {
    pub fn find(
        locations: &[Location],
        options: ReadOptions,
        formats: Formats,
        tables: Box<dyn TableFormat>,
    ) -> Result<Files> {
        let (mut entries, mut has_stdin) = (Vec::new(), false);
        let watcher = |state| Watcher::new(state, &formats, options.takes_old_rotations, locations.len() > 1);
        let mut watcher = options.state.as_deref().map(watcher);
        for location in locations {
            match location {
                Location::Stdin if std::mem::replace(&mut has_stdin, true) => {}
                Location::Stdin => entries.push(Entry::stdin()),
                Location::Bytes(bytes) => entries.push(Entry::holding(Storage::memory(bytes.clone()))),
                Location::Saved(path) => {
                    entries.push(Entry::holding(Storage::open(path).map_err(Storage::temporary_error)?.0))
                }
                Location::Part(part) => entries.push(Entry::part(part)),
                Location::Listed(file) => entries.push(Entry::listed(file.clone())),
                Location::Path(path) => {
                    let mut found = Vec::new();
                    match &mut watcher {
                        Some(watcher) => watcher.expand(path, &mut found)?,
                        None => listing::expand(path, &mut found)?,
                    }
                    listing::exclude(&options.excluded, &mut found);
                    entries.extend(found.into_iter().map(Entry::listed));
                }
            }
        }
        let watched = watcher.map(|watcher| watcher.watched).unwrap_or_default();
        // Parts come in the order that their coordinator found.
        if !matches!(locations.first(), Some(Location::Part(_))) {
            entries = in_reading_order(entries);
        }
        let mut newest = entries.len().saturating_sub(OPENED_AT_ONCE)..entries.len();
        if options.backwards {
            entries.reverse();
            newest = 0..newest.len();
        }
        let readers = Mutex::new(HashMap::with_capacity(entries.len()));
        let (archives, copies, twins, save_pipes, indexes) = Default::default();
        let mut files = Files {
            entries,
            options,
            formats,
            tables,
            archives,
            copies,
            twins,
            watched,
            readers,
            save_pipes,
            indexes,
        };
        files.archives = files.find_archives();
        // An archive's state and its last records must come from the same version of its newest part.
        for index in newest.chain(files.archives.iter().map(|archive| archive.newest)) {
            // With other files to read, an error can wait for this one's turn.
            match files.reopen(index) {
                Ok(Some(stored)) => _ = files.entries[index].stored.set(stored),
                Err(error) if files.entries.len() == 1 && !files.has_vanished(index, &error) => {
                    return Err(error);
                }
                _ => {}
            }
        }
        Ok(files)
    }

    /// Makes a second pass possible, by saving pipes to temporary files on the first.
    pub fn allow_second_pass(&self) {
        self.save_pipes.store(true, Ordering::Relaxed);
    }

    /// The stored size of the input, if it is known in advance.
    pub fn total_bytes(&self) -> Option<u64> {
        self.entries.iter().map(|entry| Some(entry.stored.get()?.len)).sum()
    }

    /// `None` for a pipe that has not been saved, and if another entry reads the same file.
    pub(super) fn reopen(&self, index: usize) -> Result<Option<Storage>> {
        let entry = &self.entries[index];
        if entry.is_transient || entry.stored.get().is_some() {
            return Ok(entry.stored.get().cloned());
        }
        let (mut stored, metadata) = Storage::open(&entry.path).map_err(|error| entry.failed(error))?;
        entry.readers.get_or_init(|| Readers::of(&metadata));
        if let Some(part) = &entry.part {
            return part.fit(stored).map(Some);
        }
        stored.len = *entry.len.get_or_init(|| stored.len);
        let identity = identity(&entry.path, &metadata).map_err(|error| entry.failed(error))?;
        Ok((*lock(&self.readers).entry(identity).or_insert(index) == index).then_some(stored))
    }

    /// The error is that a file which was listed a moment ago is gone, as happens to logs.
    pub(super) fn has_vanished(&self, index: usize, error: &Error) -> bool {
        let entry = &self.entries[index];
        // A worker that lacks the whole folder does not share the coordinator's file system.
        let is_in_view = || entry.part.is_none() || entry.path.parent().is_some_and(Path::exists);
        listing::is_missing(error) && (!entry.named || self.options.state.is_some()) && is_in_view()
    }

    /// An entry's bytes, for reading at any offset. `None` if there is nothing to read.
    pub(super) fn storage(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Storage>> {
        let entry = &self.entries[index];
        if entry.is_unread_pipe() {
            return entry.save(entry.tap(worker)?, worker).map(Some);
        }
        match self.reopen(index) {
            Err(error) if self.has_vanished(index, &error) => {
                worker.report().vanished.add(1, || entry.label().into_owned());
                Ok(None)
            }
            other => other,
        }
    }

    fn open_entry(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        let entry = &self.entries[index];
        let (content, unread) = match entry.is_unread_pipe() {
            true => (self.examine_pipe(entry, worker)?, None),
            false => self.examine_for_copies(index, worker)?,
        };
        let left_out = self.left_out(index, &content, None, worker)?;
        let is_whole = unread.is_none() && left_out.is_empty() && entry.part.is_none() && !entry.is_transient;
        let content = content.without(left_out);
        let index = match &content {
            Content::Plain { file, stored } if is_whole && file.format.has_edges() => {
                Index::open(file, stored, worker)
            }
            _ => None,
        };
        let content = match (content, index.map(Arc::new)) {
            (Content::Plain { file, stored }, Some(index)) => {
                lock(&self.indexes).push(Arc::downgrade(&index));
                return Ok(Some(Arc::new(
                    Ranged::new(file, stored, WHOLE, self.options.backwards).indexed(index),
                )));
            }
            (content, _) => content,
        };
        let (content, range) = match unread {
            Some(unread) => content.narrowed(unread)?,
            None => (content, WHOLE),
        };
        self.source(entry, content, entry.part.as_ref().map_or(range, |part| part.range.clone()), worker)
    }

    fn examine_pipe(&self, entry: &Entry, worker: &mut WorkerContext<'_>) -> Result<Content> {
        let (magic, text) =
            decode::peek(entry.tap(worker)?, self.tables.magic().len()).map_err(|e| entry.failed(e))?;
        if *magic == *self.tables.magic() {
            return self.examine(entry, entry.save(text, worker)?, worker);
        }
        match self.examine_text(entry, text, None)? {
            Content::Stream { file, text, .. }
                if file.format.rereads() || self.save_pipes.load(Ordering::Relaxed) =>
            {
                self.examine(entry, entry.save(text, worker)?, worker)
            }
            stream @ Content::Stream { .. } => Ok(stream),
            nothing => {
                entry.stored.get_or_init(|| Storage::memory(Arc::default()));
                Ok(nothing)
            }
        }
    }
}

/// Rotated sets oldest first, and each file once.
fn in_reading_order(mut entries: Vec<Entry>) -> Vec<Entry> {
    let order = rotation::reading_order(entries.iter().map(|entry| entry.path.as_path()));
    if !order.is_sorted() {
        entries = order.into_iter().map(|index| std::mem::take(&mut entries[index])).collect();
    }
    let listed = entries.iter().enumerate();
    let repeats = repeats(listed.filter_map(|(index, e)| Some((index, e.serial?, e.path.as_path()))));
    if !repeats.is_empty() {
        repeats.iter().for_each(|&(later, first)| entries[first].named |= entries[later].named);
        let later: HashSet<_> = repeats.into_iter().map(|(later, _)| later).collect();
        let mut numbers = 0..;
        entries.retain(|_| numbers.next().is_some_and(|index| !later.contains(&index)));
    }
    entries
}

impl Sources for Files {
    fn count(&self) -> usize {
        self.entries.len()
    }

    fn number(&self, index: usize) -> u32 {
        self.entries[index].part.as_ref().map_or(index as u32, |part| part.number)
    }

    fn open(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        let source = self.open_entry(index, worker);
        let source = self.tolerate(source, worker)?;
        Ok(if self.keeps_going(worker.context) {
            source.map(|source| Arc::new(Tolerant(source)) as _)
        } else {
            source
        })
    }

    /// A search that stopped early keeps what it has indexed.
    fn close(&self) {
        let indexes = std::mem::take(&mut *lock(&self.indexes));
        indexes.iter().filter_map(Weak::upgrade).for_each(|index| index.save());
    }
}
