//! Where the days, weeks or months of a time zone begin and end.

use base::{Error, Result};
use classad::{Ad, Arena};
use jiff::tz::TimeZone;

use crate::plan;

const DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug)]
pub struct Period {
    /// Also that of the function which gives the start of one.
    name: &'static str,
    /// This long after the start of one is always in the next, however the clocks change.
    into_next: i64,
    /// Its label, for `strftime`.
    pub(super) pattern: &'static str,
}

impl Period {
    pub fn named(name: &str) -> Result<Period> {
        let (name, into_next, pattern) = match name {
            "day" => ("day", DAY + DAY / 2, "%F"),
            "week" => ("week", 10 * DAY, "%F"),
            "month" => ("month", 45 * DAY, "%Y-%m"),
            _ => return Err(Error::Query(format!("usage is per day, week or month, not {name:?}"))),
        };
        Ok(Period { name, into_next, pattern })
    }
}

pub struct Calendar {
    period: Period,
    arena: Arena,
    /// The start and end of each period that has been asked for, in order.
    known: Vec<(f64, f64)>,
}

impl Calendar {
    pub fn new(period: Period, zone: &TimeZone) -> Calendar {
        Calendar { period, arena: Arena::new(zone.clone()), known: Vec::new() }
    }

    /// The start and end of the period that holds `time`.
    #[inline]
    pub fn around(&mut self, time: f64) -> (f64, f64) {
        let place = self.known.partition_point(|&(_, end)| end <= time);
        if self.known.get(place).is_none_or(|&(start, _)| start > time) {
            self.known.insert(place, self.find(time.floor() as i64));
        }
        self.known[place]
    }

    #[cold]
    fn find(&self, time: i64) -> (f64, f64) {
        let start_of = |time: i64| {
            let call = plan::parse(format!("{}({time})", self.period.name).as_bytes()).ok();
            let start = call.and_then(|call| self.arena.eval(&call, &Ad::default()).ok()?.as_f64());
            start.map_or(time, |start| start as i64)
        };
        let start = start_of(time);
        // Clocks that go back across midnight return for a while to a day that has ended.
        let end = start_of(start + self.period.into_next);
        if end > time { (start as f64, end as f64) } else { self.find(end + self.period.into_next / 3) }
    }
}
