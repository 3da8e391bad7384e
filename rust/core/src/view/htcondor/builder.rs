//! Makes the rows of one job from its dossiers.

use bumpalo::Bump;

use super::SAME_MOMENT;
use super::ads::{Ads, reconcile};
use super::identity::{Witness, zone_shift};
use super::note::Note;
use super::replay::Replay;
use super::timeline::Timeline;
use crate::Result;
use crate::view::job_id::JobId;
use crate::view::rows::Rows;

/// Its memory serves one job after another.
pub struct Builder<'a> {
    replay: Replay<'a>,
    ads: Ads<'a>,
    timeline: Timeline<'a>,
    bump: &'a Bump,
}

impl<'a> Builder<'a> {
    pub fn new(rows: &Rows<'a, '_>) -> Builder<'a> {
        let replay = Replay::new(rows.wanted.facts, rows.bump);
        Builder { replay, ads: Ads::default(), timeline: Timeline::default(), bump: rows.bump }
    }

    /// A job that has one dossier.
    pub fn alone(&mut self, id: JobId, notes: &'a [u8], rows: &mut Rows<'a, '_>) -> Result<()> {
        let is_ad = Note::take(&mut { notes }).happening.is_ad();
        let account = if is_ad {
            self.ads.read(Note::all(notes), self.bump)
        } else {
            self.replay.play(Note::all(notes))
        };
        account.map_or(Ok(()), |(job, runs)| rows.job(id, job, runs))
    }

    /// A job that several dossiers bear witness to.
    pub fn together(&mut self, id: JobId, witnesses: &[Witness<'a>], rows: &mut Rows<'a, '_>) -> Result<()> {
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
