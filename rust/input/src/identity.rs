//! Tells when two names are one file.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use hashbrown::HashMap;
pub use system::{Identity, identity, listed_serial, serial};

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{DirEntryExt, MetadataExt};

    use super::*;

    pub type Identity = (u64, u64);

    pub fn identity(_: &Path, metadata: &Metadata) -> io::Result<Identity> {
        Ok((metadata.dev(), metadata.ino()))
    }

    pub fn serial(metadata: &Metadata) -> u64 {
        metadata.ino()
    }

    pub fn listed_serial(entry: &fs::DirEntry) -> u64 {
        entry.ino()
    }
}

#[cfg(not(unix))]
mod system {
    use super::*;

    pub type Identity = std::path::PathBuf;

    pub fn identity(path: &Path, _: &Metadata) -> io::Result<Identity> {
        path.canonicalize()
    }

    pub fn serial(_: &Metadata) -> u64 {
        0
    }

    pub fn listed_serial(_: &fs::DirEntry) -> u64 {
        0
    }
}

pub fn identity_at(path: &Path) -> Option<Identity> {
    identity(path, &path.metadata().ok()?).ok()
}

/// Each later name of a file, with its first, by their places in `files`.
pub fn repeats<'a>(files: impl Iterator<Item = (usize, u64, &'a Path)>) -> Vec<(usize, usize)> {
    let mut by_serial = HashMap::with_capacity(files.size_hint().1.unwrap_or(0));
    let (mut by_identity, mut repeats) = (HashMap::new(), Vec::new());
    for (index, serial, path) in files {
        let first = by_serial.entry(serial).or_insert(Some((index, path)));
        if first.is_some_and(|(first, _)| first == index) {
            continue;
        }
        for (index, path) in first.take().into_iter().chain([(index, path)]) {
            let first = identity_at(path).map(|identity| *by_identity.entry(identity).or_insert(index));
            repeats.extend(first.filter(|&first| first != index).map(|first| (index, first)));
        }
    }
    repeats
}
