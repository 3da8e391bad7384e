//! Expands folders and globs into files.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use crate::{Error, Result};

pub struct Listed {
    pub path: PathBuf,
    /// The user named this very file, rather than a folder or a glob that has it.
    pub named: bool,
    /// It can be read only once, like a pipe.
    pub is_pipe: bool,
    /// The same for all names of one file, and seldom for two files. A listing tells it without a `stat`.
    pub serial: u64,
}

impl Listed {
    pub fn new(path: PathBuf, metadata: &Metadata, named: bool) -> Listed {
        Listed { path, named, is_pipe: !metadata.is_file(), serial: system::serial(metadata) }
    }
}

pub use system::{Identity, identity};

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

    pub type Identity = PathBuf;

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

pub fn is_missing(error: &Error) -> bool {
    matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::NotFound)
}

pub fn expand(path: &Path, found: &mut Vec<Listed>) -> Result<()> {
    let label = path.to_string_lossy();
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => walk(path, found),
        Ok(metadata) => {
            found.push(Listed::new(path.to_owned(), &metadata, true));
            Ok(())
        }
        Err(missing) if label.contains(['*', '?', '[']) => {
            let options =
                glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
            let matches: Vec<_> = glob::glob_with(&label, options).into_iter().flatten().collect();
            if matches.is_empty() {
                return Err(Error::io(&label)(missing));
            }
            for matched in matches {
                let path = matched.map_err(|error| Error::io(&label)(error.into()))?;
                match path.metadata() {
                    Ok(metadata) if metadata.is_dir() => walk(&path, found)?,
                    Ok(metadata) if metadata.is_file() => found.push(Listed::new(path, &metadata, false)),
                    _ => {}
                }
            }
            Ok(())
        }
        Err(error) => Err(Error::io(&label)(error)),
    }
}

/// Drops the files that are in `excluded`, however their paths are spelled, unless they were named.
pub fn exclude(excluded: &[PathBuf], found: &mut Vec<Listed>) {
    for excluded in excluded.iter().filter_map(|path| path.canonicalize().ok()) {
        let mut folder = (PathBuf::new(), std::env::current_dir().ok());
        found.retain(|file| {
            let (Some(parent), Some(name)) = (file.path.parent(), file.path.file_name()) else { return true };
            if parent != folder.0 {
                folder = (parent.to_owned(), Path::new(".").join(parent).canonicalize().ok());
            }
            file.named || !folder.1.as_ref().is_some_and(|folder| folder.join(name).starts_with(&excluded))
        });
    }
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

/// Leaves out hidden names, and does not follow links to folders, which could form a loop.
fn walk(folder: &Path, found: &mut Vec<Listed>) -> Result<()> {
    let list = || -> io::Result<Vec<_>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            match entry.file_type() {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                kind => entries.push((entry.file_name(), kind?, system::listed_serial(&entry))),
            }
        }
        Ok(entries)
    };
    let mut entries = list().map_err(Error::io(&folder.to_string_lossy()))?;
    entries.retain(|(name, ..)| !name.as_encoded_bytes().starts_with(b"."));
    entries.sort_unstable_by(|(a, ..), (b, ..)| a.cmp(b));
    for (name, kind, serial) in entries {
        let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
        path.extend([folder.as_os_str(), &name]);
        if kind.is_dir() {
            walk(&path, found).or_else(|error| if is_missing(&error) { Ok(()) } else { Err(error) })?;
        } else if kind.is_file() {
            found.push(Listed { path, named: false, is_pipe: false, serial });
        } else if let Some(target) = path.metadata().ok().filter(Metadata::is_file) {
            found.push(Listed::new(path, &target, false));
        }
    }
    Ok(())
}
