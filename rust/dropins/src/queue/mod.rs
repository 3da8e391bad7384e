//! `condor_q`'s listings. Workers reduce each job to what its view shows; the jobs are then put in order
//! and the columns fitted to all of them. The matchmaking reports are in [`crate::analysis`].

mod batches;
mod columns;
mod dag;
mod gather;
pub(crate) mod state;
mod text;
mod totals;

use classad::{Arena, BinaryOp, Expr, Syntax, Value};
use fastlog_core::engine::Wait;
use fastlog_core::output::ByteStream;
use fastlog_core::query::Query;
use fastlog_core::{Error, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use self::columns::Columns;
pub use self::columns::{Clock, View};
use self::gather::{Jobs, Keep};
use self::text::trim_line;
use self::totals::Totals;
use crate::Record;
use crate::byte_stream::in_turn;
use crate::condor::ads::{AdPrinter, AdSyntax};
use crate::condor::selection::{attribute, joined};
use crate::condor::table::Clauses;
use crate::condor::{Directive, Frame, Layout, Output, Selection, Selector};

#[derive(Clone, Debug)]
pub struct Options {
    /// Applies if no output option gives a layout.
    pub view: View,
    pub totals_only: bool,
    /// Put the nodes of a DAG under their DAGMan job.
    pub dag: bool,
    pub clock: Clock,
    /// The screen's width. With `None`, no line is cut, and built-in tables have no trailing spaces.
    pub width: Option<usize>,
    /// `-wide` with no number, which also removes trailing spaces from a user's table.
    pub wide: bool,
    /// The selection may omit some of a cluster's jobs, so a missing job cannot be counted as done.
    pub partial: bool,
    /// The input's name in the title line.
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

    /// Adds the print format's `WHERE` to the selection. In the batch and DAG views, a DAGMan job's id also
    /// selects its nodes.
    pub fn widened(&self, selection: Selection) -> Selection {
        let with_nodes = self.options.dag || self.options.view == View::Batches;
        let alternatives = selection.selectors.iter().flat_map(|selector| conditions(selector, with_nodes));
        let any = joined(BinaryOp::Or, alternatives);
        let all =
            any.into_iter().chain(selection.constraints).chain(self.clauses.constraints.iter().cloned());
        Selection { selectors: Vec::new(), constraints: all.collect() }
    }

    /// Reads all of `query`, since its last job may be the first to be listed.
    pub fn print(self, query: &Query, wait: Wait<'_>) -> Result<Box<dyn ByteStream>> {
        let Listing { options, layout, clauses } = self;
        let keep = match &layout {
            _ if options.totals_only => Keep::Nothing,
            Some(Layout::Ads(syntax, only)) => Keep::Ad(*syntax, only.clone()),
            Some(Layout::Table(table)) => Keep::Cells(table.clone(), clauses.order.clone()),
            None if options.view == View::Batches => Keep::Progress { node_names: options.dag },
            None => Keep::Row(Columns::cells(&options)?, options.view),
        };
        let mut jobs = Jobs::gather(query, keep, wait)?;
        let title = title(&options.source, &jobs, &query.context().zone);
        let totals = Totals::of(&jobs.entries);
        let summary = |wanted: bool| if wanted { [b"\n", &totals.line()[..]].concat() } else { Vec::new() };
        Ok(match layout {
            Some(Layout::Ads(syntax, _)) if options.totals_only => {
                let mut ad = Vec::new();
                let record = Record { fields: &totals.ad(), arena: &Arena::default() };
                AdPrinter::new(syntax, &[]).print(record, &mut ad);
                ads(syntax, 1, move |_, out| out.extend_from_slice(&ad))
            }
            Some(Layout::Ads(syntax, _)) => {
                ads(syntax, jobs.entries.len(), move |at, out| out.extend_from_slice(jobs.text(at)))
            }
            _ if options.totals_only => in_turn(title, 0, totals.line(), |_, _| {}),
            Some(Layout::Table(mut table)) => {
                if options.dag {
                    dag::nest(&mut jobs.entries);
                }
                jobs.make_room_in(&mut table);
                let mut head = if clauses.no_title { Vec::new() } else { title };
                if !clauses.no_header {
                    table.headings(&mut head);
                }
                in_turn(head, jobs.entries.len(), summary(clauses.summary), move |at, out| {
                    let start = out.len();
                    table.line(jobs.text(at), out);
                    if options.wide {
                        trim_line(start, out);
                    }
                })
            }
            None if options.view == View::Batches => {
                let mut text = title;
                batches::write(&jobs, &options, &query.context().zone, &mut text);
                in_turn(text, 0, summary(true), |_, _| {})
            }
            None => {
                if options.dag {
                    dag::nest(&mut jobs.entries);
                }
                let (mut head, mut columns) = (title, Columns::fitted(&jobs, &options)?);
                columns.write_headings(&mut head);
                let foot = summary(!matches!(options.view, View::Running | View::Idle));
                in_turn(head, jobs.entries.len(), foot, move |at, out| columns.write_row(&jobs, at, out))
            }
        })
    }
}

/// The title line, with the time of the dump, or the current time if no ad records one.
fn title(source: &[u8], jobs: &Jobs, zone: &TimeZone) -> Vec<u8> {
    let dumped = jobs.entries.iter().find_map(|job| Timestamp::from_second(job.server_time?).ok());
    let time = zone.to_datetime(dumped.unwrap_or_else(Timestamp::now)).strftime(" @ %m/%d/%y %H:%M:%S\n");
    [b"\n\n-- ", source, time.to_string().as_bytes()].concat()
}

/// Frames the ads that `print` writes, skipping empty ones. With no ads, only XML prints its header and
/// footer.
fn ads(
    syntax: AdSyntax,
    count: usize,
    print: impl Fn(usize, &mut Vec<u8>) + Send + 'static,
) -> Box<dyn ByteStream> {
    let Frame { header, between, after_each, footer } = Frame::of_ads(syntax);
    let (head, foot) =
        if count > 0 || syntax == AdSyntax::Xml { (header, footer) } else { Default::default() };
    let mut lead: &[u8] = b"";
    in_turn(head, count, foot, move |at, out| {
        let start = out.len();
        out.extend_from_slice(lead);
        print(at, out);
        if out.len() == start + lead.len() {
            return out.truncate(start);
        }
        out.extend_from_slice(after_each);
        lead = between;
    })
}

fn conditions(selector: &Selector, with_nodes: bool) -> Vec<Expr> {
    let test = |op, subject: Expr, value| Expr::binary(op, subject, Expr::constant(value));
    match *selector {
        Selector::Cluster(id) | Selector::Job(id, 0) if with_nodes => {
            let batch = classad::parse(br#"int(split(JobBatchId, ".")[0])"#, Syntax::Old);
            let in_batch = batch.map(|batch| test(BinaryOp::Is, batch, Value::Int(id)));
            let in_dag = test(BinaryOp::Is, attribute("DAGManJobId"), Value::Int(id));
            [selector.condition(), in_dag].into_iter().chain(in_batch).collect()
        }
        _ => vec![selector.condition()],
    }
}
