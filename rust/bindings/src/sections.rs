//! Several groupings from one pass, for reports and plots.

use classad::{Arena, Attributes, Field};
use fastlog_core::query;
use fastlog_core::query::aggregate::{Grouped, Section};
use fastlog_core::query::question::Question;
use fastlog_core::query::table::MemoryTable;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::{aborted, detached, raised, to_python};
use crate::plan::{PlanSpec, columns, typed};
use crate::query::Query;
use crate::stack::with_room;
use crate::value::{self, Text};

/// A condition, and the names and expressions of the keys and of the aggregates.
#[derive(FromPyObject)]
pub struct SectionSpec(Option<Text>, Vec<(Text, Text)>, Vec<(Text, Text)>);

impl SectionSpec {
    fn build(&self, question: &mut Question) -> fastlog_core::Result<Section> {
        let SectionSpec(condition, keys, aggregates) = self;
        question.section(condition.as_ref().map(typed), &columns(keys), &columns(aggregates))
    }
}

/// Reads the plan's rows once. Returns the query, for its notices, and each section's groups.
#[pyfunction]
pub fn sections(
    py: Python<'_>,
    plan: PlanSpec<'_>,
    sections: Vec<SectionSpec>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Query, Vec<Groups>)> {
    with_room(|| {
        let mut plan = plan.build()?;
        let mut question = Question::new(plan.view, plan.zone.clone(), &plan.registry.formats);
        let sections = sections.iter().map(|section| section.build(&mut question));
        let sections: Vec<_> = sections.collect::<Result<_, _>>().map_err(to_python)?;
        plan.doubts.extend(question.finish().map_err(to_python)?.1);
        let needs = Section::needs(&sections);
        let core = detached(py, || query::Query::feeding(&plan, &[needs]))?;
        let query = Query::around(core, progress);
        let tables = query.detached(py, |wait| query.core.sections(&sections, wait))?;
        let answers = tables.into_iter().map(|(infos, groups)| Groups {
            is_time: infos.iter().map(|info| info.is_time).collect(),
            groups,
        });
        Ok((query, answers.collect()))
    })
}

/// A section's groups in key order.
#[pyclass(frozen, module = "fastlog._core")]
pub struct Groups {
    /// For each key and then each aggregate.
    #[pyo3(get)]
    is_time: Vec<bool>,
    groups: Grouped,
}

#[pymethods]
impl Groups {
    fn __len__(&self) -> usize {
        self.groups.rows()
    }

    /// A list for each key and then each aggregate, of the groups from `start` up to `stop`.
    fn columns<'py>(&self, py: Python<'py>, start: usize, stop: usize) -> PyResult<Vec<Bound<'py, PyList>>> {
        with_room(|| {
            let columns: Vec<_> = self.is_time.iter().map(|_| PyList::empty(py)).collect();
            let mut arena = Arena::default();
            for index in start..stop.min(self.groups.rows()) {
                let append = |group: &dyn Attributes| {
                    columns.iter().zip(group.all(&arena)).try_for_each(|(column, &(_, field))| {
                        let plain = match field {
                            Field::Value(plain) => plain,
                            text => arena.field_plain(text, group).map_err(aborted)?,
                        };
                        column.append(value::to_python(py, plain)?)
                    })
                };
                self.groups.row(index, &mut |group| append(group).map_err(raised)).map_err(to_python)?;
                arena.reset();
            }
            Ok(columns)
        })
    }
}
