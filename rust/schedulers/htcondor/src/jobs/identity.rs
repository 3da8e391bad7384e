//! Decides which of the fragments that have one id are of the same job. Ids repeat between access points,
//! and on one that wraps or is installed afresh, so the id alone proves nothing.

use jobs::facts::{Fact, Facts};

use super::SAME_MOMENT;
use super::clock::zone_shift;
use super::state::File;
use super::update::{Update, UpdateKind};

/// A job may be started again this long after it was logged as ending, if the schedd crashed in between.
const AFTERMATH: f64 = 3600.0;

/// A fragment is compared with this many jobs, the nearest by submission time.
const CANDIDATES: usize = 256;

/// The times and access point used to decide whether two fragments with the same id belong to one job.
#[derive(Clone, Copy)]
pub struct JobIdentity<'a> {
    pub updates: &'a [u8],
    /// Which of the jobs with this id it is of.
    pub job: usize,
    pub is_log: bool,
    pub submitted: Option<f64>,
    pub file: u32,
    folder: u64,
    queue: Option<&'a [u8]>,
    first: f64,
    pub last: f64,
    pub ended: Option<f64>,
    executes: bool,
    is_one_run: bool,
}

impl<'a> JobIdentity<'a> {
    pub fn new(updates: &'a [u8], number: u32, file: &'a File) -> JobIdentity<'a> {
        let opening = Update::first(updates);
        let (facts, is_log) = (Facts::of(opening.facts), !opening.kind.is_ad());
        let mut fragment = JobIdentity {
            updates,
            job: 0,
            is_log,
            submitted: facts.get(Fact::Submit).filter(|_| !is_log),
            file: number,
            folder: file.folder,
            queue: facts.text(Fact::Queue).or(file.queue.as_deref().filter(|_| is_log)),
            first: opening.time,
            last: opening.time,
            ended: facts.get(Fact::End).filter(|_| opening.kind == UpdateKind::JobAd),
            executes: false,
            is_one_run: !is_log && opening.kind != UpdateKind::JobAd,
        };
        for update in Update::all(updates).filter(|update| update.kind.changes_state()) {
            fragment.last = fragment.last.max(update.time);
            match update.kind {
                UpdateKind::Submit => fragment.submitted = update.known_time(),
                UpdateKind::Execute => fragment.executes = true,
                kind if kind.ends_job() => fragment.ended = update.known_time(),
                _ => {}
            }
        }
        fragment
    }

    /// Events may be logged a moment before the submission.
    fn rank(&self) -> f64 {
        self.submitted.unwrap_or(self.first + SAME_MOMENT + 1.0)
    }

    /// Whether both are from one access point, if that can be told. A log may have only its address.
    fn same_queue(&self, other: &JobIdentity<'_>) -> Option<bool> {
        let (ours, theirs) = self.queue.zip(other.queue)?;
        if self.is_log == other.is_log {
            return Some(ours.eq_ignore_ascii_case(theirs));
        }
        let (log, ad) = if self.is_log { (ours, theirs) } else { (theirs, ours) };
        let is_address = log.contains(&b':') || !log.iter().any(u8::is_ascii_alphabetic);
        let machine = ad.rsplit(|&byte| byte == b'@').next()?;
        (!is_address).then(|| log.eq_ignore_ascii_case(machine))
    }

    /// Whether it ended `later` seconds after the other.
    fn ends_after(&self, other: &JobIdentity<'_>, later: f64) -> bool {
        self.ended.zip(other.ended).is_some_and(|(ours, theirs)| is_same_moment(ours, theirs + later))
    }

    fn is_of(&self, known: &JobIdentity<'_>) -> bool {
        let (same_queue, same_kind) = (self.same_queue(known), self.is_log == known.is_log);
        if self.submitted.is_none() && self.is_log && known.is_log && self.file == known.file {
            return known.ended.is_none() || !self.executes || self.first <= known.last + AFTERMATH;
        }
        let (submitted, ends_with) = (self.submitted.zip(known.submitted), self.ends_after(known, 0.0));
        if same_queue == Some(false) {
            // A schedd's name need not be that of its machine.
            return !same_kind && ends_with && submitted.is_none_or(|(a, b)| is_same_moment(a, b));
        }
        match submitted {
            Some((ours, theirs)) if !self.is_log && !known.is_log => ours == theirs,
            Some((ours, theirs)) => {
                // One log may have fractions of a second where another has none.
                let together =
                    if same_kind { (ours - theirs).abs() < 1.0 } else { is_same_moment(ours, theirs) };
                // A job is logged when it materializes, which may be long after its cluster's `QDate`.
                let overlap = !same_kind && ours <= known.last && theirs <= self.last;
                let shift = zone_shift(ours - theirs);
                let in_other_zone = self.file != known.file
                    && shift != 0.0
                    && is_same_moment(ours, theirs + shift)
                    && self.ends_after(known, shift);
                together || (overlap && ends_with) || (same_queue == Some(true) && (overlap || in_other_zone))
            }
            _ if ends_with => true,
            _ if !self.is_log => self.is_one_run && known.is_one_run && self.file == known.file,
            _ => {
                same_queue.unwrap_or(self.folder == known.folder)
                    && (known.ended.is_none() || self.first <= known.last + AFTERMATH)
            }
        }
    }

    fn extend(&mut self, later: &JobIdentity<'a>) {
        (self.file, self.folder) = (later.file, later.folder);
        self.queue = self.queue.or(later.queue);
        self.last = self.last.max(later.last);
        self.ended = self.ended.or(later.ended);
    }
}

fn is_same_moment(a: f64, b: f64) -> bool {
    (a - b).abs() <= SAME_MOMENT
}

/// The identity of a job as its ads give it, and as its logs do.
pub type Known<'a> = [Option<JobIdentity<'a>>; 2];

/// Numbers the jobs, and sorts the fragments by job and then by time. `jobs` is only scratch space.
pub fn identify<'a>(fragments: &mut [JobIdentity<'a>], jobs: &mut Vec<Known<'a>>) {
    jobs.clear();
    fragments.sort_by(|a, b| a.rank().total_cmp(&b.rank()));
    for fragment in fragments.iter_mut() {
        let source = usize::from(fragment.is_log);
        let matches = |in_same_file: bool| {
            (0..jobs.len()).rev().take(CANDIDATES).find(|&job| {
                let known = jobs[job][source].as_ref().or(jobs[job][1 - source].as_ref());
                known.is_some_and(|known| {
                    (known.file == fragment.file) == in_same_file && fragment.is_of(known)
                })
            })
        };
        fragment.job = matches(true).or_else(|| matches(false)).unwrap_or(jobs.len());
        if fragment.job == jobs.len() {
            jobs.push([None, None]);
        }
        jobs[fragment.job][source].get_or_insert(*fragment).extend(fragment);
    }
    fragments.sort_by_key(|fragment| fragment.job);
}
