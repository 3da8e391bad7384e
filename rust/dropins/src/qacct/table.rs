//! The summary table.

use std::io::Write;

use classad::Name;

use super::padded;

pub struct Measure {
    pub field: &'static str,
    title: &'static str,
    width: usize,
    places: usize,
}

pub const MEASURES: [Measure; 7] = [
    Measure { field: "ru_wallclock", title: "WALLCLOCK", width: 13, places: 0 },
    Measure { field: "ru_utime", title: "UTIME", width: 13, places: 3 },
    Measure { field: "ru_stime", title: "STIME", width: 13, places: 3 },
    Measure { field: "cpu", title: "CPU", width: 13, places: 3 },
    Measure { field: "mem", title: "MEMORY", width: 18, places: 3 },
    Measure { field: "io", title: "IO", width: 18, places: 3 },
    Measure { field: "iow", title: "IOW", width: 18, places: 3 },
];

pub type Usage = [f64; MEASURES.len()];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Host,
    Text,
    Number,
    /// Text that neither sorts the rows nor widens its column.
    Account,
}

/// The columns that can stand before the measures, in their fixed order: field, title and kind.
const KEYS: [(&str, &str, Kind); 10] = [
    ("hostname", "HOST", Kind::Host),
    ("qname", "CLUSTER QUEUE", Kind::Text),
    ("group", "GROUP", Kind::Text),
    ("owner", "OWNER", Kind::Text),
    ("project", "PROJECT", Kind::Text),
    ("department", "DEPARTMENT", Kind::Text),
    ("granted_pe", "PE", Kind::Text),
    ("slots", "SLOTS", Kind::Number),
    ("arid", "AR", Kind::Number),
    ("account", "ACCOUNT", Kind::Account),
];

const NUMBER_WIDTH: usize = 5;

/// A value as it is printed. Numbers have leading blanks, so shorter text is a smaller number.
pub type Cell = Vec<u8>;

pub struct Group {
    /// One for each grouped column.
    pub cells: Vec<Cell>,
    pub usage: Usage,
}

struct Column {
    field: &'static str,
    title: &'static str,
    kind: Kind,
    /// Which of a group's cells is this column's, if it is grouped by.
    cell: Option<usize>,
    /// The one value that was selected, which is shown as the user typed it.
    selected: Option<Cell>,
}

pub struct Summary {
    columns: Vec<Column>,
    ignore_domains: bool,
}

impl Summary {
    /// A table with a column for each field that is `grouped` by or of which one value is `selected`.
    pub fn new(grouped: &[String], selected: &[(String, Vec<u8>)], ignore_domains: bool) -> Summary {
        let mut cells = 0..;
        let columns = KEYS.into_iter().filter_map(|(field, title, kind)| {
            let cell = if grouped.iter().any(|name| name == field) { cells.next() } else { None };
            let selected = selected.iter().find(|(name, _)| name == field).map(|(_, value)| kind.cell(value));
            (cell.is_some() || selected.is_some()).then_some(Column { field, title, kind, cell, selected })
        });
        Summary { columns: columns.collect(), ignore_domains }
    }

    fn grouped(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| column.cell.is_some())
    }

    pub(super) fn grouped_fields(&self) -> Vec<Name> {
        self.grouped().map(|column| Name::from(column.field)).collect()
    }

    pub(super) fn cells<'a>(&self, values: impl Iterator<Item = &'a [u8]>) -> Vec<Cell> {
        self.grouped().zip(values).map(|(column, value)| column.kind.cell(value)).collect()
    }

    /// The cells in a form that is equal for rows of one group.
    pub(super) fn identity(&self, cells: &[Cell]) -> Vec<Cell> {
        let in_name = |byte: &&u8| !self.ignore_domains || **byte != b'.';
        let host = |cell: &Cell| cell.iter().take_while(in_name).map(u8::to_ascii_lowercase).collect();
        let pairs = self.grouped().zip(cells);
        pairs
            .map(|(column, cell)| if column.kind == Kind::Host { host(cell) } else { cell.clone() })
            .collect()
    }

    /// `groups` are in order of first appearance.
    pub(super) fn print(&self, mut groups: Vec<Group>) -> Vec<u8> {
        groups.reverse();
        groups.sort_by(|one, other| self.sort_key(one).cmp(self.sort_key(other)));
        let widths: Vec<_> = self.columns.iter().map(|column| self.width(column, &groups)).collect();
        let mut out = self.header(&widths, &groups);
        if groups.iter().all(|group| group.usage[0] == 0.0) {
            return out;
        }
        for group in &groups {
            for (column, &width) in self.columns.iter().zip(&widths) {
                padded(
                    column.selected.as_ref().or(column.listed(group)).map_or(&[], |cell| cell),
                    width,
                    &mut out,
                );
            }
            for (Measure { width, places, .. }, amount) in MEASURES.iter().zip(group.usage) {
                _ = write!(out, "{amount:width$.places$} ");
            }
            out.pop();
            out.push(b'\n');
        }
        out
    }

    fn sort_key<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = (usize, &'a Cell)> {
        let sorting = self.grouped().zip(&group.cells).filter(|(column, _)| column.kind != Kind::Account);
        sorting.map(|(column, cell)| (if column.kind == Kind::Number { cell.len() } else { 0 }, cell))
    }

    fn width(&self, column: &Column, groups: &[Group]) -> usize {
        let listed = groups.iter().filter_map(|group| column.listed(group)).map(Vec::len).max().unwrap_or(0);
        let fixed = column.title.len().max(column.selected.as_ref().map_or(0, Vec::len));
        match column.kind {
            Kind::Number if groups.is_empty() || self.grouped().next().is_none() => NUMBER_WIDTH,
            Kind::Number => 1 + listed.max(NUMBER_WIDTH),
            Kind::Account => 1 + fixed,
            Kind::Host | Kind::Text => 1 + listed.max(fixed),
        }
    }

    fn header(&self, widths: &[usize], groups: &[Group]) -> Vec<u8> {
        let mut titles = Vec::new();
        for (column, &width) in self.columns.iter().zip(widths) {
            // qacct gives the title of AR the width of SLOTS, whether or not that is shown.
            let slots = || {
                let shown = self.columns.iter().find(|other| other.field == "slots");
                shown.map_or(width.min(NUMBER_WIDTH + 1), |slots| self.width(slots, groups))
            };
            padded(
                column.title.as_bytes(),
                if column.field == "arid" { slots() } else { width },
                &mut titles,
            );
        }
        titles.extend(
            MEASURES.map(|Measure { title, width, .. }| format!("{title:>width$}")).join(" ").bytes(),
        );
        let caption: &[u8] = if self.columns.is_empty() { b"Total System Usage\n" } else { b"" };
        [caption, &titles, b"\n", &b"=".repeat(titles.len()), b"\n"].concat()
    }
}

impl Column {
    fn listed<'a>(&self, group: &'a Group) -> Option<&'a Cell> {
        group.cells.get(self.cell?)
    }
}

impl Kind {
    fn cell(self, value: &[u8]) -> Cell {
        let blanks = if self == Kind::Number { NUMBER_WIDTH.saturating_sub(value.len()) } else { 0 };
        [&b" ".repeat(blanks), value].concat()
    }
}
