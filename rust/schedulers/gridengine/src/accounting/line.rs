//! Every line that is not a plain row: JSON, `reporting` rows, comments, pasted text and damage.

use format::Visitor;
use memchr::{memchr, memrchr};

use super::fields::{EXIT_STATUS, Report};
use super::json::{JsonRow, Object};
use super::row::{Dialect, Row};
use super::split::{Cells, Listed};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The rows of a `reporting` file other than `acct`.
const REPORT_TYPES: &str = "new_job job_log job_done queue queue_consumable host host_consumable sharelog new_ar ar_attr ar_log ar_acct online_usage";

pub enum Line {
    /// The fields begin at `start`, which is after the time and type in a `reporting` file.
    Row {
        start: usize,
        report: Option<Report>,
    },
    JsonRow,
    /// A row of a `reporting` file that is not about usage.
    OtherReport,
    /// Also a blank line or a shell prompt.
    Comment,
    Damaged(&'static str),
}

/// Holds the fields of the line that was classified last.
#[derive(Default)]
pub struct Lines {
    pub listed: Listed,
    pub object: Object,
}

impl Lines {
    /// Reads the line at `start`, and gives the start of the next.
    #[inline(never)]
    pub fn read(&mut self, text: &[u8], mut start: usize, visitor: &mut dyn Visitor) -> usize {
        let newline = memchr(b'\n', &text[start..]).map(|length| start + length);
        let end = newline.map_or(text.len(), |newline| newline + 1);
        // A crash leaves a run of NULs, and the first row after the restart follows on the same line.
        let last_nul = memrchr(0, &text[start..end]);
        if let Some(at) = last_nul {
            visitor.damaged(start, "the line holds NUL bytes");
            start += at + 1;
        }
        let previous = if newline.is_none() { self.dialect_before(text, start) } else { None };
        let line = trim(&text[start..end]);
        match self.classify(line) {
            Line::Row { start: first_field, report } => {
                let row = Row { text: &line[first_field..], cells: &self.listed, report };
                if newline.is_none() && row.is_cut_short(previous) {
                    visitor.unfinished(start);
                } else {
                    visitor.record(start..end, &row);
                }
            }
            Line::JsonRow => visitor.record(start..end, &JsonRow { line, object: &self.object }),
            Line::OtherReport | Line::Comment => {}
            Line::Damaged(_) if last_nul.is_some() => {}
            Line::Damaged(_) if newline.is_none() => visitor.unfinished(start),
            Line::Damaged(why) => visitor.damaged(start, why),
        }
        end
    }

    /// `line` is trimmed.
    pub fn classify(&mut self, line: &[u8]) -> Line {
        match line.first() {
            None | Some(b'#') => return Line::Comment,
            Some(b'{') => return self.object.split(line),
            Some(_) => {}
        }
        let (start, time) = match report_prefix(line) {
            None => (0, None),
            Some((time, b"acct")) => (time.len() + ":acct:".len(), Some(0..time.len())),
            Some(_) if self.listed.hides_a_row(line, 0) => {
                return Line::Damaged("the line holds parts of two rows");
            }
            Some(_) => return Line::OtherReport,
        };
        match self.listed.split(&line[start..]) {
            Ok(()) => {
                let exit_status = &line[start..][self.listed.cell(EXIT_STATUS)];
                Line::Row { start, report: time.map(|time| Report::new(line, time, exit_status)) }
            }
            Err(_) if is_decoration(line) => Line::Comment,
            Err(why) => Line::Damaged(why),
        }
    }

    /// Whether the [`Line::OtherReport`] that was just classified is of a type that Grid Engine writes.
    pub fn has_known_report_type(&self, line: &[u8]) -> bool {
        let kind = report_prefix(line).map(|(_, kind)| kind).or_else(|| self.object.report_type(line));
        REPORT_TYPES.split(' ').any(|known| Some(known.as_bytes()) == kind)
    }

    fn dialect_before(&mut self, text: &[u8], start: usize) -> Option<Dialect> {
        let before = text[..start].strip_suffix(b"\n")?;
        let line = trim(&before[memrchr(b'\n', before).map_or(0, |newline| newline + 1)..]);
        let Line::Row { start, report } = self.classify(line) else { return None };
        Some(Row { text: &line[start..], cells: &self.listed, report }.dialect())
    }
}

/// Drops blanks and a byte-order mark, and the header of a file that was appended to one with no final newline.
pub fn trim(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii();
    let mut line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii_start();
    if let Some(at) = memrchr(b'#', line).filter(|&at| {
        line[at..].starts_with(b"# Version: ") && colons(&line[at..]) == 1 && !line.ends_with(b"}")
    }) {
        line = line[..at].strip_suffix(BYTE_ORDER_MARK).unwrap_or(&line[..at]);
    }
    line
}

/// The time and the type with which a row of a `reporting` file starts.
fn report_prefix(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (time, rest) = line.split_at(line.iter().position(|byte| !byte.is_ascii_digit())?);
    let rest = rest.strip_prefix(b":").filter(|_| time.len() >= 9)?;
    let (kind, rest) = rest.split_at(rest.iter().position(|byte| !matches!(byte, b'a'..=b'z' | b'_'))?);
    (!kind.is_empty() && rest.starts_with(b":")).then_some((time, kind))
}

/// What comes along when rows are copied from a terminal or a page: a prompt, a code fence, titles.
fn is_decoration(line: &[u8]) -> bool {
    let prompt_end = line.iter().position(|byte| b"$#%>".contains(byte));
    let is_prompt = prompt_end
        .is_some_and(|end| matches!(line.get(end + 1), None | Some(b' ')) && colons(&line[..end]) <= 1);
    is_prompt && colons(line) < 10
        || [&b"```"[..], b"-- ", b"qname:hostname:"].iter().any(|start| line.starts_with(start))
}

fn colons(text: &[u8]) -> usize {
    memchr::memchr_iter(b':', text).count()
}
