//! What an output must know of the inputs: which files not to replace, and who may read it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use base::draft::{Folders, Readers};
use format::{HEAD_BYTES, Hints};

use super::entry::Entry;
use super::identity::{identity, identity_at, serial};
use super::{Files, Storage, decode};

impl Files {
    /// Whether `path` is one of the files, and was named or holds records. It need not have been read: it may
    /// be of another `--type`, or lie past a limit. An earlier result in the same folder is no input.
    pub fn includes(&self, path: &Path) -> bool {
        let Ok(metadata) = path.metadata() else { return false };
        let Ok(identity) = identity(path, &metadata) else { return false };
        let is_same = |entry: &&Entry| match entry.stdin_path() {
            Some(stdin) => identity_at(stdin).as_ref() == Some(&identity),
            // On an overlay file system, a listing may give another serial number than `stat` does.
            None if entry.serial == Some(serial(&metadata)) || entry.path.file_name() == path.file_name() => {
                identity_at(&entry.path).as_ref() == Some(&identity)
            }
            None => false,
        };
        let is_input = |entry: &Entry| entry.named || entry.was_read() || holds_records(path, self);
        metadata.len() > 0 && self.entries.iter().filter(is_same).any(is_input)
    }

    /// Those who can read all of the files, and so may read an output at `output`.
    pub fn readers(&self, output: &Path) -> Readers {
        let (mut readers, mut folders) = (Readers::Everyone, Folders::outside(output));
        for entry in self.entries.iter().filter(|entry| !entry.is_left_out()) {
            // Nothing tells where the bytes of a pipe came from.
            let Some(path) = entry.stdin_path().or((!entry.is_transient).then_some(&entry.path)) else {
                continue;
            };
            let now = || path.metadata().ok().filter(|file| file.is_file()).map(|file| Readers::of(&file));
            if let Some(of_file) = entry.readers.get().copied().or_else(now) {
                readers = readers.and(of_file).and(folders.readers(path));
            }
            if readers == Readers::Owner {
                break;
            }
        }
        readers
    }
}

impl Entry {
    fn is_left_out(&self) -> bool {
        self.len.get() == Some(&0) || self.passed_over.load(Ordering::Relaxed)
    }

    fn was_read(&self) -> bool {
        self.len.get().is_some() && !self.is_left_out()
    }

    fn stdin_path(&self) -> Option<&Path> {
        self.is_stdin.then_some(Path::new("/dev/stdin"))
    }
}

/// Whether a scan of its folder, with no `--type`, would read the file.
fn holds_records(path: &Path, files: &Files) -> bool {
    let Ok((stored, _)) = Storage::open(path) else { return true };
    let head =
        decode::text(stored.reader_at(0), Arc::default()).and_then(|text| decode::peek(text, HEAD_BYTES));
    let hints = Hints { kind: None, unnamed: true, year: None, modified: stored.modified };
    files.tables.holds_records(&stored)
        || head.is_ok_and(|(head, _)| files.formats.detect(&head, &hints).is_some())
}
