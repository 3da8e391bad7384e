//! `hour`, `day`, `week`, `month` and `year`: the instant at which a time's local period began.

use std::cell::Cell;

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, TimeZone};

use super::{Returned, Stop};
use crate::time::{DAY, HOUR, wall_clock};
use crate::{Arena, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Period {
    Hour,
    Day,
    Week,
    Month,
    Year,
}

/// Caches the last results, because neighbouring records have similar times.
#[derive(Default)]
pub(crate) struct Buckets {
    /// By [`Period`]: where the last bucket starts.
    starts: [Cell<Span<i64>>; 5],
    /// The zone's offset between two of its transitions.
    offset: Cell<Span<i32>>,
}

/// A value that holds for the instants `from..until`.
#[derive(Clone, Copy, Default)]
struct Span<T> {
    from: i64,
    until: i64,
    value: T,
}

#[inline]
fn cached<T: Copy>(
    cache: &Cell<Span<T>>,
    at: i64,
    find: impl FnOnce() -> Option<Span<T>>,
) -> Option<Span<T>> {
    if !(cache.get().from..cache.get().until).contains(&at) {
        cache.set(find()?);
    }
    Some(cache.get())
}

#[inline]
pub(super) fn bucket(arena: &Arena, time: Value<'_>, period: Period) -> Returned<'static> {
    let at = epoch_seconds(time)?;
    let start = cached(&arena.buckets.starts[period as usize], at, || locate(arena, at, period));
    Ok(Value::Int(start.ok_or(Stop::Error)?.value))
}

/// What the local clock shows at `time`, as seconds since 1970.
#[inline]
pub(super) fn local_seconds(arena: &Arena, time: Value<'_>) -> Result<i64, Stop> {
    let at = epoch_seconds(time)?;
    let offset = cached(&arena.buckets.offset, at, || steady_offset(arena.zone(), at)).ok_or(Stop::Error)?;
    at.checked_add(offset.value.into()).ok_or(Stop::Error)
}

#[inline]
fn epoch_seconds(time: Value<'_>) -> Result<i64, Stop> {
    match time {
        Value::Int(seconds) | Value::AbsTime { seconds, .. } => Ok(seconds),
        Value::Real(seconds) if seconds.is_finite() => Ok(seconds.floor() as i64),
        _ => Err(Stop::Error),
    }
}

#[inline(never)]
fn locate(arena: &Arena, at: i64, period: Period) -> Option<Span<i64>> {
    Timestamp::from_second(at).ok()?;
    let steady = cached(&arena.buckets.offset, at, || steady_offset(arena.zone(), at))?;
    let offset = i64::from(steady.value);
    let (local_start, length) = period.around(at + offset)?;
    let start = local_start - offset;
    let from = start.max(steady.from);
    // A change of the clocks starts a new hour, but not a new day.
    let settled = period == Period::Hour || start - DAY > steady.from;
    let value = if settled { from } else { first_instant(arena.zone(), local_start)? };
    Some(Span { from, until: (start + length).min(steady.until), value })
}

fn steady_offset(zone: &TimeZone, at: i64) -> Option<Span<i32>> {
    let instant = Timestamp::from_second(at).ok()?;
    let previous = zone.preceding(Timestamp::from_second(at + 1).ok()?).next();
    Some(Span {
        from: previous.map_or(i64::MIN, |change| change.timestamp().as_second()),
        until: zone.following(instant).next().map_or(i64::MAX, |change| change.timestamp().as_second()),
        value: zone.to_offset(instant).seconds(),
    })
}

/// The first instant at which the zone's clocks show `local`, or jump past it.
fn first_instant(zone: &TimeZone, local: i64) -> Option<i64> {
    let candidates = zone.to_ambiguous_timestamp(wall_clock(local, 0)?);
    let earlier = candidates.earlier().ok()?;
    Some(match candidates.offset() {
        AmbiguousOffset::Gap { .. } => zone.following(earlier).next()?.timestamp().as_second(),
        _ => earlier.as_second(),
    })
}

impl Period {
    /// The start and length of the period that holds `local`, on a clock that never changes.
    fn around(self, local: i64) -> Option<(i64, i64)> {
        const FIRST_MONDAY: i64 = 4 * DAY;
        let (elapsed, length) = match self {
            Period::Hour => (local.rem_euclid(HOUR), HOUR),
            Period::Day => (local.rem_euclid(DAY), DAY),
            Period::Week => ((local - FIRST_MONDAY).rem_euclid(7 * DAY), 7 * DAY),
            Period::Month => {
                let date = wall_clock(local, 0)?.date();
                (
                    i64::from(date.day() - 1) * DAY + local.rem_euclid(DAY),
                    i64::from(date.days_in_month()) * DAY,
                )
            }
            Period::Year => {
                let date = wall_clock(local, 0)?.date();
                (
                    i64::from(date.day_of_year() - 1) * DAY + local.rem_euclid(DAY),
                    i64::from(date.days_in_year()) * DAY,
                )
            }
        };
        Some((local - elapsed, length))
    }
}
