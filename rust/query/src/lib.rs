//! A [`Plan`] says what is wanted; a [`Query`] is one execution of it.

pub mod aggregate;
pub mod cluster;
mod extend;
mod filter;
mod job_search;
mod key;
mod limit;
mod missing_fields;
pub mod order;
mod pipeline;
mod plan;
pub mod question;
mod registry;
mod resume;
pub mod schema;
mod select;
mod sort;
pub mod table;
pub mod time;
mod tracked;
pub mod usage;
mod view;

use std::sync::Arc;

use base::Result;
use classad::Name;
use engine::{Context, Report, Sink, Sources, Stream};
use format::Formats;
use input::Files;
use jobs::Wanted;
use missing_fields::MissingFields;
pub use pipeline::Relation;
pub use plan::{Column, Plan, SortKey, Step, parse};
use record::ScanRequest;
pub use registry::Registry;
use resume::Resumption;
pub use tracked::Tracked;

/// A column of a result.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnInfo {
    pub name: Name,
    /// Its numbers are epoch seconds.
    pub is_time: bool,
    /// The type that a view gives it, whatever its values.
    pub fixed_type: Option<jobs::ColumnType>,
}

impl ColumnInfo {
    /// The column of a record's own field.
    pub fn of_field(name: Name, is_time: bool) -> ColumnInfo {
        ColumnInfo { name, is_time, fixed_type: None }
    }
}

pub struct Query {
    files: Arc<Files>,
    result: Relation,
    missing_fields: Arc<MissingFields>,
    resumption: Option<Resumption>,
    tracked: Option<Arc<dyn Tracked>>,
}

/// What every way of running a plan begins with.
struct Prepared {
    context: Arc<Context>,
    files: Arc<Files>,
    steps: Vec<Step>,
    /// With the caller's own.
    all_steps: Vec<Step>,
    request: ScanRequest,
    wanted: Wanted,
    missing_fields: Arc<MissingFields>,
}

impl Prepared {
    fn new(plan: &Plan, own: &[Step]) -> Result<Prepared> {
        let context = Context::new(plan.threads, plan.zone.clone(), plan.strict);
        let steps = plan::arranged(&plan.steps);
        let all_steps = [&steps[..], own].concat();
        let (request, missing_fields) = (plan::request(&all_steps), Arc::new(MissingFields::new(&all_steps)));
        let mut wanted = Wanted::new(plan.view, &request, plan.site, plan.registry.schedulers);
        wanted.job_numbers = job_search::numbers(&wanted, &steps);
        let files = plan.files(wanted.request(&request))?;
        Ok(Prepared { context, files, steps, all_steps, request, wanted, missing_fields })
    }

    /// The view's rows, made ready for the steps.
    fn with_field_search(&self, rows: Relation) -> Relation {
        rows.knowing(&self.files.formats)
            .searched_for(self.missing_fields.clone())
            .naming(&self.request.names)
    }
}

impl Query {
    /// Checks the plan and finds the files. Nothing is read yet, unless by a cluster.
    pub fn new(plan: &Plan) -> Result<Query> {
        Query::feeding(plan, &[])
    }

    /// `own` are steps that the caller's sinks carry out themselves. They only say which fields are needed.
    pub fn feeding(plan: &Plan, own: &[Step]) -> Result<Query> {
        let prepared = Prepared::new(plan, own)?;
        question::settle(plan, &prepared.files, &prepared.missing_fields)?;
        let mut resumption = Resumption::new(plan, &prepared.files)?;
        let result = if let Some(cluster) = &plan.cluster {
            cluster::gather(&**cluster, plan, own, &prepared)?
        } else {
            let records: Arc<dyn Sources> = match &resumption {
                Some(resumption) => resumption.records.clone(),
                None => prepared.files.clone(),
            };
            let rows = match &plan.tracked {
                Some(tracked) => tracked::rows(tracked, &prepared.wanted, &prepared.context),
                None if resumption.is_none() && !prepared.wanted.job_numbers.is_empty() => {
                    job_search::apply(&prepared.wanted, &prepared.files, &prepared.context)
                }
                None => view::apply(&prepared.wanted, Relation::of(prepared.context.clone(), records)),
            };
            if let Some(resumption) = &mut resumption {
                resumption.follow(&rows, &prepared.steps)?;
            }
            prepared.with_field_search(rows).then(&prepared.steps)?
        };
        Ok(Query {
            files: prepared.files,
            result,
            missing_fields: prepared.missing_fields,
            resumption,
            tracked: plan.tracked.clone(),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.result.context
    }

    pub fn formats(&self) -> &Formats {
        &self.files.formats
    }

    /// The columns, unless each row has whatever fields its record has.
    pub fn column_infos(&self) -> Option<&[ColumnInfo]> {
        self.result.infos.as_deref()
    }

    /// Whether the numbers in a column of the result are epoch seconds.
    pub fn is_time(&self, column: &Name) -> bool {
        self.result.column_info(column, &classad::Expr::Attr(column.clone())).is_time
    }

    /// Whether the plan chose the columns, rather than giving all that a record or a view has.
    pub fn has_chosen_columns(&self) -> bool {
        self.result.closed
    }

    /// Passes the result's rows to one sink on each worker.
    pub fn run<S: Sink>(&self, sink: impl Fn() -> S + Send + Sync + 'static) -> Stream<S::Output> {
        self.result.run(sink)
    }

    /// The stored size of the input, if it is known in advance.
    pub fn total_bytes(&self) -> Option<u64> {
        self.files.total_bytes()
    }

    /// Whether the file at `path` is part of the input, and so must not be overwritten.
    pub fn reads(&self, path: &std::path::Path) -> bool {
        self.files.includes(path) || self.tracked.as_ref().is_some_and(|tracked| tracked.includes(path))
    }

    /// Those who can read all of the input, and so may read an output at `output`.
    pub fn readers(&self, output: &std::path::Path) -> base::draft::Readers {
        self.tracked.as_ref().map_or_else(|| self.files.readers(output), |tracked| tracked.readers(output))
    }

    /// What the user should be told about the input read so far.
    pub fn report(&self) -> Report {
        let mut report = self.context().report.get();
        report.other_notices.extend(self.missing_fields.notices());
        report
    }
}
