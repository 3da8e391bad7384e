//! Finds which of many files have changed, with one `stat` each, so that a read need only open those.

use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use base::Error;
use base::draft::Readers;
use hashbrown::{HashMap, HashSet};

use super::state::Mark;
use super::survey::QUIET_SECONDS;
use super::{ReadState, Resumed, absolute};
use crate::listing::{self, Listed};
use crate::{Location, identity, rotation, storage};

/// A file that could not be read is tried again after this long, or as soon as it changes.
const RETRY_SECONDS: i64 = 2;

/// A thread takes as long to start as some dozens of `stat` calls.
const FILES_PER_THREAD: usize = 512;
const MOST_THREADS: usize = 8;

pub struct Follower {
    roots: Vec<Root>,
    /// Rotations of named files. A writer may go on with one until it opens the new file.
    rotations: Vec<PathBuf>,
    seen: HashMap<OsString, Seen>,
    /// Counts the calls of [`Follower::changes`].
    round: u64,
    state: Arc<ReadState>,
    /// The state has been compared with all of the files.
    has_read: bool,
}

/// A file, a folder or a glob that the user named.
struct Root {
    path: PathBuf,
    /// When it was first found not to exist, in nanoseconds.
    missing_since: Option<u64>,
}

/// A file as it was just before it was last read.
struct Seen {
    stamp: Option<Stamp>,
    /// The last round in which it existed.
    round: u64,
    /// When to read it again even if it has not changed.
    due: Option<i64>,
    is_passed_over: bool,
}

#[derive(PartialEq)]
struct Stamp {
    serial: u64,
    len: u64,
    modified: Option<SystemTime>,
    permissions: Permissions,
}

impl Stamp {
    fn of(file: &Metadata) -> Stamp {
        let (serial, len) = (identity::serial(file), file.len());
        Stamp { serial, len, modified: file.modified().ok(), permissions: file.permissions() }
    }
}

#[derive(Default)]
pub struct Changes {
    files: Vec<(Listed, Stamp)>,
    /// Named files that were there before, and may have been rotated away.
    moved: Vec<PathBuf>,
    gone: Vec<OsString>,
    /// If the files have only grown, the places of their marks. No other mark then needs a look.
    own_marks: Option<Vec<usize>>,
    is_first: bool,
    /// Named paths that have never existed, the first time that they are looked for.
    pub missing: Vec<PathBuf>,
    pub failures: Vec<Error>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.moved.is_empty() && self.gone.is_empty() && !self.is_first
    }

    pub fn locations(&self) -> Vec<Location> {
        let location = |(file, _): &(Listed, Stamp)| match file.named && self.own_marks.is_none() {
            true => Location::Path(file.path.clone()),
            false => Location::Listed(file.clone()),
        };
        self.moved.iter().cloned().map(Location::Path).chain(self.files.iter().map(location)).collect()
    }
}

/// A file that a read has looked at.
pub struct FileRead {
    pub path: Arc<str>,
    /// The path at which its beginning was read, if it was. Another than `path` means that it was renamed.
    pub continues: Option<Arc<str>>,
    pub readers: Readers,
}

impl FileRead {
    /// The path without any suffix that a rotation added.
    pub fn log(&self) -> &[u8] {
        rotation::original(self.path.as_bytes()).unwrap_or(self.path.as_bytes())
    }
}

impl Follower {
    pub fn new(state: ReadState) -> Follower {
        let (roots, rotations, seen, round, has_read) = Default::default();
        Follower { roots, rotations, seen, round, state: Arc::new(state), has_read }
    }

    /// Follows these paths too. They keep their meaning if the process changes its folder.
    pub fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let mut known: HashSet<_> =
            self.roots.iter().map(|root| root.path.clone().into_os_string()).collect();
        let paths = paths.into_iter().map(|path| std::path::absolute(&path).unwrap_or(path));
        let new = paths.filter(|path| known.insert(path.clone().into()));
        self.roots.extend(new.map(|path| Root { path, missing_since: None }));
    }

    pub fn state(&self) -> &ReadState {
        &self.state
    }

    /// The paths at which the texts that were read still are.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.state.files.iter().filter(|mark| mark.gone.is_none()).map(|mark| &*mark.path)
    }

    /// Whether all that it follows is one file.
    pub fn has_one_file(&self) -> bool {
        matches!(&self.roots[..], [root] if root.path.is_file())
    }

    /// What differs from the last [`advance`](Self::advance). `excluded` is not input, though a folder has it.
    pub fn changes(&mut self, excluded: &[PathBuf], threads: Option<usize>) -> Changes {
        self.round += 1;
        let mut changes = Changes { is_first: !self.has_read, ..Changes::default() };
        let (now, mut present, mut listed) = (storage::now(), 0, Vec::new());
        let mut has_changed = |seen: &mut HashMap<OsString, Seen>, path: &Path, stamp: &Stamp| {
            let Some(seen) = seen.get_mut(path.as_os_str()) else { return true };
            present += usize::from(std::mem::replace(&mut seen.round, self.round) != self.round);
            seen.stamp.as_ref() != Some(stamp) || seen.due.is_some_and(|due| due <= now)
        };
        let found = stat_all(&self.roots, |root| &root.path, threads);
        for (root, file) in self.roots.iter_mut().zip(found) {
            if let Some(file) = file {
                // Any rotation that it has by now was made while it was followed.
                if let Some(since) = root.missing_since.take() {
                    Arc::make_mut(&mut self.state).watched.entry(absolute(&root.path)).or_insert(since);
                }
                if has_changed(&mut self.seen, &root.path, &Stamp::of(&file)) {
                    changes.files.push((Listed::new(root.path.clone(), &file, true), Stamp::of(&file)));
                }
                continue;
            }
            match listing::expand(&root.path, &mut listed) {
                Err(error) if !listing::is_missing(&error) => changes.failures.push(error),
                Err(_) if self.seen.contains_key(root.path.as_os_str()) => {
                    changes.moved.push(root.path.clone())
                }
                Err(_) if root.missing_since.is_none() => {
                    root.missing_since = Some(a_moment_ago());
                    match self.state.watched.contains_key(&absolute(&root.path)) {
                        true => changes.moved.push(root.path.clone()),
                        false => changes.missing.push(root.path.clone()),
                    }
                }
                _ => {}
            }
        }
        let rotation =
            |path: &PathBuf| Listed { path: path.clone(), named: false, is_pipe: false, serial: 0 };
        listed.extend(self.rotations.iter().map(rotation));
        let found = stat_all(&listed, |file| &file.path, threads);
        for (file, metadata) in listed.into_iter().zip(found) {
            let Some(metadata) = metadata else { continue };
            if has_changed(&mut self.seen, &file.path, &Stamp::of(&metadata)) {
                let mut kept = vec![Listed::new(file.path, &metadata, false)];
                if excluded.iter().any(|path| path.file_name() == kept[0].path.file_name()) {
                    listing::exclude(excluded, &mut kept);
                }
                changes.files.extend(kept.pop().map(|file| (file, Stamp::of(&metadata))));
            }
        }
        if present < self.seen.len() {
            let gone = self.seen.iter().filter(|(_, seen)| seen.round != self.round);
            changes.gone.extend(gone.map(|(path, _)| path.clone()));
        }
        if !changes.files.is_empty() && changes.moved.is_empty() && changes.gone.is_empty() {
            changes.own_marks = self.marks_if_grown(&changes.files);
        }
        changes
    }

    /// The places of the files' marks, if each file still begins with what was read from it.
    fn marks_if_grown(&self, files: &[(Listed, Stamp)]) -> Option<Vec<usize>> {
        let mut logs = HashSet::new();
        for (file, stamp) in files {
            let seen = self.seen.get(file.path.as_os_str())?;
            seen.stamp.as_ref().filter(|old| old.serial == stamp.serial && old.len <= stamp.len)?;
            if !seen.is_passed_over {
                logs.insert(file.path.to_str()?);
            }
        }
        let mut places = Vec::new();
        for (place, mark) in self.state.files.iter().enumerate() {
            if mark.gone.is_none() && logs.remove(&*mark.path) {
                (mark.has_records() && mark.begins(Path::new(&*mark.path))).then_some(())?;
                places.push(place);
            }
        }
        logs.is_empty().then_some(places)
    }

    /// The state from which to read the changed files.
    pub fn state_for(&self, changes: &Changes) -> Arc<ReadState> {
        let Some(places) = &changes.own_marks else { return self.state.clone() };
        let files = places.iter().map(|&place| self.state.files[place].clone()).collect();
        Arc::new(ReadState { files, ..ReadState::default() })
    }

    /// Takes the changes as read, with `state` as the result. Describes each source that `read` had.
    pub fn advance(&mut self, changes: Changes, read: &Resumed, state: ReadState) -> Vec<Option<FileRead>> {
        match &changes.own_marks {
            Some(places) => {
                let marks = &mut Arc::make_mut(&mut self.state).files;
                let mut numbers = 0..;
                marks.retain(|_| numbers.next().is_some_and(|place| places.binary_search(&place).is_err()));
                marks.extend(state.files);
            }
            None => (self.state, self.has_read) = (Arc::new(state), true),
        }
        self.postpone(changes);
        let findings = read.findings.get().and_then(|findings| findings.as_deref().ok()).unwrap_or_default();
        let mut files = Vec::with_capacity(findings.len());
        for ((entry, finding), missed) in read.files.entries.iter().zip(findings).zip(&read.missed) {
            let seen = self.seen.entry_ref(entry.path.as_os_str()).or_insert_with(|| {
                self.rotations.push(entry.path.clone());
                Seen { stamp: None, round: self.round, due: None, is_passed_over: false }
            });
            files.push(finding.as_ref().filter(|_| !missed.load(Ordering::Relaxed)).map(|finding| {
                seen.is_passed_over = entry.passed_over.load(Ordering::Relaxed);
                // A last record that may be cut short is withheld only while its file is being written.
                let is_whole = seen.is_passed_over || finding.rest.end == finding.stored.len;
                let quiet = seen.stamp.as_ref().and_then(|stamp| stamp.modified).filter(|_| !is_whole);
                let quiet = quiet.map(|modified| storage::epoch_seconds(modified) + QUIET_SECONDS + 1);
                seen.due = quiet.filter(|&quiet| quiet > storage::now());
                // A copy is a file of its own.
                let is_same_file = |old: &&Arc<Mark>| {
                    old.has_records() && (old.path == finding.path || !old.begins(Path::new(&*old.path)))
                };
                let old = finding.known.map(|known| &read.state.files[known]).filter(is_same_file);
                FileRead {
                    path: finding.path.clone(),
                    continues: old.map(|old| old.path.clone()),
                    readers: entry.readers.get().copied().unwrap_or(Readers::Owner),
                }
            }));
        }
        files
    }

    /// Leaves the changed files alone for a while, because they could not be read.
    pub fn postpone(&mut self, changes: Changes) {
        if !changes.gone.is_empty() {
            changes.gone.iter().for_each(|path| _ = self.seen.remove(path));
            self.rotations.retain(|path| self.seen.contains_key(path.as_os_str()));
        }
        if !changes.moved.is_empty() {
            let moved: HashSet<_> = changes.moved.iter().collect();
            for root in self.roots.iter_mut().filter(|root| moved.contains(&root.path)) {
                root.missing_since = Some(a_moment_ago());
            }
        }
        let due = Some(storage::now() + RETRY_SECONDS);
        for (file, stamp) in changes.files {
            let seen = Seen { stamp: Some(stamp), round: self.round, due, is_passed_over: false };
            self.seen.insert(file.path.into(), seen);
        }
    }
}

/// `None` for what is not an ordinary file. These calls are nearly all that an idle poll costs.
fn stat_all<T: Sync>(items: &[T], path: fn(&T) -> &PathBuf, threads: Option<usize>) -> Vec<Option<Metadata>> {
    let stat = |items: &[T]| -> Vec<Option<Metadata>> {
        items.iter().map(|item| fs::metadata(path(item)).ok().filter(Metadata::is_file)).collect()
    };
    let most = (items.len() / FILES_PER_THREAD).min(MOST_THREADS);
    if most < 2 {
        return stat(items);
    }
    let threads = threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    let share = items.len().div_ceil(threads.clamp(1, most));
    thread::scope(|scope| {
        let stat = &stat;
        let mut others = Vec::new();
        for part in items[share..].chunks(share) {
            others.push((part, thread::Builder::new().spawn_scoped(scope, move || stat(part))));
        }
        let mut found = stat(&items[..share]);
        for (part, thread) in others {
            found.extend(thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| stat(part)));
        }
        found
    })
}

/// In nanoseconds. The clock that dates files is coarse, and may be behind.
fn a_moment_ago() -> u64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    (now.as_nanos() as u64).saturating_sub(1_000_000_000)
}
