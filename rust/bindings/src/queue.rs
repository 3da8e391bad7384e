//! `fastlog q`: its listings and its analysis.

use fastlog_core::query::Step;
use fastlog_dropins::condor::Selection;
use fastlog_dropins::{analysis, queue};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::condor::{RequestSpec, constraint, shown, unknown};
use crate::error::to_python;
use crate::plan::PlanSpec;
use crate::query::{ByteStream, Query};
use crate::stack::{Deep, with_room};
use crate::value::Text;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Queue>()
}

/// A `fastlog.cli.q.options.Options`.
#[derive(FromPyObject)]
struct QueueSpec<'py> {
    request: RequestSpec<'py>,
    view: String,
    clock: String,
    totals: bool,
    dag: bool,
    partial: bool,
    width: Option<usize>,
    wide: bool,
    title: Text,
    terminal: bool,
}

/// A `fastlog.cli.q.analysis.Analysis`.
#[derive(FromPyObject)]
struct AnalysisSpec {
    better: bool,
    summary: bool,
    reverse: bool,
    verbose: bool,
    only_machine: Option<Text>,
    width: usize,
}

#[pyclass(frozen, module = "fastlog._core")]
struct Queue {
    listing: Deep<queue::Listing>,
    selection: Deep<Selection>,
    source: Vec<u8>,
    terminal: bool,
}

#[pymethods]
impl Queue {
    #[new]
    fn new(spec: QueueSpec<'_>) -> PyResult<Queue> {
        with_room(|| {
            use queue::{Clock, View};
            let options = queue::Options {
                view: match spec.view.as_str() {
                    "batches" => View::Batches,
                    "jobs" => View::Jobs,
                    "dag" => View::Dag,
                    "held" => View::Held,
                    "running" => View::Running,
                    "idle" => View::Idle,
                    other => return unknown(other),
                },
                clock: match spec.clock.as_str() {
                    "last_run" => Clock::LastRun,
                    "all_runs" => Clock::AllRuns,
                    "cpu" => Clock::Cpu,
                    other => return unknown(other),
                },
                totals_only: spec.totals,
                dag: spec.dag,
                width: spec.width,
                wide: spec.wide,
                partial: spec.partial,
                source: spec.title.0.clone(),
            };
            let listing = queue::Listing::new(options, &spec.request.directives()?).map_err(to_python)?;
            let selection = listing.widened(spec.request.selection()?);
            Ok(Queue {
                listing: listing.into(),
                selection: selection.into(),
                source: spec.title.0,
                terminal: spec.terminal,
            })
        })
    }

    fn constraint<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        constraint(py, &self.selection)
    }

    /// The selected jobs of a plan, before any steps of its own.
    #[pyo3(signature = (plan, progress = None))]
    fn jobs(&self, py: Python<'_>, plan: PlanSpec<'_>, progress: Option<Py<PyAny>>) -> PyResult<Query> {
        with_room(|| {
            let mut plan = plan.build()?;
            plan.steps.splice(..0, self.selection.filter().map(Step::Guard));
            Query::of(py, &plan, progress)
        })
    }

    fn list(&self, py: Python<'_>, jobs: &Query) -> PyResult<ByteStream> {
        let text = jobs.detached(py, |wait| self.listing.clone().print(&jobs.core, wait));
        Ok(shown(jobs, text?, self.terminal))
    }

    fn analyze(
        &self,
        py: Python<'_>,
        jobs: &Query,
        slots: &Query,
        spec: AnalysisSpec,
    ) -> PyResult<ByteStream> {
        let AnalysisSpec { better, summary, reverse, verbose, only_machine, width } = spec;
        let machine = only_machine.map(|machine| machine.0);
        let options = analysis::Options { better, summary, reverse, verbose, machine, width };
        let text = slots
            .detached(py, |wait| analysis::analyze(&jobs.core, &slots.core, &self.source, &options, wait));
        Ok(shown(jobs, text?, self.terminal))
    }
}
