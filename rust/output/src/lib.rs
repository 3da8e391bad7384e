//! Results as text, and as packed rows for Python.

pub mod arrow;
mod csv;
mod fit;
pub mod json;
mod long;
mod markdown;
mod raw;
pub mod rows;
mod table;
pub mod text;

use std::sync::{Arc, Mutex, OnceLock};

use base::Result;
use classad::Value;
use engine::{Sink, Stream, Wait};
use query::schema::Names;
use query::{ColumnInfo, Query};
use record::{Row, Rows};

/// Each printer holds about 6 MB of text, and one thread has to write it all out.
const MOST_PRINTERS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    Table,
    Csv,
    JsonLines,
    Json,
    Long,
    Raw,
    Markdown,
}

/// A document, block by block.
pub trait ByteStream: Send {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>>;
}

/// What a document needs to know of its start, when it goes on with the rows of another query.
#[derive(Default)]
pub struct Sequel {
    has_header: OnceLock<()>,
    /// A table's widths, and whether each column holds numbers.
    columns: Mutex<Vec<(usize, bool)>>,
}

/// `terminal` says that a person is reading, so that control bytes must be shown rather than sent.
pub fn write(
    query: &Query,
    format: TextFormat,
    terminal: bool,
    wait: Wait<'_>,
) -> Result<Box<dyn ByteStream>> {
    write_sequel(query, format, terminal, &Arc::default(), wait)
}

/// Like [`write`], after the queries that were written with the same `sequel`.
pub fn write_sequel(
    query: &Query,
    format: TextFormat,
    terminal: bool,
    sequel: &Arc<Sequel>,
    wait: Wait<'_>,
) -> Result<Box<dyn ByteStream>> {
    let is_first = sequel.has_header.set(()).is_ok();
    Ok(match format {
        TextFormat::Table | TextFormat::Markdown => {
            let (infos, is_markdown) = (query.find_headings(wait)?, format == TextFormat::Markdown);
            Box::new(table::TextTable::new(query, infos, is_markdown, is_first, sequel.clone()))
        }
        TextFormat::Raw => {
            let infos = query.find_headings(wait)?;
            Box::new(Framed::new(printed(query, terminal, move || raw::Raw(Cells::new(&infos)))))
        }
        TextFormat::Csv => {
            let infos = query.find_headings(wait)?;
            let mut header = if is_first { csv::header(&infos) } else { Vec::new() };
            if terminal {
                header = text::printable_lines(header);
            }
            Box::new(Framed::new(printed(query, terminal, move || csv::Csv::new(&infos))).headed(header))
        }
        TextFormat::JsonLines => {
            Box::new(Framed::new(printed(query, terminal, || json::Objects::new(b"", b"\n"))))
        }
        TextFormat::Json => {
            let objects = printed(query, terminal, || json::Objects::new(b",\n", b""));
            Box::new(Framed::new(objects).headed(b"[".into()).separated(1).closed(b"\n]\n".into()))
        }
        TextFormat::Long => Box::new(Framed::new(printed(query, terminal, || long::print))),
    })
}

/// Appends the text of one row.
pub trait Print {
    fn print(&mut self, row: &Row<'_>, out: &mut Vec<u8>);
}

impl<F: FnMut(&Row<'_>, &mut Vec<u8>)> Print for F {
    fn print(&mut self, row: &Row<'_>, out: &mut Vec<u8>) {
        self(row, out)
    }
}

/// The text of a query's rows, printed in parallel by one printer on each worker.
pub fn printed<P: Print>(
    query: &Query,
    terminal: bool,
    printer: impl Fn() -> P + Send + Sync + 'static,
) -> Stream<Vec<u8>> {
    query
        .run(move || Printed { printer: printer(), out: Vec::new(), terminal })
        .with_most_workers(MOST_PRINTERS)
}

struct Printed<P> {
    printer: P,
    out: Vec<u8>,
    terminal: bool,
}

impl<P: Print> Sink for Printed<P> {
    type Output = Vec<u8>;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            self.printer.print(row, &mut self.out);
        });
    }

    fn flush(&mut self) -> Option<Vec<u8>> {
        let room = (!self.out.is_empty()).then(|| Vec::with_capacity(self.out.len() * 9 / 8))?;
        let text = std::mem::replace(&mut self.out, room);
        Some(if self.terminal { text::printable_lines(text) } else { text })
    }
}

/// Printed rows between a header and a footer. The header waits for the first rows, so that input which
/// cannot be read leaves no output at all.
pub struct Framed {
    rows: Stream<Vec<u8>>,
    header: Option<Vec<u8>>,
    separator_len: usize,
    footer: Option<Vec<u8>>,
}

impl Framed {
    pub fn new(rows: Stream<Vec<u8>>) -> Framed {
        Framed { rows, header: Some(Vec::new()), separator_len: 0, footer: None }
    }

    pub fn headed(self, header: Vec<u8>) -> Framed {
        Framed { header: Some(header), ..self }
    }

    /// Each row begins with a separator of this length, which the first row must do without.
    pub fn separated(self, separator_len: usize) -> Framed {
        Framed { separator_len, ..self }
    }

    pub fn closed(self, footer: Vec<u8>) -> Framed {
        Framed { footer: Some(footer), ..self }
    }
}

impl ByteStream for Framed {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
        Ok(match (self.rows.next(wait)?, self.header.take()) {
            (Some(rows), Some(header)) => Some([&header, &rows[self.separator_len..]].concat()),
            (rows, header) => rows.or(header).or_else(|| self.footer.take()),
        })
    }
}

/// Puts each row's values under fixed columns.
pub struct Cells {
    pub infos: Vec<ColumnInfo>,
    names: Names,
}

impl Cells {
    pub fn new(infos: &[ColumnInfo]) -> Cells {
        Cells { infos: infos.to_vec(), names: Names::of(infos.iter().map(|info| &info.name)) }
    }

    /// A plain value for each column.
    #[inline]
    pub fn of<'a>(&mut self, row: &Row<'a>) -> &'a [Value<'a>] {
        let values = row.arena.bump().alloc_slice_fill_copy(self.infos.len(), Value::Undefined);
        let mut slot = Value::Undefined;
        for (name, field) in row.fields.all(row.arena) {
            if let Some(column) = self.names.find(name) {
                values[column].set(row.value(field, &mut slot));
            }
        }
        values
    }
}
