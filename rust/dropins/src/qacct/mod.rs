//! What `qacct` prints for the rows that a query selects: a record for each, a table of their usage, or both.

mod codes;
mod groups;
mod job;
mod table;
mod totals;

use std::sync::Arc;

use classad::{Field, Name, Value};
use fastlog_core::Result;
use fastlog_core::engine::{Context, Sink, Stream, Wait};
use fastlog_core::output::{ByteStream, Framed};
use fastlog_core::query::Query;
use fastlog_core::record::{Row, Rows};

use self::job::JobPrinter;
pub use self::table::Summary;
use self::totals::{Collector, Totals, Usages};
use crate::byte_stream::take_leaving_room;

/// Lists each row if `list_jobs`, then prints the `summary`. One pass does both, so the input may be a pipe.
pub fn report(query: &Query, list_jobs: bool, summary: Option<Summary>) -> Box<dyn ByteStream> {
    let grouping = summary.as_ref().map(|summary| summary.grouping.clone());
    let totals = grouping.clone().map(Totals::new);
    let outputs = query.run(move || Worker {
        printer: list_jobs.then(JobPrinter::new),
        collector: grouping.clone().map(Collector::new),
        records: Vec::new(),
    });
    Box::new(Report { outputs, summing: summary.zip(totals), table: None, context: query.context().clone() })
}

struct Worker {
    printer: Option<JobPrinter>,
    collector: Option<Collector>,
    records: Vec<u8>,
}

struct WorkerOutput {
    records: Vec<u8>,
    usages: Option<Usages>,
}

impl Sink for Worker {
    type Output = WorkerOutput;

    fn push(&mut self, rows: &Rows<'_>) {
        if let Some(printer) = &self.printer {
            rows.for_each(|row| printer.print(row, &mut self.records));
        }
        if let Some(collector) = &mut self.collector {
            collector.add(rows);
        }
    }

    fn flush(&mut self) -> Option<WorkerOutput> {
        let usages = self.collector.as_mut().and_then(Collector::take);
        let records = take_leaving_room(&mut self.records);
        (!records.is_empty() || usages.is_some()).then_some(WorkerOutput { records, usages })
    }
}

struct Report {
    outputs: Stream<WorkerOutput>,
    /// The running totals, which become `table` when the input ends.
    summing: Option<(Summary, Totals)>,
    table: Option<Framed>,
    context: Arc<Context>,
}

impl ByteStream for Report {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
        while let Some(WorkerOutput { records, usages }) = self.outputs.next(wait)? {
            if let (Some((_, totals)), Some(usages)) = (&mut self.summing, usages) {
                totals.add(&usages);
            }
            if !records.is_empty() {
                return Ok(Some(records));
            }
        }
        if let Some((summary, totals)) = self.summing.take() {
            self.context.report.update(|report| report.other_notices.extend(totals.notice()));
            self.table = Some(summary.print(totals.into_groups(), &self.context));
        }
        self.table.as_mut().map_or(Ok(None), |table| table.next(wait))
    }
}

/// Accounting fields are plain values, never expressions.
#[inline]
fn value<'a>(row: &Row<'a>, name: &Name) -> Value<'a> {
    match row.fields.get(name, row.arena) {
        Some(Field::Value(value)) => value,
        _ => Value::Undefined,
    }
}
