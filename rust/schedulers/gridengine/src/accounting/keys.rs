//! What a row of `accounting` has in common with its twin in `reporting`, in any dialect.

use std::ops::Range;
use std::sync::LazyLock;

use classad::{Arena, Attributes, Field, Name, Value};
use format::RecordKey;
use twox_hash::XxHash3_64;

use super::json::JsonRow;
use super::line::{self, Line, Lines};
use super::row::Row;

struct Names {
    subject: [Name; 4],
    /// Not the start or the usage: after an interim row, `reporting` has only what is left of them.
    ending: [Name; 5],
    start: Name,
    end: Name,
    interim: Name,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| Names {
    subject: ["job_number", "task_number", "pe_taskid", "owner"].map(Name::new),
    ending: ["submission_time", "end_time", "hostname", "failed", "exit_status"].map(Name::new),
    start: Name::new("start_time"),
    end: Name::new("end_time"),
    interim: Name::new("interim"),
});

pub fn read(text: &[u8], each: &mut dyn FnMut(Range<usize>, RecordKey)) {
    let (mut lines, mut arena, mut start) = (Lines::default(), Arena::default(), 0);
    while start < text.len() {
        let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length + 1);
        start += memchr::memrchr(0, &text[start..end]).map_or(0, |nul| nul + 1);
        let line = line::trim(&text[start..end]);
        match lines.classify(line) {
            Line::Row { start: first_field, report } => each(
                start..end,
                key(&Row { text: &line[first_field..], cells: &lines.listed, report }, &arena),
            ),
            Line::JsonRow => each(start..end, key(&JsonRow { line, object: &lines.object }, &arena)),
            _ => {}
        }
        arena.reset();
        start = end;
    }
}

fn key(row: &impl Attributes, arena: &Arena) -> RecordKey {
    let value = |name: &Name| match row.get(name, arena) {
        Some(Field::Value(value)) => value,
        _ => Value::Undefined,
    };
    // Fractions are dropped, because dialects differ in how finely they give times.
    let number = |value| match value {
        Value::Int(number) => number,
        Value::Real(number) => number as i64,
        _ => 0,
    };
    let hash = |names: &[Name]| {
        names.iter().fold(0, |seed, name| match value(name) {
            Value::Str(text) => XxHash3_64::oneshot_with_seed(seed, text),
            other => XxHash3_64::oneshot_with_seed(seed, &number(other).to_le_bytes()),
        })
    };
    let time = |name| u32::try_from(number(value(name))).unwrap_or(0);
    let is_interim = matches!(value(&NAMES.interim), Value::Bool(true));
    RecordKey {
        subject: hash(&NAMES.subject),
        whole: (!is_interim).then(|| hash(&NAMES.ending)),
        start: time(&NAMES.start),
        end: time(&NAMES.end),
    }
}
