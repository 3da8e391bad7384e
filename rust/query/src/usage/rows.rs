//! The totals as rows, in hours and with their cost.

use std::sync::Arc;

use classad::{Arena, Attribute, Attributes, Field, Name, Value};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::split::{Sums, Totals};
use super::{AMOUNTS, HOUR, Usage};
use crate::aggregate::ExactSum;
use crate::table::MemoryTable;
use crate::{ColumnInfo, key};

pub struct UsageRows {
    infos: Arc<[ColumnInfo]>,
    key_count: usize,
    rows: Vec<Row>,
}

struct Row {
    label: Option<String>,
    /// The start of the period, and then the keys.
    key: Vec<u8>,
    jobs: u64,
    figures: Vec<Option<f64>>,
}

impl UsageRows {
    pub fn new(usage: &Usage, totals: Totals, infos: &Arc<[ColumnInfo]>, zone: &TimeZone) -> UsageRows {
        let whole =
            totals.extent.map(|(first, last)| (usage.since.unwrap_or(first), usage.until.unwrap_or(last)));
        let dates = whole.and_then(|(first, last)| dates(first, last, zone));
        let row = |(key, sums): (Vec<u8>, Sums)| {
            let (label, bounds) = match usage.period {
                Some(period) => {
                    (sums.period.and_then(|(start, _)| local(start, period.pattern, zone)), sums.period)
                }
                None => (dates.clone(), whole),
            };
            Row { label, key, jobs: sums.jobs.count, figures: figures(usage, &sums, bounds) }
        };
        let mut rows: Vec<_> = totals.rows.into_iter().map(row).collect();
        rows.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        UsageRows { infos: infos.clone(), key_count: usage.keys.len(), rows }
    }
}

/// The columns after `jobs`, for a period with these bounds.
fn figures(usage: &Usage, sums: &Sums, bounds: Option<(f64, f64)>) -> Vec<Option<f64>> {
    let hours = |(sum, amount): (&Option<ExactSum>, (_, _, f64))| Some(sum.as_ref()?.as_real() / amount.2);
    let mut figures: Vec<_> = sums.amounts.iter().zip(AMOUNTS).map(hours).collect();
    if usage.has_rates() {
        let charges = figures.iter().zip(usage.rates).filter_map(|(&hours, rate)| Some(hours? * rate?));
        figures.push(charges.reduce(|cost, charge| cost + charge));
    }
    if let Some(cores) = usage.capacity {
        let (since, until) = usage.window();
        let hours = bounds.map(|(start, end)| (end.min(until) - start.max(since)) / HOUR);
        figures.push(
            figures[0].zip(hours.filter(|&hours| hours > 0.0)).map(|(used, hours)| used / (cores * hours)),
        );
    }
    figures
}

/// The first and the last day of the time from `start` up to `end`.
fn dates(start: f64, end: f64, zone: &TimeZone) -> Option<String> {
    let (first, last) = (local(start, "%F", zone)?, local(start.max(end.ceil() - 1.0), "%F", zone)?);
    Some(if first == last { first } else { format!("{first} to {last}") })
}

fn local(time: f64, pattern: &str, zone: &TimeZone) -> Option<String> {
    let time = Timestamp::from_second(time.floor() as i64).ok()?.to_zoned_datetime(zone.clone());
    jiff::fmt::strtime::format(pattern, &time).ok()
}

impl MemoryTable for UsageRows {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn row(&self, index: usize, each: &mut dyn FnMut(&dyn Attributes)) {
        each(&Record { table: self, row: &self.rows[index] });
    }
}

struct Record<'a> {
    table: &'a UsageRows,
    row: &'a Row,
}

impl Attributes for Record<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.all(arena).iter().find(|(spelling, _)| name.matches(spelling)).map(|&(_, field)| field)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let Row { label, key, jobs, figures } = self.row;
        let mut key = &key[..];
        let mut fields: Vec<_> = (0..=self.table.key_count).map(|_| key::pop(&mut key, arena)).collect();
        fields[0] =
            Field::Value(label.as_ref().map_or(Value::Undefined, |label| Value::Str(label.as_bytes())));
        fields.push(Field::Value(Value::Int(*jobs as i64)));
        fields
            .extend(figures.iter().map(|figure| Field::Value(figure.map_or(Value::Undefined, Value::Real))));
        let names = self.table.infos.iter().map(|info| info.name.as_bytes());
        arena.bump().alloc_slice_fill_iter(names.zip(fields))
    }
}
