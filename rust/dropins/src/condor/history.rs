//! `condor_history`: which records it reads, where it stops, and its default tables.

use std::sync::mpsc::Sender;

use classad::{BinaryOp, Expr, Value};
use fastlog_core::htcondor::ads::ADS;
use fastlog_core::query::{Plan, Query, Step};
use fastlog_core::{Error, Result};

use super::ads::AdSyntax;
use super::listing::Bounds;
use super::search::Search;
use super::selection::{attribute, equals, joined};
use super::table::{Clauses, Table};
use super::{Copied, Directive, Frame, Layout, Listing, Output, Selection, Selector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefaultTable {
    Jobs,
    /// The layout of `-wide:80`.
    NarrowJobs,
    Daemons,
}

#[derive(Clone, Debug)]
pub enum Since {
    Job(Selector),
    Condition(Expr),
    /// Epoch seconds.
    Completed(Expr),
}

pub struct Options {
    pub selection: Selection,
    pub directives: Vec<Directive>,
    pub default_table: DefaultTable,
    /// The record types to list, as `***` banners name them. Empty means all.
    pub record_types: Vec<Vec<u8>>,
    pub backwards: bool,
    pub since: Option<Since>,
    pub limit: Option<u64>,
    pub scan_limit: Option<u64>,
}

/// Options that have been checked.
pub struct History {
    /// Includes the `WHERE` clauses of any print format.
    pub selection: Selection,
    record_types: Vec<Vec<u8>>,
    layout: Layout,
    bounds: Bounds,
}

impl History {
    pub fn new(options: Options) -> Result<History> {
        let Options { mut selection, record_types, backwards, limit, scan_limit, .. } = options;
        let Output { layout, clauses, line_width } = Output::of(&options.directives, &[])?;
        if clauses.aggregates {
            return Err(Error::Query("history cannot SELECT UNIQUE or FROM AUTOCLUSTER".into()));
        }
        if matches!(&options.since, Some(Since::Condition(Expr::Literal(_)))) {
            return Err(Error::Query("-since needs a job id or an expression, not a constant".into()));
        }
        selection.constraints.extend(clauses.constraints);
        let layout = match layout {
            Some(layout) => layout,
            None => Layout::Table(options.default_table.table()?.cut_at(line_width)),
        };
        let mut until = options.since.map(Since::condition);
        if !backwards {
            // Going forwards the old ads come first, so they are filtered out rather than ending the scan.
            let is_new = |old| Expr::binary(BinaryOp::Isnt, old, Expr::constant(Value::Bool(true)));
            selection.constraints.extend(until.take().map(is_new));
        }
        let search = Search::of(&selection.selectors).filter(|_| backwards);
        let bounds = Bounds { backwards, wanted: None, until, limit, scan_limit, search };
        Ok(History { selection, record_types, layout, bounds })
    }

    /// Adds the direction and the filters to a plan that already names the files.
    pub fn plan(&self, mut plan: Plan) -> Plan {
        (plan.read.kind, plan.read.backwards) = (Some(ADS), self.bounds.backwards);
        if !self.sees_unwanted() {
            plan.read.prefilter =
                joined(BinaryOp::Or, self.selection.selectors.iter().map(Selector::condition));
        }
        let scanned = if self.sees_unwanted() { self.candidates() } else { self.selection.filter() };
        plan.steps.extend(scanned.into_iter().chain(self.has_wanted_type()).map(Step::Guard));
        plan
    }

    /// Keeps a plan of an event log to the selected clusters. A job's ad is made from its own events alone.
    pub fn events_plan(&self, mut plan: Plan) -> Plan {
        let cluster = |selector: &Selector| match *selector {
            Selector::Cluster(cluster) | Selector::Job(cluster, _) => {
                Some(equals("Cluster", Value::Int(cluster)))
            }
            _ => None,
        };
        let clusters = self.selection.selectors.iter().map(cluster).collect::<Option<Vec<_>>>();
        let guard =
            clusters.filter(|_| !self.sees_unwanted()).and_then(|clusters| joined(BinaryOp::Or, clusters));
        plan.steps.extend(guard.map(Step::Guard));
        plan
    }

    /// Prints the rows of `query`, which must have been made from [`History::plan`].
    pub fn list(&self, query: &Query, copies: Option<Sender<Copied>>) -> Listing {
        let mut frame = Frame::of(&self.layout);
        if matches!(self.layout, Layout::Ads(AdSyntax::Xml, _)) {
            frame.header.push(b'\n');
            frame.after_each = b"\n";
            frame.footer.push(b'\n');
        }
        let wanted = self.selection.filter().filter(|_| self.sees_unwanted());
        let bounds = Bounds { wanted, ..self.bounds.clone() };
        Listing::new(query, self.layout.clone(), frame, bounds, copies)
    }

    /// Whether an ad that is not listed can end the scan.
    fn sees_unwanted(&self) -> bool {
        self.bounds.until.is_some() || self.bounds.scan_limit.is_some()
    }

    /// The ads that `-since` and `-scanlimit` see. Going backwards, the original sees only those of the
    /// selected clusters and owners.
    fn candidates(&self) -> Option<Expr> {
        let widened = |selector: &Selector| match *selector {
            Selector::Job(cluster, _) => Selector::Cluster(cluster).condition(),
            _ => selector.condition(),
        };
        joined(BinaryOp::Or, self.selection.selectors.iter().map(widened)).filter(|_| self.bounds.backwards)
    }

    /// Filters by record type. An ad with no banner has no type, and always passes.
    fn has_wanted_type(&self) -> Option<Expr> {
        let types = self.record_types.iter().map(|name| equals("record_type", Value::Str(name)));
        let typed = joined(BinaryOp::Or, types)?;
        Some(Expr::binary(BinaryOp::Isnt, typed, Expr::constant(Value::Bool(false))))
    }
}

impl Since {
    fn condition(self) -> Expr {
        match self {
            Since::Job(selector) => selector.condition(),
            Since::Condition(condition) => condition,
            // Older HTCondor gives a removed job a `CompletionDate` of 0, which must not end the scan.
            Since::Completed(time) => Expr::binary(
                BinaryOp::And,
                Expr::binary(BinaryOp::Le, attribute("CompletionDate"), time),
                Expr::binary(BinaryOp::Gt, attribute("CompletionDate"), Expr::constant(Value::Int(0))),
            ),
        }
    }
}

impl DefaultTable {
    fn table(self) -> Result<Table> {
        let text = match self {
            DefaultTable::Jobs => include_str!("tables/jobs.cpf"),
            DefaultTable::NarrowJobs => include_str!("tables/narrow_jobs.cpf"),
            DefaultTable::Daemons => include_str!("tables/daemons.cpf"),
        };
        let mut table = Table::default();
        table.add_print_format("the default table", text.as_bytes(), &[], &mut Clauses::default())?;
        Ok(table)
    }
}
