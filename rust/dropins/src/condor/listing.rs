//! Prints a query's ads. Workers format each ad. The calling thread puts them in order, aligns the columns
//! and decides where to stop.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use classad::{Abort, Expr, Value};
use fastlog_core::Result;
use fastlog_core::engine::{Context, Sink, Stream, Wait};
use fastlog_core::output::ByteStream;
use fastlog_core::pack::Slices;
use fastlog_core::query::Query;
use fastlog_core::record::{Row, Rows};

use super::ads::{AdPrinter, AdSyntax};
use super::search::{self, Found, Search};
use super::table::{Table, report_empty_cell};
use super::{Frame, Layout};
use crate::Record;

/// Which of the query's rows are listed, and where the listing stops.
#[derive(Clone)]
pub struct Bounds {
    /// Chunks arrive last first, so the rows within each must be reversed too.
    pub backwards: bool,
    /// Rows that fail this are not listed, but count towards `scan_limit`.
    pub wanted: Option<Expr>,
    /// The first row for which this is true ends the listing, and is not in it.
    pub until: Option<Expr>,
    pub limit: Option<u64>,
    pub scan_limit: Option<u64>,
    /// Ends the listing once these jobs are found.
    pub search: Option<Search>,
}

/// A run of listed ads for `-extract`, as history text in input order.
pub struct Copied {
    pub ads: usize,
    pub text: Vec<u8>,
}

pub struct Listing {
    /// Dropped when the listing ends, which cancels the reading.
    stream: Option<Stream<WorkerOutput>>,
    context: Arc<Context>,
    bounds: Bounds,
    page: Page,
    copies: Option<Sender<Copied>>,
    scanned: u64,
    listed: u64,
    abort: Option<Abort>,
}

impl Listing {
    pub(super) fn new(
        query: &Query,
        layout: Layout,
        frame: Frame,
        bounds: Bounds,
        copies: Option<Sender<Copied>>,
    ) -> Listing {
        let table = if let Layout::Table(table) = &layout { Some(table.clone()) } else { None };
        let (wanted, until, copying) = (bounds.wanted.clone(), bounds.until.clone(), copies.is_some());
        let is_search = bounds.search.is_some();
        let stream = query.run(move || Worker {
            printer: match &layout {
                Layout::Ads(syntax, only) => Printer::Ads(Box::new(AdPrinter::new(*syntax, only))),
                Layout::Table(table) => Printer::Table(table.optimized()),
            },
            copier: copying.then(|| AdPrinter::new(AdSyntax::Long, &[])),
            wanted: wanted.as_ref().map(Expr::optimized),
            until: until.as_ref().map(Expr::optimized),
            is_search,
            output: WorkerOutput::default(),
        });
        Listing {
            stream: Some(stream),
            context: query.context().clone(),
            bounds,
            page: Page { frame, table, started: false },
            copies,
            scanned: 0,
            listed: 0,
            abort: None,
        }
    }

    /// Prints the listed rows of one chunk. Returns false once the listing has ended.
    fn take(&mut self, output: &WorkerOutput, out: &mut Vec<u8>) -> bool {
        let count = output.verdicts.len();
        let (mut taken, mut goes_on) = (Vec::with_capacity(count), true);
        for index in (0..count).map(|nth| if self.bounds.backwards { count - 1 - nth } else { nth }) {
            let verdict = output.verdicts[index];
            if self.bounds.search.as_mut().is_some_and(|search| !search.admits(&output.found[index])) {
                goes_on = false;
                break;
            }
            self.scanned += 1;
            if let Verdict::Listed(abort) = verdict {
                self.listed += 1;
                self.abort = self.abort.or(abort);
                taken.push(index);
            }
            goes_on = !matches!(verdict, Verdict::Last)
                && Some(self.listed) != self.bounds.limit
                && Some(self.scanned) != self.bounds.scan_limit;
            if !goes_on {
                break;
            }
        }
        out.reserve(output.records.bytes.len() + 4 * count);
        taken.iter().for_each(|&index| self.page.add(output.records.get(index), out));
        if let Some(copies) = self.copies.as_ref().filter(|_| !taken.is_empty()) {
            taken.sort_unstable();
            let texts: Vec<_> = taken.iter().map(|&index| output.copies.get(index)).collect();
            _ = copies.send(Copied { ads: texts.len(), text: texts.concat() });
        }
        goes_on && self.bounds.search.as_mut().is_none_or(Search::reads_on)
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.stream = None;
        self.page.close(out);
        report_empty_cell(self.abort, &self.context);
    }
}

impl ByteStream for Listing {
    /// May return empty text, so that the caller can collect `-extract` copies even when nothing is printed.
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
        let Some(stream) = &mut self.stream else { return Ok(None) };
        let mut out = Vec::new();
        let mut next = stream.next(wait)?;
        while next.as_ref().is_some_and(|output| output.verdicts.is_empty()) {
            let reads_on = self.bounds.search.as_mut().is_none_or(Search::reads_on);
            next = if reads_on { stream.next(wait)? } else { None };
        }
        if !next.is_some_and(|output| self.take(&output, &mut out)) {
            self.finish(&mut out);
        }
        Ok(Some(out))
    }
}

struct Page {
    frame: Frame,
    table: Option<Table>,
    started: bool,
}

impl Page {
    fn start(&mut self, out: &mut Vec<u8>) {
        self.started = true;
        out.extend_from_slice(&self.frame.header);
        if let Some(table) = &self.table {
            table.headings(out);
        }
    }

    fn add(&mut self, record: &[u8], out: &mut Vec<u8>) {
        if self.started {
            out.extend_from_slice(self.frame.between)
        } else {
            self.start(out)
        }
        match &mut self.table {
            Some(table) => table.line(record, out),
            None => out.extend_from_slice(record),
        }
        out.extend_from_slice(self.frame.after_each);
    }

    fn close(&mut self, out: &mut Vec<u8>) {
        if !self.started {
            self.start(out);
        }
        out.extend_from_slice(&self.frame.footer);
    }
}

#[derive(Clone, Copy)]
enum Verdict {
    /// Holds the limit that was passed, if a column could not be evaluated.
    Listed(Option<Abort>),
    PassedOver,
    Last,
}

/// For each row of a chunk: whether it is listed, its printed text, and its `-extract` copy. The last two may
/// be empty.
#[derive(Default)]
struct WorkerOutput {
    verdicts: Vec<Verdict>,
    records: Slices,
    copies: Slices,
    /// Empty unless there is a [`Search`].
    found: Vec<Found>,
}

enum Printer {
    Ads(Box<AdPrinter>),
    Table(Table),
}

struct Worker {
    printer: Printer,
    copier: Option<AdPrinter>,
    wanted: Option<Expr>,
    until: Option<Expr>,
    is_search: bool,
    output: WorkerOutput,
}

impl Sink for Worker {
    type Output = WorkerOutput;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            let holds = |condition: &Option<Expr>, otherwise| {
                let mut verdict = Value::Bool(otherwise);
                condition.iter().for_each(|expr| row.evaluate(expr, &mut verdict));
                verdict.is_true()
            };
            let (job, WorkerOutput { verdicts, records, copies, found }) =
                (Record::of(row), &mut self.output);
            found.extend(self.is_search.then(|| search::found(row)));
            verdicts.push(if holds(&self.until, false) {
                Verdict::Last
            } else if holds(&self.wanted, true) {
                if let Some(copier) = &mut self.copier {
                    copy(row, copier, &mut copies.bytes);
                }
                Verdict::Listed(match &mut self.printer {
                    Printer::Table(table) => table.cells(job, &mut records.bytes),
                    Printer::Ads(printer) => {
                        printer.print(job, &mut records.bytes);
                        None
                    }
                })
            } else {
                Verdict::PassedOver
            });
            records.close();
            copies.close();
        });
    }

    fn flush(&mut self) -> Option<WorkerOutput> {
        if self.is_search {
            // A search counts the chunks that have no rows too.
            return Some(std::mem::take(&mut self.output));
        }
        let (records, copies) = (self.output.records.take()?, self.output.copies.take()?);
        Some(WorkerOutput {
            verdicts: std::mem::take(&mut self.output.verdicts),
            records,
            copies,
            found: Vec::new(),
        })
    }
}

/// Copies the record's text. A record with no banner is printed in long form, followed by a bare `***`.
fn copy(row: &Row<'_>, printer: &mut AdPrinter, out: &mut Vec<u8>) {
    let last_line = row.text.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    if last_line.starts_with(b"***") {
        out.extend_from_slice(row.text);
    } else {
        printer.print(Record::of(row), out);
        out.extend_from_slice(b"***");
    }
    if !out.ends_with(b"\n") {
        out.push(b'\n');
    }
}
