//! What `qacct` prints for the rows that a query selects: a record for each, a table of their usage, or both.

mod codes;
mod job;
mod table;
mod totals;

use std::sync::Arc;

use classad::{Abort, Field, Name, Value};
use fastlog_core::Result;
use fastlog_core::engine::{Context, Row, Sink, Stream, Wait};
use fastlog_core::output::{Blocks, text};
use fastlog_core::query::Query;

use self::job::JobPrinter;
pub use self::table::Summary;
use self::totals::{Collector, Totals, Usages};

/// Lists each row if `list_jobs`, then gives the `summary`, all in one pass so that a pipe will do.
pub fn report(query: &Query, list_jobs: bool, summary: Option<Summary>, terminal: bool) -> Box<dyn Blocks> {
    let grouped = summary.as_ref().map(Summary::grouped_fields);
    let pieces = query.run(move || Worker {
        printer: list_jobs.then(JobPrinter::new),
        collector: grouped.clone().map(Collector::new),
        records: Vec::new(),
    });
    let totals = summary.map(Totals::new);
    Box::new(Report { pieces, totals, context: query.context().clone(), terminal })
}

struct Worker {
    printer: Option<JobPrinter>,
    collector: Option<Collector>,
    records: Vec<u8>,
}

struct Piece {
    records: Vec<u8>,
    usages: Usages,
}

impl Sink for Worker {
    type Batch = Piece;

    #[inline]
    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        if let Some(printer) = &self.printer {
            printer.print(row, &mut self.records);
        }
        if let Some(collector) = &mut self.collector {
            collector.add(row);
        }
        Ok(())
    }

    fn flush(&mut self) -> Option<Piece> {
        let usages = self.collector.as_mut().map(Collector::take).unwrap_or_default();
        let piece = Piece { records: std::mem::take(&mut self.records), usages };
        (!piece.records.is_empty() || !piece.usages.is_empty()).then_some(piece)
    }
}

struct Report {
    pieces: Stream<Piece>,
    totals: Option<Totals>,
    context: Arc<Context>,
    terminal: bool,
}

impl Blocks for Report {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
        while let Some(Piece { records, usages }) = self.pieces.next(wait)? {
            if let Some(totals) = &mut self.totals {
                totals.add(&usages);
            }
            if !records.is_empty() {
                return Ok(Some(if self.terminal { text::printable_lines(records) } else { records }));
            }
        }
        let Some(totals) = self.totals.take() else { return Ok(None) };
        self.context.report.update(|report| report.remarks.extend(totals.remark()));
        let table = totals.print();
        Ok(Some(if self.terminal { text::printable_lines(table) } else { table }))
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

/// Appends `text` and as many blanks as bring it to `width` bytes.
fn padded(text: &[u8], width: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(text);
    out.resize(out.len() + width.saturating_sub(text.len()), b' ');
}
