//! Dates and durations as the tools show them.

use std::io::Write;

use fastlog_core::output::text::integer;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Appends `Fri Jan  1 23:10:05 2027`, or the number if it is no date.
pub fn ctime(seconds: i64, zone: &TimeZone, out: &mut Vec<u8>) {
    let Ok(time) = Timestamp::from_second(seconds) else { return integer(seconds, out) };
    let time = zone.to_datetime(time);
    let mut text = *b"Www Mmm dd hh:mm:ss ";
    let (weekday, month) = (time.weekday().to_monday_zero_offset() as usize, time.month() as usize - 1);
    text[..3].copy_from_slice(&b"MonTueWedThuFriSatSun"[3 * weekday..][..3]);
    text[4..7].copy_from_slice(&b"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * month..][..3]);
    for (at, part) in [(8, time.day()), (11, time.hour()), (14, time.minute()), (17, time.second())] {
        text[at..at + 2].copy_from_slice(&two_digits(part.into()));
    }
    if time.day() < 10 {
        text[8] = b' ';
    }
    out.extend_from_slice(&text);
    integer(time.year().into(), out);
}

/// ` 1/1  23:10`
pub fn date(seconds: i64, zone: &TimeZone) -> [u8; 11] {
    let Some(time) = Timestamp::from_second(seconds).ok().filter(|_| seconds >= 0) else {
        return *b"    ???    ";
    };
    let time = zone.to_datetime(time);
    let [month, day, hour, minute] =
        [time.month(), time.day(), time.hour(), time.minute()].map(|part| two_digits(part.into()));
    let month = if month[0] == b'0' { [b' ', month[1]] } else { month };
    let day = if day[0] == b'0' { [day[1], b' '] } else { day };
    [month[0], month[1], b'/', day[0], day[1], b' ', hour[0], hour[1], b':', minute[0], minute[1]]
}

/// Appends `  0+00:01:26`.
pub fn duration(seconds: i64, out: &mut Vec<u8>) {
    if seconds < 0 {
        let (days, hours, minutes) = (seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60);
        _ = write!(out, "{days:3}+{hours:02}:{minutes:02}:{:02}", seconds % 60);
        return;
    }
    let days = seconds / 86400;
    out.extend_from_slice(&b"  "[days.checked_ilog10().unwrap_or(0).min(2) as usize..]);
    integer(days, out);
    for (mark, part) in [(b'+', seconds / 3600 % 24), (b':', seconds / 60 % 60), (b':', seconds % 60)] {
        out.push(mark);
        out.extend_from_slice(&two_digits(part));
    }
}

fn two_digits(number: i64) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ctime_agrees_with_strftime() {
        for seconds in (0..2_000_000_000).step_by(999_983) {
            let mut text = Vec::new();
            ctime(seconds, &TimeZone::UTC, &mut text);
            let expected = Timestamp::from_second(seconds).unwrap().strftime("%a %b %e %H:%M:%S %Y");
            assert_eq!(text, expected.to_string().as_bytes());
        }
    }
}
