//! Reads the lines that are not plain rows: headers, rows with delimiters or newlines in their text, and damage.

use format::{Chunk, Edge, Format, Visitor};

use super::Dump;
use super::batch::RowTable;
use super::fit::{self, fit};
use super::header::Header;
use crate::values::{is_filler, line_at};

/// The most lines in one row. A script given to `sbatch --wrap` is stored whole.
const MOST_LINES: usize = 1000;

/// How many of a row's possible last lines are tried.
const MOST_TRIES: usize = 64;

/// The line without its padding. A tab may be the delimiter, and so stays.
pub fn trim(line: &[u8]) -> &[u8] {
    let end = line.iter().rposition(|byte| !matches!(byte, b' ' | b'\r')).map_or(0, |last| last + 1);
    &line[indent(&line[..end])..end]
}

fn indent(line: &[u8]) -> usize {
    line.iter().take_while(|&&byte| byte == b' ').count()
}

impl Dump {
    /// Reads what begins with the line at `start`, and returns where the next line begins.
    #[inline(never)]
    pub(super) fn read_line(
        &self,
        chunk: &Chunk<'_>,
        start: usize,
        table: &mut RowTable,
        visitor: &mut dyn Visitor,
    ) -> usize {
        let (line, next) = line_at(chunk.text, start);
        if chunk.offset + (start as u64) < self.title_len || line.trim_ascii().is_empty() {
            return next;
        }
        if let Some(header) = self.headers.of_line(line) {
            table.deliver(0, chunk, visitor);
            table.header = header;
            return next;
        }
        let first = start + indent(line);
        let why = match fit(&table.header, trim(line)) {
            Ok(ends) => {
                table.push(start..next, first, &ends);
                return next;
            }
            Err(why) => why,
        };
        let is_message = line.starts_with(b"sacct:");
        let has_delimiter = memchr::memmem::find(line, &table.header.delimiter).is_some();
        if !has_delimiter
            && (is_filler(line) || !is_message && self.extend_last_row(chunk.text, start, table))
        {
            return next;
        } else if let Some((ends, next)) = self.join(chunk.text, start, &table.header).filter(|_| !is_message)
        {
            table.push(start..next, first, &ends);
            table.has_newlines = true;
            return next;
        }
        table.deliver(0, chunk, visitor);
        if chunk.last && start + line.len() == chunk.text.len() {
            visitor.unfinished(start);
        } else if !is_prompt(line) {
            visitor.damaged(start, if is_message { "the line is a message from sacct" } else { why });
        }
        next
    }

    /// Whether the file cannot be cut between these two lines.
    fn are_inseparable(&self, line: &[u8], next: &[u8]) -> bool {
        self.edge(line) != Some(Edge::After) && self.edge(next) != Some(Edge::Before)
    }

    /// Gives the line at `start` to the last field of the row before it, if that may hold a newline.
    fn extend_last_row(&self, text: &[u8], start: usize, table: &mut RowTable) -> bool {
        let (Some(span), Some(end)) = (table.spans.last_mut(), table.places.last_mut()) else { return false };
        let last_line =
            text[span.start..span.end - 1].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let (line, next) = line_at(text, start);
        let extends = table.header.is_open_ended()
            && text[span.end..start].trim_ascii().is_empty()
            && self.are_inseparable(last_line, line);
        if extends {
            (span.end, *end) = (next, (start + indent(line) + trim(line).len()) as u32);
            table.has_newlines = true;
        }
        extends
    }

    /// The ends of the fields of a row of several lines that begins at `start`, and where the next line begins.
    fn join(&self, text: &[u8], start: usize, header: &Header) -> Option<(Vec<usize>, usize)> {
        let (mut line, mut next) = line_at(text, start);
        fit::may_go_on(header, trim(line)).then_some(())?;
        let count = |line: &[u8]| memchr::memmem::find_iter(line, &header.delimiter).count();
        let (mut delimiters, mut tries) = (count(line), 0);
        for _ in 1..MOST_LINES {
            let (following, after) = line_at(text, next);
            if next == text.len() || tries == MOST_TRIES || !self.are_inseparable(line, following) {
                break;
            }
            let (end, added) = (next + following.len(), count(following));
            (line, next, delimiters) = (following, after, delimiters + added);
            if added > 0 && delimiters + 1 >= header.types.len() {
                match fit(header, trim(&text[start..end])) {
                    Ok(ends) => return Some((ends, next)),
                    Err(_) => tries += 1,
                }
            }
        }
        None
    }
}

/// A command line may hold the delimiter too, as a pipe or in `--format`.
fn is_prompt(line: &[u8]) -> bool {
    line.starts_with(b"#")
        || memchr::memmem::find(line, b"sacct -").is_some_and(|at| at < 80 && !line[..at].contains(&b'|'))
}
