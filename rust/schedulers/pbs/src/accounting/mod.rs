//! A PBS accounting log: lines of `date time;code;id;message`, where the message is mostly `key=value` pairs.
//!
//! Reading only finds the lines and checks how each begins. A message is split when one of its fields is asked for.

mod batch;
mod line;
mod pairs;
#[cfg(test)]
mod tests;
pub mod values;

use format::comment::is_comment;
use format::{Chunk, Edge, Format, Hints, Kind, Visitor};
use memchr::{memchr, memchr3, memrchr};
use record::RecordType;

use self::batch::LineTable;
pub use self::batch::Lines;
use self::line::Line;
pub use self::line::{LineField, line_field};
pub use self::pairs::{Pair, Splitter};

pub const PBS: Kind = Kind(&RecordType {
    name: "pbs",
    description: "a PBS accounting log",
    time: "timestamp",
    time_fields: &["timestamp", "ctime", "qtime", "etime", "start", "end"],
    leading_fields: &[
        "timestamp",
        "record_code",
        "job_id",
        "user",
        "queue",
        "Exit_status",
        "resources_used.walltime",
        "jobname",
    ],
    keys: &["job_number", "job_id", "user"],
    field_groups: &[
        "Resource_List",
        "resources_used",
        "resource_assigned",
        "resources_released",
        "resources_used_incr",
    ],
    cased_fields: &["record_code"],
    has_user_fields: false,
    spreads_jobs: true,
});

pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    // A job's output may quote a record, so a file that nobody named must get to its records at once.
    let lines = head.split(|&byte| byte == b'\n').take(200).map(|line| &line[indent(line)..]);
    let mut lines = lines.filter(|line| !is_decoration(line)).take(if hints.unnamed { 2 } else { 200 });
    let is_record = |line: &[u8]| {
        let start = line::starts(line).next();
        start.is_some_and(|start| start == 0 || is_file_name(&line[..start]) || line[start - 1] == 0)
    };
    (hints.kind == Some(PBS) || lines.any(is_record)).then(|| Box::new(AccountingLog) as _)
}

struct AccountingLog;

impl Format for AccountingLog {
    fn kind(&self) -> Kind {
        PBS
    }

    fn edge(&self, _: &[u8]) -> Option<Edge> {
        Some(Edge::After)
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let (text, mut table, mut start) = (chunk.text, LineTable::default(), 0);
        while start < text.len() {
            if let Some(line) = plain_line(text, start) {
                start = line.span.end;
                table.push(line, chunk, visitor);
            } else {
                start = read_odd_line(chunk, start, &mut table, visitor);
            }
        }
        table.deliver(chunk, visitor);
    }
}

/// The line at `start`, if it is one whole record and nothing in it calls for a closer look.
#[inline]
fn plain_line(text: &[u8], start: usize) -> Option<Line> {
    let mut line = Line::begin(text, start)?;
    let end = line.message.start + memchr3(b'\n', b';', 0, &text[line.message.start..])?;
    line.close(text, end);
    (text[end] == b'\n').then_some(line)
}

/// Reads any other line, and gives the start of the next.
#[cold]
fn read_odd_line(chunk: &Chunk<'_>, start: usize, table: &mut LineTable, visitor: &mut dyn Visitor) -> usize {
    let text = chunk.text;
    let newline = memchr(b'\n', &text[start..]).map(|length| start + length);
    let end = newline.unwrap_or(text.len());
    let first = start + indent(&text[start..end]);
    let line = newline.and_then(|_| last_record(&text[..end], first));
    let before = &text[first..line.as_ref().map_or(end, |line| line.span.start)];
    let is_harmless = match line {
        Some(_) => before.is_empty() || is_file_name(before),
        None => is_decoration(before),
    };
    if !is_harmless {
        table.deliver(chunk, visitor);
        match (newline, &line) {
            // Nothing but the line's end shows that its last value is whole.
            (None, _) => visitor.unfinished(start),
            _ if before.contains(&0) => visitor.damaged(start, "the line holds NUL bytes"),
            (_, Some(_)) => visitor.damaged(start, "the record is cut short by the next"),
            (_, None) => visitor.damaged(start, "the line does not begin with a date, a code and an id"),
        }
    }
    if let Some(mut line) = line {
        line.span.start = if is_harmless { start } else { line.span.start };
        table.push(line, chunk, visitor);
    }
    text.len().min(end + 1)
}

/// The record that ends `text`. After a crash or a full disk, it follows NULs or the start of another on its line.
fn last_record(text: &[u8], from: usize) -> Option<Line> {
    let from = memrchr(0, &text[from..]).map_or(from, |nul| from + nul + 1);
    // What looks like a record inside a quoted value is a user's text.
    let mut quoted = pairs::quoted_values(text, from).peekable();
    let starts = line::starts(&text[from..]).map(|start| from + start).filter(|start| {
        while quoted.next_if(|value| value.end <= *start).is_some() {}
        !quoted.peek().is_some_and(|value| value.contains(start))
    });
    let mut line = Line::begin(text, starts.last()?)?;
    line.close(text, text.len());
    Some(line)
}

/// The length of the blanks and the byte-order mark that a line begins with.
fn indent(line: &[u8]) -> usize {
    line.len() - line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start().len()
}

/// What `grep` puts before a line when it searches several files.
fn is_file_name(text: &[u8]) -> bool {
    text.ends_with(b":") && !text.iter().any(|byte| b" ;=\0".contains(byte))
}

/// What comes along when records are copied: a blank line, a prompt, a code fence, a title from `tail`.
fn is_decoration(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    let is_title = line.starts_with(b"==> ") && line.ends_with(b" <==");
    line.is_empty()
        || is_title
        || line.starts_with(b"```")
        || (is_comment(line) && Line::begin(line, 0).is_none())
}
