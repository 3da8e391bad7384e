//! Makes jobs of HTCondor's events and ads. The [`Shelves`] keep a dossier for each job in each file,
//! [`identity`] finds the dossiers of one job, and [`replay`] makes its runs from its events.

mod ads;
mod builder;
mod identity;
mod note;
mod notebook;
mod replay;
mod shelf;
mod shelves;
mod timeline;

use self::builder::Builder;
use self::identity::{Witness, identify};
pub use self::note::Happening;
pub use self::notebook::{Notebook, Notes};
use self::shelf::{Dossier, Dossiers};
pub use self::shelves::Shelves;
use super::facts::Facts;
use super::rows::Rows;
use crate::Result;

/// The records that one change of state leaves are at most this many seconds apart.
pub const SAME_MOMENT: f64 = 2.0;

/// A job and its runs.
type Account<'r, 'a> = (&'r mut Facts<'a>, &'r mut [Facts<'a>]);

const DOSSIERS_PER_PIECE: usize = 1024;

/// The dossiers of the whole input.
#[derive(Default)]
pub struct Filed {
    shelves: Vec<Dossiers>,
    files: Vec<File>,
    /// How many notes they were made of.
    notes: u64,
}

struct File {
    folder: u64,
    /// The access point of its first submit event.
    queue: Option<Box<[u8]>>,
}

impl Filed {
    pub fn pieces(&self) -> usize {
        self.shelves.iter().map(|shelf| shelf.list.len()).sum::<usize>().div_ceil(DOSSIERS_PER_PIECE)
    }

    /// The jobs whose ids first appear in one piece of the notes, in that order.
    pub fn rows<'a>(&'a self, piece: usize, rows: &mut Rows<'a, '_>) -> Result<()> {
        let mut builder = Builder::new(rows);
        let (mut witnesses, mut known) = (Vec::new(), Vec::new());
        for (shelf, first) in self.firsts(piece) {
            if first.next.is_none() {
                builder.alone(first.id, &shelf.notes[first.notes.clone()], rows)?;
                continue;
            }
            let chain =
                std::iter::successors(Some(first), |dossier| Some(&shelf.list[dossier.next?.get() as usize]));
            witnesses.clear();
            witnesses.extend(chain.map(|dossier| {
                Witness::new(
                    &shelf.notes[dossier.notes.clone()],
                    dossier.file,
                    &self.files[dossier.file as usize],
                )
            }));
            identify(&mut witnesses, &mut known);
            for job in witnesses.chunk_by(|a, b| a.job == b.job) {
                builder.together(first.id, job, rows)?;
            }
        }
        Ok(())
    }

    /// The first dossier of each of those ids, with its shelf.
    fn firsts(&self, piece: usize) -> Vec<(&Dossiers, &Dossier)> {
        let length = self.notes.div_ceil(self.pieces() as u64);
        let numbers = piece as u64 * length..(piece as u64 + 1) * length;
        let mut firsts = Vec::with_capacity(DOSSIERS_PER_PIECE);
        for shelf in &self.shelves {
            let dossiers = shelf.beginning_in(&numbers).iter();
            firsts.extend(dossiers.filter(|dossier| dossier.is_first).map(|dossier| (shelf, dossier)));
        }
        firsts.sort_by_key(|(_, dossier)| dossier.number);
        // Asked for all at once, their notes come into the cache side by side.
        let lines =
            firsts.iter().flat_map(|(shelf, dossier)| shelf.notes[dossier.notes.clone()].iter().step_by(64));
        std::hint::black_box(lines.fold(0, |all, byte| all | byte));
        firsts
    }
}
