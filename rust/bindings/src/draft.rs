//! An output file that is being written.

use std::io::Write;
use std::path::PathBuf;

use fastlog_core::{Error, draft};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::detached;
use crate::query::Query;

#[pyclass(module = "fastlog._core")]
pub struct Draft {
    /// `None` once it is closed.
    file: Option<draft::Draft>,
    /// The path as the user wrote it.
    label: String,
}

impl Draft {
    fn with_file(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut draft::Draft) -> std::io::Result<()> + Send,
    ) -> PyResult<()> {
        let file = self.file.as_mut().ok_or_else(|| PyValueError::new_err("the file is closed"))?;
        detached(py, || work(file).map_err(Error::io(&self.label)))
    }
}

#[pymethods]
impl Draft {
    /// `hidden` is a free name in the folder of `path`.
    #[new]
    fn new(py: Python<'_>, path: PathBuf, hidden: &str, label: PathBuf) -> PyResult<Draft> {
        let label = label.to_string_lossy().into_owned();
        let file = detached(py, || draft::Draft::new(&path, hidden).map_err(Error::io(&label)))?;
        Ok(Draft { file: Some(file), label })
    }

    fn write(&mut self, py: Python<'_>, bytes: &[u8]) -> PyResult<()> {
        self.with_file(py, |file| file.write_all(bytes))
    }

    /// Puts the file in its place, readable by those who can read the input of `query`.
    fn publish(&mut self, py: Python<'_>, query: &Query) -> PyResult<()> {
        self.with_file(py, |file| {
            let readers = query.core.readers(file.path());
            // After a power cut the checkpoint must not be ahead of the output.
            if query.has_checkpoint() { file.publish_durably(readers) } else { file.publish(readers) }
        })
    }

    /// Removes the file, unless it was published.
    fn close(&mut self) {
        self.file = None;
    }
}
