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

/// What one piece of one file says about jobs.
#[derive(Default, Serialize, Deserialize)]
pub struct Extract {
    pub(super) path: String,
    /// HTCondor's events and ads: a job id and a [`Note`](super::htcondor::Note) for each.
    pub(super) notes: Vec<u8>,
    pub(super) entries: Entries,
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
    path: Option<Arc<str>>,
    notes: Vec<u8>,
    entries: Entries,
    own: Vec<u8>,
}

impl Extractor {
    pub fn new(wanted: &Wanted) -> Extractor {
        let (path, notes, entries, own) = Default::default();
        Extractor { wanted: wanted.clone(), names: Key::names(wanted.facts), path, notes, entries, own }
    }
}

impl Sink for Extractor {
    type Batch = Extract;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        self.path.get_or_insert_with(|| row.origin.path.clone());
        let record = Record::new(row, &self.names, &self.wanted, &mut self.own)?;
        match row.origin.kind {
            Kind::Events => events::extract(&record, &mut self.notes),
            Kind::Ads => ads::extract(&record, &mut self.notes),
            Kind::Accounting => accounting::extract(&record, &mut self.entries),
        };
        record.finish()
    }

    fn flush(&mut self) -> Option<Extract> {
        let (path, notes) = (self.path.take()?.to_string(), self.notes.clone());
        self.notes.clear();
        Some(Extract { path, notes, entries: self.entries.take() })
    }
}
