//! The summary table.

use std::sync::Arc;

use classad::Name;
use fastlog_core::engine::Context;
use fastlog_core::output::Framed;
use fastlog_core::pack::Slices;

use super::groups::{Grouping, Kind};
use crate::byte_stream::in_parallel;
use crate::text::{decimal, pad, padded};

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
pub const WALLCLOCK: usize = 0;

pub type Usage = [f64; MEASURES.len()];

/// The key columns, in the order in which they are printed: field, title and kind.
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

/// The groups in order of first appearance. Each key is spelled as in the group's first row.
#[derive(Default)]
pub struct Groups {
    pub keys: Slices,
    pub usages: Vec<Usage>,
}

struct Column {
    field: &'static str,
    title: &'static str,
    kind: Kind,
    is_grouped: bool,
    /// The one value that was selected, which is shown as the user typed it.
    selected: Option<Vec<u8>>,
    /// Includes the space after the column.
    width: usize,
}

pub struct Summary {
    columns: Vec<Column>,
    pub(super) grouping: Grouping,
}

impl Summary {
    /// A table with a column for each field in `grouped` or `selected`.
    pub fn new(grouped: &[String], selected: &[(String, Vec<u8>)], ignore_domains: bool) -> Summary {
        let columns = KEYS.into_iter().map(|(field, title, kind)| {
            let is_grouped = grouped.iter().any(|name| name == field);
            let selected = selected.iter().find(|(name, _)| name == field).map(|(_, value)| value.clone());
            Column { field, title, kind, is_grouped, selected, width: 0 }
        });
        let columns: Vec<_> = columns.filter(|it| it.is_grouped || it.selected.is_some()).collect();
        let fields = columns.iter().filter(|it| it.is_grouped).map(|it| (Name::from(it.field), it.kind));
        Summary { grouping: Grouping::new(fields.collect(), ignore_domains), columns }
    }

    pub(super) fn print(mut self, groups: Groups, context: &Arc<Context>) -> Framed {
        self.fit(&groups.keys);
        let header = self.header();
        let has_rows = groups.usages.iter().any(|usage| usage[WALLCLOCK] != 0.0);
        let order = if has_rows { self.grouping.order(&groups.keys) } else { Vec::new() };
        let rows = in_parallel(context, order.len(), move |nth, _, out| {
            let group = order[nth] as usize;
            self.write_row(groups.keys.get(group), &groups.usages[group], out);
        });
        rows.headed(header)
    }

    fn fit(&mut self, keys: &Slices) {
        let mut longest = [0; KEYS.len()];
        for key in (0..keys.len()).map(|at| keys.get(at)) {
            for (longest, value) in longest.iter_mut().zip(self.grouping.values(key)) {
                *longest = value.len().max(*longest);
            }
        }
        let mut longest = longest.into_iter();
        for column in &mut self.columns {
            let listed = if column.is_grouped { longest.next().unwrap_or(0) } else { 0 };
            let given = column.title.len().max(column.selected.as_ref().map_or(0, Vec::len));
            column.width = match column.kind {
                Kind::Number if keys.is_empty() || self.grouping.is_empty() => NUMBER_WIDTH,
                Kind::Number => 1 + listed.max(NUMBER_WIDTH),
                Kind::Account => 1 + given,
                Kind::Host | Kind::Text => 1 + listed.max(given),
            };
        }
    }

    fn header(&self) -> Vec<u8> {
        let slots = self.columns.iter().find(|column| column.field == "slots");
        let mut titles = Vec::new();
        for column in &self.columns {
            let width = match column.field {
                // qacct gives the title of AR the width of SLOTS, whether or not that is shown.
                "arid" => slots.map_or(column.width.min(NUMBER_WIDTH + 1), |slots| slots.width),
                _ => column.width,
            };
            padded(column.title.as_bytes(), width, &mut titles);
        }
        let measures = MEASURES.map(|Measure { title, width, .. }| format!("{title:>width$}"));
        titles.extend(measures.join(" ").bytes());
        let caption: &[u8] = if self.columns.is_empty() { b"Total System Usage\n" } else { b"" };
        [caption, &titles, b"\n", &b"=".repeat(titles.len()), b"\n"].concat()
    }

    fn write_row(&self, key: &[u8], usage: &Usage, out: &mut Vec<u8>) {
        let mut values = self.grouping.values(key);
        for column in &self.columns {
            let listed = if column.is_grouped { values.next() } else { None };
            let text = column.selected.as_deref().or(listed).unwrap_or_default();
            let indent =
                if column.kind == Kind::Number { NUMBER_WIDTH.saturating_sub(text.len()) } else { 0 };
            pad(indent, b' ', out);
            padded(text, column.width - indent, out);
        }
        for (measure, &amount) in MEASURES.iter().zip(usage) {
            decimal(amount, measure.width, measure.places, out);
            out.push(b' ');
        }
        out.pop();
        out.push(b'\n');
    }
}
