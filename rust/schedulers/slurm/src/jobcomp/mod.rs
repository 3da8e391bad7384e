//! The completion log (`jobcomp/filetxt`): a line of `Key=value` pairs for each run, as it ends.

mod record;
#[cfg(test)]
mod tests;

use ::record::RecordType;
use format::tail::{Tail, last_line_start};
use format::{Chunk, Edge, Format, Hints, Kind, Visitor};

use self::record::Record;
use crate::values::number::leading_digits;
use crate::values::{is_filler, line_at};

pub const JOBCOMP: Kind = Kind(&RecordType {
    name: "jobcomp",
    description: "a Slurm completion log",
    time: "EndTime",
    time_fields: &["SubmitTime", "EligibleTime", "StartTime", "EndTime"],
    leading_fields: &[
        "JobId",
        "UserId",
        "JobState",
        "ExitCode",
        "EndTime",
        "ProcCnt",
        "Name",
        "Account",
        "Partition",
        "NodeList",
    ],
    keys: &["JobId", "UserId"],
    field_groups: &[],
    cased_fields: &[],
    has_user_fields: false,
    spreads_jobs: false,
});

/// The most lines in one record, whose name or folder may hold newlines.
const MOST_LINES: usize = 64;

pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    // A job's output may quote a record, so a file that nobody named must get to its records at once.
    let lines = head.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    let found =
        hints.kind == Some(JOBCOMP) || lines.take(if hints.unnamed { 3 } else { 30 }).any(starts_record);
    found.then(|| Box::new(CompletionLog) as _)
}

fn starts_record(line: &[u8]) -> bool {
    let id = line.trim_ascii_start().strip_prefix(b"JobId=").and_then(leading_digits);
    id.is_some_and(|(_, rest)| rest.starts_with(b" UserId="))
}

struct CompletionLog;

impl Format for CompletionLog {
    fn kind(&self) -> Kind {
        JOBCOMP
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        starts_record(line).then_some(Edge::Before)
    }

    fn doubtful_from(&self, tail: &Tail<'_>) -> Option<usize> {
        let last = tail.records.last().filter(|record| record.end == tail.text.len());
        let open = last.map_or(last_line_start(tail.text), |record| record.start);
        tail.damaged_from().or((!tail.open_line.is_empty()).then_some(open))
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let (text, mut record, mut start) = (chunk.text, Record::default(), 0);
        while start < text.len() {
            let (line, next) = line_at(text, start);
            let found = match starts_record(line) {
                true => read_record(text, start, &mut record),
                false => Err(("the line is not part of a record", next)),
            };
            // Slurm writes a blank before each newline, so an old record that ends the file without one may be cut.
            let is_open = |end: usize| chunk.last && end == text.len() && !text.ends_with(b"\n");
            start = match found {
                Ok(end) if !is_open(end) || record.has_last_key() || text.ends_with(b" ") => {
                    visitor.record(start..end, &record);
                    end
                }
                Err(_) if !starts_record(line) && is_filler(line) => next,
                Err((why, end)) if !is_open(end) => {
                    visitor.damaged(start, why);
                    end
                }
                Ok(end) | Err((_, end)) => {
                    visitor.unfinished(start);
                    end
                }
            };
        }
    }
}

/// Reads the record whose first line begins at `start`. Either way, it returns where the next line begins.
fn read_record<'t>(
    text: &'t [u8],
    start: usize,
    record: &mut Record<'t>,
) -> Result<usize, (&'static str, usize)> {
    let (mut end, mut short, mut why) = (start, None, "");
    for _ in 0..MOST_LINES {
        end = line_at(text, end).1;
        match record.parse(text[start..end].trim_ascii()) {
            Ok(()) if record.has_last_key() => return Ok(end),
            // Old versions stop at the folder, but so does the first line of a folder that holds a newline.
            Ok(()) => short = short.or(Some(end)),
            Err(error) => why = error,
        }
        if end == text.len() || starts_record(line_at(text, end).0) {
            break;
        }
    }
    let end = short.ok_or((why, end))?;
    record.parse(text[start..end].trim_ascii()).map(|()| end).map_err(|why| (why, end))
}
