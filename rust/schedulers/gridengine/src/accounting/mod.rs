//! Grid Engine accounting: a row for each run of a job, in any dialect, decided line by line.

mod batch;
pub mod category;
mod fields;
mod json;
mod keys;
mod line;
mod number;
mod row;
mod split;
#[cfg(test)]
mod tests;

use base::simd::bits::{self, Bits};
use base::simd::{Kernel, Simd, dispatch};
use format::tail::Tail;
use format::{Chunk, Edge, Format, Hints, Kind, Overlap, Visitor};
use record::RecordType;

use self::batch::RowTable;
pub use self::batch::Rows;
pub use self::fields::find_position;
use self::line::{Line, Lines};

/// The line by which a file that has no rows yet is known.
const HEADER: &[u8] = b"# DO NOT MODIFY THIS FILE MANUALLY!";

pub const ACCOUNTING: Kind = Kind(&RecordType {
    name: "accounting",
    description: "a Grid Engine accounting file",
    time: "end_time",
    time_fields: &["submission_time", "start_time", "end_time", "ar_submission_time"],
    leading_fields: &[
        "job_number",
        "task_number",
        "owner",
        "exit_status",
        "failed",
        "end_time",
        "ru_wallclock",
        "slots",
        "maxvmem",
        "job_name",
        "hostname",
        "cpu",
        "qname",
    ],
    keys: &["job_number", "owner"],
    field_groups: &[],
    cased_fields: &[],
    has_user_fields: false,
    spreads_jobs: false,
});

pub fn near_miss(head: &[u8]) -> Option<&'static str> {
    let has = |text: &str| memchr::memmem::find(head, text.as_bytes()).is_some();
    (has("\"job_number\"") && has("\"qname\"")).then_some(
        "JSON accounting needs one row on each line, which `jq -c .` or, for an array, `jq -c '.[]'` gives",
    )
}

pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    // A job's output may quote a row, so a file that nobody named must get to its rows at once.
    let mut strays_left = if hints.unnamed { 3 } else { usize::MAX };
    let mut lines = Lines::default();
    let mut shows_accounting = |text: &[u8]| {
        let text = line::trim(text.rsplit(|&byte| byte == 0).next().unwrap_or(text));
        match lines.classify(text) {
            Line::Row { .. } | Line::JsonRow => Some(true),
            Line::OtherReport if lines.has_known_report_type(text) => Some(true),
            Line::Comment => (text == HEADER).then_some(true),
            // A later release may have added this type, so the rows that follow decide.
            Line::OtherReport => None,
            Line::Damaged(_) => {
                strays_left -= 1;
                (strays_left == 0).then_some(false)
            }
        }
    };
    let found = hints.kind == Some(ACCOUNTING)
        || head.split(|&byte| byte == b'\n').take(200).find_map(&mut shows_accounting) == Some(true);
    found.then(|| Box::new(Accounting { is_reporting: is_reporting(head, &mut lines) }) as _)
}

fn is_reporting(head: &[u8], lines: &mut Lines) -> bool {
    let mut tell = |text| match lines.classify(line::trim(text)) {
        Line::Row { report, .. } => Some(report.is_some()),
        Line::JsonRow => Some(lines.object.is_reported()),
        Line::OtherReport => Some(true),
        Line::Comment | Line::Damaged(_) => None,
    };
    head.split(|&byte| byte == b'\n').find_map(&mut tell) == Some(true)
}

struct Accounting {
    /// It is a `reporting` file, whose `acct` rows `accounting` has too.
    is_reporting: bool,
}

impl Format for Accounting {
    fn kind(&self) -> Kind {
        ACCOUNTING
    }

    /// The last field of a row may be cut, unless it has a value that nothing extends, after a row as long.
    fn doubtful_from(&self, tail: &Tail<'_>) -> Option<usize> {
        let line = tail.open_line;
        let is_whole =
            line.is_empty() || line.ends_with(b"}") || (line.ends_with(b":0") && tail.records.len() > 1);
        tail.damaged_from().or((!is_whole).then_some(tail.text.len() - line.len()))
    }

    /// Before each line rather than after it, so that an unfinished last line stays with the row it is
    /// compared with.
    fn edge(&self, _: &[u8]) -> Option<Edge> {
        Some(Edge::Before)
    }

    fn overlap(&self) -> Option<Overlap> {
        Some(Overlap { repeats: self.is_reporting, keys: keys::read })
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        #[cfg(target_arch = "x86_64")]
        if let Some(bits) = bits::Bmi2::detect() {
            return dispatch(Reader { chunk: *chunk, bits, visitor });
        }
        dispatch(Reader { chunk: *chunk, bits: bits::Portable, visitor });
    }
}

struct Reader<'a, B> {
    chunk: Chunk<'a>,
    bits: B,
    visitor: &'a mut dyn Visitor,
}

impl<B: Bits> Kernel for Reader<'_, B> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Reader { chunk, bits, visitor } = self;
        let (mut table, mut lines, mut start) = (RowTable::new(chunk.text.len()), Lines::default(), 0);
        while start < chunk.text.len() {
            match table.next_masks().split(simd, bits, &chunk.text[start..]) {
                Some(length) => {
                    table.push(start..start + length, &chunk, visitor);
                    start += length;
                }
                None => {
                    table.deliver(&chunk, visitor);
                    start = lines.read(chunk.text, start, visitor);
                }
            }
        }
        table.deliver(&chunk, visitor);
    }
}
