//! Builds only the jobs that a query asks for by id, from their own records.
//!
//! A job's row may depend on other jobs' records: one that is running counts up to its log's last event. So the
//! scheduler is shown what was found, and if that is not enough, the input is read again in full.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use base::Result;
use classad::{BinaryOp, Expr, Name, UnaryOp, Value};
use engine::{Context, Stream, Wait};
use input::Files;
use jobs::{Extract, Supply, View, Wanted};

use super::select::SOURCE_FILE;
use super::{Relation, Step, plan, view};

/// More than these are not worth holding, or writing a condition for.
const MAX_UPDATES: usize = 200_000;
const MAX_NUMBERS: usize = 64;

/// The job numbers to which the first filters keep a view's rows. Empty if they do not.
pub fn numbers(wanted: &Wanted, steps: &[Step]) -> Vec<u32> {
    let filters = steps.iter().map_while(|step| match step {
        Step::Filter(condition) | Step::Guard(condition) => Some(condition.conjuncts()),
        _ => None,
    });
    let conjuncts: Vec<_> = filters.flatten().collect();
    let drops_nodes = |conjunct: &&Expr| matches!(conjunct, Expr::Unary(UnaryOp::Not, flag) if flag.as_attr().is_some_and(|name| name.matches(b"is_node")));
    // A node's tries have different ids.
    let has_only_jobs = !wanted.view.has_nodes() || conjuncts.iter().any(drops_nodes);
    // Only the other jobs can show that a field which these lack is not misspelt.
    let has_own_fields = wanted.own.iter().any(|name| name.key() != SOURCE_FILE);
    if wanted.view == View::Records || !has_only_jobs || has_own_fields {
        return Vec::new();
    }
    conjuncts
        .into_iter()
        .find_map(numbers_of)
        .filter(|numbers| numbers.len() <= MAX_NUMBERS)
        .unwrap_or_default()
}

/// From `job_id == "41.0"`, `job_number == 41`, or several of these joined by `||`.
fn numbers_of(condition: &Expr) -> Option<Vec<u32>> {
    let Expr::Binary(first, rest) = condition.without_parens() else { return None };
    match &rest[..] {
        [(BinaryOp::Or, _), ..] => {
            let operands = [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand));
            Some(operands.map(numbers_of).collect::<Option<Vec<_>>>()?.concat())
        }
        [(BinaryOp::Eq | BinaryOp::Is, second)] => {
            let sides = first.as_attr().zip(second.as_literal()).or(second.as_attr().zip(first.as_literal()));
            sides.and_then(|(column, value)| number_in(column, value)).map(|number| vec![number])
        }
        _ => None,
    }
}

fn number_in(column: &Name, value: Value<'_>) -> Option<u32> {
    match value {
        Value::Int(number) if column.matches(b"job_number") => number.try_into().ok(),
        Value::Str(id) if column.matches(b"job_id") => {
            str::from_utf8(id.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
        }
        _ => None,
    }
}

/// The view of the files, with at least the jobs of `wanted.job_numbers`.
pub fn apply(wanted: &Wanted, files: &Arc<Files>, context: &Arc<Context>) -> Relation {
    let (of_search, files, of_query) = (wanted.clone(), files.clone(), context.clone());
    view::fold(wanted, context.clone(), move || {
        Ok(JobSearch {
            wanted: of_search.clone(),
            files: files.clone(),
            context: of_query.clone(),
            found: None,
        })
    })
}

struct JobSearch {
    wanted: Wanted,
    files: Arc<Files>,
    context: Arc<Context>,
    found: Option<Found>,
}

enum Found {
    Jobs(Option<Extract>),
    Everything(Stream<Extract>),
}

impl Supply for JobSearch {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Extract>> {
        match &mut self.found {
            Some(Found::Jobs(extract)) => Ok(extract.take()),
            Some(Found::Everything(stream)) => stream.next(wait),
            None => {
                self.found = Some(match self.search(wait)? {
                    Some(extract) => Found::Jobs(Some(extract)),
                    None => Found::Everything(
                        self.extracts(Relation::of(self.context.clone(), self.files.clone())),
                    ),
                });
                self.next(wait)
            }
        }
    }
}

impl JobSearch {
    fn extracts(&self, records: Relation) -> Stream<Extract> {
        view::extract_from(&self.wanted, &records, records.source_count() == 1)
    }

    /// The updates of the wanted jobs, if their rows need no others.
    fn search(&self, wait: Wait<'_>) -> Result<Option<Extract>> {
        // Records of one kind can change how those of another are read, as ads give a log its year.
        let Some(kind) = self.files.only_kind(&self.context, wait)? else { return Ok(None) };
        let Some(scheduler) = self.wanted.scheduler_of(kind) else { return Ok(None) };
        let numbers = &self.wanted.job_numbers;
        let conditions = numbers.iter().map(|&number| scheduler.records_of_job(kind, number));
        let Some(conditions) = conditions.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let guard = Step::Guard(plan::parse(conditions.join(" || ").as_bytes())?);

        // A context of its own keeps this pass's notices from being counted twice.
        let (context, progress) = (self.context.with_own_report(), &self.context.bytes_read);
        let read_before = progress.load(Ordering::Relaxed);
        let mut stream = self.extracts(Relation::of(context.clone(), self.files.clone()).then(&[guard])?);
        let (mut found, mut count) = (Extract::new(), 0);
        while count <= MAX_UPDATES
            && let Some(extract) = stream.next(wait)?
        {
            for mut file in extract {
                file.updates.retain(|id| numbers.contains(&id.job()));
                count += file.updates.len();
                found.extend((!file.updates.is_empty()).then_some(file));
            }
        }
        let mut report = context.report.get();
        let is_enough = count <= MAX_UPDATES && scheduler.is_self_contained(&found, &context);
        if !is_enough {
            // A truncation is told only to the first pass that meets it.
            report = engine::Report { truncated: report.truncated, ..Default::default() };
            progress.store(read_before, Ordering::Relaxed);
        }
        self.context.report.update(|of_query| of_query.append(report));
        Ok(is_enough.then_some(found))
    }
}
