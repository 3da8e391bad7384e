//! Dates as event logs write them, and their conversion to epoch seconds.

use std::cell::Cell;

use base::simd::window;
use classad::{Arena, Value};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::byte_pattern::{self, BytePattern};

static WITH_YEAR: BytePattern<32> = BytePattern::new(b"0000-00-00?00:00:00");
static WITHOUT_YEAR: BytePattern<32> = BytePattern::new(b"00/00 00:00:00");

/// Whether [`Date::parse`] accepts `text`.
#[inline(always)]
pub fn is_date(text: &[u8]) -> bool {
    let text = window(text, 0);
    WITH_YEAR.constant_fits(&text) || WITHOUT_YEAR.constant_fits(&text)
}

/// The length of the date that starts `text`, up to the end of its whole seconds.
#[inline(always)]
pub fn fixed_length(text: &[u8]) -> usize {
    if text.get(2) == Some(&b'/') { "01/01 23:10:42".len() } else { "2027-01-01 23:10:42".len() }
}

/// The first 1 to 16 bytes of a date, as a number that is quick to compare.
#[inline(always)]
pub fn leading(text: &[u8], length: usize) -> u128 {
    u128::from_le_bytes(window(text, 0)) & u128::MAX >> (128 - 8 * length)
}

/// `2027-01-01 23:10:42` or `01/01 23:10:42`, then perhaps `.825`, then perhaps `Z` or `+02:00`.
#[derive(Clone, Copy, Debug)]
pub struct Date<'t> {
    pub year: Option<i16>,
    pub month: i8,
    pub day: i8,
    time: [i8; 3],
    /// With its point, or empty.
    fraction: &'t [u8],
    /// Seconds east of UTC. Without it, the time is local.
    offset: Option<i32>,
}

impl<'t> Date<'t> {
    /// The date that starts `text`, and the text after it.
    #[inline(always)]
    pub fn parse(text: &'t [u8]) -> Option<(Date<'t>, &'t [u8])> {
        let pair = |digits: &[u8], at: usize| byte_pattern::pair(digits, at) as i8;
        let head = window(text, 0);
        let (year, rest) = if WITH_YEAR.constant_fits(&head) {
            (Some(i16::from(pair(&head, 0)) * 100 + i16::from(pair(&head, 2))), &text[5..])
        } else {
            (None, WITHOUT_YEAR.constant_fits(&head).then_some(text)?)
        };
        let (fixed, rest) = rest.split_first_chunk::<14>()?;
        let (fraction, rest) = rest.split_at(match rest {
            [b'.', digits @ ..] => 1 + digits.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            _ => 0,
        });
        let (offset, rest) = match rest {
            [b'Z', rest @ ..] => (Some(0), rest),
            [sign @ (b'+' | b'-'), b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', after @ ..] => {
                let east = i32::from(pair(rest, 1)) * 3600 + i32::from(pair(rest, 4)) * 60;
                (Some(if *sign == b'-' { -east } else { east }), after)
            }
            _ => (None, rest),
        };
        let time = [pair(fixed, 6), pair(fixed, 9), pair(fixed, 12)];
        Some((Date { year, month: pair(fixed, 0), day: pair(fixed, 3), time, fraction, offset }, rest))
    }

    fn civil(&self, [hour, minute, second]: [i8; 3]) -> Option<DateTime> {
        DateTime::new(self.year?, self.month, self.day, hour, minute, second, 0).ok()
    }
}

/// Converts dates that have been given their year. One that is not in the calendar is an `error`.
#[derive(Default)]
pub struct Clock {
    /// The last quarter of an hour that was converted, and its start. Zones change only between quarters.
    quarter: Cell<Option<(u64, i64)>>,
}

impl Clock {
    #[inline]
    pub fn seconds(&self, date: &Date<'_>, zone: &TimeZone) -> Option<i64> {
        let [hour, minute, second] = date.time;
        let ([low, high], first_minute) = (date.year?.to_le_bytes(), minute / 15 * 15);
        let is_local = u8::from(date.offset.is_none());
        let key = [low, high, date.month as u8, date.day as u8, hour as u8, first_minute as u8, is_local, 0];
        let key = u64::from_le_bytes(key);
        let start = match self.quarter.get() {
            Some((cached, start)) if cached == key => start,
            _ => {
                let civil = date.civil([hour, first_minute, 0])?;
                let start = match date.offset {
                    None => zone.to_timestamp(civil),
                    Some(_) => Offset::UTC.to_timestamp(civil),
                };
                let start = start.ok()?.as_second();
                self.quarter.set(Some((key, start)));
                start
            }
        };
        let within = i64::from(minute - first_minute) * 60 + i64::from(second);
        (second <= 60).then(|| start + within - i64::from(date.offset.unwrap_or(0)))
    }

    /// Epoch seconds: an integer, unless the date has a fraction.
    #[inline]
    pub fn timestamp(&self, date: &Date<'_>, zone: &TimeZone) -> Value<'static> {
        match self.seconds(date, zone) {
            None => Value::Error,
            Some(seconds) if date.fraction.is_empty() => Value::Int(seconds),
            Some(seconds) => Value::Real(seconds as f64 + fast_float2::parse(date.fraction).unwrap_or(0.0)),
        }
    }

    /// `2027-01-01T23:10:42.825`, in the arena's zone.
    pub fn local_text<'a>(&self, date: &Date<'_>, arena: &'a Arena) -> Value<'a> {
        let local = match date.offset {
            None => date.civil(date.time),
            Some(_) => self.seconds(date, arena.zone()).and_then(|seconds| {
                Timestamp::from_second(seconds).ok().map(|instant| arena.zone().to_datetime(instant))
            }),
        };
        let Some(local) = local.filter(|local| local.year() >= 0) else { return Value::Error };
        let fraction = if date.fraction.iter().any(|&digit| digit > b'0') { date.fraction } else { b"" };
        let text = arena.bump().alloc_slice_fill_copy(19 + fraction.len(), 0);
        text[..19].copy_from_slice(b"0000-00-00T00:00:00");
        let (century, year) = ((local.year() / 100) as i8, (local.year() % 100) as i8);
        let pairs = [century, year, local.month(), local.day(), local.hour(), local.minute(), local.second()];
        for (at, pair) in [0, 2, 5, 8, 11, 14, 17].into_iter().zip(pairs) {
            (text[at], text[at + 1]) = (b'0' + pair as u8 / 10, b'0' + pair as u8 % 10);
        }
        if !fraction.is_empty() {
            text[19..].copy_from_slice(fraction);
        }
        Value::Str(text)
    }
}
