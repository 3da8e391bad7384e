//! Aligned columns, for people. The first rows set the widths, so that any number of rows can stream.

use std::io::Write;
use std::sync::{Arc, PoisonError};

use base::Result;
use base::pack::Slices;
use classad::{Name, Value};
use engine::{Sink, Stream, Wait};
use query::{ColumnInfo, Query};
use record::{Kind, Rows};

use super::{ByteStream, Cells, Sequel, fit, json, markdown, text};

const MEASURED_ROWS: usize = 1000;

/// Each cell's text begins with one of these.
const LEFT: u8 = 0;
const RIGHT: u8 = 1;

pub struct TextTable {
    cells: Stream<Slices>,
    titles: Slices,
    /// The width of each column, and whether it holds numbers.
    columns: Option<Vec<(usize, bool)>>,
    /// The columns' names, if some may be left out for want of room.
    optional: Option<Vec<Name>>,
    kinds: Vec<Kind>,
    shown: Vec<bool>,
    footer: Option<Vec<u8>>,
    is_markdown: bool,
    shows_titles: bool,
    sequel: Arc<Sequel>,
}

impl TextTable {
    pub fn new(
        query: &Query,
        infos: Vec<ColumnInfo>,
        is_markdown: bool,
        shows_titles: bool,
        sequel: Arc<Sequel>,
    ) -> TextTable {
        let mut titles = Slices::default();
        for info in &infos {
            titles.bytes.push(LEFT);
            let start = titles.bytes.len();
            text::printable(info.name.as_bytes(), &[], &mut titles.bytes);
            if is_markdown {
                markdown::escape_from(start, &mut titles.bytes);
            }
            titles.close();
        }
        let names = || infos.iter().map(|info| info.name.clone()).collect();
        let (optional, shown) =
            ((!query.has_chosen_columns() && !is_markdown).then(names), vec![true; infos.len()]);
        let cells =
            query.run(move || CellTexts { cells: Cells::new(&infos), texts: Slices::default(), is_markdown });
        TextTable {
            cells,
            titles,
            columns: None,
            optional,
            kinds: query.formats().kinds(),
            shown,
            footer: None,
            is_markdown,
            shows_titles,
            sequel,
        }
    }

    fn lay_out(&self, cells: &Slices, columns: &[(usize, bool)], out: &mut Vec<u8>) {
        // Spaces are owed until something follows them, so that no line ends in any.
        let mut owed = 0;
        for (index, (place, &(widest, numeric))) in (0..cells.len()).zip(columns.iter().enumerate().cycle()) {
            let cell = &cells.get(index)[1..];
            let padding = widest.saturating_sub(width(cell));
            if self.is_markdown {
                markdown::cell(cell, padding, numeric, out);
            } else if self.shown[place] {
                owed += if numeric { padding } else { 0 };
                if !cell.is_empty() {
                    out.resize(out.len() + std::mem::take(&mut owed), b' ');
                    out.extend_from_slice(cell);
                }
                owed += if numeric { 2 } else { padding + 2 };
            }
            if place + 1 == columns.len() {
                out.extend_from_slice(if self.is_markdown { b"|\n" } else { b"\n" });
                owed = 0;
            }
        }
    }
}

impl ByteStream for TextTable {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
        let mut out = Vec::new();
        if let Some(columns) = &self.columns {
            let Some(cells) = self.cells.next(wait)? else { return Ok(self.footer.take()) };
            self.lay_out(&cells, columns, &mut out);
            return Ok(Some(out));
        }
        let count = self.titles.len();
        let (mut first, mut wanted) = (Vec::new(), count * MEASURED_ROWS);
        while wanted > 0
            && let Some(cells) = self.cells.next(wait)?
        {
            wanted = wanted.saturating_sub(cells.len());
            first.push(cells);
        }
        let mut columns = self.sequel.columns.lock().unwrap_or_else(PoisonError::into_inner);
        columns.resize(count, (0, false));
        let mut has_values = vec![false; count];
        let cells = [&self.titles]
            .into_iter()
            .chain(&first)
            .flat_map(|cells| (0..cells.len()).map(|index| cells.get(index)));
        for (index, cell) in cells.take(count * (MEASURED_ROWS + 1)).enumerate() {
            let (widest, numeric) = &mut columns[index % count];
            (*widest, *numeric) = (width(&cell[1..]).max(*widest), *numeric || cell[0] == RIGHT);
            has_values[index % count] |= index >= count && cell.len() > 1;
        }
        if let Some(names) = &self.optional {
            let widths: Vec<_> =
                columns.iter().zip(has_values).map(|(column, has)| has.then_some(column.0)).collect();
            self.shown = fit::shown_columns(names, &widths, &fit::preferred(names, &self.kinds));
            self.footer = fit::footer(&self.shown);
        }
        if self.shows_titles {
            self.lay_out(&self.titles, &columns, &mut out);
            if self.is_markdown {
                markdown::rule(&columns, &mut out);
            }
        }
        first.iter().for_each(|cells| self.lay_out(cells, &columns, &mut out));
        self.columns = Some(columns.clone());
        Ok(Some(out))
    }
}

fn width(text: &[u8]) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        unicode_width::UnicodeWidthStr::width(&*String::from_utf8_lossy(text))
    }
}

struct CellTexts {
    cells: Cells,
    texts: Slices,
    is_markdown: bool,
}

impl Sink for CellTexts {
    type Output = Slices;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            for (&value, info) in self.cells.of(row).iter().zip(&self.cells.infos) {
                let out = &mut self.texts.bytes;
                let is_time = info.is_time && text::is_time(value);
                out.push(if matches!(value, Value::Int(_) | Value::Real(_)) && !is_time {
                    RIGHT
                } else {
                    LEFT
                });
                let start = out.len();
                match value {
                    Value::Undefined => {}
                    Value::Error => out.extend_from_slice(b"error"),
                    _ if is_time && text::local_time(value, row.arena.zone(), out) => {}
                    Value::Int(value) => text::integer(value, out),
                    Value::Real(value) => rounded(value, out),
                    Value::Str(text) => text::printable(text, &[], out),
                    _ => {
                        let mut nested = Vec::new();
                        json::value(value, &mut nested);
                        text::printable(&nested, &[], out);
                    }
                }
                if self.is_markdown {
                    markdown::escape_from(start, out);
                }
                self.texts.close();
            }
        });
    }

    fn flush(&mut self) -> Option<Slices> {
        self.texts.take()
    }
}

/// Three decimals, or three digits of a value too small for that.
fn rounded(value: f64, out: &mut Vec<u8>) {
    match value.abs() {
        0.1..1e12 => text::real((value * 1000.0).round() / 1000.0, out),
        small @ 1e-4..0.1 => {
            let scale = 10f64.powi(2 - small.log10().floor() as i32);
            text::real((value * scale).round() / scale, out);
        }
        small if 0.0 < small && small < 1e-4 => _ = write!(out, "{value:.2e}"),
        _ => text::real(value, out),
    }
}
