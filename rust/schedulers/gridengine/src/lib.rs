//! Grid Engine: its accounting and reporting files.

pub mod accounting;
pub mod failure;
mod jobs;

use std::sync::Arc;

use ::jobs::{Extractor, FileUpdates, JobId, JobState, Reader, Scheduler, Wanted};
use bumpalo::Bump;
use classad::Name;
use engine::Context;
use format::{FormatInfo, Kind};

use self::jobs::{GridEngineExtractor, Key, PendingJobs};

pub static FORMATS: [FormatInfo; 1] = [FormatInfo {
    kind: accounting::ACCOUNTING,
    detect: accounting::detect,
    order: 20,
    near_miss: accounting::near_miss,
}];

pub struct GridEngine;

impl Scheduler for GridEngine {
    fn name(&self) -> &'static str {
        "gridengine"
    }

    fn formats(&self) -> &'static [FormatInfo] {
        &FORMATS
    }

    fn fields(&self, wanted: &Wanted) -> Vec<Name> {
        Reader::<Key>::new(wanted).into_names()
    }

    fn extractor(&self, wanted: &Wanted) -> Box<dyn Extractor> {
        Box::new(GridEngineExtractor::new(wanted))
    }

    fn state(&self, _: &Wanted, _: &Arc<Context>) -> Box<dyn JobState> {
        Box::new(PendingJobs::default())
    }

    fn records_of_job(&self, _: Kind, number: u32) -> Option<String> {
        Some(format!("!isInteger(job_number) || job_number == {number}"))
    }

    fn is_self_contained(&self, files: &[FileUpdates], _: &Context) -> bool {
        jobs::search::is_self_contained(files)
    }

    /// `41`, or `41.7` for a task of an array.
    fn id_text<'a>(&self, id: JobId, bump: &'a Bump) -> &'a [u8] {
        let text = id.dotted(bump);
        text.strip_suffix(b".0").unwrap_or(text)
    }
}
