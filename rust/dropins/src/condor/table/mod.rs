//! The tables of `-format`, `-af` and `-print-format`. Workers turn ads into cells. One thread then pads
//! them, because a column may grow from one row to the next.

mod column;
mod escapes;
mod print_format;
mod printf;
mod render;

use classad::{Abort, Name};
use column::{Cell, Column, Subject};
use fastlog_core::Result;
use fastlog_core::engine::Context;
pub use print_format::Clauses;
use printf::Printf;
pub use render::Renderer;

use crate::Record;
use crate::text::padded;

#[derive(Clone, Default)]
pub struct Table {
    columns: Vec<Column>,
    /// May be empty, or shorter than `columns`.
    headings: Vec<Vec<u8>>,
    separators: Separators,
    line_width: Option<usize>,
}

#[derive(Clone, Default)]
struct Separators {
    before_row: Vec<u8>,
    before_cell: Vec<u8>,
    after_cell: Vec<u8>,
    after_row: Vec<u8>,
}

impl Separators {
    fn spaces_and_lines() -> Separators {
        Separators { before_cell: b" ".into(), after_row: b"\n".into(), ..Separators::default() }
    }
}

impl Table {
    pub(super) fn len(&self) -> usize {
        self.columns.len()
    }

    /// The names that the columns refer to, from the one at `first` on.
    pub(super) fn references(&self, first: usize) -> Vec<Name> {
        self.columns[first..].iter().flat_map(|column| column.subject.expr.references()).collect()
    }

    pub fn cut_at(self, line_width: Option<usize>) -> Table {
        Table { line_width, ..self }
    }

    /// Adds the column of `-format`. An expression that does not parse is undefined for every ad.
    pub fn add_format(&mut self, printf: &[u8], expression: &[u8]) -> Result<()> {
        let subject = Subject::new(expression).unwrap_or_else(|_| Subject::absent());
        self.columns.push(Column::new(subject, Some(Printf::parse(&escapes::in_format(printf))?), 0));
        Ok(())
    }

    /// Adds the columns of `-af:FLAGS`.
    pub fn add_autoformat(&mut self, flags: &[u8], expressions: &[Vec<u8>]) -> Result<()> {
        let mut separators = Separators::spaces_and_lines();
        for flag in flags {
            match flag {
                b',' => separators.after_cell = b",".into(),
                b'n' => separators.after_cell = b"\n".into(),
                b't' => separators.before_cell = b"\t".into(),
                b'g' => (separators.before_row, separators.before_cell) = (b"\n".into(), Vec::new()),
                _ => {}
            }
        }
        self.separators = separators;
        let has = |flag| flags.contains(&flag);
        let headed = has(b'h') || !self.headings.is_empty();
        if has(b'j') {
            self.add_job_id(headed, if has(b'l') { b"ID = " } else { b"" })?;
        }
        let conversion = Printf::parse(match (has(b'r') || has(b'o'), has(b'V')) {
            (true, _) => b"%r",
            (_, true) => b"%V",
            _ => b"%v",
        })?;
        for text in expressions {
            let mut column = Column::new(Subject::new(text)?, Some(conversion.clone()), 0);
            if headed {
                let heading = if has(b'h') { text.clone() } else { b"(expr)".into() };
                (column.width, column.left, column.grows) = (heading.len(), true, true);
                self.headings.push(heading);
            } else if has(b'l') {
                column.printf = Some(conversion.labelled(&[text, &b" = "[..]].concat()));
            }
            self.columns.push(column);
        }
        Ok(())
    }

    fn add_job_id(&mut self, headed: bool, label: &[u8]) -> Result<()> {
        let part = |name: &[u8], printf: Printf, width| -> Result<Column> {
            Ok(Column { grows: headed, ..Column::new(Subject::new(name)?, Some(printf), width) })
        };
        let (cluster, proc, widths): (&[u8], &[u8], _) =
            if headed { (b"%4d.", b"%-3d", [5, 3]) } else { (b"%d.", b"%d", [0, 0]) };
        self.columns.extend([
            Column {
                suffixed: false,
                ..part(b"ClusterId", Printf::parse(cluster)?.labelled(label), widths[0])?
            },
            Column { prefixed: false, ..part(b"ProcId", Printf::parse(proc)?, widths[1])? },
        ]);
        if headed {
            self.headings.extend([b" ID".into(), b" ".into()]);
        }
        Ok(())
    }

    /// A copy with optimized expressions, for one worker.
    pub fn optimized(&self) -> Table {
        let mut table = self.clone();
        table.columns.iter_mut().for_each(|column| column.subject.optimize());
        table
    }

    /// Appends an ad's cells, for [`Table::line`]. If an evaluation passes a limit, its cell is empty and the
    /// limit is returned.
    pub fn cells(&self, job: Record<'_>, out: &mut Vec<u8>) -> Option<Abort> {
        self.columns.iter().fold(None, |first, column| first.or(column.pack(job, out).err()))
    }

    /// Widens the growing columns to fit these cells, before any line is printed.
    pub fn widen(&mut self, mut cells: &[u8]) {
        self.columns.iter_mut().for_each(|column| column.widen(Cell::unpack(&mut cells).room));
    }

    pub fn line(&mut self, mut cells: &[u8], out: &mut Vec<u8>) {
        let mut ahead = cells;
        self.columns.iter_mut().for_each(|column| column.widen(column.needs(&Cell::unpack(&mut ahead))));
        self.row(self.len(), out, |index, out| self.columns[index].place(&Cell::unpack(&mut cells), out));
    }

    pub fn headings(&self, out: &mut Vec<u8>) {
        if !self.headings.is_empty() {
            self.row(self.headings.len(), out, |index, out| {
                padded(&self.headings[index], self.columns[index].width, out);
            });
        }
    }

    fn row(&self, count: usize, out: &mut Vec<u8>, mut cell: impl FnMut(usize, &mut Vec<u8>)) {
        let start = out.len();
        out.extend_from_slice(&self.separators.before_row);
        for (index, column) in self.columns.iter().enumerate().take(count) {
            if index > 0 && column.prefixed {
                out.extend_from_slice(&self.separators.before_cell);
            }
            cell(index, out);
            if index + 1 < self.len() && column.suffixed {
                out.extend_from_slice(&self.separators.after_cell);
            }
        }
        if let Some(width) = self.line_width {
            out.truncate(start.saturating_add(width));
        }
        out.extend_from_slice(&self.separators.after_row);
    }
}

/// Adds a notice if [`Table::cells`] left a cell empty.
pub fn report_empty_cell(abort: Option<Abort>, context: &Context) {
    let notice = abort.map(|abort| format!("left a value empty that could not be evaluated: {abort}"));
    context.report.update(|report| report.other_notices.extend(notice));
}
