//! One file, pipe or buffer of a query's input.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};

use base::draft::Readers;
use base::{Error, Result};
use engine::WorkerContext;
use format::HEAD_BYTES;

use super::decode::{self, Reader};
use super::fingerprint::FirstRecord;
use super::listing::Listed;
use super::storage::Storage;
use super::{Part, lock};

#[derive(Default)]
pub struct Entry {
    pub path: PathBuf,
    /// The user named this very file, so it is an error if it cannot be read.
    pub named: bool,
    /// It is a pipe or bytes: it has no name that could be opened again, and it does not grow.
    pub is_transient: bool,
    pub is_stdin: bool,
    pub part: Option<Box<Part>>,
    /// See [`Listed::serial`].
    pub serial: Option<u64>,
    /// Taken when it is read.
    pipe: Mutex<Option<Pipe>>,
    pub stored: OnceLock<Storage>,
    /// The length on the first pass, for a file that is opened anew on each.
    pub len: OnceLock<u64>,
    pub passed_over: AtomicBool,
    /// `None` if the file cannot be a copy or have one.
    pub first_record: OnceLock<Option<FirstRecord>>,
    /// Who could read it when it was opened.
    pub readers: OnceLock<Readers>,
}

enum Pipe {
    Stdin,
    Named,
}

impl Entry {
    pub fn listed(Listed { path, named, is_pipe, serial }: Listed) -> Entry {
        let pipe = Mutex::new(is_pipe.then_some(Pipe::Named));
        Entry { path, named, is_transient: is_pipe, pipe, serial: Some(serial), ..Entry::default() }
    }

    pub fn part(part: &Part) -> Entry {
        let (path, named) = (part.path.clone().into(), part.named);
        Entry { path, named, part: Some(Box::new(part.clone())), ..Entry::default() }
    }

    fn transient(label: &str) -> Entry {
        Entry { path: label.into(), named: true, is_transient: true, ..Entry::default() }
    }

    /// After `< FILE` it is read as that file would be, in parallel.
    pub fn stdin() -> Entry {
        let stdin = Entry { is_stdin: true, ..Entry::transient("<stdin>") };
        match Storage::stdin() {
            Some(stored) => Entry { stored: stored.into(), ..stdin },
            None => Entry { pipe: Mutex::new(Some(Pipe::Stdin)), ..stdin },
        }
    }

    pub fn holding(stored: Storage) -> Entry {
        Entry { stored: stored.into(), ..Entry::transient("<bytes>") }
    }

    pub fn label(&self) -> Cow<'_, str> {
        self.part.as_ref().map_or_else(|| self.path.to_string_lossy(), |part| part.label.as_str().into())
    }

    pub fn failed(&self, error: io::Error) -> Error {
        Error::io(&self.label())(error)
    }

    pub fn is_unread_pipe(&self) -> bool {
        self.is_transient && self.stored.get().is_none()
    }

    /// The text of a pipe.
    pub fn tap(&self, worker: &WorkerContext<'_>) -> Result<Reader> {
        let progress = worker.context.bytes_read.clone();
        let pipe = lock(&self.pipe).take();
        match pipe {
            Some(Pipe::Stdin) => decode::text(io::stdin(), progress),
            Some(Pipe::Named) => File::open(&self.path).and_then(|pipe| decode::text(pipe, progress)),
            None => Err(io::Error::other("a pipe can be read only once")),
        }
        .map_err(|error| self.failed(error))
    }

    /// Keeps the text of a pipe in a temporary file.
    pub fn save(&self, mut text: Reader, worker: &mut WorkerContext<'_>) -> Result<Storage> {
        let saved = Storage::temporary(|copy| {
            loop {
                worker.wait()?;
                worker.buffer.restart(0);
                if worker.buffer.fill(HEAD_BYTES, |_, space| text.read(space)).map_err(|e| self.failed(e))?
                    == 0
                {
                    return Ok(());
                }
                copy.write_all(worker.buffer.bytes()).map_err(Storage::temporary_error)?;
            }
        })?;
        Ok(self.stored.get_or_init(|| saved).clone())
    }
}
