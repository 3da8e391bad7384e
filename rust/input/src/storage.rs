//! Bytes that can be read at any offset, by several threads at once.
//!
//! Files are read, not mapped: a mapped log that gets truncated would kill the host process.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use base::{Error, Result};

#[derive(Clone)]
pub struct Storage {
    backing: Backing,
    /// Fixed when first opened, so that every pass over a growing file sees the same records.
    pub len: u64,
    /// In epoch seconds.
    pub modified: i64,
    pub(super) shrinkage: Shrinkage,
}

/// Tells that a read found a file to be shorter than it was, without keeping the file open.
#[derive(Clone, Default)]
pub struct Shrinkage(Arc<Flags>);

#[derive(Default)]
struct Flags {
    happened: AtomicBool,
    was_told: AtomicBool,
}

impl Shrinkage {
    pub fn happened(&self) -> bool {
        self.0.happened.load(Ordering::Relaxed)
    }

    /// True only the first time.
    pub fn is_news(&self) -> bool {
        !self.0.was_told.swap(true, Ordering::Relaxed)
    }
}

#[derive(Clone)]
enum Backing {
    File(Arc<File>),
    Memory(Arc<[u8]>),
}

impl Storage {
    pub fn open(path: &Path) -> io::Result<(Storage, Metadata)> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        Ok((Storage::file(file, &metadata), metadata))
    }

    /// Standard input, if it is an ordinary file of which nothing has been read.
    pub fn stdin() -> Option<Storage> {
        #[cfg(unix)]
        let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
        #[cfg(windows)]
        let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
        let mut file = File::from(handle.ok()?);
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() > 0)?;
        (file.stream_position().ok()? == 0).then(|| Storage::file(file, &metadata))
    }

    pub fn file(file: File, metadata: &Metadata) -> Storage {
        let modified = epoch_seconds(metadata.modified().unwrap_or_else(|_| SystemTime::now()));
        Storage {
            backing: Backing::File(Arc::new(file)),
            len: metadata.len(),
            modified,
            shrinkage: Shrinkage::default(),
        }
    }

    pub fn memory(bytes: Arc<[u8]>) -> Storage {
        Storage {
            len: bytes.len() as u64,
            backing: Backing::Memory(bytes),
            modified: now(),
            shrinkage: Shrinkage::default(),
        }
    }

    /// A nameless temporary file, holding whatever `write` puts in it.
    pub fn temporary(write: impl FnOnce(&mut File) -> Result<()>) -> Result<Storage> {
        let mut file = tempfile::tempfile().map_err(Storage::temporary_error)?;
        write(&mut file)?;
        let metadata = file.metadata().map_err(Storage::temporary_error)?;
        Ok(Storage::file(file, &metadata))
    }

    pub fn temporary_error(error: io::Error) -> Error {
        Error::io(&format!("a temporary file in {}", std::env::temp_dir().display()))(error)
    }

    /// As it is now. `None` for memory.
    pub(super) fn metadata(&self) -> Option<Metadata> {
        if let Backing::File(file) = &self.backing { file.metadata().ok() } else { None }
    }

    /// Returns 0 at the end.
    pub fn read_at(&self, offset: u64, space: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len.saturating_sub(offset).min(space.len() as u64) as usize;
        let space = &mut space[..wanted];
        let count = match &self.backing {
            _ if wanted == 0 => return Ok(0),
            Backing::Memory(bytes) => (&bytes[offset as usize..]).read(space),
            #[cfg(unix)]
            Backing::File(file) => std::os::unix::fs::FileExt::read_at(&**file, space, offset),
            #[cfg(windows)]
            Backing::File(file) => std::os::windows::fs::FileExt::seek_read(&**file, space, offset),
        }?;
        if count == 0 {
            self.shrinkage.0.happened.store(true, Ordering::Relaxed);
        }
        Ok(count)
    }

    /// As much of `range` as there is.
    pub fn read_range(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let len = range.end.min(self.len).saturating_sub(range.start);
        let mut bytes = Vec::with_capacity(len as usize);
        self.reader_at(range.start).take(len).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn reader_at(&self, offset: u64) -> Cursor {
        Cursor { storage: self.clone(), offset }
    }
}

pub struct Cursor {
    storage: Storage,
    offset: u64,
}

impl Read for Cursor {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        self.storage.read_at(self.offset, space).inspect(|&count| self.offset += count as u64)
    }
}

pub fn now() -> i64 {
    epoch_seconds(SystemTime::now())
}

pub fn epoch_seconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)
}
