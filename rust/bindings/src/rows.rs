//! Rows as dicts and as ads, a batch at a time.

use std::sync::{Arc, Mutex, PoisonError};

use classad::{Arena, Value};
use fastlog_core::engine::Stream;
use fastlog_core::output::rows::{self, Spellings};
use fastlog_core::pack::{Slices, Unpacker};
use hashbrown::HashMap;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyDict, PyString};

use crate::ad::Ad;
use crate::query::Query;
use crate::stack::{Deep, with_room};
use crate::value::{string, to_python};

/// How many sets of field names have a template at a time.
const MAX_TEMPLATES: usize = 256;

#[pyclass(frozen, module = "fastlog._core")]
pub struct Rows {
    query: Query,
    stream: Deep<Mutex<Stream<Slices>>>,
    maker: Mutex<DictMaker>,
}

impl Rows {
    pub fn new(query: &Query) -> Rows {
        let maker = DictMaker::default();
        let stream = rows::values(&query.core, maker.spellings.clone());
        Rows { query: query.clone(), stream: Mutex::new(stream).into(), maker: Mutex::new(maker) }
    }
}

#[pymethods]
impl Rows {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<Bound<'py, PyDict>>>> {
        with_room(|| {
            let Some(rows) = self.query.advance(py, &self.stream, Stream::next)? else { return Ok(None) };
            let maker = &mut *self.maker.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
            let new_names = maker.spellings.from(maker.keys.len());
            maker.keys.extend(new_names.iter().map(|name| string(py, name.as_bytes()).unbind()));
            maker.arena.reset();
            (0..rows.len()).map(|index| maker.dict(py, rows.get(index))).collect::<PyResult<_>>().map(Some)
        })
    }
}

/// Copying a dict is several times quicker than filling one, and rows with the same names share most of
/// their values. So each row starts as a copy of an earlier one, and only the differences are set.
#[derive(Default)]
struct DictMaker {
    spellings: Arc<Spellings>,
    keys: Vec<Py<PyString>>,
    /// By the packed names: the earlier row, and each of its values packed, if rows can share it.
    templates: HashMap<Vec<u8>, (Py<PyDict>, Slices)>,
    arena: Arena,
}

impl DictMaker {
    fn dict<'py>(&mut self, py: Python<'py>, row: &[u8]) -> PyResult<Bound<'py, PyDict>> {
        let mut names = Unpacker::new(row, &self.arena);
        let count = names.len();
        let (shape, values) = names.rest().split_at(4 * count);
        let template = self.templates.get(shape);
        let dict = template.map_or_else(|| Ok(PyDict::new(py)), |(dict, _)| dict.bind(py).copy())?;
        let (mut values, mut packed_values) = (Unpacker::new(values, &self.arena), Slices::default());
        for place in 0..count {
            let (key, before) = (&self.keys[names.len()], values.rest());
            if template.is_some_and(|(_, shared)| values.skip(shared.get(place))) {
                continue;
            }
            let value = values.value();
            if template.is_none() {
                let is_mutable = matches!(value, Value::List(_) | Value::Map(_));
                packed_values
                    .push(&before[..if is_mutable { 0 } else { before.len() - values.rest().len() }]);
            }
            dict.set_item(key, to_python(py, value)?)?;
        }
        if template.is_none() {
            if self.templates.len() == MAX_TEMPLATES {
                self.templates.clear();
            }
            self.templates.insert(shape.to_vec(), (dict.copy()?.unbind(), packed_values));
        }
        Ok(dict)
    }
}

#[pyclass(frozen, module = "fastlog._core")]
pub struct Ads {
    query: Query,
    stream: Deep<Mutex<Stream<Slices>>>,
}

impl Ads {
    pub fn new(query: &Query) -> Ads {
        Ads { query: query.clone(), stream: Mutex::new(rows::ads(&query.core)).into() }
    }
}

#[pymethods]
impl Ads {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Vec<Ad>>> {
        let (ads, zone) =
            (self.query.advance(py, &self.stream, Stream::next)?, &self.query.core.context().zone);
        Ok(ads.map(|ads| (0..ads.len()).map(|index| Ad::packed(ads.get(index), zone)).collect()))
    }
}
