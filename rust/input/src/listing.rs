//! Expands folders and globs into files.

use std::ffi::OsString;
use std::fs::{self, FileType, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use base::{Error, Result};
use glob::Pattern;

use super::identity;

const WILDCARDS: [char; 3] = ['*', '?', '['];

#[derive(Clone, Debug)]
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
        Listed { path, named, is_pipe: !metadata.is_file(), serial: identity::serial(metadata) }
    }
}

pub fn is_missing(error: &Error) -> bool {
    matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::NotFound)
}

pub fn expand(path: &Path, found: &mut Vec<Listed>) -> Result<()> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => walk(path, found),
        Ok(metadata) => {
            found.push(Listed::new(path.to_owned(), &metadata, true));
            Ok(())
        }
        Err(missing) if path.to_string_lossy().contains(WILDCARDS) => {
            let mut is_matched = false;
            for path in candidates(path)? {
                match path.metadata() {
                    Ok(metadata) if metadata.is_dir() => walk_within(path, found)?,
                    Ok(metadata) if metadata.is_file() => found.push(Listed::new(path, &metadata, false)),
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                        return Err(failure(&path, error));
                    }
                    _ => continue,
                }
                is_matched = true;
            }
            if is_matched { Ok(()) } else { Err(failure(path, missing)) }
        }
        Err(error) => Err(failure(path, error)),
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

/// The paths that a glob stands for, in order. Some may not exist.
///
/// The library's own search panics in a folder that has a name which is not UTF-8.
fn candidates(glob: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = vec![PathBuf::new()];
    for part in glob {
        let text = part.to_string_lossy();
        let pattern = Pattern::new(&text).ok().filter(|_| text.contains(WILDCARDS));
        let mut folders = std::mem::take(&mut paths);
        while let Some(folder) = folders.pop() {
            let literal = folder.join(part);
            let Some(pattern) = pattern.as_ref().filter(|_| !literal.exists()) else {
                paths.push(literal);
                continue;
            };
            let mut children = children(&folder)?;
            children.retain(|child| text.starts_with('.') || !child.is_hidden());
            if text == "**" {
                children.retain(|child| child.kind.is_dir());
                folders.extend(children.iter().map(|child| folder.join(&child.name)));
                paths.push(folder);
            } else {
                children.retain(|child| pattern.matches(&child.name.to_string_lossy()));
                paths.extend(children.iter().map(|child| folder.join(&child.name)));
            }
        }
    }
    paths.sort_unstable();
    if let Some(top) = paths.first_mut().filter(|path| path.as_os_str().is_empty()) {
        top.push(".");
    }
    Ok(paths)
}

/// Leaves out hidden names, and does not follow links to folders, which could form a loop.
fn walk(folder: &Path, found: &mut Vec<Listed>) -> Result<()> {
    let mut children = children(folder)?;
    children.retain(|child| !child.is_hidden());
    children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    for Child { name, kind, serial } in children {
        let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
        path.extend([folder.as_os_str(), &name]);
        if kind.is_dir() {
            walk_within(path, found)?;
        } else if kind.is_file() {
            found.push(Listed { path, named: false, is_pipe: false, serial });
        } else if let Some(target) = path.metadata().ok().filter(Metadata::is_file) {
            found.push(Listed::new(path, &target, false));
        }
    }
    Ok(())
}

/// Walks a folder that was not named. If it may not be listed, it stands for its files: opening it fails in
/// its turn, and the other files are still read.
fn walk_within(folder: PathBuf, found: &mut Vec<Listed>) -> Result<()> {
    match walk(&folder, found) {
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::PermissionDenied => {
            // The top of a file system has one, for root alone.
            if !folder.ends_with("lost+found") {
                found.push(Listed { path: folder, named: false, is_pipe: false, serial: 0 });
            }
            Ok(())
        }
        walked => walked,
    }
}

struct Child {
    name: OsString,
    kind: FileType,
    serial: u64,
}

impl Child {
    fn is_hidden(&self) -> bool {
        self.name.as_encoded_bytes().starts_with(b".")
    }
}

/// None if the folder is gone, or is no folder.
fn children(folder: &Path) -> Result<Vec<Child>> {
    let list = || -> io::Result<Vec<_>> {
        let mut children = Vec::new();
        for entry in fs::read_dir(if folder.as_os_str().is_empty() { Path::new(".") } else { folder })? {
            let entry = entry?;
            let serial = identity::listed_serial(&entry);
            match entry.file_type() {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                kind => children.push(Child { name: entry.file_name(), kind: kind?, serial }),
            }
        }
        Ok(children)
    };
    match list() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        listed => listed.map_err(|error| failure(folder, error)),
    }
}

fn failure(path: &Path, error: io::Error) -> Error {
    Error::io(&path.to_string_lossy())(error)
}
