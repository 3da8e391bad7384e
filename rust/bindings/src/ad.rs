//! The native half of `fastlog.ClassAd`.

use classad::{Arena, Expr, Name, Syntax};
use fastlog_core::query;
use jiff::tz::TimeZone;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::error::{FormatError, aborted, to_python};
use crate::value::{self, Text, string, to_constant};

#[pyclass(frozen, module = "fastlog._core")]
pub struct Ad {
    pub ad: classad::Ad,
    pub zone: TimeZone,
}

#[pymethods]
impl Ad {
    /// From long form, from new syntax in brackets, or from a mapping of values.
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Ad> {
        let parsed = match source.extract::<Text>() {
            Ok(Text(text)) => match text.trim_ascii_start().starts_with(b"[") {
                true => classad::parse(&text, Syntax::New),
                false => classad::Ad::parse_long(&text).map(|ad| Expr::Ad(Box::new(ad))),
            }
            .map_err(|error| FormatError::new_err(format!("not a ClassAd: {error}")))?,
            Err(_) => to_constant(source)?,
        };
        match parsed {
            Expr::Ad(ad) => Ok(Ad { ad: *ad, zone: TimeZone::system() }),
            _ => Err(PyTypeError::new_err("a ClassAd is made from its text or from a mapping")),
        }
    }

    fn __len__(&self) -> usize {
        self.ad.len()
    }

    fn __contains__(&self, name: Text) -> bool {
        self.ad.expr_named(&name.0).is_some()
    }

    fn names<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, PyString>> {
        self.ad.iter().map(|(name, _)| string(py, name.as_bytes())).collect()
    }

    fn value<'py>(&self, py: Python<'py>, name: Text) -> PyResult<Bound<'py, PyAny>> {
        let (arena, attribute) = (Arena::new(self.zone.clone()), Expr::Attr(Name::new(name.0)));
        value::to_python(py, arena.eval_plain(&attribute, &self.ad).map_err(aborted)?)
    }

    #[pyo3(signature = (expression, target = None))]
    fn eval<'py>(
        &self,
        py: Python<'py>,
        expression: Text,
        target: Option<&Ad>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (arena, expr) = (Arena::new(self.zone.clone()), query::parse(&expression.0).map_err(to_python)?);
        let value = match target {
            Some(target) => arena.eval_against(&expr, &self.ad, &target.ad),
            None => arena.eval(&expr, &self.ad),
        };
        value::to_python(py, value.and_then(|value| arena.plain(value)).map_err(aborted)?)
    }

    fn expr(&self, name: Text) -> Option<String> {
        self.ad.expr_named(&name.0).map(Expr::to_string)
    }

    fn matches(&self, other: &Ad) -> bool {
        Arena::new(self.zone.clone()).matches(&self.ad, &other.ad)
    }

    /// The whole ad in new syntax, which loses nothing.
    fn bracketed(&self) -> Vec<u8> {
        let mut text = Vec::new();
        self.ad.write(Syntax::New, &mut text);
        text
    }
}
