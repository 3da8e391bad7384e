//! Boils records down to the facts that a query needs.

mod accounting;
mod ads;
mod events;
mod fields;
mod keys;
mod record;

use std::sync::Arc;

use classad::{Abort, Arena, Name};
use serde::{Deserialize, Serialize};

use self::fields::{AccountingRow, Classic, Named};
use self::keys::{Key, Names};
use self::record::Record;
use super::columns::Wanted;
use super::gridengine::Entries;
use super::htcondor::{Notebook, Notes};
use crate::engine::{Block, Origin, Row, Rows, Sink};
use crate::format::events::Events;
use crate::format::{self, Kind, Native};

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

/// For a whole block of events.
const MAX_ARENA_BYTES: usize = 16 << 20;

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

    /// A costly expression undoes it all. One by one, events each get a cleared arena, and errors a place.
    #[inline(never)]
    fn events(&mut self, events: &Events<'_>, arena: &Arena) -> bool {
        let (before, mut is_done) = (self.notes.count(), true);
        events.for_each(
            #[inline(always)]
            |event| {
                if is_done {
                    let fields = Classic::new(event, arena);
                    let record = Record::new(&fields, &self.names, &self.wanted, &mut self.own);
                    events::extract(&record, &mut self.notes);
                    is_done =
                        fields.named.finish().is_ok() && arena.bump().allocated_bytes() < MAX_ARENA_BYTES;
                }
            },
        );
        if !is_done {
            self.notes.truncate(before);
        }
        is_done
    }

    #[inline(never)]
    fn accounting(&mut self, rows: &format::accounting::Rows<'_>, arena: &Arena) {
        for row in 0..rows.rows() {
            let fields = AccountingRow { rows, row, arena };
            let record = Record::new(&fields, &self.names, &self.wanted, &mut self.own);
            accounting::extract(&record, &mut self.categories, &mut self.entries);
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
    type Batch = Extract;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        self.enter(row.origin, !row.text.is_empty());
        let fields = Named::new(row.fields, row.arena);
        let record = Record::new(&fields, &self.names, &self.wanted, &mut self.own);
        match row.origin.kind {
            Kind::Events => events::extract(&record, &mut self.notes),
            Kind::Ads => ads::extract(&record, &mut self.notes),
            Kind::Accounting => accounting::extract(&record, &mut self.categories, &mut self.entries),
        };
        fields.finish()
    }

    fn block(&mut self, rows: &Rows<'_>) -> bool {
        let Some(native) = rows.block.native().filter(|_| self.wants_blocks()) else { return false };
        self.enter(rows.origin, true);
        match native {
            Native::Events(events) => return self.events(events, rows.arena),
            Native::Accounting(accounting) => self.accounting(accounting, rows.arena),
        }
        true
    }

    /// Only a row that is passed on by itself is told its file.
    fn wants_blocks(&self) -> bool {
        !self.wanted.own.iter().any(|name| name.matches(b"source_file"))
    }

    fn flush(&mut self) -> Option<Extract> {
        self.close_section();
        (!self.extract.sections.is_empty()).then(|| std::mem::take(&mut self.extract))
    }
}
