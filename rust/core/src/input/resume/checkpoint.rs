//! A ledger that is kept from one read to the next, in a file or only in memory.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Ledger;
use crate::draft::{Draft, Readers};
use crate::input::ReadOptions;
use crate::{Error, Result};

#[derive(Default)]
pub struct Checkpoint {
    ledger: Arc<Ledger>,
    file: Option<Locked>,
}

/// No other run can use the file while this lives.
struct Locked {
    label: String,
    path: PathBuf,
    is_written: bool,
    lock: File,
    /// A forked child shares the lock, and must neither keep it nor give it up.
    process: u32,
}

impl Checkpoint {
    /// A file that is missing or empty says that nothing has been read.
    pub fn open(path: &Path) -> Result<Checkpoint> {
        let label = path.to_string_lossy().into_owned();
        let failed = |error| Error::io(&label)(error);
        let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
        if path.exists() && !path.is_file() {
            return Err(Error::format(&label, "a checkpoint must be an ordinary file"));
        }
        let lock = File::options().append(true).create(true).open(beside(&path, "lock")).map_err(failed)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(Error::format(&label, "another run is using this checkpoint"));
            }
            locked => locked.map_err(|error| failed(error.into()))?,
        }
        let text = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            text => text.map_err(failed)?,
        };
        let file = Locked { label, path, is_written: !text.is_empty(), lock, process: std::process::id() };
        let ledger = match file.is_written {
            true => Ledger::from_json(&text).map_err(|why| Error::format(&file.label, why))?,
            false => Ledger::default(),
        };
        Ok(Checkpoint { ledger: Arc::new(ledger), file: Some(file) })
    }

    /// Makes a read go on from here.
    pub fn resume(&self, options: &mut ReadOptions) {
        options.ledger = Some(self.ledger.clone());
        options.excluded.extend(self.file.as_ref().map(|file| file.path.clone()));
    }

    /// `readers` tells who may read a checkpoint at a path.
    pub fn advance(&mut self, ledger: Ledger, readers: impl FnOnce(&Path) -> Readers) -> Result<()> {
        if let Some(file) = self.file.as_mut().filter(|file| !file.is_written || ledger != *self.ledger) {
            file.replace(&ledger.to_json(), readers(&file.path)).map_err(Error::io(&file.label))?;
            file.is_written = true;
        }
        self.ledger = Arc::new(ledger);
        Ok(())
    }
}

impl Locked {
    fn replace(&self, text: &str, readers: Readers) -> io::Result<()> {
        // The lock makes one name enough, so a run that was killed leaves nothing that piles up.
        let hidden = beside(&self.path, "new");
        let mut draft = Draft::new(&self.path, &hidden.file_name().unwrap_or_default().to_string_lossy())?;
        draft.write_all(text.as_bytes())?;
        draft.write_all(b"\n")?;
        draft.publish_durably(readers)
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            _ = self.lock.unlock();
        }
    }
}

/// `.NAME.SUFFIX`, which a scan of the folder leaves out.
fn beside(path: &Path, suffix: &str) -> PathBuf {
    let name = [".".as_ref(), path.file_name().unwrap_or_default(), ".".as_ref(), suffix.as_ref()];
    path.with_file_name(OsString::from_iter(name))
}
