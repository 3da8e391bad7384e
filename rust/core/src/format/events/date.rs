//! Dates as event logs write them, and their conversion to epoch seconds.

use std::cell::Cell;
use std::io::Write;

use classad::{Arena, Value};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use crate::vector::window;

/// A pattern that is checked eight bytes at a time: `0` is any digit and `?` any byte.
struct Shape {
    expected: [u64; 3],
    checked: [u64; 3],
    /// Carries into a byte's top bit when the byte is further from `expected` than is allowed.
    headroom: [u64; 3],
}

const WITH_YEAR: Shape = Shape::new(b"0000-00-00?00:00:00");
const WITHOUT_YEAR: Shape = Shape::new(b"00/00 00:00:00");

impl Shape {
    const fn new(pattern: &[u8]) -> Shape {
        let mut shape = Shape { expected: [0; 3], checked: [0; 3], headroom: [0; 3] };
        let mut at = 0;
        while at < pattern.len() {
            let (word, shift) = (at / 8, at % 8 * 8);
            if pattern[at] != b'?' {
                shape.expected[word] |= (pattern[at] as u64) << shift;
                shape.checked[word] |= 0xff << shift;
                shape.headroom[word] |= (if pattern[at] == b'0' { 0x7f - 9 } else { 0x7f }) << shift;
            }
            at += 1;
        }
        shape
    }

    #[inline(always)]
    fn fits(&self, text: &[u8; 24]) -> bool {
        let mut misfits = 0;
        for (word, bytes) in text.as_chunks().0.iter().enumerate() {
            let distance = (u64::from_le_bytes(*bytes) ^ self.expected[word]) & self.checked[word];
            misfits |= distance | distance.wrapping_add(self.headroom[word]);
        }
        misfits & 0x8080_8080_8080_8080 == 0
    }
}

/// Whether [`Date::parse`] accepts the text at `at`.
#[inline(always)]
pub fn is_date(text: &[u8], at: usize) -> bool {
    let text = window(text, at);
    WITH_YEAR.fits(&text) || WITHOUT_YEAR.fits(&text)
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
        let pair = |digits: &[u8], at: usize| ((digits[at] & 15) * 10 + (digits[at + 1] & 15)) as i8;
        let head = window(text, 0);
        let (year, rest) = if WITH_YEAR.fits(&head) {
            (Some(i16::from(pair(&head, 0)) * 100 + i16::from(pair(&head, 2))), &text[5..])
        } else {
            (None, WITHOUT_YEAR.fits(&head).then_some(text)?)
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
        let fraction = if date.fraction.iter().any(|&digit| digit > b'0') { date.fraction } else { b"" };
        let text = arena.bump().alloc_slice_fill_copy(19 + fraction.len(), 0);
        text[19..].copy_from_slice(fraction);
        match local.map(|local| write!(&mut text[..19], "{local}")) {
            Some(Ok(())) => Value::Str(text),
            _ => Value::Error,
        }
    }
}
