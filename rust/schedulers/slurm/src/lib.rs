//! Slurm: dumps of `sacct --parsable2`, and the completion log.

pub mod jobcomp;
mod jobs;
pub mod sacct;
mod values;

use std::sync::Arc;

use ::jobs::{Extractor, JobId, JobState, Reader, Scheduler, Wanted};
use bumpalo::Bump;
use classad::Name;
use engine::Context;
use format::FormatInfo;

use self::jobs::{Key, PendingJobs, SlurmExtractor};

pub static FORMATS: [FormatInfo; 2] = [
    FormatInfo { kind: jobcomp::JOBCOMP, detect: jobcomp::detect, order: 30, near_miss: |_| None },
    FormatInfo { kind: sacct::SACCT, detect: sacct::detect, order: 31, near_miss: sacct::near_miss },
];

pub struct Slurm;

impl Scheduler for Slurm {
    fn name(&self) -> &'static str {
        "slurm"
    }

    fn formats(&self) -> &'static [FormatInfo] {
        &FORMATS
    }

    fn fields(&self, wanted: &Wanted) -> Vec<Name> {
        Reader::<Key>::new(wanted).into_names()
    }

    fn extractor(&self, wanted: &Wanted) -> Box<dyn Extractor> {
        Box::new(SlurmExtractor::new(wanted))
    }

    fn state(&self, _: &Wanted, context: &Arc<Context>) -> Box<dyn JobState> {
        Box::new(PendingJobs::new(context.clone()))
    }

    fn id_text<'a>(&self, id: JobId, bump: &'a Bump) -> &'a [u8] {
        values::id::text(id, bump)
    }
}
