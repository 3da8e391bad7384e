//! PBS: the accounting logs of OpenPBS, PBS Pro and Torque.

pub mod accounting;
mod jobs;

use std::sync::Arc;

use ::jobs::{Extractor, FileUpdates, JobId, JobState, Reader, Scheduler, Wanted};
use bumpalo::Bump;
use classad::Name;
use engine::Context;
use format::{FormatInfo, Kind};

use self::jobs::{Key, PbsExtractor, PbsState};

/// It is tried early, because a line's start tells it apart from everything else.
pub static FORMATS: [FormatInfo; 1] =
    [FormatInfo { kind: accounting::PBS, detect: accounting::detect, order: 15, near_miss: |_| None }];

pub struct Pbs;

impl Scheduler for Pbs {
    fn name(&self) -> &'static str {
        "pbs"
    }

    fn formats(&self) -> &'static [FormatInfo] {
        &FORMATS
    }

    fn fields(&self, wanted: &Wanted) -> Vec<Name> {
        Reader::<Key>::new(wanted).into_names()
    }

    fn extractor(&self, wanted: &Wanted) -> Box<dyn Extractor> {
        Box::new(PbsExtractor::new(wanted))
    }

    fn state(&self, _: &Wanted, context: &Arc<Context>) -> Box<dyn JobState> {
        Box::new(PbsState::new(context.zone.clone()))
    }

    fn records_of_job(&self, _: Kind, number: u32) -> Option<String> {
        Some(format!("job_number == {number}"))
    }

    fn is_self_contained(&self, files: &[FileUpdates], context: &Context) -> bool {
        jobs::have_ended(files, &context.zone)
    }

    fn id_text<'a>(&self, id: JobId, bump: &'a Bump) -> &'a [u8] {
        jobs::id::text(id, bump)
    }
}
