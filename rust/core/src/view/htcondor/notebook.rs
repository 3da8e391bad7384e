//! The notes that a worker makes of one stretch of a file.

use serde::{Deserialize, Serialize};

use super::note::{Happening, Note};
use crate::view::facts::{Fact, Facts};
use crate::view::job_id::JobId;

#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    /// The job of each note, and where the note starts.
    index: Vec<(JobId, usize)>,
    bytes: Vec<u8>,
}

impl Notes {
    pub fn count(&self) -> usize {
        self.index.len()
    }

    /// Makes `places` those of the notes whose ids are in this [bucket](JobId::bucket) of so many.
    pub fn pick(&self, bucket: usize, buckets: usize, places: &mut Vec<usize>) {
        places.resize(self.index.len(), 0);
        let mut count = 0;
        for (place, &(id, _)) in self.index.iter().enumerate() {
            // It is stored even if it is not kept, because that branch could not be predicted.
            places[count] = place;
            count += usize::from(id.bucket(buckets) == bucket);
        }
        places.truncate(count);
    }

    /// The job and the bytes of a note.
    #[inline]
    pub fn get(&self, place: usize) -> (JobId, &[u8]) {
        let (id, start) = self.index[place];
        (id, &self.bytes[start..self.index.get(place + 1).map_or(self.bytes.len(), |&(_, end)| end)])
    }

    /// The access point of the first submit event that names one.
    pub fn queue(&self) -> Option<&[u8]> {
        let mut submissions = Note::all(&self.bytes).filter(|note| note.happening == Happening::Submit);
        submissions.find_map(|note| Facts::of(note.facts).text(Fact::Queue))
    }
}

const REMEMBERED: usize = 512;
/// No event is noted for cluster 0.
const NO_JOB: JobId = JobId(0);

pub struct Notebook {
    notes: Notes,
    /// Some of the jobs that these notes have shown, and have not seen end.
    shown: [JobId; REMEMBERED],
}

impl Default for Notebook {
    fn default() -> Notebook {
        Notebook { notes: Notes::default(), shown: [NO_JOB; REMEMBERED] }
    }
}

impl Notebook {
    /// If so, an aside with no facts would add nothing to the job.
    #[inline]
    pub fn has_shown(&self, id: JobId) -> bool {
        self.shown[id.bucket(REMEMBERED)] == id
    }

    #[inline(always)]
    pub fn write(
        &mut self,
        id: JobId,
        happening: Happening,
        time: Option<f64>,
        pack: impl FnOnce(&mut Vec<u8>),
    ) {
        let (start, mut has_facts) = (self.notes.bytes.len(), false);
        Note::write(
            happening,
            time.unwrap_or(f64::NAN),
            &mut self.notes.bytes,
            #[inline(always)]
            |out| {
                let before = out.len();
                pack(out);
                has_facts = out.len() > before;
            },
        );
        if !has_facts && happening.is_aside() && self.has_shown(id) {
            return self.notes.bytes.truncate(start);
        }
        self.notes.index.push((id, start));
        if happening != Happening::Remark && !happening.is_ad() {
            self.shown[id.bucket(REMEMBERED)] = if happening.ends_job() { NO_JOB } else { id };
        }
    }

    /// Keeps only the first `count` notes.
    pub fn truncate(&mut self, count: usize) {
        let Notes { index, bytes } = &mut self.notes;
        bytes.truncate(index.get(count).map_or(bytes.len(), |&(_, start)| start));
        index.truncate(count);
        self.shown.fill(NO_JOB);
    }

    /// The notes so far, in no more memory than they need.
    pub fn take(&mut self) -> Notes {
        let notes = Notes { index: self.notes.index.clone(), bytes: self.notes.bytes.clone() };
        self.truncate(0);
        notes
    }
}
