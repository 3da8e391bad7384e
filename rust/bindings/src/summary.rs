//! What reports and plots need: several groupings from one pass, and local time.

use classad::{Ad, Arena, Attributes, Field, Name};
use fastlog_core::Error;
use fastlog_core::query::aggregate::{Grouped, Grouping, Measure, Section};
use fastlog_core::query::table::Table;
use fastlog_core::query::{self, Column, time};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::error::{aborted, to_python};
use crate::plan::PlanSpec;
use crate::query::Query;
use crate::value::{self, Text};

/// A condition, and the names and expressions of the keys and of the aggregates.
#[derive(FromPyObject)]
struct SectionSpec(Option<Text>, Vec<(Text, Text)>, Vec<(Text, Text)>);

impl SectionSpec {
    fn build(&self) -> fastlog_core::Result<Section> {
        let SectionSpec(condition, keys, measures) = self;
        let key = |(name, text): &(Text, Text)| {
            Ok(Column { name: Name::new(&name.0), expr: query::parse(&text.0)? })
        };
        let measure = |(name, text): &(Text, Text)| Measure::new(Name::new(&name.0), &query::parse(&text.0)?);
        Ok(Section {
            condition: condition.as_ref().map(|text| query::parse(&text.0)).transpose()?,
            grouping: Grouping {
                keys: keys.iter().map(key).collect::<Result<_, Error>>()?,
                measures: measures.iter().map(measure).collect::<Result<_, _>>()?,
            },
        })
    }
}

/// Which columns hold times, and the rows.
type Answer = (Vec<bool>, Tuples);

/// Reads the plan's rows once. Returns the query, for its notices, and each section's answer.
#[pyfunction]
fn sections(
    py: Python<'_>,
    plan: PlanSpec<'_>,
    sections: Vec<SectionSpec>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Query, Vec<Answer>)> {
    let sections: Vec<_> =
        sections.iter().map(SectionSpec::build).collect::<Result<_, _>>().map_err(to_python)?;
    let (plan, needs) = (plan.build()?, Section::needs(&sections));
    let core = py.detach(|| Error::catching(|| query::Query::feeding(&plan, &[needs]))).map_err(to_python)?;
    let query = Query::around(core, progress);
    let tables = query.detached(py, |wait| query.core.sections(&sections, wait))?;
    let answers = tables
        .into_iter()
        .map(|(headings, groups)| (headings.iter().map(|heading| heading.is_time).collect(), Tuples(groups)));
    Ok((query, answers.collect()))
}

/// A section's groups, as a sequence of tuples. Each is made when it is asked for, which saves memory.
#[pyclass(frozen, sequence, module = "fastlog._core")]
struct Tuples(Grouped);

#[pymethods]
impl Tuples {
    fn __len__(&self) -> usize {
        self.0.rows()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyTuple>> {
        let (arena, mut tuple) = (Arena::default(), None);
        let mut convert = |group: &dyn Attributes| {
            let cells = group.all(&arena).iter().map(|&(_, field)| match field {
                Field::Value(plain) => value::to_python(py, plain),
                text => value::to_python(py, arena.field_plain(text, group).map_err(aborted)?),
            });
            tuple = Some(cells.collect::<PyResult<Vec<_>>>().and_then(|cells| PyTuple::new(py, cells)));
            Ok(())
        };
        if index < self.0.rows() {
            self.0.row(index, &mut convert).map_err(to_python)?;
        }
        tuple.unwrap_or_else(|| Err(PyIndexError::new_err("there is no such group")))
    }
}

/// The clocks of one time zone, as the engine reads them.
#[pyclass(frozen, module = "fastlog._core")]
struct Clock(TimeZone);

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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Clock>()?;
    module.add_function(wrap_pyfunction!(sections, module)?)
}
