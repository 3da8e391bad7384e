//! A plan from the plain data of `fastlog._plan`.

use std::path::PathBuf;
use std::sync::Arc;

use classad::{Expr, Name};
use fastlog_core::format::one_of;
use fastlog_core::input::{Location, ReadOptions};
use fastlog_core::jobs::{Site, View};
use fastlog_core::query::cluster::Task;
use fastlog_core::query::question::{Question, Typed};
use fastlog_core::query::usage::{Period, Usage};
use fastlog_core::query::{self, Plan, Step, time};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::checkpoint::Checkpoint;
use crate::cluster::Remote;
use crate::error::{QueryError, to_python};
use crate::stack::with_room;
use crate::tracker::TrackedRecords;
use crate::value::{Text, to_constant};

pub struct PlanSpec<'py> {
    whole: Bound<'py, PyAny>,
    items: Items<'py>,
}

impl<'py> FromPyObject<'_, 'py> for PlanSpec<'py> {
    type Error = PyErr;

    fn extract(plan: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(PlanSpec { whole: plan.to_owned(), items: plan.extract()? })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Items<'py> {
    sources: Vec<Bound<'py, PyAny>>,
    view: String,
    steps: Vec<StepSpec<'py>>,
    #[pyo3(item("type"))]
    kind: Option<String>,
    since: Option<String>,
    until: Option<String>,
    tz: Option<String>,
    year: Option<i64>,
    gpu_requests: Option<String>,
    threads: Option<i64>,
    strict: bool,
    #[pyo3(default)]
    keep_going: bool,
    #[pyo3(default)]
    chunk_bytes: Option<usize>,
    #[pyo3(default)]
    checkpoint: Option<Bound<'py, PyAny>>,
    #[pyo3(default)]
    cluster: Option<Bound<'py, PyAny>>,
    #[pyo3(default)]
    tracked: Option<Bound<'py, TrackedRecords>>,
    /// The part of the input that a worker has.
    #[pyo3(default)]
    task: Option<Bound<'py, PyBytes>>,
}

/// The kind of step, its arguments, and the values bound to names in its expressions.
#[derive(FromPyObject)]
struct StepSpec<'py>(String, Bound<'py, PyAny>, Bound<'py, PyDict>);

fn invalid<T>(message: impl Into<String>) -> PyResult<T> {
    Err(QueryError::new_err(message.into()))
}

impl PlanSpec<'_> {
    /// For a caller that would not move a checkpoint.
    pub fn build(&self) -> PyResult<Plan> {
        match self.items.checkpoint {
            Some(_) => invalid("only the rows of a scan can be read with a checkpoint"),
            None => Ok(self.resume()?.0),
        }
    }

    /// For a worker, which reads the dates in expressions as its coordinator does.
    pub fn build_for(&self, task: &Task) -> PyResult<Plan> {
        self.items.build(Some(task))
    }

    /// The plan, and its checkpoint, which is locked from now on.
    pub fn resume(&self) -> PyResult<(Plan, Option<Checkpoint>)> {
        let task = self
            .items
            .task
            .as_ref()
            .map(|task| Task::load(task.as_bytes()))
            .transpose()
            .map_err(to_python)?;
        let mut plan = self.items.build(task.as_ref())?;
        task.iter().try_for_each(|task| task.apply(&mut plan)).map_err(to_python)?;
        if let Some(cluster) = self.items.cluster.clone() {
            plan.cluster =
                Some(Arc::new(Remote { cluster: cluster.unbind(), plan: self.whole.clone().unbind() }));
        }
        let checkpoint = self.items.checkpoint.as_ref().map(Checkpoint::of).transpose()?;
        checkpoint.iter().for_each(|checkpoint| checkpoint.resume(&mut plan.read));
        Ok((plan, checkpoint))
    }
}

impl Items<'_> {
    fn build(&self, task: Option<&Task>) -> PyResult<Plan> {
        let registry = fastlog_core::registry();
        let zone = task.map_or_else(|| time::zone(self.tz.as_deref()), Task::zone).map_err(to_python)?;
        let instant = |text: &Option<String>| {
            text.as_ref().map(|text| time::instant(text, &zone)).transpose().map_err(to_python)
        };
        let Some(view) = View::named(&self.view) else {
            return invalid(format!("there is no view {:?}; use records, jobs, runs or nodes", self.view));
        };
        let mut steps = time::window(&registry.formats, view, instant(&self.since)?, instant(&self.until)?)
            .map_err(to_python)?;
        let mut question = Question::new(view, zone.clone(), &registry.formats);
        self.steps.iter().try_for_each(|step| step.add_to(&mut question))?;
        let (asked, doubts) = question.finish().map_err(to_python)?;
        steps.extend(asked);
        let kind = self.kind.as_ref().map(|name| {
            registry.formats.kind_named(name.as_bytes()).ok_or_else(|| {
                QueryError::new_err(format!("there is no type {name:?}; use {}", one_of(&record_types())))
            })
        });
        let kind = kind.transpose()?;
        let gpus_per_slot = match self.gpu_requests.as_deref() {
            None => None,
            Some("per-slot") => Some(true),
            Some("per-job") => Some(false),
            Some(other) => return invalid(format!("GPU requests are per-job or per-slot, not {other:?}")),
        };
        if self.year.is_some_and(|year| !(1970..=9000).contains(&year)) {
            return invalid("the year must be from 1970 to 9000");
        }
        if self.threads.is_some_and(|threads| !(1..=1024).contains(&threads)) {
            return invalid("threads must be from 1 to 1024");
        }
        if self.checkpoint.is_some() && self.until.is_some() {
            return invalid(
                "until cannot be used with a checkpoint or when following: the later records would be marked as read",
            );
        }
        let mut read =
            ReadOptions { kind, year: self.year.map(|year| year as i16), ..ReadOptions::default() };
        read.keep_going = self.keep_going;
        read.chunk_bytes = self.chunk_bytes.unwrap_or(read.chunk_bytes).max(1);
        let locations = self.sources.iter().map(location).collect::<PyResult<_>>()?;
        Ok(Plan {
            registry,
            locations,
            read,
            view,
            site: Site { gpus_per_slot },
            steps,
            doubts,
            zone,
            threads: self.threads.map(|threads| threads as usize),
            strict: self.strict,
            cluster: None,
            tracked: self.tracked.as_ref().map(|records| records.get().0.clone() as _),
        })
    }
}

fn location(source: &Bound<'_, PyAny>) -> PyResult<Location> {
    if let Ok(bytes) = source.cast::<PyBytes>() {
        return Ok(Location::Bytes(bytes.as_bytes().into()));
    }
    if let Some(path) = source.getattr_opt(pyo3::intern!(source.py(), "saved_at"))? {
        return Ok(Location::Saved(path.extract()?));
    }
    let path: PathBuf = source.extract()?;
    Ok(if path.as_os_str() == "-" { Location::Stdin } else { Location::Path(path) })
}

impl StepSpec<'_> {
    fn add_to(&self, question: &mut Question) -> PyResult<()> {
        let StepSpec(kind, arguments, values) = self;
        let value = |(name, value): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
            Ok((Name::new(name.extract::<Text>()?.0), to_constant(&value)?))
        };
        let values = &values.iter().map(value).collect::<PyResult<Vec<(Name, Expr)>>>()?;
        let added = match kind.as_str() {
            "where" => question.filter(Typed { text: &arguments.extract::<Text>()?.0, values }),
            // A drop-in's condition, which has HTCondor's meaning.
            "guard" => {
                let condition = Typed { text: &arguments.extract::<Text>()?.0, values };
                query::parse(condition.text)
                    .and_then(|expr| question.step(Step::Guard(condition.bind(&expr))))
            }
            "select" => question.select(&columns(&arguments.extract::<Vec<_>>()?)),
            "with_columns" => question.extend(&columns(&arguments.extract::<Vec<_>>()?)),
            "usage" => arguments.extract::<UsageSpec>()?.add_to(question),
            "group" => {
                let (keys, aggregates): (Vec<_>, Vec<_>) = arguments.extract()?;
                question.group(&columns(&keys), &columns(&aggregates))
            }
            "sort" => {
                let keys: Vec<(Text, bool)> = arguments.extract()?;
                question
                    .sort(&keys.iter().map(|(key, descending)| (typed(key), *descending)).collect::<Vec<_>>())
            }
            "limit" => {
                question.limit(arguments.extract()?);
                Ok(())
            }
            other => return invalid(format!("there is no step {other:?}")),
        };
        added.map_err(to_python)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct UsageSpec {
    keys: Vec<(Text, Text)>,
    per: Option<String>,
    since: Option<f64>,
    until: Option<f64>,
    rates: Vec<(String, f64)>,
    capacity: Option<f64>,
}

impl UsageSpec {
    fn add_to(&self, question: &mut Question) -> fastlog_core::Result<()> {
        let mut usage = Usage::new(&self.rates)?;
        usage.period = self.per.as_deref().map(Period::named).transpose()?;
        (usage.since, usage.until, usage.capacity) = (self.since, self.until, self.capacity);
        question.usage(&columns(&self.keys), usage)
    }
}

/// An expression with no bound names.
pub fn typed(text: &Text) -> Typed<'_> {
    Typed { text: &text.0, values: &[] }
}

pub fn columns(named: &[(Text, Text)]) -> Vec<(Name, Typed<'_>)> {
    named.iter().map(|(name, text)| (Name::new(&name.0), typed(text))).collect()
}

/// The names that `type` takes.
#[pyfunction]
pub fn record_types() -> Vec<&'static str> {
    fastlog_core::registry().formats.kinds().iter().map(|kind| kind.0.name).collect()
}

/// Raises now what the plan's options and steps would raise when it is run.
#[pyfunction]
pub fn check(plan: PlanSpec<'_>) -> PyResult<()> {
    with_room(|| plan.items.build(None).map(drop))
}
