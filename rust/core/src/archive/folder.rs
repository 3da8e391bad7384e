//! The archive's folder: its lock, the names of its parts, and files that appear in it whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::engine::Wait;
use crate::{Error, Result};

/// It stays empty, because Polars refuses a folder that has any other content than Parquet.
const LOCK: &str = ".lock";
const DRAFT: &str = ".draft";

pub struct Folder {
    path: PathBuf,
    /// The system unlocks it however the process ends.
    _lock: File,
}

pub fn is_part(path: &Path) -> bool {
    number(path).is_some()
}

fn number(path: &Path) -> Option<u32> {
    let digits = path.file_name()?.to_str()?.strip_prefix("part-")?.strip_suffix(".parquet")?;
    digits.parse().ok().filter(|number| format!("{number:06}") == digits)
}

impl Folder {
    pub fn lock(path: &Path, wait: Wait<'_>) -> Result<Folder> {
        let failed = |error| Error::io(&path.to_string_lossy())(error);
        fs::create_dir_all(path).map_err(failed)?;
        let lock =
            File::options().write(true).create(true).truncate(false).open(path.join(LOCK)).map_err(failed)?;
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) => wait()?,
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        let folder = Folder { path: path.to_owned(), _lock: lock };
        folder.remove_draft();
        Ok(folder)
    }

    /// What must not be taken for input: the whole folder, unless it has logs in it too.
    pub fn own_paths(&self) -> Result<Vec<PathBuf>> {
        let (parts, others): (Vec<_>, Vec<_>) = self.list()?.into_iter().partition(|path| is_part(path));
        Ok(if others.iter().all(|path| path.ends_with(LOCK)) { vec![self.path.clone()] } else { parts })
    }

    fn list(&self) -> Result<Vec<PathBuf>> {
        let list = || fs::read_dir(&self.path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>();
        list().map_err(Error::io(&self.path.to_string_lossy()))
    }

    pub fn part(&self, number: u32) -> PathBuf {
        self.path.join(format!("part-{number:06}.parquet"))
    }

    /// The numbers of the parts, oldest first.
    pub fn numbers(&self) -> Result<Vec<u32>> {
        let mut numbers: Vec<_> = self.list()?.iter().filter_map(|path| number(path)).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// A file to write a part in. Where the system allows, it has no name, so that a killed run leaves nothing.
    pub fn unnamed(&self) -> io::Result<Unnamed> {
        match nameless::create(&self.path) {
            Some(file) => Ok(Unnamed { file, is_named: false }),
            None => Ok(Unnamed { file: File::create_new(self.path.join(DRAFT))?, is_named: true }),
        }
    }

    /// Puts the file at `path` in one step that outlasts a power cut.
    pub fn publish(&self, Unnamed { file, is_named }: &Unnamed, path: &Path) -> io::Result<()> {
        let draft = self.path.join(DRAFT);
        if let Ok(replaced) = path.metadata() {
            file.set_permissions(replaced.permissions())?;
        }
        file.sync_all()?;
        if !is_named {
            nameless::link(file, &draft)?;
        }
        fs::rename(draft, path)?;
        if cfg!(unix) { File::open(&self.path)?.sync_all() } else { Ok(()) }
    }

    fn remove_draft(&self) {
        _ = fs::remove_file(self.path.join(DRAFT));
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.remove_draft();
    }
}

pub struct Unnamed {
    file: File,
    is_named: bool,
}

impl Write for Unnamed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?.into();
        descriptor(&file).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn descriptor(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::*;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
