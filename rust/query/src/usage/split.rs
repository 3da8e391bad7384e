//! The work for each run, and one worker's totals.

use classad::Value;
use engine::Sink;
use hashbrown::HashMap;
use jiff::tz::TimeZone;
use jobs::Gap;
use record::{Expressions, Rows};

use super::calendar::Calendar;
use super::{AMOUNTS, PLACING, Usage};
use crate::aggregate::ExactSum;
use crate::key;

/// The times of a run that is said to have lasted for longer, or that lies outside these, are mistakes.
const LONGEST_RUN: f64 = 20.0 * 365.0 * 86_400.0;
const TIMES: std::ops::Range<f64> = 0.0..1e11;

type Amounts = [Option<f64>; AMOUNTS.len()];

/// Counts jobs without remembering them, since all the runs of one come in a row to one worker.
#[derive(Clone, Copy, Default)]
pub struct JobCount {
    pub count: u64,
    latest: Option<u64>,
}

impl JobCount {
    #[inline]
    fn add(&mut self, job: u64) {
        self.count += u64::from(self.latest.replace(job) != Some(job));
    }
}

/// What one row of the result adds up.
#[derive(Default)]
pub struct Sums {
    /// The start and end of its period.
    pub period: Option<(f64, f64)>,
    pub jobs: JobCount,
    pub amounts: [Option<ExactSum>; AMOUNTS.len()],
}

#[derive(Default)]
pub struct Totals {
    /// By the start of the period and then the keys, as bytes that sort in that order.
    pub rows: HashMap<Vec<u8>, Sums, foldhash::fast::RandomState>,
    /// The first start and the last end of the runs that count.
    pub extent: Option<(f64, f64)>,
    /// The jobs that the files show only in part.
    running: JobCount,
    of_unknown_length: JobCount,
    estimated: JobCount,
    timeless: JobCount,
}

impl Totals {
    pub fn merge(&mut self, other: Totals) {
        for (key, more) in other.rows {
            let sums = self.rows.entry(key).or_default();
            (sums.period, sums.jobs.count) = (more.period, sums.jobs.count + more.jobs.count);
            for (sum, more) in sums.amounts.iter_mut().zip(more.amounts) {
                more.iter().for_each(|more| sum.get_or_insert_default().merge(more));
            }
        }
        other.extent.into_iter().for_each(|extent| self.widen(extent));
        self.running.count += other.running.count;
        self.of_unknown_length.count += other.of_unknown_length.count;
        self.estimated.count += other.estimated.count;
        self.timeless.count += other.timeless.count;
    }

    #[inline]
    fn widen(&mut self, (from, to): (f64, f64)) {
        self.extent = Some(self.extent.map_or((from, to), |(first, last)| (first.min(from), last.max(to))));
    }

    pub fn notices(&self, usage: &Usage) -> impl Iterator<Item = String> {
        let timeless = match usage.since.or(usage.until) {
            Some(_) => "the files do not say when they ran, so their usage is left out",
            None => "the files do not say when they ran, so their usage has no period",
        };
        let kinds = [
            (self.running, "still running where the files end, and counted up to then"),
            (self.of_unknown_length, "the files lack the start or end of a run, whose time is not counted"),
            (
                self.estimated,
                "the files have only a total for earlier runs, which is spread evenly up to the last",
            ),
            (self.timeless, timeless),
        ];
        kinds.into_iter().filter(|(jobs, _)| jobs.count > 0).map(|(jobs, why)| match jobs.count {
            1 => {
                format!("1 job is shown only in part: {}", why.replace("they", "it").replace("their", "its"))
            }
            count => format!("{count} jobs are shown only in part: {why}"),
        })
    }
}

pub struct Splitter {
    inputs: Expressions,
    calendar: Option<Calendar>,
    window: (f64, f64),
    totals: Totals,
    /// The keys of the current run, without and with a period.
    keys: Vec<u8>,
    row_key: Vec<u8>,
}

impl Splitter {
    pub fn new(usage: &Usage, zone: &TimeZone) -> Splitter {
        let calendar = usage.period.map(|period| Calendar::new(period, zone));
        let (totals, keys, row_key) = Default::default();
        let inputs = Expressions::new(usage.expressions());
        Splitter { inputs, calendar, window: usage.window(), totals, keys, row_key }
    }

    #[inline]
    fn add_run(&mut self, job: u64, span: Option<(f64, f64)>, gap: Option<Gap>, amounts: Amounts) {
        let (since, until) = self.window;
        let is_late_enough = span.is_none_or(|(_, to)| to >= since);
        match gap.filter(|_| span.is_none_or(|(_, to)| to < until)) {
            Some(Gap::Running) => self.totals.running.add(job),
            Some(Gap::UnknownLength) if is_late_enough => self.totals.of_unknown_length.add(job),
            _ => {}
        }
        if !amounts.iter().flatten().any(|&amount| amount > 0.0) {
            return;
        }
        let is_sound =
            |&(from, to): &(f64, f64)| TIMES.contains(&from) && (0.0..LONGEST_RUN).contains(&(to - from));
        let Some((from, to)) = span.filter(is_sound) else {
            let is_cut = since.is_finite() || until.is_finite();
            if is_cut || self.calendar.is_some() {
                self.totals.timeless.add(job);
            }
            return if is_cut {
            } else {
                self.add_piece(job, None, amounts)
            };
        };
        let (mut at, last) = (from.max(since), to.min(until));
        if at >= last && !(from == to && (since..until).contains(&from)) {
            return;
        }
        self.totals.widen((at, last));
        // Each piece is a difference of these, so the pieces add up to the whole, wherever it is cut.
        let used_by =
            |time: f64, amount: f64| if time < to { amount * (time - from) / (to - from) } else { amount };
        loop {
            let period = self.calendar.as_mut().map(|calendar| calendar.around(at));
            let next = period.map_or(last, |(_, end)| end.min(last));
            if (at, next) == (from, to) {
                return self.add_piece(job, period, amounts);
            }
            let piece =
                amounts.map(|amount| amount.map(|amount| used_by(next, amount) - used_by(at, amount)));
            self.add_piece(job, period, piece);
            if gap == Some(Gap::Unlisted) {
                self.totals.estimated.add(job);
            }
            if next >= last {
                return;
            }
            at = next;
        }
    }

    #[inline]
    fn add_piece(&mut self, job: u64, period: Option<(f64, f64)>, amounts: Amounts) {
        self.row_key.clear();
        key::push(&period.map_or(Value::Undefined, |(start, _)| Value::Int(start as i64)), &mut self.row_key);
        self.row_key.extend_from_slice(&self.keys);
        let sums = self.totals.rows.entry_ref(&self.row_key[..]).or_default();
        sums.period = period;
        sums.jobs.add(job);
        for (sum, amount) in sums.amounts.iter_mut().zip(amounts) {
            amount.into_iter().for_each(|amount| sum.get_or_insert_default().add_real(amount));
        }
    }
}

impl Sink for Splitter {
    type Output = Totals;

    fn push(&mut self, rows: &Rows<'_>) {
        let inputs = std::mem::take(&mut self.inputs);
        let (placing, rest) = inputs.evaluate(rows).split_at(PLACING.len());
        let (amounts, keys) = rest.split_at(AMOUNTS.len());
        for row in 0..rows.len() {
            let [from, to, earlier_runs] = [0, 1, 2].map(|column| placing[column].get(row).as_f64());
            // A job is known by the place of its first run, even if a filter has left that run out.
            let job = rows.position(row).offset - earlier_runs.unwrap_or(0.0) as u64;
            self.keys.clear();
            keys.iter().for_each(|column| key::push(&column.get(row), &mut self.keys));
            let gap = placing[3].get(row).as_str().and_then(Gap::named);
            self.add_run(
                job,
                from.zip(to),
                gap,
                std::array::from_fn(|column| amounts[column].get(row).as_f64()),
            );
        }
        self.inputs = inputs;
    }

    fn finish(&mut self) -> Option<Totals> {
        Some(std::mem::take(&mut self.totals))
    }
}
