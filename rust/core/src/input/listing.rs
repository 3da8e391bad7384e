//! Expands folders and globs into files.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

pub struct Listed {
    pub path: PathBuf,
    /// The user named this very file, rather than a folder or a glob that has it.
    pub named: bool,
    /// It can be read only once, like a pipe.
    pub is_pipe: bool,
}

pub fn expand(path: &Path, found: &mut Vec<Listed>) -> Result<()> {
    let label = path.to_string_lossy();
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => walk(path, found),
        Ok(metadata) => {
            found.push(Listed { path: path.to_owned(), named: true, is_pipe: !metadata.is_file() });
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
                if path.is_dir() {
                    walk(&path, found)?;
                } else if path.is_file() {
                    found.push(Listed { path, named: false, is_pipe: false });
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

/// Leaves out hidden names, and does not follow links to folders, which could form a loop.
fn walk(folder: &Path, found: &mut Vec<Listed>) -> Result<()> {
    let list = || -> std::io::Result<Vec<_>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            match entry.file_type() {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                kind => entries.push((entry.file_name(), kind?)),
            }
        }
        Ok(entries)
    };
    let mut entries = list().map_err(Error::io(&folder.to_string_lossy()))?;
    entries.retain(|(name, _)| !name.as_encoded_bytes().starts_with(b"."));
    entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    for (name, kind) in entries {
        let path = folder.join(name);
        if kind.is_dir() {
            walk(&path, found)?;
        } else if kind.is_file() || (kind.is_symlink() && path.is_file()) {
            found.push(Listed { path, named: false, is_pipe: false });
        }
    }
    Ok(())
}
