//! Corrects a log's times where its dates alone are ambiguous: in the hour that repeats, and without years.

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::SAME_MOMENT;

/// Events are logged out of order by less than this many seconds.
const DISORDER: f64 = 120.0;

const YEAR: f64 = 365.25 * 86_400.0;

/// Follows one log's times. A local time that comes twice is read as the first, unless the log has passed that.
#[derive(Default)]
pub struct LogClock {
    previous: f64,
}

impl LogClock {
    #[inline]
    pub fn correct(&mut self, time: f64, zone: &TimeZone) -> f64 {
        let time = if time < self.previous - DISORDER {
            self.after_going_back(time, zone).unwrap_or(time)
        } else {
            time
        };
        self.previous = if time.is_nan() { self.previous } else { time };
        time
    }

    /// The second time that the clocks showed this, if they did and the log has not passed that too.
    #[cold]
    fn after_going_back(&self, time: f64, zone: &TimeZone) -> Option<f64> {
        let local = zone.to_datetime(Timestamp::from_second(time as i64).ok()?);
        let later = zone.to_ambiguous_timestamp(local).later().ok()?.as_second() as f64 + time.fract();
        (later >= self.previous - DISORDER).then_some(later)
    }
}

/// Whether the clocks showed this time again later.
pub fn is_repeated(time: f64, zone: &TimeZone) -> bool {
    LogClock { previous: f64::NEG_INFINITY }.after_going_back(time, zone).is_some_and(|later| later > time)
}

/// By how many years a logged time is early, if it has the date and time of day of a `recorded` one.
pub fn years_between(logged: f64, recorded: f64, zone: &TimeZone) -> Option<i16> {
    let years = ((recorded - logged) / YEAR).round() as i16;
    ((add_years(logged, years, zone) - recorded).abs() <= SAME_MOMENT).then_some(years)
}

pub fn add_years(time: f64, years: i16, zone: &TimeZone) -> f64 {
    let moved = || {
        let local = zone.to_datetime(Timestamp::from_second(time as i64).ok()?);
        let moved = zone.to_timestamp(local.checked_add(Span::new().try_years(years).ok()?).ok()?).ok()?;
        Some(moved.as_second() as f64 + time.fract())
    };
    if years == 0 { time } else { moved().unwrap_or(time) }
}

/// The difference between two time zones that is nearest to `seconds`. A log's dates seldom name theirs.
pub fn zone_shift(seconds: f64) -> f64 {
    (seconds / 1800.0).round().clamp(-28.0, 28.0) * 1800.0
}
