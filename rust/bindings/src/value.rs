//! Values between Python and the ClassAd language.

use classad::{Ad, Expr, MAX_NESTING, Name, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyList, PyMapping, PyString};

/// The bytes of a `str` or `bytes`. What a command line held that was not UTF-8 comes back as it was.
#[derive(Clone)]
pub struct Text(pub Vec<u8>);

impl<'py> FromPyObject<'_, 'py> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(bytes) = object.cast::<PyBytes>() {
            return Ok(Text(bytes.as_bytes().to_vec()));
        }
        let text = object.cast::<PyString>()?;
        match text.to_cow() {
            Ok(text) => Ok(Text(text.into_owned().into())),
            Err(_) => text.call_method1("encode", ("utf-8", "surrogateescape"))?.extract(),
        }
    }
}

pub fn string<'py>(py: Python<'py>, text: &[u8]) -> Bound<'py, PyString> {
    // Checking is several times quicker than the lossy decoding, even of text that is all valid.
    match str::from_utf8(text) {
        Ok(text) => PyString::new(py, text),
        Err(_) => PyString::new(py, &String::from_utf8_lossy(text)),
    }
}

/// `plain` has its lists and ads evaluated. Undefined and errors are `None`; times are seconds.
#[inline]
pub fn to_python<'py>(py: Python<'py>, plain: Value<'_>) -> PyResult<Bound<'py, PyAny>> {
    match plain {
        Value::Bool(value) => value.into_bound_py_any(py),
        Value::Int(value) | Value::AbsTime { seconds: value, .. } => value.into_bound_py_any(py),
        Value::Real(value) | Value::RelTime(value) => value.into_bound_py_any(py),
        Value::Str(text) => Ok(string(py, text).into_any()),
        Value::List(items) => {
            let list = PyList::empty(py);
            items.iter().try_for_each(|&item| list.append(to_python(py, item)?))?;
            Ok(list.into_any())
        }
        Value::Map(members) => {
            let dict = PyDict::new(py);
            members
                .iter()
                .try_for_each(|&(name, value)| dict.set_item(string(py, name), to_python(py, value)?))?;
            Ok(dict.into_any())
        }
        _ => Ok(py.None().into_bound(py)),
    }
}

/// A Python value as a constant, which can never be taken for expression text.
pub fn to_constant(object: &Bound<'_, PyAny>) -> PyResult<Expr> {
    constant(object, 0)
}

fn constant(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Expr> {
    if depth > MAX_NESTING {
        return Err(PyValueError::new_err(format!("a value is nested more than {MAX_NESTING} deep")));
    }
    let scalar = |value| Ok(Expr::constant(value));
    if object.is_none() {
        scalar(Value::Undefined)
    } else if let Ok(value) = object.cast::<PyBool>() {
        scalar(Value::Bool(value.is_true()))
    } else if let Ok(Text(text)) = object.extract() {
        Ok(Expr::constant(Value::Str(&text)))
    } else if !object.is_instance_of::<PyFloat>()
        && object.hasattr("__index__")?
        && !object.hasattr("__len__")?
    {
        scalar(Value::Int(object.extract()?))
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        let mut ad = Ad::default();
        for item in mapping.items()? {
            let (Text(name), value) = item.extract()?;
            ad.insert(Name::new(name), constant(&value, depth + 1)?);
        }
        Ok(Expr::Ad(Box::new(ad)))
    } else if let Ok(items) = object.try_iter() {
        items.map(|item| constant(&item?, depth + 1)).collect::<PyResult<_>>().map(Expr::List)
    } else if object.hasattr("timestamp")? {
        scalar(Value::Real(object.call_method0("timestamp")?.extract()?))
    } else if let Ok(value) = object.extract() {
        scalar(Value::Real(value))
    } else {
        Err(PyTypeError::new_err(format!(
            "a {} cannot be a value in an expression",
            object.get_type().name()?
        )))
    }
}

/// Text with its control characters escaped, except those in `keep`.
#[pyfunction]
#[pyo3(signature = (text, keep = ""))]
pub fn printable(text: Text, keep: &str) -> String {
    let mut out = Vec::new();
    fastlog_core::output::text::printable(&text.0, &keep.chars().collect::<Vec<_>>(), &mut out);
    String::from_utf8_lossy(&out).into_owned()
}
