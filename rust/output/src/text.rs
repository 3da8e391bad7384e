//! Numbers, times and users' text, as people read them.

use std::io::Write;

use classad::Value;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use query::time;

#[inline]
pub fn integer(value: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// The shortest text that reads back as the same real.
#[inline]
pub fn real(value: f64, out: &mut Vec<u8>) {
    out.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
}

/// Bytes that are not UTF-8 become U+FFFD.
#[inline]
pub fn utf8(text: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(String::from_utf8_lossy(text).as_bytes());
}

/// A small number in a field with the name of a time, as in someone's own `start_time`, is no time.
#[inline]
pub fn is_time(value: Value<'_>) -> bool {
    value.as_f64().is_some_and(|seconds| seconds >= time::EARLIEST)
}

/// Writes epoch seconds as `2027-01-31 14:05:00`, with milliseconds if there are any. Returns false,
/// having written nothing, if the value is not a time.
pub fn local_time(value: Value<'_>, zone: &TimeZone, out: &mut Vec<u8>) -> bool {
    let seconds = value.as_f64().filter(|seconds| seconds.is_finite() && is_time(value));
    let time =
        seconds.and_then(|seconds| Timestamp::from_millisecond((seconds * 1000.0).round() as i64).ok());
    let Some(time) = time.map(|time| zone.to_datetime(time)).filter(|time| time.year() >= 0) else {
        return false;
    };
    let parts = [
        (time.year() / 100) as i8,
        (time.year() % 100) as i8,
        time.month(),
        time.day(),
        time.hour(),
        time.minute(),
        time.second(),
    ];
    let mut text = *b"0000-00-00 00:00:00";
    for (at, part) in [0, 2, 5, 8, 11, 14, 17].into_iter().zip(parts) {
        (text[at], text[at + 1]) = (b'0' + part as u8 / 10, b'0' + part as u8 % 10);
    }
    out.extend_from_slice(&text);
    if time.millisecond() != 0 {
        _ = write!(out, ".{:03}", time.millisecond());
    }
    true
}

/// Shows control characters as escapes, so that text from a file cannot steer a terminal.
pub fn printable(text: &[u8], keep: &[char], out: &mut Vec<u8>) {
    if text.iter().fold(true, |plain, byte| plain & (b' '..=b'~').contains(byte)) {
        return out.extend_from_slice(text);
    }
    for character in String::from_utf8_lossy(text).chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character {
            _ if keep.contains(&character) || !(character.is_control() || reorders_text) => {
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            '\n' | '\r' | '\t' => _ = write!(out, "{}", character.escape_default()),
            _ => _ = write!(out, "\\u{:04x}", u32::from(character)),
        }
    }
}

/// [`printable`] for whole lines of output.
pub fn printable_lines(text: Vec<u8>) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    printable(&text, &['\n', '\t'], &mut out);
    out
}
