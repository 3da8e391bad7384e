//! `condor_q`'s listings. Workers reduce each job to what its view shows; the jobs are then put in order
//! and the columns fitted to all of them. The matchmaking reports are in [`crate::analysis`].

mod batches;
mod columns;
mod dag;
mod gather;
pub(crate) mod state;
mod text;
mod totals;

use classad::{Arena, BinaryOp, Expr, Name, Syntax, Value};
use fastlog_core::engine::Wait;
use fastlog_core::output::Blocks;
use fastlog_core::query::Query;
use fastlog_core::{Error, Result};

use self::columns::Columns;
pub use self::columns::{Clock, View};
use self::gather::{Jobs, Keep};
use self::state::local_time;
pub use self::text::printable;
use self::text::{lines, trim_line};
use self::totals::Totals;
use crate::condor::ads::{AdPrinter, AdSyntax};
use crate::condor::job::Job;
use crate::condor::table::{Clauses, Table};
use crate::condor::{Directive, Frame, Layout, Output, Selection, Selector};

#[derive(Clone, Debug)]
pub struct Options {
    /// Applies if no output option gives a layout.
    pub view: View,
    pub totals_only: bool,
    /// Put the nodes of a DAG under their DAGMan job.
    pub dag: bool,
    pub clock: Clock,
    /// The screen's. With `None` nothing is cut, and no line of a built-in table ends in blanks.
    pub width: Option<usize>,
    /// Plain `-wide`, which takes the blanks off the lines of a user's table too.
    pub wide: bool,
    /// The selection may leave out some of a cluster's jobs, so those missing need not be done.
    pub partial: bool,
    /// What the title calls the input.
    pub source: Vec<u8>,
}

#[derive(Clone)]
pub struct Listing {
    options: Options,
    layout: Option<Layout>,
    clauses: Clauses,
}

impl Listing {
    pub fn new(options: Options, directives: &[Directive]) -> Result<Listing> {
        let Output { layout, mut clauses, .. } =
            Output::of(directives, options.clock.renderers(options.dag))?;
        if clauses.aggregates {
            return Err(Error::Query("a print format cannot use UNIQUE or FROM AUTOCLUSTER".into()));
        }
        let is_from_file =
            directives.iter().any(|directive| matches!(directive, Directive::PrintFormat { .. }));
        clauses.no_title |= !is_from_file;
        let line_width = options.width.filter(|_| is_from_file).map(|width| width.saturating_sub(1));
        let layout = match layout {
            Some(Layout::Table(table)) => Some(Layout::Table(table.cut_at(line_width))),
            other => other,
        };
        Ok(Listing { options, layout, clauses })
    }

    /// Adds a print format's `WHERE`. Where nodes are shown with their DAG, its id brings them in.
    pub fn widened(&self, selection: Selection) -> Selection {
        let with_nodes = self.options.dag || self.options.view == View::Batches;
        let alternatives = selection.selectors.iter().flat_map(|selector| conditions(selector, with_nodes));
        let any = alternatives.reduce(|left, right| Expr::binary(BinaryOp::Or, left, right));
        let all =
            any.into_iter().chain(selection.constraints).chain(self.clauses.constraints.iter().cloned());
        Selection { selectors: Vec::new(), constraints: all.collect() }
    }

    /// Reads all of `query`, since its last job may be the first to be listed.
    pub fn print(self, query: &Query, wait: Wait<'_>) -> Result<Box<dyn Blocks>> {
        let Listing { options, layout, clauses } = self;
        let keep = match &layout {
            _ if options.totals_only => Keep::Nothing,
            Some(Layout::Ads(syntax, only)) => Keep::Ad(*syntax, only.clone()),
            Some(Layout::Table(table)) => Keep::Cells(table.clone(), clauses.order.clone()),
            None if options.view == View::Batches => Keep::Progress { node_names: options.dag },
            None => Keep::Row(Columns::cells(&options)?, options.view),
        };
        let mut jobs = Jobs::gather(query, keep, wait)?;
        let time = jobs.entries.iter().find_map(|job| job.server_time);
        let time = time.unwrap_or_else(|| jiff::Timestamp::now().as_second());
        let time = local_time(time, " @ %m/%d/%y %H:%M:%S\n", &query.context().zone);
        let title = [b"\n\n-- ", &options.source[..], time.as_bytes()].concat();
        let totals = Totals::of(&jobs.entries);
        let summary = |wanted: bool| if wanted { [b"\n", &totals.line()[..]].concat() } else { Vec::new() };

        let trims = options.wide;
        Ok(match layout {
            Some(layout @ Layout::Ads(syntax, _)) => {
                let frame = Frame::of(&layout);
                let totals = options.totals_only.then(|| print_ad(&totals, syntax));
                let count = if options.totals_only { 1 } else { jobs.entries.len() };
                let is_blank = count == 0 && syntax != AdSyntax::Xml;
                let (head, foot) = if is_blank { Default::default() } else { (frame.header, frame.footer) };
                let mut started = false;
                lines(head, count, foot, move |at, out| {
                    let ad = totals.as_deref().unwrap_or_else(|| jobs.text(at));
                    if !ad.is_empty() {
                        let between = if std::mem::replace(&mut started, true) { frame.between } else { b"" };
                        [between, ad, frame.after_each].iter().for_each(|part| out.extend_from_slice(part));
                    }
                })
            }
            _ if options.totals_only => lines(title, 0, totals.line(), |_, _| {}),
            Some(Layout::Table(mut table)) => {
                if options.dag {
                    dag::nest(&mut jobs.entries);
                }
                fit(&mut table, &jobs);
                let mut head = if clauses.no_title { Vec::new() } else { title };
                if !clauses.no_header {
                    table.headings(&mut head);
                }
                lines(head, jobs.entries.len(), summary(clauses.summary), move |at, out| {
                    let start = out.len();
                    table.line(jobs.text(at), out);
                    if trims {
                        trim_line(start, out);
                    }
                })
            }
            None if options.view == View::Batches => {
                let mut text = title;
                batches::write(&jobs, &options, &query.context().zone, &mut text);
                lines(text, 0, summary(true), |_, _| {})
            }
            None => {
                if options.dag {
                    dag::nest(&mut jobs.entries);
                }
                let (mut head, mut columns) = (title, Columns::fitted(&jobs, &options)?);
                columns.write_headings(&mut head);
                let foot = summary(!matches!(options.view, View::Running | View::Idle));
                lines(head, jobs.entries.len(), foot, move |at, out| columns.write_row(&jobs, at, out))
            }
        })
    }
}

fn conditions(selector: &Selector, with_nodes: bool) -> Vec<Expr> {
    let test = |op, subject: Expr, value| Expr::binary(op, subject, Expr::constant(value));
    match *selector {
        Selector::Cluster(id) | Selector::Job(id, 0) if with_nodes => {
            let batch = classad::parse(br#"int(split(JobBatchId, ".")[0])"#, Syntax::Old);
            let in_batch = batch.map(|batch| test(BinaryOp::Is, batch, Value::Int(id)));
            let in_dag = test(BinaryOp::Is, Expr::Attr(Name::new("DAGManJobId")), Value::Int(id));
            [selector.condition(), in_dag].into_iter().chain(in_batch).collect()
        }
        _ => vec![selector.condition()],
    }
}

fn print_ad(totals: &Totals, syntax: AdSyntax) -> Vec<u8> {
    let mut text = Vec::new();
    AdPrinter::new(syntax, &[]).print(Job { fields: &totals.ad(), arena: &Arena::default() }, &mut text);
    text
}

fn fit(table: &mut Table, jobs: &Jobs) {
    (0..jobs.entries.len()).for_each(|at| table.widen(jobs.text(at)));
}
