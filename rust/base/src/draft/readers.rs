//! Who can read a set of files, going by their Unix permissions.

use std::fs::{Metadata, Permissions};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    Everyone,
    /// The owner, and the group with this id.
    Group(u32),
    Owner,
}

impl Readers {
    /// Those who are in both.
    pub fn and(self, other: Readers) -> Readers {
        match (self, other) {
            (Readers::Everyone, only) | (only, Readers::Everyone) => only,
            _ if self == other => self,
            _ => Readers::Owner,
        }
    }
}

#[cfg(unix)]
impl Readers {
    /// Those who can read a file, or reach what is in a folder.
    pub fn of(metadata: &Metadata) -> Readers {
        use std::os::unix::fs::MetadataExt;
        let bit = if metadata.is_dir() { 1 } else { 4 };
        match (metadata.mode() & bit << 3 != 0, metadata.mode() & bit != 0) {
            (true, true) => Readers::Everyone,
            (true, false) => Readers::Group(metadata.gid()),
            (false, _) => Readers::Owner,
        }
    }

    /// `permissions` for `file`, without those of anybody else.
    pub(super) fn restrict(self, permissions: Permissions, file: &Metadata) -> Permissions {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};
        let removed = match self {
            Readers::Everyone => 0,
            Readers::Group(group) if group == file.gid() => 0o007,
            _ => 0o077,
        };
        Permissions::from_mode(permissions.mode() & !removed)
    }
}

#[cfg(not(unix))]
impl Readers {
    pub fn of(_: &Metadata) -> Readers {
        Readers::Everyone
    }

    pub(super) fn restrict(self, permissions: Permissions, _: &Metadata) -> Permissions {
        permissions
    }
}

/// Finds who can reach the inputs of an output. A public file in a private folder is private.
pub struct Folders {
    current: PathBuf,
    counted: HashSet<PathBuf>,
}

impl Folders {
    /// The folders above `output` are left out, because they guard it as well.
    pub fn outside(output: &Path) -> Folders {
        let folder = super::folder_of(output).canonicalize().unwrap_or_default();
        let current = std::env::current_dir().unwrap_or_default();
        Folders { current, counted: folder.ancestors().map(Path::to_owned).collect() }
    }

    /// Those who can pass the folders above `input` that no earlier call has counted.
    pub fn readers(&mut self, input: &Path) -> Readers {
        let mut readers = Readers::Everyone;
        for step in self.current.join(input).ancestors() {
            if self.counted.contains(step) {
                break;
            }
            let Ok(metadata) = step.symlink_metadata() else { continue };
            let is_indirect = metadata.is_symlink() || step.ends_with("..");
            if is_indirect || metadata.is_dir() {
                self.counted.insert(step.to_owned());
            }
            if is_indirect {
                return step.canonicalize().map_or(readers, |real| readers.and(self.readers(&real)));
            }
            if metadata.is_dir() {
                readers = readers.and(Readers::of(&metadata));
            }
        }
        readers
    }
}
