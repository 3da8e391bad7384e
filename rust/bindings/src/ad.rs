//! The native half of `fastlog.ClassAd`.

use std::sync::OnceLock;

use classad::{Arena, Attributes, Expr, Field, Name, Syntax};
use fastlog_core::output::rows::AD_LAYOUT;
use fastlog_core::query;
use jiff::tz::TimeZone;
use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::error::{FormatError, aborted, to_python};
use crate::stack::{Deep, with_room};
use crate::value::{self, Text, string, to_constant};

/// Most ads of a scan are asked for a few attributes, so one stays packed until it is wanted whole.
#[pyclass(frozen, module = "fastlog._core")]
pub struct Ad {
    packed: Box<[u8]>,
    parsed: OnceLock<Deep<classad::Ad>>,
    zone: TimeZone,
}

impl Ad {
    pub fn packed(row: &[u8], zone: &TimeZone) -> Ad {
        Ad { packed: row.into(), parsed: OnceLock::new(), zone: zone.clone() }
    }

    fn arena(&self) -> Arena {
        Arena::new(self.zone.clone())
    }

    fn parsed(&self) -> &classad::Ad {
        let copy = || classad::Ad::copy_of(&AD_LAYOUT.unpack(&self.packed), &self.arena());
        self.parsed.get_or_init(|| with_room(copy).into())
    }

    fn look<T>(&self, at: impl FnOnce(&dyn Attributes, &Arena) -> T) -> T {
        with_room(|| match self.parsed.get() {
            Some(parsed) => at(&**parsed, &self.arena()),
            None => at(&AD_LAYOUT.unpack(&self.packed), &self.arena()),
        })
    }
}

#[pymethods]
impl Ad {
    /// From long form, from new syntax in brackets, or from a mapping of values.
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Ad> {
        with_room(|| {
            let parsed = match source.extract::<Text>() {
                Ok(Text(text)) => match text.trim_ascii_start().starts_with(b"[") {
                    true => classad::parse(&text, Syntax::New),
                    false => classad::Ad::parse_long(&text).map(|ad| Expr::Ad(Box::new(ad))),
                }
                .map_err(|error| FormatError::new_err(format!("not a ClassAd: {error}")))?,
                Err(_) => to_constant(source)?,
            };
            match parsed {
                Expr::Ad(ad) => Ok(Ad {
                    packed: Box::default(),
                    parsed: Deep::from(*ad).into(),
                    zone: TimeZone::system(),
                }),
                _ => Err(PyTypeError::new_err("a ClassAd is made from its text or from a mapping")),
            }
        })
    }

    fn __len__(&self) -> usize {
        self.look(|ad, arena| ad.all(arena).len())
    }

    fn __contains__(&self, name: Text) -> bool {
        self.look(|ad, arena| ad.get(&Name::new(name.0), arena).is_some())
    }

    fn names<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, PyString>> {
        self.parsed().iter().map(|(name, _)| string(py, name.as_bytes())).collect()
    }

    fn value<'py>(&self, name: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.look(|ad, arena| {
            let plain = arena.field_plain(field(ad, name, arena)?, ad).map_err(aborted)?;
            value::to_python(name.py(), plain)
        })
    }

    fn expr(&self, name: &Bound<'_, PyAny>) -> PyResult<String> {
        self.look(|ad, arena| Ok(field(ad, name, arena)?.to_expr(arena).to_string()))
    }

    #[pyo3(signature = (expression, target = None))]
    fn eval<'py>(
        &self,
        py: Python<'py>,
        expression: Text,
        target: Option<&Ad>,
    ) -> PyResult<Bound<'py, PyAny>> {
        with_room(|| {
            let expr = query::parse(&expression.0).map_err(to_python)?;
            self.look(|ad, arena| {
                let value = match target {
                    Some(target) => arena.eval_against(&expr, self.parsed(), target.parsed()),
                    None => arena.eval(&expr, ad),
                };
                value::to_python(py, value.and_then(|value| arena.plain(value)).map_err(aborted)?)
            })
        })
    }

    fn matches(&self, other: &Ad) -> bool {
        with_room(|| self.arena().matches(self.parsed(), other.parsed()))
    }

    /// The whole ad in new syntax, which loses nothing.
    fn bracketed(&self) -> Vec<u8> {
        let mut text = Vec::new();
        with_room(|| self.parsed().write(Syntax::New, &mut text));
        text
    }
}

fn field<'a>(ad: &'a dyn Attributes, name: &Bound<'_, PyAny>, arena: &'a Arena) -> PyResult<Field<'a>> {
    let field = name.extract().ok().and_then(|Text(name)| ad.get(&Name::new(name), arena));
    field.ok_or_else(|| PyKeyError::new_err((name.clone().unbind(),)))
}
