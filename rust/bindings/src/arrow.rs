//! Results through the Arrow PyCapsule interface.

use std::ffi::CStr;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, Field, Fields, Schema, SchemaRef};
use fastlog_core::Error;
use fastlog_core::engine::Wait;
use fastlog_core::output::arrow::{self, schema};
use fastlog_core::query::time;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};

use crate::error::{QueryError, to_python};
use crate::query::{ByteStream, Query};
use crate::stack::{Deep, with_room};
use crate::value::{Text, printable};

const SCHEMA: &CStr = c"arrow_schema";
const STREAM: &CStr = c"arrow_array_stream";

/// The result as a Parquet file.
#[pyfunction]
pub fn parquet(py: Python<'_>, query: &Query) -> PyResult<ByteStream> {
    Ok(query.blocks(query.detached(py, |wait| fastlog_core::parquet::export(&query.core, wait))?))
}

/// A query whose column types are known.
#[pyclass(frozen, module = "fastlog._core")]
pub struct Frame {
    #[pyo3(get)]
    query: Query,
    schema: SchemaRef,
}

impl Frame {
    fn batches(&self) -> Deep<Mutex<arrow::Batches>> {
        Mutex::new(with_room(|| arrow::batches(&self.query.core, &self.schema))).into()
    }
}

#[pymethods]
impl Frame {
    /// Without a schema this reads the result once. Timestamps are labelled with the query's zone.
    #[new]
    fn new(py: Python<'_>, query: &Query, schema: Option<Bound<'_, PyAny>>) -> PyResult<Frame> {
        let schema = match schema {
            Some(given) => {
                let fields = fields(&given, &time::zone_name(&query.core.context().zone))?;
                Arc::new(Schema::new(schema::accept(&fields).map_err(to_python)?))
            }
            None => query.detached(py, |wait| schema::find(&query.core, wait))?,
        };
        Ok(Frame { query: query.clone(), schema })
    }

    /// The same types, for some of the columns of another query.
    fn narrowed(&self, query: &Query, columns: Vec<String>) -> Frame {
        let fields = columns.iter().filter_map(|name| Some(self.schema.fields().find(name)?.1.clone()));
        Frame { query: query.clone(), schema: Arc::new(Schema::new(fields.collect::<Fields>())) }
    }

    /// The name of each column, and its type as text.
    fn types(&self) -> Vec<(&str, String)> {
        self.schema.fields().iter().map(|field| (&**field.name(), field.data_type().to_string())).collect()
    }

    /// A batch of no rows.
    fn empty(&self) -> Batch {
        Batch(RecordBatch::new_empty(self.schema.clone()))
    }

    fn __iter__(&self) -> Batches {
        Batches { query: self.query.clone(), batches: self.batches() }
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(&*self.schema).map_err(invalid)?;
        PyCapsule::new_with_value(py, schema, SCHEMA)
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema); // The interface lets the consumer cast.
        let pulled =
            Pulled { query: self.query.clone(), batches: self.batches(), home: thread::current().id() };
        stream(py, RecordBatchIterator::new(pulled, self.schema.clone()))
    }
}

#[pyclass(frozen, module = "fastlog._core")]
pub struct Batches {
    query: Query,
    batches: Deep<Mutex<arrow::Batches>>,
}

#[pymethods]
impl Batches {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Batch>> {
        Ok(self.query.advance(py, &self.batches, |batches, wait| batches.next(wait))?.map(Batch))
    }
}

#[pyclass(frozen, module = "fastlog._core")]
pub struct Batch(RecordBatch);

#[pymethods]
impl Batch {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        stream(py, RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema()))
    }
}

fn stream(py: Python<'_>, reader: impl RecordBatchReader + Send + 'static) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
}

/// Batches that another library pulls, from any thread and with or without the GIL.
struct Pulled {
    query: Query,
    batches: Deep<Mutex<arrow::Batches>>,
    /// Only the thread that asked for the stream takes the GIL: it may hold it while it waits for the others.
    home: ThreadId,
}

impl Iterator for Pulled {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let Pulled { query, batches, home } = self;
        let batches = &mut *batches.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pull = |wait: Wait<'_>| match batches.next(wait)? {
            None => query.commit_detached().map(|()| None),
            batch => Ok(batch),
        };
        let at_home = |py: Python<'_>| query.detached(py, &mut pull).map_err(|error| error.to_string());
        let batch = (thread::current().id() == *home).then(|| Python::try_attach(at_home)).flatten();
        let abroad = || Error::catching(|| pull(&mut || Ok(()))).map_err(|error| error.to_string());
        let batch = batch.unwrap_or_else(|| with_room(abroad));
        batch.map_err(without_control_bytes).transpose()
    }
}

/// A NUL in the message would abort the process.
fn without_control_bytes(message: String) -> ArrowError {
    ArrowError::ExternalError(printable(Text(message.into()), "").into())
}

fn invalid(error: ArrowError) -> PyErr {
    QueryError::new_err(error.to_string())
}

/// The columns of `schema=`: any library's schema, or a dict of names and the words for types.
fn fields(given: &Bound<'_, PyAny>, zone: &str) -> PyResult<Fields> {
    if let Some(export) = given.getattr_opt("__arrow_c_schema__")? {
        let capsule = export.call0()?.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(SCHEMA))?.cast::<FFI_ArrowSchema>();
        // SAFETY: a capsule of this name holds an ArrowSchema, which lives as long as the capsule does.
        #[expect(unsafe_code)]
        let schema = unsafe { pointer.as_ref() };
        return Ok(Schema::try_from(schema).map_err(invalid)?.fields);
    }
    // The schemas of older Polars cannot be exported, but its empty frames can.
    if let Some(export) = given.getattr_opt("__arrow_c_stream__")? {
        let capsule = export.call0()?.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(STREAM))?.cast::<FFI_ArrowArrayStream>();
        // SAFETY: a capsule of this name holds an ArrowArrayStream, which its consumer may move out of it.
        #[expect(unsafe_code)]
        let reader = unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr()) };
        return Ok(reader.map_err(invalid)?.schema().fields.clone());
    }
    let field = |(name, word): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
        let word = word.getattr_opt("__name__")?.unwrap_or(word).to_string();
        let data_type = schema::type_named(&word, zone).ok_or_else(|| {
            QueryError::new_err(format!(
                "schema= gives {name} the type {word}; use bool, int, float, str or datetime"
            ))
        })?;
        Ok(Field::new(name.extract::<String>()?, data_type, true))
    };
    given.cast::<PyDict>()?.iter().map(field).collect()
}
