//! The description of a query.

use std::sync::Arc;

use base::{Error, Result};
use classad::{Expr, Name, ParseError, Syntax};
use input::{Files, Location, ReadOptions};
use jiff::tz::TimeZone;
use jobs::{Site, View};
use record::ScanRequest;

use super::Registry;
use super::aggregate::Grouping;
use super::cluster::Cluster;
use super::question::Doubt;
use super::tracked::Tracked;
use super::usage::Usage;

#[derive(Clone)]
pub struct Plan {
    pub registry: Registry,
    pub locations: Vec<Location>,
    pub read: ReadOptions,
    pub view: View,
    pub site: Site,
    pub steps: Vec<Step>,
    /// Mistakes that the steps may hold, depending on the records.
    pub doubts: Vec<Doubt>,
    pub zone: TimeZone,
    /// All cores if not given.
    pub threads: Option<usize>,
    pub strict: bool,
    /// Where to read the files, if not here.
    pub cluster: Option<Arc<dyn Cluster>>,
    /// Records in memory, which the view is made of in place of files.
    pub tracked: Option<Arc<dyn Tracked>>,
}

impl Plan {
    /// Every record of these files.
    pub fn new(registry: Registry, locations: Vec<Location>) -> Plan {
        let (read, view, site, steps, doubts, cluster) = Default::default();
        Plan {
            registry,
            locations,
            read,
            view,
            site,
            steps,
            doubts,
            zone: TimeZone::system(),
            threads: None,
            strict: false,
            cluster,
            tracked: None,
        }
    }

    /// Finds the input, of whose records only this much is needed.
    pub(super) fn files(&self, request: ScanRequest) -> Result<Arc<Files>> {
        let Registry { formats, tables, .. } = &self.registry;
        let options = ReadOptions { builds_jobs: self.view != View::Records, ..self.read.clone() };
        Files::find(&self.locations, options, formats.clone(), tables(request, formats.clone())).map(Arc::new)
    }
}

/// Each step sees the rows of the one before.
#[derive(Clone, Debug)]
pub enum Step {
    Filter(Expr),
    /// A filter that the user did not write, so nothing is said about fields that no record has.
    Guard(Expr),
    Select(Vec<Column>),
    /// Adds columns to each row, or replaces those of the same names.
    Extend(Vec<Column>),
    Group(Grouping),
    Usage(Box<Usage>),
    Sort(Vec<SortKey>),
    Limit(u64),
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: Name,
    pub expr: Expr,
}

#[derive(Clone, Debug)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
}

impl Step {
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Step::Filter(expr) | Step::Guard(expr) => vec![expr],
            Step::Select(columns) | Step::Extend(columns) => {
                columns.iter().map(|column| &column.expr).collect()
            }
            Step::Usage(usage) => usage.expressions().collect(),
            Step::Group(grouping) => grouping.expressions().collect(),
            Step::Sort(keys) => keys.iter().map(|key| &key.expr).collect(),
            Step::Limit(_) => Vec::new(),
        }
    }

    /// It needs to see only one row at a time.
    pub fn is_row_wise(&self) -> bool {
        matches!(self, Step::Filter(_) | Step::Guard(_) | Step::Select(_) | Step::Extend(_))
    }

    /// Its rows have only its own columns, in place of the record's fields.
    fn reshapes(&self) -> bool {
        matches!(self, Step::Select(_) | Step::Group(_) | Step::Usage(_))
    }
}

/// The same query, with selections placed where they cost least and hide nothing from a sort.
pub fn arranged(steps: &[Step]) -> Vec<Step> {
    let mut steps = steps.to_vec();
    for at in 1..steps.len() {
        match &steps[at - 1..=at] {
            [Step::Limit(_), Step::Select(_)] => steps.swap(at - 1, at),
            [Step::Select(columns), Step::Sort(keys)] => {
                let definition =
                    |name: &Name| Some(columns.iter().find(|column| column.name == *name)?.expr.clone());
                if !references(&steps[at..=at]).iter().all(|name| definition(name).is_some()) {
                    let keys =
                        keys.iter().map(|key| SortKey { expr: key.expr.substitute(&definition), ..*key });
                    steps[at] = Step::Sort(keys.collect());
                    steps.swap(at - 1, at);
                }
            }
            _ => {}
        }
    }
    steps
}

/// The steps that see the record's own fields.
pub fn on_records(steps: &[Step]) -> &[Step] {
    steps.iter().position(Step::reshapes).map_or(steps, |last| &steps[..=last])
}

/// The names that `steps` refer to, in order and without repeats, except those that an earlier one has added.
pub fn references<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<Name> {
    let (mut names, mut seen) = (Vec::new(), hashbrown::HashSet::new());
    for step in steps {
        let referred = step.expressions().into_iter().flat_map(Expr::references);
        names.extend(referred.filter(|name| seen.insert(name.clone())));
        if let Step::Extend(columns) = step {
            seen.extend(columns.iter().map(|column| column.name.clone()));
        }
    }
    names
}

/// What `steps` need of each record.
pub fn request(steps: &[Step]) -> ScanRequest {
    let steps = on_records(steps);
    ScanRequest {
        names: references(steps),
        lists_all: !steps.last().is_some_and(Step::reshapes),
        unpredictable: !steps.iter().flat_map(Step::expressions).all(Expr::is_pure),
    }
}

/// Parses an expression that has HTCondor's meaning.
pub fn parse(text: &[u8]) -> Result<Expr> {
    classad::parse(text, Syntax::Old).map_err(|error| syntax_error(text, &error))
}

/// Shows the text and points at the place.
pub fn syntax_error(text: &[u8], error: &ParseError) -> Error {
    const SHOWN: usize = 60;
    let (before, after) = text.split_at(error.offset.min(text.len()));
    let shown = |text: &[u8]| String::from_utf8_lossy(text).replace(char::is_control, " ");
    let before = shown(&before[before.len().saturating_sub(SHOWN)..]);
    let after = shown(&after[..after.len().min(SHOWN)]);
    Error::Query(format!("{}\n  {before}{after}\n  {}^", error.message, " ".repeat(before.chars().count())))
}
