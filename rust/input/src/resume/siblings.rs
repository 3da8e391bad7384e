//! The files in the folder of a named log, among which its rotations are looked for.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use format::{Formats, Hints, Kind};

use super::state::{self, Mark};
use crate::fingerprint::{Fingerprint, FirstRecord, HEAD, Head};
use crate::listing::Listed;
use crate::{Storage, decode, rotation};

/// A rotation is no older than the text that was read from it. In case its time was set back, this many of
/// the newest files are tried whatever their times.
const ALWAYS_TRIED: usize = 256;

/// Sorted by name.
pub struct Siblings(Vec<Sibling>);

/// Nothing is asked about a file until it matters, and then only once.
pub struct Sibling {
    pub path: PathBuf,
    formats: Formats,
    metadata: OnceCell<Option<Metadata>>,
    start: OnceCell<Option<Start>>,
}

struct Start {
    openings: Vec<Fingerprint>,
    /// If the file holds records.
    first: Option<(Kind, u64)>,
}

impl Siblings {
    /// Empty if the folder cannot be listed, which may still let its files be read.
    pub fn of(folder: &Path, formats: &Formats) -> Siblings {
        let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
        names.sort_unstable();
        let file = |name| Sibling {
            path: folder.join(name),
            formats: formats.clone(),
            metadata: OnceCell::new(),
            start: OnceCell::new(),
        };
        Siblings(names.into_iter().map(file).collect())
    }

    /// The files whose names show them to be rotations of `log`.
    pub fn rotations_of<'a>(&'a self, log: &'a Path) -> impl Iterator<Item = &'a Sibling> {
        let log = name(log);
        let longer = self.0[self.0.partition_point(|file| name(&file.path) <= log)..].iter();
        let alike = longer.take_while(move |file| name(&file.path).starts_with(log));
        alike.filter(move |file| rotation::is_rotation_of(name(&file.path), log) && file.metadata().is_some())
    }

    /// The files that have the same names as these paths.
    pub fn named_in<'a>(&'a self, paths: &'a [String]) -> impl Iterator<Item = &'a Sibling> {
        paths.iter().filter_map(|path| self.named(path.as_ref()))
    }

    pub fn beginning_with(&self, mark: &Mark) -> Vec<&Sibling> {
        let mut files: Vec<_> = self.0.iter().filter(|file| file.metadata().is_some()).collect();
        files.sort_by_key(|file| Reverse(file.modified()));
        let recent = files.partition_point(|file| (file.modified() / 1_000_000_000) as i64 >= mark.modified);
        files.truncate(recent.max(ALWAYS_TRIED));
        files.retain(|file| file.begins_with(mark));
        files
    }

    /// The logs of the same kind as `rotation` that were made after its last record. Copies of it and of the
    /// `live` file are left out.
    pub fn logs_begun_after<'a>(
        &'a self,
        rotation: &'a Sibling,
        live: &[PathBuf],
    ) -> impl Iterator<Item = &'a Sibling> + use<'a> {
        let known = live.iter().filter_map(|path| self.named(path)).chain([rotation]);
        let known: Vec<_> = known.filter_map(Sibling::first).collect();
        let is_later = move |file: &&Sibling| {
            let created = file.metadata().and_then(|file| nanoseconds(file.created()));
            created.unwrap_or(u64::MAX).min(file.modified()) >= rotation.modified()
        };
        self.0.iter().filter(is_later).filter(move |file| {
            let kind = rotation.first().map(|(kind, _)| kind);
            file.first().is_some_and(|first| Some(first.0) == kind && !known.contains(&first))
        })
    }

    fn named(&self, path: &Path) -> Option<&Sibling> {
        Some(&self.0[self.0.binary_search_by_key(&name(path), |file| name(&file.path)).ok()?])
    }
}

impl Sibling {
    /// In nanoseconds.
    pub fn modified(&self) -> u64 {
        self.metadata().and_then(|file| nanoseconds(file.modified())).unwrap_or(0)
    }

    pub fn listed(&self) -> Option<Listed> {
        Some(Listed::new(self.path.clone(), self.metadata()?, false))
    }

    pub fn begins_with(&self, mark: &Mark) -> bool {
        self.start().is_some_and(|start| start.openings.contains(&mark.opening)) && mark.begins(&self.path)
    }

    /// `None` unless it is an ordinary file. Hidden ones are drafts and locks.
    fn metadata(&self) -> Option<&Metadata> {
        let is_hidden = name(&self.path).starts_with(b".");
        self.metadata
            .get_or_init(|| self.path.metadata().ok().filter(|file| file.is_file() && !is_hidden))
            .as_ref()
    }

    /// The kind and the hash of its first record.
    pub fn first(&self) -> Option<(Kind, u64)> {
        self.start()?.first
    }

    fn start(&self) -> Option<&Start> {
        let read = || {
            self.metadata()?;
            let (stored, _) = Storage::open(&self.path).ok()?;
            let text = decode::text(stored.reader_at(0), Arc::default()).ok()?;
            let (head, _) = decode::peek(text, HEAD).ok()?;
            let format = self.formats.detect(&head, &Hints { unnamed: true, ..Hints::default() });
            let first =
                format.and_then(|format| Some((format.kind(), FirstRecord::of(&*format, &head)?.hash)));
            Some(Start { openings: state::openings(&Head::new(&head)).collect(), first })
        };
        self.start.get_or_init(read).as_ref()
    }
}

fn name(path: &Path) -> &[u8] {
    path.file_name().map_or(&[], OsStr::as_encoded_bytes)
}

fn nanoseconds(time: io::Result<SystemTime>) -> Option<u64> {
    Some(time.ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos() as u64)
}
