//! The text forms of absolute and relative times.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use crate::Value;
use crate::number::{append, write_general};

pub(crate) const MINUTE: i64 = 60;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

pub(crate) fn now() -> i64 {
    Timestamp::now().as_second()
}

/// What a clock `offset` seconds east of UTC shows at an instant, within the years -9999 to 9999.
pub(crate) fn wall_clock(seconds: i64, offset: i32) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds.checked_add(offset.into())?).ok()?))
}

/// An absolute time, or `error` if it has no date.
pub(crate) fn instant(seconds: i64, offset: i32) -> Value<'static> {
    wall_clock(seconds, offset).map_or(Value::Error, |_| Value::AbsTime { seconds, offset })
}

/// A relative time, or `error` if its seconds do not fit an integer.
pub(crate) fn duration(seconds: f64) -> Value<'static> {
    Value::Real(seconds).as_i64().map_or(Value::Error, |_| Value::RelTime(seconds))
}

/// The argument of `absTime("...")`.
pub(crate) struct WrittenTime {
    clock: DateTime,
    offset: Option<Offset>,
}

impl WrittenTime {
    /// Reads a year, then as many fields of up to two digits as there are, with any separators, then a zone.
    pub(crate) fn parse(text: &[u8]) -> Option<WrittenTime> {
        let (mut rest, offset) = split_offset(text.trim_ascii())?;
        let mut fields = [0, 1, 1, 0, 0, 0];
        for (index, field) in fields.iter_mut().enumerate() {
            rest = &rest[rest.iter().take_while(|byte| !byte.is_ascii_digit()).count()..];
            if rest.is_empty() && index > 0 {
                break;
            }
            let len = if index == 0 {
                4
            } else {
                rest.iter().take(2).take_while(|byte| byte.is_ascii_digit()).count()
            };
            let (digits, tail) = rest.split_at_checked(len)?;
            (*field, rest) = (decimal(digits)?, tail);
        }
        let [year, fields @ ..] = fields;
        let [month, day, hour, minute, second] = fields.map(|field| field as i8);
        let clock = DateTime::new(year, month, day, hour, minute, second, 0).ok()?;
        matches!(rest.trim_ascii(), [] | [b'.', ..]).then_some(WrittenTime { clock, offset })
    }

    /// The instant, unless the text named no zone and none is given.
    pub(crate) fn value(&self, zone: Option<&TimeZone>) -> Option<Value<'static>> {
        let offset = match self.offset {
            Some(offset) => offset,
            None => zone?.to_zoned_datetime(self.clock).ok()?.offset(),
        };
        Some(instant(offset.to_timestamp(self.clock).ok()?.as_second(), offset.seconds()))
    }
}

/// Takes `Z`, `+hh:mm` or `+hhmm` off the end.
fn split_offset(text: &[u8]) -> Option<(&[u8], Option<Offset>)> {
    match *text {
        [ref rest @ .., b'Z' | b'z'] => Some((rest, Some(Offset::UTC))),
        [ref rest @ .., sign @ (b'+' | b'-'), a, b, b':', c, d]
        | [ref rest @ .., sign @ (b'+' | b'-'), a, b @ b'0'..=b'9', c @ b'0'..=b'9', d] => {
            let seconds = i32::from(decimal(&[a, b])?) * 3600 + i32::from(decimal(&[c, d])?) * 60;
            Some((rest, Some(Offset::from_seconds(if sign == b'-' { -seconds } else { seconds }).ok()?)))
        }
        _ => Some((text, None)),
    }
}

/// The value of at most four digits.
fn decimal(digits: &[u8]) -> Option<i16> {
    digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i16::from(digit - b'0')))
}

/// Reads `[-][[[days+]hours:]minutes:]seconds`, where `d`, `h`, `m` and `s` may mark the units instead.
pub(crate) fn parse_duration(text: &[u8]) -> Option<f64> {
    const UNITS: [(&[u8], i64); 4] = [(b"sS", 1), (b"mM:", MINUTE), (b"hH:", HOUR), (b"dD+", DAY)];
    let (sign, mut rest) = match text.trim_ascii() {
        [] | [b'-'] => return None,
        [b'-', rest @ ..] => (-1.0, rest),
        rest => (1.0, rest),
    };
    let mut total = 0.0;
    for (marks, unit) in UNITS {
        match rest {
            [before @ .., mark] if marks.contains(mark) => rest = before.trim_ascii_end(),
            [.., b'0'..=b'9'] if unit == 1 => {}
            _ => continue,
        }
        let len = rest.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
        let (before, number) = rest.split_at(rest.len() - len);
        total += fast_float2::parse::<f64, _>(number).ok()? * unit as f64;
        rest = before.trim_ascii_end();
    }
    (rest.is_empty() && !duration(total).is_error()).then_some(sign * total)
}

pub(crate) fn write_instant(seconds: i64, offset: i32, out: &mut Vec<u8>) {
    let Some(clock) = wall_clock(seconds, offset) else { return append(out, format_args!("{seconds}")) };
    let sign = if offset > 0 { '+' } else { '-' };
    let minutes = offset.unsigned_abs() / 60;
    append(out, format_args!("{clock}{sign}{:02}:{:02}", minutes / 60, minutes % 60));
}

/// Whole seconds as days, hours, minutes and seconds, each with the sign of the total.
pub(crate) fn split_duration(seconds: i64) -> [i64; 4] {
    [seconds / DAY, seconds % DAY / HOUR, seconds % HOUR / MINUTE, seconds % MINUTE]
}

pub(crate) fn write_duration(total: f64, out: &mut Vec<u8>) {
    if total < 0.0 {
        out.push(b'-');
    }
    match split_duration(total.abs() as i64) {
        [0, 0, 0, _] => {}
        [0, 0, minutes, _] => append(out, format_args!("{minutes:02}:")),
        [0, hours, minutes, _] => append(out, format_args!("{hours:02}:{minutes:02}:")),
        [days, hours, minutes, _] => append(out, format_args!("{days}+{hours:02}:{minutes:02}:")),
    }
    let seconds = total.abs() % 60.0;
    if seconds.fract() > 0.0 {
        let start = out.len();
        write_general(seconds, 6, out);
        out[start..].make_ascii_lowercase();
    } else {
        append(out, format_args!("{:02}", seconds as u8));
    }
}
