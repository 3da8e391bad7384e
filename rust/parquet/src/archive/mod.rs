//! A folder of Parquet parts to which each run adds the records that are new.
//!
//! Every change is one rename of a whole part, and a part carries the state of what has been read up to its
//! last record. So whenever a run stops, the newest part tells the next where to go on. Compaction is the same
//! rename: new records join the last part while it is small, and no record is ever in two files.

mod folder;
mod part;
mod reader;

use std::path::Path;
use std::sync::Arc;

use base::Result;
use base::draft::Readers;
use engine::Wait;
use folder::Folder;
pub use folder::is_part;
use part::{Draft, Part, State};
use query::{Plan, Query};
pub use reader::reader;

use crate::{DETAIL, Encoder, Layout};

/// A part takes no more records once it is this large. Each run copies the last part.
pub const PART_BYTES: u64 = 32 << 20;

/// Each part carries the state, which grows with the number of files. Its records are at least this many times as
/// large before it is full, so that the archive grows with its records and not with its runs.
const RECORDS_PER_STATE: u64 = 4;

/// Pieces of this size have enough rows to be worth a set of arrays.
const CHUNK_BYTES: usize = 1 << 20;

/// An archive that no other run can change while this one has it.
pub struct Archive {
    folder: Folder,
    last: Option<Part>,
    state: State,
}

impl Archive {
    /// Creates the folder if need be, and waits for any other run to end.
    pub fn open(path: &Path, wait: Wait<'_>) -> Result<Archive> {
        let folder = Folder::lock(path, wait)?;
        let last = folder.numbers()?.last().map(|&number| Part::open(&folder, number)).transpose()?;
        let state = last.as_ref().map(Part::state).transpose()?.unwrap_or_default();
        Ok(Archive { folder, last, state })
    }

    /// Makes a plan of whole records read only those that are new.
    pub fn resume(&self, plan: &mut Plan) -> Result<()> {
        plan.read.state = Some(Arc::new(self.state.read.clone()));
        plan.read.takes_old_rotations = true;
        plan.read.excluded.extend(self.folder.own_paths()?);
        plan.read.chunk_bytes = CHUNK_BYTES;
        Ok(())
    }

    /// Stores the records of a query whose plan was [resumed](Archive::resume), and tells how many there were,
    /// with notices about the archive's columns.
    pub fn add(mut self, query: &Query, part_bytes: u64, wait: Wait<'_>) -> Result<(u64, Vec<String>)> {
        let inferred = query.infer_schema_in(DETAIL, wait)?;
        let mut layout = self.last.as_ref().map(|part| part.layout.clone()).unwrap_or_default();
        let before = layout.clone();
        layout.grow(&inferred, &mut self.state.others);
        let mut added = 0;
        if inferred.rows > 0 || (self.last.is_some() && query.read_state(wait)? != self.state.read) {
            added = self.append(query, &layout, inferred.rows > 0, part_bytes, wait)?;
        }
        self.align(query, &layout, wait)?;
        Ok((added, layout.notices_since(&before)))
    }

    /// Those who can read the input and the last part. A new part repeats that one's names of files.
    fn readers(&self, query: &Query) -> Readers {
        let last = self.folder.part(self.last.as_ref().map_or(1, |last| last.number));
        query.readers(&last).and(last.metadata().map_or(Readers::Everyone, |file| Readers::of(&file)))
    }

    fn append(
        &mut self,
        query: &Query,
        layout: &Layout,
        has_rows: bool,
        part_bytes: u64,
        wait: Wait<'_>,
    ) -> Result<u64> {
        let readers = self.readers(query);
        let draft_of = |number| Draft::new(&self.folder, number, layout, query);
        let full = |state_bytes: u64| part_bytes.max(RECORDS_PER_STATE * state_bytes);
        let mut state_bytes = self.last.as_ref().map_or(Ok(0), Part::state_bytes)?;
        let mut draft = match &self.last {
            Some(last) if last.file.size() < state_bytes + full(state_bytes) || !has_rows => {
                let mut draft = draft_of(last.number)?;
                draft.carry(last, has_rows, wait)?;
                draft
            }
            last => draft_of(last.as_ref().map_or(1, |last| last.number + 1))?,
        };
        let mut batches = crate::batches(query.run(Encoder::maker(layout)));
        let (mut added, mut stored_to) = (0, None);
        while let Some(batch) = batches.next(wait)? {
            if let Some(end) = stored_to.filter(|_| draft.has_reached(full(state_bytes))) {
                self.state.read = query.read_state_before(end, wait)?;
                let next = draft.number + 1;
                state_bytes = draft.commit(&self.state, readers)?;
                draft = draft_of(next)?;
            }
            added += batch.num_rows() as u64;
            draft.writer.push(batch)?;
            stored_to = Some(batches.end);
        }
        self.state.read = query.read_state(wait)?;
        draft.commit(&self.state, readers).map(|_| added)
    }

    /// Gives every part checksums, and the columns of the newest: other tools expect one schema in a folder. The
    /// oldest is done last, so if it has them, all do.
    fn align(&self, query: &Query, layout: &Layout, wait: Wait<'_>) -> Result<()> {
        let (numbers, schema) = (self.folder.numbers()?, layout.schema());
        let outdated = |&number: &u32| {
            Part::open(&self.folder, number)
                .map(|part| (part.file.schema != schema || !part.file.has_checksums).then_some(part))
        };
        if numbers.is_empty() || outdated(&numbers[0])?.is_none() {
            return Ok(());
        }
        for part in numbers.iter().rev().map(outdated).filter_map(Result::transpose) {
            let part = part?;
            let mut draft = Draft::new(&self.folder, part.number, layout, query)?;
            draft.carry(&part, false, wait)?;
            // It gets the newest columns, so it must also know which names never get one.
            draft.commit(&State { others: self.state.others.clone(), ..part.state()? }, Readers::Everyone)?;
        }
        Ok(())
    }
}
