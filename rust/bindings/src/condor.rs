//! `fastlog history`, and the options that it shares with `fastlog q`.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};

use fastlog_core::output;
use fastlog_core::query::parse;
use fastlog_dropins::condor::ads::AdSyntax;
use fastlog_dropins::condor::history::{self, DefaultTable, Since};
use fastlog_dropins::condor::{Copied, Directive, Selection, Selector, userlog};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{QueryError, to_python};
use crate::plan::PlanSpec;
use crate::query::{ByteStream, Query};
use crate::stack::{Deep, with_room};
use crate::value::Text;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<History>()?;
    module.add_function(wrap_pyfunction!(userlog_ads, module)?)
}

/// A kind of thing, and its arguments.
type Tagged<'py> = (String, Bound<'py, PyAny>);

pub fn unknown<T>(kind: &str) -> PyResult<T> {
    Err(QueryError::new_err(format!("there is no {kind:?} among the options")))
}

/// `terminal` says that a person is reading.
pub fn shown(query: &Query, text: Box<dyn output::ByteStream>, terminal: bool) -> ByteStream {
    query.blocks(if terminal { fastlog_dropins::printable(text) } else { text })
}

/// The selectors and constraints as one expression, for the site's own tool.
pub fn constraint<'py>(py: Python<'py>, selection: &Selection) -> PyResult<Option<Bound<'py, PyBytes>>> {
    with_room(|| Ok(selection.constraint_text().map_err(to_python)?.map(|text| PyBytes::new(py, &text))))
}

fn bytes(text: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    Ok(text.extract::<Text>()?.0)
}

fn expression(text: &Bound<'_, PyAny>) -> PyResult<classad::Expr> {
    parse(&bytes(text)?).map_err(to_python)
}

/// A `fastlog.cli.condor.request.Request`.
#[derive(FromPyObject)]
pub struct RequestSpec<'py> {
    selectors: Vec<Tagged<'py>>,
    constraints: Vec<Bound<'py, PyAny>>,
    directives: Vec<Tagged<'py>>,
}

impl RequestSpec<'_> {
    pub fn selection(&self) -> PyResult<Selection> {
        Ok(Selection {
            selectors: self.selectors.iter().map(selector).collect::<PyResult<_>>()?,
            constraints: self.constraints.iter().map(expression).collect::<PyResult<_>>()?,
        })
    }

    pub fn directives(&self) -> PyResult<Vec<Directive>> {
        self.directives.iter().map(directive).collect()
    }
}

fn selector((kind, value): &Tagged<'_>) -> PyResult<Selector> {
    Ok(match kind.as_str() {
        "cluster" => Selector::Cluster(value.extract()?),
        "job" => value.extract().map(|(cluster, proc)| Selector::Job(cluster, proc))?,
        "dag" => Selector::Dag(value.extract()?),
        "owner" => Selector::Owner(bytes(value)?),
        "batch_id" => Selector::BatchId(bytes(value)?),
        "batch_name" => Selector::BatchName(bytes(value)?),
        other => return unknown(other),
    })
}

fn directive((kind, value): &Tagged<'_>) -> PyResult<Directive> {
    Ok(match kind.as_str() {
        "format" => {
            let (Text(printf), Text(expression)) = value.extract()?;
            Directive::Format { printf, expression }
        }
        "autoformat" => {
            let (Text(flags), expressions): (_, Vec<Text>) = value.extract()?;
            Directive::Autoformat { flags, expressions: expressions.into_iter().map(|text| text.0).collect() }
        }
        "print_format" => {
            let (Text(path), Text(text)) = value.extract()?;
            Directive::PrintFormat { path: String::from_utf8_lossy(&path).into_owned(), text }
        }
        "attributes" => Directive::Attributes(bytes(value)?),
        "line_width" => Directive::LineWidth(value.extract()?),
        "syntax" => Directive::Syntax(match value.extract::<String>()?.as_str() {
            "long" => AdSyntax::Long,
            "new" => AdSyntax::New,
            "json" => AdSyntax::Json,
            "jsonl" => AdSyntax::JsonLines,
            "xml" => AdSyntax::Xml,
            other => return unknown(other),
        }),
        other => return unknown(other),
    })
}

/// The job ads of a query that reads events, in long form.
#[pyfunction]
fn userlog_ads(py: Python<'_>, query: &Query) -> PyResult<ByteStream> {
    Ok(query.blocks(query.detached(py, |wait| userlog::ads(&query.core, wait))?))
}

/// A `fastlog.cli.history.options.Options`.
#[derive(FromPyObject)]
struct HistorySpec<'py> {
    request: RequestSpec<'py>,
    default_table: String,
    record_types: Vec<Text>,
    backwards: bool,
    since: Option<Tagged<'py>>,
    limit: Option<u64>,
    scan_limit: Option<u64>,
}

#[pyclass(frozen, module = "fastlog._core")]
struct History {
    history: Deep<history::History>,
    copies: Mutex<Option<Receiver<Copied>>>,
}

#[pymethods]
impl History {
    #[new]
    fn new(options: HistorySpec<'_>) -> PyResult<History> {
        with_room(|| {
            let since = |since: &Tagged<'_>| match since.0.as_str() {
                "condition" => expression(&since.1).map(Since::Condition),
                "completed" => expression(&since.1).map(Since::Completed),
                _ => selector(since).map(Since::Job),
            };
            let history = history::History::new(history::Options {
                selection: options.request.selection()?,
                directives: options.request.directives()?,
                default_table: match options.default_table.as_str() {
                    "jobs" => DefaultTable::Jobs,
                    "narrow_jobs" => DefaultTable::NarrowJobs,
                    "daemons" => DefaultTable::Daemons,
                    other => return unknown(other),
                },
                record_types: options.record_types.into_iter().map(|name| name.0).collect(),
                backwards: options.backwards,
                since: options.since.as_ref().map(since).transpose()?,
                limit: options.limit,
                scan_limit: options.scan_limit,
            });
            Ok(History { history: history.map_err(to_python)?.into(), copies: Mutex::default() })
        })
    }

    fn constraint<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        constraint(py, &self.history.selection)
    }

    fn selects_all(&self) -> bool {
        with_room(|| self.history.selection.filter().is_none())
    }

    #[pyo3(signature = (plan, terminal, copying = false, progress = None))]
    fn list(
        &self,
        py: Python<'_>,
        plan: PlanSpec<'_>,
        terminal: bool,
        copying: bool,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<ByteStream> {
        with_room(|| {
            let query = Query::of(py, &self.history.plan(plan.build()?), progress)?;
            let (sender, receiver) = copying.then(mpsc::channel).unzip();
            *self.copies.lock().unwrap_or_else(PoisonError::into_inner) = receiver;
            Ok(shown(&query, Box::new(self.history.list(&query.core, sender)), terminal))
        })
    }

    /// The query of the events that the selected jobs have in a log.
    fn events(&self, py: Python<'_>, plan: PlanSpec<'_>, progress: Option<Py<PyAny>>) -> PyResult<Query> {
        with_room(|| Query::of(py, &self.history.events_plan(plan.build()?), progress))
    }

    /// The ads listed since the last call, in runs of a count and their text.
    fn copies<'py>(&self, py: Python<'py>) -> Vec<(usize, Bound<'py, PyBytes>)> {
        let copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        copies.iter().flat_map(Receiver::try_iter).map(|run| (run.ads, PyBytes::new(py, &run.text))).collect()
    }
}
