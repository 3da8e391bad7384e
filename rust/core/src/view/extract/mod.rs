//! Boils records down to the facts that a query needs.

mod accounting;
mod ads;
mod events;
mod record;

use std::sync::Arc;

use classad::{Abort, Name};
use serde::{Deserialize, Serialize};

use self::record::{Key, Record};
use super::columns::Wanted;
use super::gridengine::Entries;
use crate::engine::{Row, Sink};
use crate::format::Kind;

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
    /// HTCondor's events and ads: a job id and a [`Note`](super::htcondor::Note) for each.
    pub notes: Vec<u8>,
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
    names: [Option<Name>; Key::COUNT],
    has_one_source: bool,
    extract: Extract,
    /// The file of the section that is being made, and whether it is read as text.
    file: Option<(Arc<str>, bool)>,
    notes: Vec<u8>,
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

    fn close_section(&mut self) {
        let Some((path, is_text)) = self.file.take() else { return };
        self.extract.sections.push(Section {
            path: path.to_string(),
            is_only_file: self.has_one_source && is_text,
            notes: self.notes.clone(),
            entries: self.entries.take(),
        });
        self.notes.clear();
    }
}

impl Sink for Extractor {
    type Batch = Extract;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        if !self.file.as_ref().is_some_and(|(path, _)| Arc::ptr_eq(path, &row.origin.path)) {
            self.close_section();
            self.file = Some((row.origin.path.clone(), !row.text.is_empty()));
        }
        let record = Record::new(row, &self.names, &self.wanted, &mut self.own)?;
        match row.origin.kind {
            Kind::Events => events::extract(&record, &mut self.notes),
            Kind::Ads => ads::extract(&record, &mut self.notes),
            Kind::Accounting => accounting::extract(&record, &mut self.categories, &mut self.entries),
        };
        record.finish()
    }

    fn flush(&mut self) -> Option<Extract> {
        self.close_section();
        (!self.extract.sections.is_empty()).then(|| std::mem::take(&mut self.extract))
    }
}
