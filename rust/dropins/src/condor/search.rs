//! Ends a backward search for jobs by id, once it is answered.
//!
//! A schedd writes a job to its history once, or twice in short order if it crashed in between. So the search ends
//! a little past the last of its jobs. It trusts no count of a cluster's jobs and no order of completion times.

use fastlog_core::record::{Position, Row};

use super::Selector;
use super::job::{COMPLETED, REMOVED};
use crate::{Record, name};

/// How far to look for a repeat, in bytes and in chunks of at least 256 KiB.
const REACH: u64 = 4 << 20;
const CHUNKS_IN_REACH: u32 = 18;

#[derive(Clone)]
pub struct Search {
    missing: Vec<(i64, i64)>,
    /// Where the latest of the jobs was, and how many chunks have ended since.
    latest: Option<Position>,
    chunks_since: u32,
    /// A job had an ad that is one of several, so only the end of the input answers the search.
    is_endless: bool,
}

pub struct Found {
    position: Position,
    /// Set if the ad is the one that a schedd writes when the job leaves its queue.
    final_id: Option<(i64, i64)>,
}

pub fn found(row: &Row<'_>) -> Found {
    let ad = Record::of(row);
    // Epoch and transfer histories have an ad for each run, and so has an execute point's.
    let is_final = matches!(ad.int(name!("JobStatus")), Some(COMPLETED | REMOVED))
        && ad.string(name!("record_type")).is_none_or(|record_type| record_type == b"JOB")
        && ad.value(name!("EpochWriteDate")).is_undefined()
        && ad.value(name!("BadputCausedByDraining")).is_undefined();
    let id = ad.int(name!("ClusterId")).zip(ad.int(name!("ProcId")));
    Found { position: row.position, final_id: id.filter(|_| is_final) }
}

impl Search {
    /// `None` unless each selector is one job.
    pub fn of(selectors: &[Selector]) -> Option<Search> {
        let id = |selector: &Selector| match *selector {
            Selector::Job(cluster, proc) => Some((cluster, proc)),
            _ => None,
        };
        let missing: Vec<_> = selectors.iter().map(id).collect::<Option<_>>()?;
        (!missing.is_empty()).then_some(Search { missing, latest: None, chunks_since: 0, is_endless: false })
    }

    /// Takes the next ad, and says whether it comes before the end of the search.
    pub fn admits(&mut self, &Found { position, final_id }: &Found) -> bool {
        let is_far =
            |latest: Position| latest.source == position.source && latest.offset > position.offset + REACH;
        if self.is_answered() && self.latest.is_some_and(is_far) {
            return false;
        }
        self.missing.retain(|&id| Some(id) != final_id);
        self.is_endless |= final_id.is_none();
        (self.latest, self.chunks_since) = (Some(position), 0);
        true
    }

    /// Counts a chunk that has ended, and says whether the next one is needed.
    pub fn reads_on(&mut self) -> bool {
        self.chunks_since = self.chunks_since.saturating_add(1);
        !self.is_answered() || self.chunks_since <= CHUNKS_IN_REACH
    }

    fn is_answered(&self) -> bool {
        self.missing.is_empty() && !self.is_endless
    }
}
