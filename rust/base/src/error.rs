//! Why a query failed.

use std::sync::Arc;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be opened, read or written.
    #[error("{path}: {source}")]
    Io { path: String, source: Arc<io::Error> },

    /// The content of a file is not what fastlog reads, or is past a limit.
    #[error("{path}: {why}")]
    Format { path: String, why: String },

    /// Damage, when the user asked to be strict.
    #[error("{place}: damaged record: {why}")]
    Damaged { place: Place, why: &'static str },

    #[error("{place}: {why}")]
    Limit { place: Place, why: String },

    /// The query is wrong, whatever the data.
    #[error("{0}")]
    Query(String),

    #[error("interrupted")]
    Interrupted,

    /// What the caller's own code failed with, when the engine called it.
    #[error("{0}")]
    Caller(Arc<dyn std::error::Error + Send + Sync>),

    /// A panic, caught so that it does not take the host process down.
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

impl Error {
    /// For `map_err`: names the file that an I/O error is about.
    pub fn io(path: &str) -> impl FnOnce(io::Error) -> Error {
        move |source| Error::Io { path: path.to_owned(), source: Arc::new(source) }
    }

    pub fn format(path: &str, why: impl Into<String>) -> Error {
        Error::Format { path: path.to_owned(), why: why.into() }
    }

    /// Runs `work`, turning a panic into an error.
    pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or_else(|| panic.downcast_ref::<&str>().copied());
            Err(Error::Internal(message.unwrap_or("panic").to_owned()))
        })
    }
}

/// A place in a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub offset: u64,
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.path),
            None if self.path.is_empty() => write!(f, "row {}", self.offset + 1),
            None => write!(f, "{}, byte {}", self.path, self.offset),
        }
    }
}
