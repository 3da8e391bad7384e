//! Boils records down to the facts that a query needs.

mod accounting;
mod ads;
mod events;
mod fields;
mod keys;
mod record;

use std::sync::Arc;

use classad::Name;
use serde::{Deserialize, Serialize};

use self::fields::{AccountingRow, Classic, Named};
use self::keys::{Key, Names};
use self::record::Record;
use super::columns::Wanted;
use super::gridengine::Entries;
use super::htcondor::{Notebook, Notes};
use crate::engine::{Origin, Row, Rows, Sink};
use crate::format::events::Events;
use crate::format::{self, Kind};

/// What one piece of the input says about jobs.
#[derive(Default, Serialize, Deserialize)]
pub struct Extract {
    /// A piece of an archive may have records of several files.
    pub(super) sections: Vec<Section>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Section {
    pub path: String,
    pub is_only_file: bool,
    pub notes: Notes,
    pub entries: Entries,
}

/// Every field that is read for these columns.
pub fn names(wanted: &Wanted) -> Vec<Name> {
    let mut seen = hashbrown::HashSet::new();
    let names = Key::names(wanted.facts).into_iter().flatten().chain(wanted.own.iter().cloned());
    names.filter(|name| seen.insert(name.clone())).collect()
}

pub struct Extractor {
    wanted: Wanted,
    names: Names,
    has_one_source: bool,
    extract: Extract,
    /// The file of the section that is being made, and whether it is read as text.
    file: Option<(Arc<str>, bool)>,
    notes: Notebook,
    entries: Entries,
    own: Vec<u8>,
    categories: accounting::Categories,
}

impl Extractor {
    pub fn new(wanted: &Wanted, has_one_source: bool) -> Extractor {
        let (wanted, names) = (wanted.clone(), Key::names(wanted.facts));
        let (extract, file, notes, entries, own, categories) = Default::default();
        Extractor { wanted, names, has_one_source, extract, file, notes, entries, own, categories }
    }

    #[inline]
    fn enter(&mut self, origin: &Origin, is_text: bool) {
        if !self.file.as_ref().is_some_and(|(path, _)| Arc::ptr_eq(path, &origin.path)) {
            self.close_section();
            self.file = Some((origin.path.clone(), is_text));
        }
    }

    #[inline(never)]
    fn events(&mut self, events: &Events<'_>, rows: &Rows<'_>) {
        events.for_each(
            rows.selection,
            #[inline(always)]
            |row, event| {
                rows.with_arena(
                    row,
                    #[inline(always)]
                    |arena| {
                        let fields = Classic::new(event, arena);
                        events::extract(
                            &Record::new(&fields, &self.names, &self.wanted, &mut self.own),
                            &mut self.notes,
                        );
                        fields.named.finish()
                    },
                );
            },
        );
    }

    #[inline(never)]
    fn accounting(&mut self, batch: &format::accounting::Rows<'_>, rows: &Rows<'_>) {
        for row in rows.selection.iter() {
            let fields = AccountingRow { rows: batch, row, arena: rows.arena };
            let record = Record::new(&fields, &self.names, &self.wanted, &mut self.own);
            accounting::extract(&record, &mut self.categories, &mut self.entries);
        }
    }

    fn record(&mut self, row: &Row<'_>) {
        let fields = Named::new(row.fields, row.arena);
        let record = Record::new(&fields, &self.names, &self.wanted, &mut self.own);
        match row.origin.kind {
            Kind::Events => events::extract(&record, &mut self.notes),
            Kind::Ads => ads::extract(&record, &mut self.notes),
            Kind::Accounting => accounting::extract(&record, &mut self.categories, &mut self.entries),
        };
        if let Err(abort) = fields.finish() {
            row.past_limit(abort);
        }
    }

    fn close_section(&mut self) {
        let Some((path, is_text)) = self.file.take() else { return };
        self.extract.sections.push(Section {
            path: path.to_string(),
            is_only_file: self.has_one_source && is_text,
            notes: self.notes.take(),
            entries: self.entries.take(),
        });
    }
}

impl Sink for Extractor {
    type Output = Extract;

    fn push(&mut self, rows: &Rows<'_>) {
        self.enter(rows.origin, rows.is_text());
        if let Some(events) = Events::of(rows.batch) {
            self.events(&events, rows);
        } else if let Some(accounting) = format::accounting::Rows::of(rows.batch) {
            self.accounting(&accounting, rows);
        } else {
            rows.for_each(|row| self.record(row));
        }
    }

    fn flush(&mut self) -> Option<Extract> {
        self.close_section();
        (!self.extract.sections.is_empty()).then(|| std::mem::take(&mut self.extract))
    }
}
