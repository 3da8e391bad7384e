//! The engine's errors as the exceptions of `fastlog.errors`, and back.

use std::io::ErrorKind;
use std::sync::Arc;

use fastlog_core::Error;
use pyo3::exceptions::{PyBlockingIOError, PyKeyboardInterrupt, PyOSError};
use pyo3::prelude::*;

use crate::stack::with_room;

pyo3::import_exception!(fastlog.errors, FastlogError);
pyo3::import_exception!(fastlog.errors, QueryError);
pyo3::import_exception!(fastlog.errors, FormatError);
pyo3::import_exception!(fastlog.errors, DamagedRecordError);
pyo3::import_exception!(fastlog.errors, LimitError);

pub fn to_python(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Io { path, source } => match source.raw_os_error() {
            Some(code) => {
                let reason = source.to_string();
                let reason = reason.split(" (os error").next().unwrap_or_default().to_owned();
                // Windows codes are not errno values; Python translates them from the fourth argument.
                match cfg!(windows) {
                    true => PyOSError::new_err((0, reason, path, code)),
                    false => PyOSError::new_err((code, reason, path)),
                }
            }
            None if source.kind() == ErrorKind::WouldBlock => PyBlockingIOError::new_err(message),
            None if source.kind() == ErrorKind::ResourceBusy => PyOSError::new_err(message),
            // No system call failed: a decoder rejected the content.
            None => FormatError::new_err(message),
        },
        Error::Format { .. } => FormatError::new_err(message),
        Error::Damaged { .. } => DamagedRecordError::new_err(message),
        Error::Limit { .. } => LimitError::new_err(message),
        Error::Query(_) => QueryError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Caller(raised) => match raised.downcast_ref::<PyErr>() {
            Some(raised) => Python::attach(|py| raised.clone_ref(py)),
            None => FastlogError::new_err(message),
        },
        Error::Internal(_) => FastlogError::new_err(message),
    }
}

pub fn aborted(abort: classad::Abort) -> PyErr {
    LimitError::new_err(abort.to_string())
}

/// An exception on its way through the engine, which [`to_python`] gives back as it was.
pub fn raised(exception: PyErr) -> Error {
    Error::Caller(Arc::new(exception))
}

/// Runs the engine without the GIL. A panic becomes an exception too.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> fastlog_core::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| with_room(|| Error::catching(work))).map_err(to_python)
}

/// Runs Python from within the engine.
pub fn attached<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> fastlog_core::Result<T> {
    Python::attach(work).map_err(raised)
}

pub fn check_signals() -> fastlog_core::Result<()> {
    attached(|py| py.check_signals())
}
