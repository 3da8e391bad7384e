//! Time zones, time windows, and which columns hold times.

use base::{Error, Result};
use classad::Expr;
use format::Formats;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use jobs::View;

use super::plan::{self, Step};

/// A zone by its IANA name, or the machine's own.
pub fn zone(name: Option<&str>) -> Result<TimeZone> {
    let Some(name) = name else { return Ok(TimeZone::system()) };
    TimeZone::get(name).map_err(|_| {
        Error::Query(format!("unknown time zone {name:?}; use a name such as UTC or Europe/Paris"))
    })
}

/// The IANA name by which Arrow knows a zone. A machine's zone may have no name, as when `/etc/localtime` is a
/// copy, and then this is a zone whose clocks have shown the same for some years.
pub fn zone_name(zone: &TimeZone) -> String {
    let now = Timestamp::now();
    let changes = |zone: &TimeZone| {
        let changes = zone
            .preceding(now)
            .take_while(|change| now.as_second() - change.timestamp().as_second() < 10 * YEAR);
        (zone.to_offset(now), changes.map(|change| (change.timestamp(), change.offset())).collect::<Vec<_>>())
    };
    let twin = || {
        let wanted = Some(changes(zone)).filter(|wanted| *wanted != changes(&TimeZone::UTC))?;
        let names = jiff::tz::db().available().map(|name| name.to_string());
        let mut places = names.filter(|name| name.contains('/') && name.starts_with(char::is_uppercase));
        places.find(|name| TimeZone::get(name).is_ok_and(|other| changes(&other) == wanted))
    };
    // Polars would not compare `Etc/UTC` with `UTC`.
    zone.iana_name().map(|name| name.replace("Etc/UTC", "UTC")).or_else(twin).unwrap_or_else(|| "UTC".into())
}

const YEAR: i64 = 365 * 86_400;

/// Epoch seconds in 1973. No log is older, so a smaller number is no time.
pub const EARLIEST: f64 = 1e8;

/// Whether a number could be the epoch seconds of something in a log. Milliseconds are too large.
pub fn is_plausible(seconds: f64) -> bool {
    (EARLIEST..1e11).contains(&seconds)
}

/// Epoch seconds from a date, a date and time, `today`, `yesterday`, an age such as `7d`, or epoch seconds.
pub fn instant(text: &str, zone: &TimeZone) -> Result<f64> {
    let seconds = |time: Timestamp| time.as_microsecond() as f64 / 1e6;
    let now = || Timestamp::now().to_zoned_datetime(zone.clone());
    let local = |clock: DateTime| zone.to_timestamp(clock).ok().map(seconds);
    let text = text.trim();
    let found = match &text.to_ascii_lowercase()[..] {
        "now" => Some(seconds(now().timestamp())),
        "today" => local(now().date().into()),
        "yesterday" => now().date().yesterday().ok().and_then(|date| local(date.into())),
        // Digits of these lengths are a year, a date, and qacct's CCYYMMDDhhmm, with or without seconds.
        _ if matches!(text.len(), 4 | 8 | 12 | 14) && text.bytes().all(|byte| byte.is_ascii_digit()) => {
            compact_date(text).and_then(local)
        }
        _ => (text.split_once('.').filter(|(minute, second)| (minute.len(), second.len()) == (12, 2)))
            .and_then(|_| local(compact_date(&text.replace('.', ""))?))
            .or_else(|| text.parse().ok().filter(|seconds: &f64| is_epoch(*seconds) && text.len() > 8))
            .or_else(|| text.parse().ok().map(seconds))
            .or_else(|| local(text.parse().ok().or_else(|| loose_date(text))?))
            .or_else(|| Some(seconds(now().checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp()))),
    };
    found.ok_or_else(|| {
        Error::Query(format!(
            "cannot read the time {text:?}; write it as 2027-01-31, \"2027-01-31 14:00\", yesterday, 7d or epoch seconds"
        ))
    })
}

/// Milliseconds since 1970 would be a time after everything.
fn is_epoch(seconds: f64) -> bool {
    seconds.is_finite() && !(1e12..1e13).contains(&seconds)
}

/// The leading digits of `CCYYMMDDhhmmss`.
fn compact_date(digits: &str) -> Option<DateTime> {
    let whole = format!("{digits}{}", "00000101000000".get(digits.len()..)?);
    DateTime::strptime("%Y%m%d%H%M%S", whole).ok().filter(|clock| clock.year() >= 1970)
}

/// A month, or a date with slashes or without leading zeros.
fn loose_date(text: &str) -> Option<DateTime> {
    let text = Some(text.replace('/', "-").replace('T', " ")).filter(|text| text.find('-') == Some(4))?;
    let forms = [("%F %T", ""), ("%F %H:%M", ""), ("%F", ""), ("%F", "-1")];
    forms.iter().find_map(|(form, rest)| DateTime::strptime(form, format!("{text}{rest}")).ok())
}

/// Keeps the jobs that ended, and the events that happened, from `since` up to but not including `until`.
pub fn window(formats: &Formats, view: View, since: Option<f64>, until: Option<f64>) -> Result<Vec<Step>> {
    // Records of one kind lack the others' fields. But users may name a field of theirs `End`, so a name that is
    // not a time in their records too is asked for last. Events come first, since looking for a field that one
    // lacks means parsing its body.
    let (mut kinds, of_users) = (formats.kinds(), formats.kind_of_tables());
    kinds.sort_by_key(|kind| {
        (!of_users.is_time_field(kind.time.as_bytes()), !kind.has_user_fields, !kind.spreads_jobs)
    });
    let times: Vec<_> = kinds.iter().map(|kind| format!("({})", kind.time)).collect();
    let when = if view == View::Records { format!("({})", times.join(" ?: ")) } else { "window_time".into() };
    let bounds = [(">=", since), ("<", until)].into_iter();
    let tests = bounds.filter_map(|(comparison, bound)| Some(format!("{when} {comparison} {:?}", bound?)));
    tests.map(|test| plan::parse(test.as_bytes()).map(Step::Guard)).collect()
}

pub(super) fn is_bucket(expr: &Expr) -> bool {
    expr.as_call().is_some_and(|(name, _)| {
        ["hour", "day", "week", "month", "year"].iter().any(|bucket| name.matches(bucket.as_bytes()))
    })
}
