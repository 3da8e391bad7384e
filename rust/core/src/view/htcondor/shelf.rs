//! Gathers notes into dossiers: what one file says of one job from its submission to its end, or one ad.

use std::path::Path;

use bumpalo::Bump;
use hashbrown::HashMap;

use super::note::{Happening, Note};
use super::replay::{absorb, digest, starts_afresh};
use super::{Dossier, Dossiers, File};
use crate::view::View;
use crate::view::columns::{Fact, Wanted};
use crate::view::facts::{EVERYTHING, Facts, SPANS, take};
use crate::view::rows::JobId;

/// A job's notes are summed up after this many changes of state, so that memory does not grow with the events.
const CHANGES_PER_DIGEST: usize = 256;

pub struct Shelf {
    /// The rows do not need each run.
    may_digest: bool,
    path: String,
    dossiers: Dossiers,
    /// The jobs that this file has not seen end yet.
    open: HashMap<JobId, Open>,
    spare: Vec<Vec<u8>>,
    scratch: Vec<u8>,
    bump: Bump,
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
        let (path, dossiers, open, spare, scratch, bump) = Default::default();
        let may_digest = wanted.view == View::Jobs && wanted.facts & SPANS == 0;
        Shelf { may_digest, path, dossiers, open, spare, scratch, bump }
    }

    pub fn add(&mut self, path: &str, mut notes: &[u8]) {
        if !notes.is_empty() && (self.path != path || self.dossiers.files.is_empty()) {
            self.close_file();
            path.clone_into(&mut self.path);
            let folder =
                Path::new(path).parent().map_or(&[][..], |folder| folder.as_os_str().as_encoded_bytes());
            self.dossiers.files.push(File { folder: twox_hash::XxHash3_64::oneshot(folder), queue: None });
        }
        while !notes.is_empty() {
            let id = JobId(u64::from_le_bytes(take(&mut notes)));
            let note = Note::take(&mut notes);
            if note.happening.is_ad() {
                let dossier = self.dossiers.reserve(id);
                self.dossiers.store(dossier, |out| note.append_to(out));
            } else {
                self.event(id, note);
            }
        }
    }

    #[inline]
    fn event(&mut self, id: JobId, note: Note<'_>) {
        if note.happening == Happening::Submit {
            self.close_job(id);
            if let Some(File { queue: queue @ None, .. }) = self.dossiers.files.last_mut() {
                *queue = Facts::of(note.facts).text(Fact::Queue).map(Box::from);
            }
        }
        let open = self.open.entry(id).or_insert_with(|| Open {
            dossier: self.dossiers.reserve(id),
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
        note.append_to(&mut open.notes);
        if note.happening.ends_job() {
            self.close_job(id);
        }
    }

    #[inline]
    fn close_job(&mut self, id: JobId) {
        if let Some(Open { dossier, mut notes, .. }) = self.open.remove(&id) {
            self.dossiers.store(dossier, |out| out.append(&mut notes));
            self.spare.push(notes);
        }
    }

    fn close_file(&mut self) {
        for (_, mut open) in self.open.drain() {
            self.dossiers.store(open.dossier, |out| out.append(&mut open.notes));
        }
    }

    /// Links the dossiers that have the same id.
    pub fn close(mut self) -> Dossiers {
        self.close_file();
        let list = &mut self.dossiers.list;
        let mut order: Vec<_> =
            list.iter().zip(0_u32..).map(|(dossier, index)| (dossier.id, index)).collect();
        order.sort_unstable();
        for pair in order.windows(2) {
            let ((id, earlier), (next_id, later)) = (pair[0], pair[1]);
            if id == next_id && id != JobId::UNKNOWN {
                list[earlier as usize].next = std::num::NonZero::new(later);
                list[later as usize].is_first = false;
            }
        }
        self.dossiers
    }
}

fn merge_asides<'a>(earlier: Note<'a>, later: Note<'a>, out: &mut Vec<u8>, bump: &'a Bump) {
    let mut facts = Facts::of(earlier.facts);
    absorb(&mut facts, &Facts::of(later.facts), bump);
    Note::write_with(earlier.happening.max(later.happening), earlier.time, out, |out| {
        facts.pack(EVERYTHING, out)
    });
}

impl Dossiers {
    /// Takes the next place in the order of the rows.
    fn reserve(&mut self, id: JobId) -> usize {
        let file = self.files.len() as u32 - 1;
        self.list.push(Dossier { id, file, notes: 0..0, next: None, is_first: true });
        self.list.len() - 1
    }

    fn store(&mut self, dossier: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.notes.len();
        write(&mut self.notes);
        self.list[dossier].notes = start..self.notes.len();
    }
}
