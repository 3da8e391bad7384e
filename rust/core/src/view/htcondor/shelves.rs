//! Files the notes of the whole input. With many workers, the job ids are shared out among several shelves,
//! which are filled side by side.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::notebook::Notes;
use super::shelf::Shelf;
use super::{File, Filed};
use crate::Result;
use crate::engine::{Context, Wait, each};
use crate::view::columns::Wanted;

/// Filing is less than this part of the work.
const WORKERS_PER_SHELF: usize = 4;
const MAX_SHELVES: usize = 16;
/// Several shelves are filled in rounds, each with enough notes to be worth starting a thread for each shelf.
const NOTES_PER_SHELF: u64 = 8192;

pub struct Shelves {
    context: Arc<Context>,
    shelves: Arc<[Mutex<Shelf>]>,
    path: String,
    files: Vec<File>,
    waiting: Vec<Batch>,
    count: u64,
}

struct Batch {
    file: u32,
    /// The number of the first note.
    first: u64,
    notes: Notes,
}

impl Shelves {
    pub fn new(wanted: &Wanted, context: &Arc<Context>) -> Shelves {
        let count = (context.threads / WORKERS_PER_SHELF).clamp(1, MAX_SHELVES);
        let shelves = (0..count).map(|_| Mutex::new(Shelf::new(wanted))).collect();
        let (path, files, waiting, count) = Default::default();
        Shelves { context: context.clone(), shelves, path, files, waiting, count }
    }

    /// Takes notes in the order of the input.
    pub fn add(&mut self, path: &str, notes: Notes, wait: Wait<'_>) -> Result<()> {
        if notes.count() == 0 {
            return Ok(());
        }
        if self.path != path || self.files.is_empty() {
            path.clone_into(&mut self.path);
            let folder = Path::new(path).parent().unwrap_or(Path::new("")).as_os_str().as_encoded_bytes();
            self.files.push(File { folder: twox_hash::XxHash3_64::oneshot(folder), queue: None });
        }
        if let Some(File { queue: queue @ None, .. }) = self.files.last_mut() {
            *queue = notes.queue().map(Box::from);
        }
        let first = self.count;
        self.count += notes.count() as u64;
        self.waiting.push(Batch { file: self.files.len() as u32 - 1, first, notes });
        match self.shelves.len() as u64 {
            many @ 2.. if self.count - self.waiting[0].first < many * NOTES_PER_SHELF => Ok(()),
            _ => self.fill(|_| {}, wait),
        }
    }

    pub fn close(mut self, wait: Wait<'_>) -> Result<Filed> {
        self.fill(Shelf::close, wait)?;
        let shelves = self.shelves.iter().map(|shelf| std::mem::take(&mut lock(shelf).dossiers)).collect();
        Ok(Filed { shelves, files: self.files, notes: self.count })
    }

    /// Gives each shelf its waiting notes, and then calls `then` with it.
    fn fill(&mut self, then: fn(&mut Shelf), wait: Wait<'_>) -> Result<()> {
        let (shelves, waiting) = (self.shelves.clone(), std::mem::take(&mut self.waiting));
        let fill = move |index: usize| {
            let (mut shelf, mut places) = (lock(&shelves[index]), Vec::new());
            for Batch { file, first, notes } in &waiting {
                notes.pick(index, shelves.len(), &mut places);
                for &place in &places {
                    let (id, note) = notes.get(place);
                    shelf.add(id, *file, first + place as u64, note);
                }
            }
            then(&mut shelf);
            Ok(())
        };
        match self.shelves.len() {
            many @ 2.. if self.count > 0 => {
                each(&self.context, many, move |index, _| fill(index), wait).map(drop)
            }
            _ => fill(0),
        }
    }
}

fn lock(shelf: &Mutex<Shelf>) -> MutexGuard<'_, Shelf> {
    shelf.lock().unwrap_or_else(PoisonError::into_inner)
}
