//! The output of `sacct --parsable2` or `--parsable`: a header, and a row for each allocation and each step.

mod batch;
mod fields;
mod fit;
mod header;
mod headers;
mod lines;
mod split;
#[cfg(test)]
mod tests;

use base::simd::bits::{self, Bits};
use base::simd::{Kernel, Simd, dispatch};
use format::tail::{Tail, last_line_start};
use format::{Chunk, Edge, Format, Hints, Kind, Visitor};
use record::RecordType;

use self::batch::RowTable;
pub(crate) use self::batch::{Row, Rows};
pub(crate) use self::fields::type_of;
pub(crate) use self::header::Header;
use self::headers::Headers;
use crate::values::{Type, line_at, state};

pub const SACCT: Kind = Kind(&RecordType {
    name: "sacct",
    description: "a Slurm sacct dump",
    time: "End",
    time_fields: &["Submit", "Eligible", "Start", "End"],
    leading_fields: &[
        "JobID",
        "User",
        "State",
        "ExitCode",
        "End",
        "Elapsed",
        "AllocCPUS",
        "NCPUS",
        "MaxRSS",
        "JobName",
        "Account",
        "Partition",
        "TotalCPU",
        "ReqMem",
        "NodeList",
    ],
    keys: &["JobID", "User"],
    field_groups: &[],
    cased_fields: &[],
    has_user_fields: false,
    spreads_jobs: true,
});

pub fn near_miss(head: &[u8]) -> Option<&'static str> {
    let lines = || head.split(|&byte| byte == b'\n').take(20);
    let is_padded_header = |line: &[u8]| {
        let names = line.split(u8::is_ascii_whitespace).filter(|name| !name.is_empty());
        names.take(2).filter(|name| fields::find(name).is_some()).count() == 2
    };
    let is_row = |line: &[u8]| {
        let pieces = || line.trim_ascii().split(|&byte| byte == b'|');
        pieces().any(|piece| Type::Id.fits(piece)) && pieces().any(state::is_well_formed)
    };
    if lines().any(is_padded_header) {
        Some("sacct's padded table cuts its values short, so run sacct again with --parsable2 (-P)")
    } else if lines().any(is_row) {
        Some("a sacct dump needs its header line to name the fields, so run sacct without --noheader (-n)")
    } else {
        None
    }
}

pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    // A job's output may quote a dump, so a file that nobody named must get to its header at once.
    let (mut strays_left, mut start) = (if hints.unnamed { 3 } else { 30 }, 0);
    while strays_left > 0 && start < head.len() {
        let (line, next) = line_at(head, start);
        match Header::parse(line) {
            Some(header) if header.is_surely_of_sacct() || hints.kind == Some(SACCT) => {
                // Rows above the first header are not a title, and must not be passed over in silence.
                let has_rows = head[..start]
                    .split(|&byte| byte == b'\n')
                    .any(|line| fit::fit(&header, lines::trim(line)).is_ok());
                let title_len = if has_rows { 0 } else { start as u64 };
                return Some(Box::new(Dump::new(header, line, title_len)));
            }
            _ => strays_left -= usize::from(!line.trim_ascii().is_empty()),
        }
        start = next;
    }
    None
}

struct Dump {
    headers: Headers,
    /// The bytes above the first header, such as a prompt.
    title_len: u64,
}

impl Dump {
    /// `line` is the text of the first header.
    fn new(first: Header, line: &[u8], title_len: u64) -> Dump {
        Dump { headers: Headers::new(first, line), title_len }
    }

    /// Whether a line begins with an id and a delimiter, as rows do under most headers.
    fn starts_with_id(&self, line: &[u8]) -> bool {
        let end = memchr::memmem::find(line, &self.headers.first.delimiter)
            .into_iter()
            .chain(memchr::memchr(b'|', line))
            .min();
        end.is_some_and(|end| Type::Id.fits(&line[..end]))
    }
}

impl Format for Dump {
    fn kind(&self) -> Kind {
        SACCT
    }

    /// A row of one line shows a boundary, on the side where no text field could go on in another line.
    fn edge(&self, line: &[u8]) -> Option<Edge> {
        let (first, row) = (&*self.headers.first, lines::trim(line));
        let begins_with_text = first.types[0].is_free() && !first.is_open_ended();
        if (!begins_with_text && self.starts_with_id(row)) || self.headers.of_line(line).is_some() {
            Some(Edge::Before)
        } else if fit::fit(first, row).is_ok() {
            Some(if begins_with_text { Edge::After } else { Edge::Before })
        } else {
            self.starts_with_id(row).then_some(Edge::Before)
        }
    }

    /// A pipe cannot be read again, so its headers are noted here, while it is cut from front to back.
    fn last_boundary(&self, text: &[u8], offset: u64) -> Option<usize> {
        let boundary = format::last_edge(self, text)?;
        self.headers.read_on(&text[..boundary], offset);
        Some(boundary)
    }

    fn is_header(&self, record: &[u8]) -> bool {
        let is_row = |line: &[u8]| self.edge(line).is_some() && self.headers.of_line(line).is_none();
        !record.split(|&byte| byte == b'\n').any(is_row)
    }

    fn is_of_a_log(&self, _: &[u8]) -> bool {
        false
    }

    /// The last field of a row may be cut, and still read well.
    fn doubtful_from(&self, tail: &Tail<'_>) -> Option<usize> {
        let last_row = tail.records.last().filter(|row| row.end == tail.text.len());
        let open = last_row.map_or(last_line_start(tail.text), |row| row.start);
        tail.damaged_from().or((!tail.open_line.is_empty()).then_some(open))
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        #[cfg(target_arch = "x86_64")]
        if let Some(bits) = bits::Bmi2::detect() {
            return dispatch(Reader { dump: self, chunk: *chunk, bits, visitor });
        }
        dispatch(Reader { dump: self, chunk: *chunk, bits: bits::Portable, visitor });
    }
}

struct Reader<'a, B> {
    dump: &'a Dump,
    chunk: Chunk<'a>,
    bits: B,
    visitor: &'a mut dyn Visitor,
}

impl<B: Bits> Kernel for Reader<'_, B> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Reader { dump, chunk, bits, visitor } = self;
        let (mut table, mut start) = (RowTable::new(dump.headers.before(&chunk)), 0);
        while start < chunk.text.len() {
            if table.is_full() {
                table.deliver(1, &chunk, visitor);
            }
            let known = table.places.len();
            table.places.push((start as u32).wrapping_sub(1));
            let next = match *table.header.delimiter {
                [delimiter] => {
                    split::split((simd, bits), &table.header, delimiter, chunk.text, start, &mut table.places)
                }
                _ => None,
            };
            start = match next {
                Some(next) => {
                    table.spans.push(start..next);
                    next
                }
                None => {
                    table.places.truncate(known);
                    dump.read_line(&chunk, start, &mut table, visitor)
                }
            };
        }
        table.deliver(0, &chunk, visitor);
    }
}
