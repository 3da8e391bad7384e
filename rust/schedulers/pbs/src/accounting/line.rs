//! The four parts of a line: `03/09/2026 08:07:28;E;7102.pbs01;message`.

use std::cell::Cell;
use std::ops::Range;

use classad::Value;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::values::digits;

/// How a line begins. A `0` stands for any digit, and `A` for a letter.
const PATTERN: &[u8; 22] = b"00/00/0000 00:00:00;A;";
const CODE: usize = 20;

/// A server's name is a host's, and an id has one.
const LONGEST_ID: usize = 512;

/// The fields that are not among a message's pairs.
#[derive(Clone, Copy)]
pub enum LineField {
    Timestamp,
    Code,
    JobId,
    JobNumber,
    Server,
    Message,
}

pub const LINE_FIELDS: [(&str, LineField); 6] = [
    ("timestamp", LineField::Timestamp),
    ("record_code", LineField::Code),
    ("job_id", LineField::JobId),
    ("job_number", LineField::JobNumber),
    ("server", LineField::Server),
    ("message", LineField::Message),
];

pub const fn line_field(name: &[u8]) -> Option<LineField> {
    let mut at = 0;
    while at < LINE_FIELDS.len() {
        if LINE_FIELDS[at].0.as_bytes().eq_ignore_ascii_case(name) {
            return Some(LINE_FIELDS[at].1);
        }
        at += 1;
    }
    None
}

/// Where a record and its parts lie in a chunk.
pub struct Line {
    pub span: Range<usize>,
    pub message: Range<usize>,
    clock: DateTime,
    code: usize,
    /// The dot before the server's name, or the end of an id that has none.
    job_end: usize,
}

impl Line {
    /// The record that begins at `start`, if one does. It has no end until it is [closed](Line::close).
    #[inline]
    pub fn begin(text: &[u8], start: usize) -> Option<Line> {
        let (head, rest) = text[start..].split_first_chunk::<22>()?;
        let fits = |(&byte, &wanted): (&u8, &u8)| match wanted {
            b'0' => byte.is_ascii_digit(),
            b'A' => byte.is_ascii_alphabetic(),
            _ => byte == wanted,
        };
        if !head.iter().zip(PATTERN).fold(true, |all, pair| all & fits(pair)) {
            return None;
        }
        let two = |at: usize| ((head[at] - b'0') * 10 + (head[at + 1] - b'0')) as i8;
        let year = i16::from(two(6)) * 100 + i16::from(two(8));
        let clock = DateTime::new(year, two(0), two(3), two(11), two(14), two(17), 0).ok()?;
        // A blank or a slash here is of the next record's date, after a line that was cut.
        let id_len =
            rest.iter().take(LONGEST_ID).position(|&byte| byte <= b' ' || matches!(byte, b';' | b'/'))?;
        let (id, message) = (start + head.len(), start + head.len() + id_len + 1);
        let job_end = id + rest[..id_len].iter().position(|&byte| byte == b'.').unwrap_or(id_len);
        let line =
            Line { span: start..message, message: message..message, clock, code: start + CODE, job_end };
        (rest[id_len] == b';').then_some(line)
    }

    #[inline]
    pub fn close(&mut self, text: &[u8], newline: usize) {
        self.span.end = newline + 1;
        self.message.end = self.message.start + text[self.message.start..newline].trim_ascii_end().len();
    }

    #[inline(always)]
    pub fn field<'a>(
        &self,
        field: LineField,
        text: &'a [u8],
        clock: &Clock,
        zone: &TimeZone,
    ) -> Option<Value<'a>> {
        let part = |range: Range<usize>| text.get(range).filter(|part| !part.is_empty());
        match field {
            LineField::Timestamp => clock.seconds(self.clock, zone).map(Value::Int),
            LineField::Code => part(self.code..self.code + 1).map(Value::Str),
            LineField::JobId => part(self.code + 2..self.job_end).map(Value::Str),
            LineField::JobNumber => {
                digits(part(self.code + 2..self.job_end)?.split(|byte| b"[-".contains(byte)).next()?)
                    .map(Value::Int)
            }
            LineField::Server => part(self.job_end + 1..self.message.start - 1).map(Value::Str),
            // A deletion's pairs are also its reason, and so are kept as text too.
            LineField::Message => part(self.message.clone())
                .filter(|message| matches!(text[self.code], b'D' | b'A') || !starts_with_pair(message))
                .map(Value::Str),
        }
    }
}

fn starts_with_pair(message: &[u8]) -> bool {
    message.iter().find(|byte| matches!(byte, b' ' | b'=')) == Some(&b'=')
}

/// Each place in `line` at which a record may begin.
pub fn starts(line: &[u8]) -> impl Iterator<Item = usize> {
    let places = memchr::memchr_iter(b';', line).filter_map(|semicolon| semicolon.checked_sub(CODE - 1));
    places.filter(|&start| Line::begin(line, start).is_some())
}

/// Turns local times into epoch seconds, asking the zone only when the minute changes.
#[derive(Default)]
pub struct Clock(Cell<Option<(DateTime, i64)>>);

impl Clock {
    #[inline]
    fn seconds(&self, local: DateTime, zone: &TimeZone) -> Option<i64> {
        let minute = |time: DateTime| (time.date(), time.hour(), time.minute());
        if let Some((known, seconds)) = self.0.get().filter(|&(known, _)| minute(known) == minute(local)) {
            return Some(seconds + i64::from(local.second() - known.second()));
        }
        let seconds = zone.to_timestamp(local).ok()?.as_second();
        self.0.set(Some((local, seconds)));
        Some(seconds)
    }
}
