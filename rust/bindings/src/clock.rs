//! Local time, for reports and plots.

use classad::{Ad, Arena};
use fastlog_core::query::{self, time};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pyo3::prelude::*;

use crate::error::{aborted, to_python};
use crate::value;

/// The clocks of one time zone, as the engine reads them.
#[pyclass(frozen, module = "fastlog._core")]
pub struct Clock(TimeZone);

#[pymethods]
impl Clock {
    #[new]
    fn new(zone: Option<&str>) -> PyResult<Clock> {
        time::zone(zone).map(Clock).map_err(to_python)
    }

    /// `pattern` is that of `strftime`. A time outside the calendar stays a number.
    fn format(&self, seconds: f64, pattern: &str) -> String {
        let local =
            Timestamp::from_second(seconds.floor() as i64).map(|time| time.to_zoned_datetime(self.0.clone()));
        local
            .and_then(|local| jiff::fmt::strtime::format(pattern, &local))
            .unwrap_or_else(|_| seconds.to_string())
    }

    /// Epoch seconds from what `--since` takes.
    fn instant(&self, text: &str) -> PyResult<f64> {
        time::instant(text, &self.0).map_err(to_python)
    }

    /// When the `hour`, `day`, `week` or `month` of a time began.
    fn start<'py>(&self, py: Python<'py>, period: &str, seconds: i64) -> PyResult<Bound<'py, PyAny>> {
        let call = query::parse(format!("{period}({seconds})").as_bytes()).map_err(to_python)?;
        value::to_python(py, Arena::new(self.0.clone()).eval(&call, &Ad::default()).map_err(aborted)?)
    }
}
