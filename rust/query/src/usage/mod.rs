//! Who used what, and when: each run's usage, split over the periods that it spans and added up by key.

mod calendar;
mod rows;
mod split;

use std::sync::Arc;

use base::{Error, Result};
use classad::{Expr, Name};
use engine::Sources;
use jobs::ColumnType;

pub use self::calendar::Period;
use self::rows::UsageRows;
use self::split::{Splitter, Totals};
use super::{Column, ColumnInfo, Relation, table};

const HOUR: f64 = 3600.0;

/// Each amount's name in the result, the column of a run that it adds up, and how many of those make one.
const AMOUNTS: [(&str, &str, f64); 5] = [
    ("core_hours", "core_time", HOUR),
    ("cpu_hours", "run_cpu_time", HOUR),
    ("gpu_hours", "gpu_time", HOUR),
    ("memory_gb_hours", "memory_time", 1024.0 * HOUR),
    ("wasted_core_hours", "wasted_core_time", HOUR),
];
/// What else is read of each run.
const PLACING: [&str; 4] = ["span_start", "span_end", "earlier_runs", "run_gap"];

/// A step that takes the rows of the report view.
#[derive(Clone, Debug)]
pub struct Usage {
    pub keys: Vec<Column>,
    /// Without one, all the time from `since` to `until` is one period.
    pub period: Option<Period>,
    pub since: Option<f64>,
    pub until: Option<f64>,
    /// In cores.
    pub capacity: Option<f64>,
    /// The price of each of [`AMOUNTS`].
    rates: [Option<f64>; AMOUNTS.len()],
    /// [`PLACING`], and then the columns of [`AMOUNTS`].
    inputs: Vec<Expr>,
}

impl Usage {
    pub fn new(rates: &[(String, f64)]) -> Result<Usage> {
        let mut prices = [None; AMOUNTS.len()];
        for (name, rate) in rates {
            let place = AMOUNTS.iter().position(|amount| amount.0 == name).ok_or_else(|| {
                let names = format::one_of(&AMOUNTS.map(|amount| amount.0));
                Error::Query(format!("there is no rate for {name:?}; use {names}"))
            })?;
            prices[place] = Some(*rate);
        }
        let inputs = PLACING.into_iter().chain(AMOUNTS.map(|amount| amount.1));
        let inputs = inputs.map(|name| Expr::Attr(Name::new(name))).collect();
        let (keys, period, since, until, capacity) = Default::default();
        Ok(Usage { keys, period, since, until, capacity, rates: prices, inputs })
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.inputs.iter().chain(self.keys.iter().map(|key| &key.expr))
    }

    /// `info` gives the column that would hold an expression's values.
    pub(super) fn column_infos(&self, info: &dyn Fn(&Name, &Expr) -> ColumnInfo) -> Vec<ColumnInfo> {
        let typed = |name, kind| ColumnInfo { name: Name::new(name), is_time: false, fixed_type: Some(kind) };
        let mut infos = vec![typed("period", ColumnType::Text)];
        infos.extend(self.keys.iter().map(|key| info(&key.name, &key.expr)));
        infos.push(typed("jobs", ColumnType::Int));
        let asked = [self.has_rates().then_some("cost"), self.capacity.map(|_| "utilisation")];
        let reals = AMOUNTS.iter().map(|amount| amount.0).chain(asked.into_iter().flatten());
        infos.extend(reals.map(|name| typed(name, ColumnType::Real)));
        infos
    }

    fn has_rates(&self) -> bool {
        self.rates.iter().any(Option::is_some)
    }

    /// The times that count, from the first up to but not including the second.
    fn window(&self) -> (f64, f64) {
        (self.since.unwrap_or(f64::NEG_INFINITY), self.until.unwrap_or(f64::INFINITY))
    }
}

pub(super) fn added_up(input: Relation, usage: &Usage, infos: Arc<[ColumnInfo]>) -> Arc<dyn Sources> {
    let usage = usage.clone();
    table::deferred(move |worker| {
        let (each, zone, mut totals) = (usage.clone(), input.context.zone.clone(), Totals::default());
        let runs = input.run(move || Splitter::new(&each, &zone));
        runs.drain(&mut || worker.wait(), |part| totals.merge(part))?;
        worker.report().other_notices.extend(totals.notices(&usage));
        Ok(UsageRows::new(&usage, totals, &infos, &input.context.zone))
    })
}
