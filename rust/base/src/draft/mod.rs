//! Output files, which appear whole or not at all and are no more readable than their inputs.

mod nameless;
mod readers;

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use readers::{Folders, Readers};

/// A file that is being written. Nobody else can read it before it is published, and dropping it removes it.
///
/// Where the system allows, it has no name until then, so that not even `kill -9` leaves it behind.
pub struct Draft {
    file: File,
    path: PathBuf,
    hidden: PathBuf,
    is_named: bool,
    /// What the umask and the folder give to a new file.
    usual: Permissions,
}

impl Draft {
    /// `hidden` is a name in the folder of `path` that nothing else uses. Any file of that name is removed.
    pub fn new(path: &Path, hidden: &str) -> io::Result<Draft> {
        let hidden = path.with_file_name(hidden);
        _ = fs::remove_file(&hidden);
        match nameless::create(folder_of(path)) {
            Some(file) => {
                let usual = file.metadata()?.permissions();
                Ok(Draft { file, path: path.into(), hidden, is_named: false, usual })
            }
            None => Draft::named(path, hidden),
        }
    }

    fn named(path: &Path, hidden: PathBuf) -> io::Result<Draft> {
        // Whoever opens a file keeps their access after a chmod, so the one that shows the umask stays empty.
        let usual = File::create_new(&hidden)?.metadata()?.permissions();
        fs::remove_file(&hidden)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(&hidden)?;
        Ok(Draft { file, path: path.into(), hidden, is_named: true, usual })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Puts the file in its place in one step. It has the permissions of the file that it replaces, or else
    /// the usual ones, less whatever would let in others than `readers`.
    pub fn publish(&mut self, readers: Readers) -> io::Result<()> {
        let replaced = self.path.metadata().map(|old| old.permissions());
        let wanted =
            readers.restrict(replaced.unwrap_or_else(|_| self.usual.clone()), &self.file.metadata()?);
        // A file system that has no permissions of its own, such as FAT, refuses any change.
        if wanted != self.file.metadata()?.permissions() {
            self.file.set_permissions(wanted)?;
        }
        if !self.is_named {
            nameless::link(&self.file, &self.hidden)?;
            self.is_named = true;
        }
        fs::rename(&self.hidden, &self.path)?;
        self.is_named = false;
        Ok(())
    }

    /// Like [`Draft::publish`], and the result outlasts a power cut.
    pub fn publish_durably(&mut self, readers: Readers) -> io::Result<()> {
        self.file.sync_all()?;
        self.publish(readers)?;
        if cfg!(unix) { File::open(folder_of(&self.path))?.sync_all() } else { Ok(()) }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.is_named {
            _ = fs::remove_file(&self.hidden);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// This is the way taken on NFS.
    #[test]
    fn a_named_draft_is_private_until_published_and_removed_if_not() {
        let folder = tempfile::tempdir().unwrap();
        let [path, hidden, usual] = ["out", ".draft", "usual"].map(|name| folder.path().join(name));
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        fs::write(&usual, "").unwrap();

        drop(Draft::named(&path, hidden.clone()).unwrap());
        assert!(!hidden.exists() && !path.exists());

        let mut draft = Draft::named(&path, hidden.clone()).unwrap();
        draft.write_all(b"whole").unwrap();
        assert_eq!(mode(&hidden), 0o600);
        draft.publish_durably(Readers::Everyone).unwrap();
        assert_eq!((fs::read(&path).unwrap(), mode(&path)), (b"whole".into(), mode(&usual)));
        assert!(!hidden.exists());
    }
}
