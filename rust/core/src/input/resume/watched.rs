//! Follows a file that was named by itself into the files that it is rotated to.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use hashbrown::{HashMap, HashSet};

use super::ledger::{Ledger, Mark};
use crate::Result;
use crate::input::listing::{self, Listed};
use crate::input::rotation;

/// For each named file, when the newest of its rotations had been written as it was first read, in
/// nanoseconds. Those that are written later hold records that were in the file, and so are input too.
#[derive(Default)]
pub struct Watched {
    since: BTreeMap<String, u64>,
    /// The rotated files in each folder, by the name that they once had.
    rotations: HashMap<PathBuf, HashMap<Vec<u8>, Vec<PathBuf>>>,
}

impl Watched {
    /// Like [`listing::expand`].
    pub fn expand(&mut self, path: &Path, ledger: &Ledger, found: &mut Vec<Listed>) -> Result<()> {
        let key = absolute(path);
        let since = ledger.watched.get(&key).copied();
        match listing::expand(path, found) {
            // It has been rotated away, and the next record has yet to make a new one.
            Err(error) if since.is_some() && listing::is_missing(&error) => {}
            Ok(()) if matches!(found[..], [Listed { named: true, is_pipe: false, .. }]) => {}
            other => return other,
        }
        let rotated = self.rotations_of(path);
        let since = since.unwrap_or_else(|| rotated.iter().map(|(_, written)| *written).max().unwrap_or(0));
        let later = rotated.into_iter().filter(|(_, written)| *written > since);
        found.extend(later.map(|(file, _)| file));
        self.since.insert(key, since);
        Ok(())
    }

    /// With the files of other runs, for as long as something is known of them.
    pub(super) fn merged_with(&self, older: &BTreeMap<String, u64>, marks: &[Mark]) -> BTreeMap<String, u64> {
        let marked: HashSet<&str> = marks.iter().map(|mark| &*mark.path).collect();
        let mut since = older.clone();
        since.retain(|path, _| {
            self.since.contains_key(path) || marked.contains(&**path) || Path::new(path).exists()
        });
        since.extend(self.since.clone());
        since
    }

    /// The files that `path` was rotated to, and when each was last written.
    fn rotations_of(&mut self, path: &Path) -> Vec<(Listed, u64)> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Vec::new() };
        let sets = self.rotations.entry(folder.into()).or_insert_with(|| {
            let mut sets = HashMap::<_, Vec<_>>::new();
            // A folder that cannot be listed may still let its files be read.
            for entry in fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten() {
                let name = entry.file_name();
                if let Some(set) = rotation::original(name.as_encoded_bytes()) {
                    sets.entry(set.to_vec()).or_default().push(folder.join(&name));
                }
            }
            sets
        });
        let dated = |path: &PathBuf| {
            let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
            let written = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
            Some((Listed::new(path.clone(), &metadata, false), written.as_nanos() as u64))
        };
        sets.get(name.as_encoded_bytes()).into_iter().flatten().filter_map(dated).collect()
    }
}

pub fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}
