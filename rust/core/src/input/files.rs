//! The files of a query, as sources for the engine.

use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hashbrown::{HashMap, HashSet};

use super::decode::{self, Reader};
use super::ranged::Ranged;
use super::sequential::{Recognised, Reversed, Sequential};
use super::storage::{self, Storage};
use super::{Location, ReadOptions, listing, rotation};
use crate::engine::{Feed, Origin, Source, Sources};
use crate::format::{self, HEAD_BYTES, Hints, parquet};
use crate::query::Demand;
use crate::{Error, Result};

/// Up to this many files are opened at once, so that a rotation in mid-scan cannot shift their names.
const OPENED_AT_ONCE: usize = 64;

pub struct Files {
    entries: Vec<Entry>,
    options: ReadOptions,
    /// What the query needs, for formats that can leave the rest on disk.
    demand: Demand,
    /// Which entry reads each file, so that one reached by two names is read once.
    readers: Mutex<HashMap<Identity, usize>>,
    save_pipes: AtomicBool,
}

struct Entry {
    path: PathBuf,
    named: bool,
    /// Taken when it is read.
    pipe: Option<Mutex<Option<Pipe>>>,
    stored: OnceLock<Storage>,
    /// The length on the first pass, for a file that is opened anew on each.
    len: OnceLock<u64>,
    passed_over: AtomicBool,
}

enum Pipe {
    Stdin,
    Named,
}

#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = PathBuf;

#[cfg(unix)]
fn identity(_: &Path, metadata: &Metadata) -> io::Result<Identity> {
    use std::os::unix::fs::MetadataExt;
    Ok((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path, _: &Metadata) -> io::Result<Identity> {
    path.canonicalize()
}

impl Entry {
    fn new(path: PathBuf, named: bool, pipe: Option<Pipe>) -> Entry {
        Entry {
            path,
            named,
            pipe: pipe.map(|pipe| Mutex::new(Some(pipe))),
            stored: OnceLock::new(),
            len: OnceLock::new(),
            passed_over: AtomicBool::new(false),
        }
    }
}

impl Files {
    pub fn find(locations: &[Location], options: ReadOptions, demand: Demand) -> Result<Files> {
        let mut entries = Vec::new();
        for location in locations {
            match location {
                Location::Stdin => entries.push(Entry::new("<stdin>".into(), true, Some(Pipe::Stdin))),
                Location::Bytes(bytes) => {
                    let stored = Storage::memory(bytes.clone()).into();
                    entries.push(Entry { stored, ..Entry::new("<bytes>".into(), true, None) });
                }
                Location::Path(path) => {
                    let mut found = Vec::new();
                    listing::expand(path, &mut found)?;
                    let entry = |file: listing::Listed| {
                        Entry::new(file.path, file.named, file.is_pipe.then_some(Pipe::Named))
                    };
                    entries.extend(found.into_iter().map(entry));
                }
            }
        }
        if locations.len() > 1 {
            let mut seen = HashSet::new();
            entries.retain(|entry| entry.stored.get().is_some() || seen.insert(entry.path.clone()));
        }
        let order = rotation::reading_order(entries.iter().map(|entry| entry.path.as_path()));
        let mut unordered: Vec<_> = entries.into_iter().map(Some).collect();
        let mut entries: Vec<_> = order.into_iter().filter_map(|index| unordered[index].take()).collect();
        if options.backwards {
            entries.reverse();
        }
        let files =
            Files { entries, options, demand, readers: Mutex::default(), save_pipes: AtomicBool::new(false) };
        if files.entries.len() <= OPENED_AT_ONCE {
            for (index, entry) in files.entries.iter().enumerate().filter(|(_, entry)| entry.pipe.is_none()) {
                if let Some(stored) = files.storage(index)? {
                    entry.stored.get_or_init(|| stored);
                }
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

    /// Whether `path` is a file that was opened and not passed over.
    pub fn includes(&self, path: &Path) -> bool {
        let Ok(identity) = path.metadata().and_then(|metadata| identity(path, &metadata)) else {
            return false;
        };
        let reader = self
            .readers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&identity)
            .map(|&index| &self.entries[index]);
        reader.is_some_and(|entry| entry.len.get() != Some(&0) && !entry.passed_over.load(Ordering::Relaxed))
    }

    /// `None` if another entry reads the same file.
    fn storage(&self, index: usize) -> Result<Option<Storage>> {
        let entry = &self.entries[index];
        if let Some(stored) = entry.stored.get() {
            return Ok(Some(stored.clone()));
        }
        let open = || {
            let file = File::open(&entry.path)?;
            let metadata = file.metadata()?;
            Ok((identity(&entry.path, &metadata)?, Storage::file(file, &metadata)))
        };
        let (identity, mut stored) = open().map_err(Error::io(&entry.path.to_string_lossy()))?;
        stored.len = *entry.len.get_or_init(|| stored.len);
        let reader =
            *self.readers.lock().unwrap_or_else(PoisonError::into_inner).entry(identity).or_insert(index);
        Ok((reader == index).then_some(stored))
    }

    fn open_pipe(
        &self,
        entry: &Entry,
        pipe: Option<Pipe>,
        feed: &mut Feed<'_>,
    ) -> Result<Option<Arc<dyn Source>>> {
        let path = entry.path.to_string_lossy();
        let open = || match pipe {
            Some(Pipe::Stdin) => decode::text(io::stdin(), feed.context.bytes_read.clone()),
            Some(Pipe::Named) => decode::text(File::open(&entry.path)?, feed.context.bytes_read.clone()),
            None => Err(io::Error::other("a pipe can be read only once")),
        };
        let (head, mut text) =
            open().and_then(|text| decode::peek(text, HEAD_BYTES)).map_err(Error::io(&path))?;
        let Some(file) = self.recognise(entry, &head, None, feed)? else {
            entry.stored.get_or_init(|| Storage::memory(Arc::default()));
            return Ok(None);
        };
        if !file.format.rereads() && !self.save_pipes.load(Ordering::Relaxed) {
            return self.in_sequence(file, text, feed);
        }
        let saved = Storage::temporary(|copy| {
            loop {
                feed.wait()?;
                feed.buffer.restart(0);
                if feed.buffer.fill(HEAD_BYTES, |_, space| text.read(space)).map_err(Error::io(&path))? == 0 {
                    return Ok(());
                }
                copy.write_all(feed.buffer.bytes()).map_err(Storage::temporary_error)?;
            }
        })?;
        self.open_stored(entry, entry.stored.get_or_init(|| saved).clone(), feed)
    }

    fn open_stored(
        &self,
        entry: &Entry,
        stored: Storage,
        feed: &mut Feed<'_>,
    ) -> Result<Option<Arc<dyn Source>>> {
        let failed = |error| Error::io(&entry.path.to_string_lossy())(error);
        feed.buffer.restart(0);
        let wanted = stored.len.min(HEAD_BYTES as u64) as usize;
        feed.buffer.fill(wanted, |at, space| stored.read_at(at, space)).map_err(failed)?;
        if feed.buffer.bytes().starts_with(parquet::MAGIC) {
            let hints = self.hints(entry, Some(&stored));
            return parquet::open(&entry.path.to_string_lossy(), stored, &hints, &self.demand, feed);
        }
        if !decode::is_plain(feed.buffer.bytes()) {
            let text = decode::text(stored.reader(), feed.context.bytes_read.clone());
            let (head, text) = text.and_then(|text| decode::peek(text, HEAD_BYTES)).map_err(failed)?;
            let Some(file) = self.recognise(entry, &head, Some(stored), feed)? else { return Ok(None) };
            return self.in_sequence(file, text, feed);
        }
        let file =
            feed.with_buffer(|feed, head| self.recognise(entry, head.bytes(), Some(stored.clone()), feed))?;
        let Some(file) = file else { return Ok(None) };
        let preloaded = stored.len <= HEAD_BYTES.min(file.chunk_bytes) as u64;
        if preloaded || file.format.has_edges() {
            return Ok(Some(Arc::new(Ranged { file, stored, backwards: self.options.backwards, preloaded })));
        }
        let text = decode::text(stored.reader(), feed.context.bytes_read.clone()).map_err(failed)?;
        self.in_sequence(file, text, feed)
    }

    fn in_sequence(
        &self,
        file: Recognised,
        text: Reader,
        feed: &mut Feed<'_>,
    ) -> Result<Option<Arc<dyn Source>>> {
        Ok(Some(match self.options.backwards {
            true => Arc::new(Reversed::new(file, text, feed)?),
            false => Arc::new(Sequential::new(file, text)),
        }))
    }

    fn hints(&self, entry: &Entry, stored: Option<&Storage>) -> Hints {
        let modified = stored.map_or_else(storage::now, |stored| stored.modified);
        Hints { kind: self.options.kind, unnamed: !entry.named, year: self.options.year, modified }
    }

    /// `None` if the file is empty or is passed over.
    fn recognise(
        &self,
        entry: &Entry,
        head: &[u8],
        stored: Option<Storage>,
        feed: &mut Feed<'_>,
    ) -> Result<Option<Recognised>> {
        if head.len() < HEAD_BYTES && head.trim_ascii_start().is_empty() {
            return Ok(None);
        }
        let path = entry.path.to_string_lossy();
        let hints = self.hints(entry, stored.as_ref());
        match format::detect(head, &hints) {
            Some(format) => {
                let origin = Origin { path: path.into(), kind: format.kind() };
                Ok(Some(Recognised { origin, format, stored, chunk_bytes: self.options.chunk_bytes }))
            }
            None if entry.named => Err(Error::format(&path, unrecognised(hints.kind))),
            None => {
                entry.passed_over.store(true, Ordering::Relaxed);
                feed.report().passed_over.add(1, || path.into_owned());
                Ok(None)
            }
        }
    }
}

fn unrecognised(wanted: Option<format::Kind>) -> &'static str {
    match wanted {
        None => "not an HTCondor event log, a file of ClassAds or a Grid Engine accounting file",
        Some(format::Kind::Ads) => "not a file of ClassAds",
        Some(format::Kind::Events) => "not an HTCondor event log",
        Some(format::Kind::Accounting) => "not a Grid Engine accounting file",
    }
}

impl Sources for Files {
    fn count(&self) -> usize {
        self.entries.len()
    }

    fn open(&self, index: usize, feed: &mut Feed<'_>) -> Result<Option<Arc<dyn Source>>> {
        let entry = &self.entries[index];
        if let (Some(pipe), None) = (&entry.pipe, entry.stored.get()) {
            let pipe = pipe.lock().unwrap_or_else(PoisonError::into_inner).take();
            return self.open_pipe(entry, pipe, feed);
        }
        self.storage(index)?.map_or(Ok(None), |stored| self.open_stored(entry, stored, feed))
    }
}
