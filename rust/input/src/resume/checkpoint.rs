//! The state that is kept from one read to the next, in a file or only in memory.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::draft::{Draft, Readers};
use base::{Error, Result};

use super::ReadState;
use crate::{ReadOptions, try_lock};

#[derive(Default)]
pub struct Checkpoint {
    state: Arc<ReadState>,
    /// See [`Checkpoint::bind`].
    query: Option<String>,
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
        if !try_lock(&lock).map_err(failed)? {
            return Err(failed(io::Error::new(
                ErrorKind::WouldBlock,
                "another run is using this checkpoint",
            )));
        }
        let mut file =
            Locked { label: label.clone(), path, is_written: false, lock, process: std::process::id() };
        let state = match File::open(&file.path).and_then(|text| Ok((text.metadata()?.len(), text))) {
            Ok((1.., text)) => Some(ReadState::read_json(text).map_err(|why| Error::format(&label, why))?),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
            _ => None,
        };
        file.is_written = state.is_some();
        Ok(Checkpoint { state: Arc::new(state.unwrap_or_default()), query: None, file: Some(file) })
    }

    /// Makes it belong to the query with these `conditions`. The rows that they reject count as read, so a
    /// query with others would miss rows.
    pub fn bind(&mut self, conditions: String) -> Result<()> {
        if let (Some(file), Some(own)) = (&self.file, &self.state.query)
            && *own != conditions
        {
            let shown =
                |text: &str| if text.is_empty() { "no filter".into() } else { format!("the filter {text}") };
            return Err(Error::Query(format!(
                "{} belongs to a query with {}, and this one has {}. Rows that one rejects would be lost to the \
                 other: use another checkpoint, or to go on from the same place, delete \"query\" from this one",
                file.label,
                shown(own),
                shown(&conditions)
            )));
        }
        self.query = Some(conditions);
        Ok(())
    }

    /// Makes a read go on from here.
    pub fn resume(&self, options: &mut ReadOptions) {
        options.state = Some(self.state.clone());
        options.excluded.extend(self.file.as_ref().map(|file| file.path.clone()));
    }

    /// `readers` tells who may read a checkpoint at a path.
    pub fn advance(&mut self, mut state: ReadState, readers: impl FnOnce(&Path) -> Readers) -> Result<()> {
        state.query.clone_from(&self.query);
        if let Some(file) = self.file.as_mut().filter(|file| !file.is_written || state != *self.state) {
            file.replace(&state, readers(&file.path)).map_err(Error::io(&file.label))?;
            file.is_written = true;
        }
        self.state = Arc::new(state);
        Ok(())
    }
}

impl Locked {
    fn replace(&self, state: &ReadState, readers: Readers) -> io::Result<()> {
        // The lock makes one name enough, so a run that was killed leaves nothing that piles up.
        let hidden = beside(&self.path, "new");
        let mut draft = Draft::new(&self.path, &hidden.file_name().unwrap_or_default().to_string_lossy())?;
        state.write_json(&mut draft)?;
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
