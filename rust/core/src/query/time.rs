//! Time zones, time windows, and which columns hold times.

use classad::Expr;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::plan::{self, Step};
use crate::view::View;
use crate::{Error, Result};

/// A zone by its IANA name, or the machine's own.
pub fn zone(name: Option<&str>) -> Result<TimeZone> {
    let Some(name) = name else { return Ok(TimeZone::system()) };
    TimeZone::get(name).map_err(|_| {
        Error::Query(format!("unknown time zone {name:?}; use a name such as UTC or Europe/Paris"))
    })
}

/// Epoch seconds from a date, a date and time, an age such as `7d`, or epoch seconds.
pub fn instant(text: &str, zone: &TimeZone) -> Result<f64> {
    let seconds = |time: Timestamp| time.as_microsecond() as f64 / 1e6;
    let age = |span: Span| Timestamp::now().to_zoned_datetime(zone.clone()).checked_sub(span.abs()).ok();
    let text = text.trim();
    // Eight digits are a date.
    (text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && text.len() > 8))
        .or_else(|| text.parse().ok().map(seconds))
        .or_else(|| zone.to_timestamp(text.parse::<DateTime>().ok()?).ok().map(seconds))
        .or_else(|| age(text.parse().ok()?).map(|time| seconds(time.timestamp())))
        .ok_or_else(|| {
            Error::Query(format!(
                "cannot read the time {text:?}; write it as 2027-01-31, \"2027-01-31 14:00\" or 7d"
            ))
        })
}

/// Keeps the jobs that ended, and the events that happened, from `since` up to but not including `until`.
pub fn window(view: View, since: Option<f64>, until: Option<f64>) -> Result<Vec<Step>> {
    // A removed job has no CompletionDate, and a running one has not ended.
    const WHEN: &str = "(end_time ?: timestamp ?: (CompletionDate > 0 =?= true ? CompletionDate \
        : (JobStatus == 3 || JobStatus == 4) =?= true ? EnteredCurrentStatus : EpochWriteDate))";
    let when = if view == View::Records { WHEN } else { "end_time" };
    let bounds = [(">=", since), ("<", until)].into_iter();
    let tests = bounds.filter_map(|(comparison, bound)| Some(format!("{when} {comparison} {:?}", bound?)));
    tests.map(|test| plan::parse(test.as_bytes()).map(Step::Guard)).collect()
}

pub fn is_time_field(name: &[u8]) -> bool {
    const TIMES: [&str; 6] =
        ["timestamp", "submit_time", "submission_time", "start_time", "end_time", "ar_submission_time"];
    TIMES.iter().any(|time| time.as_bytes().eq_ignore_ascii_case(name))
}

pub(super) fn is_bucket(expr: &Expr) -> bool {
    expr.as_call().is_some_and(|(name, _)| {
        ["hour", "day", "week", "month"].iter().any(|bucket| name.matches(bucket.as_bytes()))
    })
}
