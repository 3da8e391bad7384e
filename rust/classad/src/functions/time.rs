//! Making, splitting and formatting times.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::{Offset, TimeZone};

use super::math::{real, whole};
use super::{Returned, Stop, defined, optional_string};
use crate::eval::Evaluator;
use crate::number::append;
use crate::time::{DAY, WrittenTime, duration, instant, now, parse_duration, split_duration, wall_clock};
use crate::{Abort, Value};

fn timestamp(seconds: i64) -> Result<Timestamp, Stop> {
    Timestamp::from_second(seconds).or(Err(Stop::Error))
}

fn local_offset(ev: &Evaluator<'_>, seconds: i64) -> Result<i32, Stop> {
    Ok(ev.arena.zone().to_offset(timestamp(seconds)?).seconds())
}

pub(super) fn day_time(ev: &Evaluator<'_>) -> Returned<'static> {
    let now = now();
    Ok(Value::RelTime((now + i64::from(local_offset(ev, now)?)).rem_euclid(DAY) as f64))
}

pub(super) fn zone_offset(ev: &Evaluator<'_>) -> Returned<'static> {
    Ok(Value::RelTime(local_offset(ev, now())?.into()))
}

pub(super) fn abs_time<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let time = match defined(args.first().copied().unwrap_or_else(|| Value::Int(now())))? {
        Value::Str(text) => {
            WrittenTime::parse(text).and_then(|time| time.value(Some(ev.arena.zone()))).ok_or(Stop::Error)?
        }
        Value::Bool(_) => return Err(Stop::Error),
        time => time,
    };
    let seconds = whole(time, f64::trunc)?;
    let offset = match (args.get(1), time) {
        (Some(Value::Bool(_) | Value::Str(_)), _) => return Err(Stop::Error),
        (Some(&offset), _) => i32::try_from(whole(offset, f64::trunc)?).or(Err(Stop::Error))?,
        (None, Value::AbsTime { offset, .. }) => offset,
        (None, _) => local_offset(ev, seconds)?,
    };
    Offset::from_seconds(offset).or(Err(Stop::Error))?;
    Ok(instant(seconds, offset))
}

pub(super) fn rel_time(value: Value<'_>) -> Returned<'static> {
    match value {
        Value::Str(text) => parse_duration(text).map(Value::RelTime).ok_or(Stop::Error),
        Value::Bool(_) => Err(Stop::Error),
        _ => real(value).map(duration),
    }
}

pub(super) fn split_time<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let (seconds, offset) = match args[0] {
        Value::RelTime(total) => {
            let [days, hours, minutes, _] = split_duration(total as i64).map(Value::Int);
            return Ok(Value::Map(ev.keep([
                (&b"Type"[..], Value::Str(b"RelativeTime")),
                (b"Days", days),
                (b"Hours", hours),
                (b"Minutes", minutes),
                (b"Seconds", Value::Real(total % 60.0)),
            ])?));
        }
        Value::AbsTime { seconds, offset } => (seconds, offset),
        time @ (Value::Int(_) | Value::Real(_)) => {
            let seconds = whole(time, f64::trunc)?;
            (seconds, local_offset(ev, seconds)?)
        }
        _ => return Err(Stop::Error),
    };
    let clock = wall_clock(seconds, offset).ok_or(Stop::Error)?;
    Ok(Value::Map(ev.keep([
        (&b"Type"[..], Value::Str(b"AbsoluteTime")),
        (b"Year", Value::Int(clock.year().into())),
        (b"Month", Value::Int(clock.month().into())),
        (b"Day", Value::Int(clock.day().into())),
        (b"Hours", Value::Int(clock.hour().into())),
        (b"Minutes", Value::Int(clock.minute().into())),
        (b"Seconds", Value::Int(clock.second().into())),
        (b"Offset", Value::Int(offset.into())),
    ])?))
}

/// The reverse of `splitTime`.
fn join_time<'a>(ev: &mut Evaluator<'a>, ad: Value<'a>) -> Returned<'a> {
    let mut parts = [0; 7];
    for (part, name) in
        parts.iter_mut().zip(["Year", "Month", "Day", "Hours", "Minutes", "Seconds", "Offset"])
    {
        *part = ev.index(ad, Value::Str(name.as_bytes()))?.as_i64().ok_or(Stop::Error)?;
    }
    let joined = || {
        let [year, fields @ .., offset] = parts;
        let [month, day, hour, minute, second] = fields.map(|field| i8::try_from(field).unwrap_or(-1));
        let clock = DateTime::new(year.try_into().ok()?, month, day, hour, minute, second, 0).ok()?;
        let offset = Offset::from_seconds(offset.try_into().ok()?).ok()?;
        Some(instant(offset.to_timestamp(clock).ok()?.as_second(), offset.seconds()))
    };
    joined().ok_or(Stop::Error)
}

pub(super) fn format_time<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    /// A padded field such as `%255Y` prints at most this many bytes per byte of the format.
    const MAX_EXPANSION: usize = 64;

    let time = match args.first() {
        Some(&ad) if ad.is_ad() => join_time(ev, ad)?,
        Some(&time) => time,
        None => Value::Int(now()),
    };
    let (seconds, zone) = match time {
        Value::AbsTime { seconds, offset } if offset != local_offset(ev, seconds)? => {
            (seconds, TimeZone::fixed(Offset::from_seconds(offset).or(Err(Stop::Error))?))
        }
        Value::AbsTime { .. } | Value::Int(_) | Value::Real(_) => {
            (whole(time, f64::trunc)?, ev.arena.zone().clone())
        }
        _ => return Err(Stop::Error),
    };
    let time = BrokenDownTime::from(&timestamp(seconds)?.to_zoned_datetime(zone));
    let format = optional_string(args, 1, b"%c")?;
    ev.spend(16 + format.len())?;
    if format.len() * MAX_EXPANSION > ev.room() {
        return Err(Abort::Bytes.into());
    }
    let format = ev.build(|_, out| {
        keep_to_c(format, out);
        Ok(())
    })?;
    let config = Config::new().custom(PosixCustom::new()).lenient(true);
    ev.build(|_, out| time.format_with_config(&config, format, out).or(Err(Stop::Error))).map(Value::Str)
}

/// Adapts a C `strftime` format for jiff: escapes the directives that only jiff has, and drops the `E` and
/// `O` modifiers, which do nothing in the C locale.
fn keep_to_c(mut format: &[u8], out: &mut Vec<u8>) {
    let is_foreign = |directive: &[u8]| {
        let letter = directive.iter().find(|byte| !matches!(byte, b'-' | b'_' | b'^' | b'#' | b'0'..=b'9'));
        matches!(letter, Some(b'Q' | b'q' | b'f' | b'N' | b'.' | b':'))
    };
    loop {
        let (written, rest): (&[u8], _) = match format {
            [] => return,
            [b'%', b'%', rest @ ..] => (b"%%", rest),
            [b'%', b'E' | b'O', rest @ ..] if rest.first().is_some_and(u8::is_ascii_alphabetic) => {
                (b"%", rest)
            }
            [b'%', rest @ ..] if is_foreign(rest) => (b"%%", rest),
            _ => format.split_at(1),
        };
        out.extend_from_slice(written);
        format = rest;
    }
}

pub(super) fn interval<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let total = whole(args[0], f64::trunc)?;
    let sign = if total < 0 { "-" } else { "" };
    let text = ev.build(|_, out| {
        match split_duration(total).map(i64::abs) {
            [0, 0, 0, s] => append(out, format_args!("{sign}{s}")),
            [0, 0, m, s] => append(out, format_args!("{sign}{m}:{s:02}")),
            [0, h, m, s] => append(out, format_args!("{sign}{h}:{m:02}:{s:02}")),
            [d, h, m, s] => append(out, format_args!("{sign}{d}+{h:02}:{m:02}:{s:02}")),
        }
        Ok(())
    });
    text.map(Value::Str)
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Year,
    Month,
    DayOfYear,
    DayOfMonth,
    DayOfWeek,
    Days,
    Hours,
    Minutes,
    Seconds,
}

pub(super) fn part(ev: &Evaluator<'_>, time: Value<'_>, part: Part) -> Returned<'static> {
    Ok(Value::Int(match time {
        Value::AbsTime { seconds, .. } => {
            let clock = ev.arena.zone().to_datetime(timestamp(seconds)?);
            match part {
                Part::Year => clock.year().into(),
                Part::Month => clock.month().into(),
                Part::DayOfYear => i64::from(clock.day_of_year()) - 1,
                Part::DayOfMonth => clock.day().into(),
                Part::DayOfWeek => clock.weekday().to_sunday_zero_offset().into(),
                Part::Hours => clock.hour().into(),
                Part::Minutes => clock.minute().into(),
                Part::Seconds => clock.second().into(),
                Part::Days => return Err(Stop::Error),
            }
        }
        Value::RelTime(total) => match (part, split_duration(total as i64)) {
            (Part::Days, [value, ..])
            | (Part::Hours, [_, value, ..])
            | (Part::Minutes, [.., value, _])
            | (Part::Seconds, [.., value]) => value,
            _ => return Err(Stop::Error),
        },
        _ => return Err(Stop::Error),
    }))
}
