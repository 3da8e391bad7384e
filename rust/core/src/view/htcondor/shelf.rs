//! Gathers notes into dossiers: what one file says of one job from its submission to its end, or one ad.

use std::num::NonZero;
use std::ops::Range;

use bumpalo::Bump;
use hashbrown::HashMap;

use super::note::{Happening, Note};
use super::replay::{absorb, digest, starts_afresh};
use crate::view::View;
use crate::view::columns::Wanted;
use crate::view::facts::{EVERYTHING, Facts, SPANS};
use crate::view::job_id::JobId;

/// A job's notes are summed up after this many changes of state, so that memory does not grow with the events.
const CHANGES_PER_DIGEST: usize = 256;

/// Holds the dossiers of some of the job ids.
#[derive(Default)]
pub struct Shelf {
    /// The rows do not need each run.
    may_digest: bool,
    /// That of the latest note.
    file: u32,
    pub dossiers: Dossiers,
    /// The jobs that this file has not seen end yet.
    open: HashMap<JobId, Open>,
    spare: Vec<Vec<u8>>,
    scratch: Vec<u8>,
    bump: Bump,
}

#[derive(Default)]
pub struct Dossiers {
    /// In the order in which they begin in the input.
    pub list: Vec<Dossier>,
    pub notes: Vec<u8>,
}

pub struct Dossier {
    pub id: JobId,
    /// The number of its first note, among all the notes of the input.
    pub number: u64,
    pub notes: Range<usize>,
    pub file: u32,
    /// The next dossier with this id.
    pub next: Option<NonZero<u32>>,
    pub is_first: bool,
}

struct Open {
    dossier: usize,
    notes: Vec<u8>,
    /// Where the last note starts, if it is an aside that the next can be merged into.
    aside: Option<usize>,
    shows_job: bool,
    /// The notes that are not asides, since the last digest.
    changes: usize,
    last_change: (Happening, f64),
}

impl Shelf {
    pub fn new(wanted: &Wanted) -> Shelf {
        Shelf { may_digest: wanted.view == View::Jobs && wanted.facts & SPANS == 0, ..Shelf::default() }
    }

    /// Takes the bytes of a note. Notes come in the order of their numbers.
    #[inline]
    pub fn add(&mut self, id: JobId, file: u32, number: u64, written: &[u8]) {
        if file != self.file {
            self.close_file();
            self.file = file;
        }
        let note = Note::take(&mut { written });
        if note.happening.is_ad() {
            let dossier = self.dossiers.reserve(id, file, number);
            return self.dossiers.store(dossier, written);
        }
        if note.happening == Happening::Submit {
            self.close_job(id);
        }
        let open = self.open.entry(id).or_insert_with(|| Open {
            dossier: self.dossiers.reserve(id, file, number),
            notes: self.spare.pop().unwrap_or_default(),
            aside: None,
            shows_job: false,
            changes: 0,
            last_change: (Happening::Submit, note.time),
        });
        let is_aside = note.happening.is_aside();
        if is_aside && note.facts.is_empty() && open.shows_job {
            return;
        }
        open.shows_job |= note.happening != Happening::Remark;
        if let Some(start) = open.aside.filter(|_| is_aside) {
            self.scratch.clear();
            merge_asides(Note::take(&mut &open.notes[start..]), note, &mut self.scratch, &self.bump);
            open.notes.truncate(start);
            open.notes.extend_from_slice(&self.scratch);
            return self.bump.reset();
        }
        let is_long = self.may_digest && open.changes >= CHANGES_PER_DIGEST;
        let may_cut = is_long && starts_afresh(open.last_change, &note);
        if !is_aside {
            (open.changes, open.last_change) = (open.changes + 1, (note.happening, note.time));
        }
        if may_cut {
            self.scratch.clear();
            digest(&open.notes, note.time, &mut self.scratch, &self.bump);
            std::mem::swap(&mut open.notes, &mut self.scratch);
            open.changes = 0;
            self.bump.reset();
        }
        open.aside = is_aside.then_some(open.notes.len());
        open.notes.extend_from_slice(written);
        if note.happening.ends_job() {
            self.close_job(id);
        }
    }

    #[inline]
    fn close_job(&mut self, id: JobId) {
        if let Some(Open { dossier, mut notes, .. }) = self.open.remove(&id) {
            self.dossiers.store(dossier, &notes);
            notes.clear();
            self.spare.push(notes);
        }
    }

    fn close_file(&mut self) {
        if !self.open.is_empty() {
            self.open.drain().for_each(|(_, open)| self.dossiers.store(open.dossier, &open.notes));
        }
    }

    /// Links the dossiers that have the same id.
    pub fn close(&mut self) {
        self.close_file();
        let list = &mut self.dossiers.list;
        let mut order: Vec<_> =
            list.iter().zip(0_u32..).map(|(dossier, index)| (dossier.id, index)).collect();
        order.sort_unstable();
        for pair in order.windows(2) {
            let ((id, earlier), (next_id, later)) = (pair[0], pair[1]);
            if id == next_id && id != JobId::UNKNOWN {
                list[earlier as usize].next = NonZero::new(later);
                list[later as usize].is_first = false;
            }
        }
    }
}

fn merge_asides<'a>(earlier: Note<'a>, later: Note<'a>, out: &mut Vec<u8>, bump: &'a Bump) {
    let mut facts = Facts::of(earlier.facts);
    absorb(&mut facts, &Facts::of(later.facts), bump);
    Note::write(earlier.happening.max(later.happening), earlier.time, out, |out| facts.pack(EVERYTHING, out));
}

impl Dossiers {
    /// Takes the next place in the order of the rows.
    #[inline]
    fn reserve(&mut self, id: JobId, file: u32, number: u64) -> usize {
        self.list.push(Dossier { id, number, file, notes: 0..0, next: None, is_first: true });
        self.list.len() - 1
    }

    #[inline]
    fn store(&mut self, dossier: usize, notes: &[u8]) {
        self.list[dossier].notes = self.notes.len()..self.notes.len() + notes.len();
        self.notes.extend_from_slice(notes);
    }

    /// Those that begin at one of these notes.
    pub fn beginning_in(&self, numbers: &Range<u64>) -> &[Dossier] {
        let place = |number| self.list.partition_point(|dossier| dossier.number < number);
        &self.list[place(numbers.start)..place(numbers.end)]
    }
}
