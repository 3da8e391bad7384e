//! Makes jobs of HTCondor's events and ads. The [`Shelves`] keep a dossier for each job in each file,
//! [`identity`] finds the dossiers of one job, and [`Replay`] makes its runs from its events.

mod ads;
mod identity;
mod note;
mod notebook;
mod replay;
mod shelf;
mod shelves;
mod timeline;

use bumpalo::Bump;

use self::ads::{Ads, reconcile};
use self::identity::{Witness, identify, zone_shift};
pub use self::note::Happening;
use self::note::Note;
pub use self::notebook::{Notebook, Notes};
use self::replay::Replay;
use self::shelf::Dossiers;
pub use self::shelves::Shelves;
use self::timeline::Timeline;
use super::facts::Facts;
use super::job_id::JobId;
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
        let length = self.notes.div_ceil(self.pieces() as u64);
        let numbers = piece as u64 * length..(piece as u64 + 1) * length;
        let mut firsts = Vec::with_capacity(DOSSIERS_PER_PIECE);
        for shelf in &self.shelves {
            let dossiers = shelf.beginning_in(&numbers).iter();
            firsts.extend(dossiers.filter(|dossier| dossier.is_first).map(|dossier| (shelf, dossier)));
        }
        firsts.sort_by_key(|(_, dossier)| dossier.number);
        let bump = rows.bump;
        let mut builder = Builder {
            replay: Replay::new(rows.wanted.facts, bump),
            ads: Ads::default(),
            timeline: Timeline::default(),
            bump,
        };
        let (mut witnesses, mut known) = (Vec::new(), Vec::new());
        for (shelf, first) in firsts {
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
}

/// Its memory serves one job after another.
struct Builder<'a> {
    replay: Replay<'a>,
    ads: Ads<'a>,
    timeline: Timeline<'a>,
    bump: &'a Bump,
}

impl<'a> Builder<'a> {
    fn alone(&mut self, id: JobId, notes: &'a [u8], rows: &mut Rows<'a, '_>) -> Result<()> {
        let is_ad = Note::take(&mut { notes }).happening.is_ad();
        let account = if is_ad {
            self.ads.read(Note::all(notes), self.bump)
        } else {
            self.replay.play(Note::all(notes))
        };
        account.map_or(Ok(()), |(job, runs)| rows.job(id, job, runs))
    }

    fn together(&mut self, id: JobId, witnesses: &[Witness<'a>], rows: &mut Rows<'a, '_>) -> Result<()> {
        self.timeline.events.clear();
        let logs = || witnesses.iter().filter(|witness| witness.is_log);
        let submitted = logs().find_map(|log| log.submitted);
        for log in logs() {
            let shift = log.submitted.zip(submitted).map_or(0.0, |(its, first)| zone_shift(its - first));
            self.timeline.add(Note::all(log.notes).map(|note| Note { time: note.time - shift, ..note }));
        }
        let ads = witnesses.iter().filter(|witness| !witness.is_log).flat_map(|ad| Note::all(ad.notes));
        let from_log = self.replay.play(self.timeline.events.iter().copied());
        let account = match (from_log, self.ads.read(ads, self.bump)) {
            (Some(log), Some(ads)) => {
                let latest = |is_log| {
                    witnesses.iter().filter(|w| w.is_log == is_log).map(|w| w.last).fold(0.0, f64::max)
                };
                let is_from_queue =
                    witnesses.iter().any(|witness| !witness.is_log && witness.ended.is_some());
                Some(reconcile(
                    log,
                    ads,
                    is_from_queue,
                    latest(false) > latest(true) + SAME_MOMENT,
                    self.bump,
                ))
            }
            (log, ads) => log.or(ads),
        };
        account.map_or(Ok(()), |(job, runs)| rows.job(id, job, runs))
    }
}
