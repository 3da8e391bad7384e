//! HTCondor: event logs, and the ads of its queue, history and epochs.

pub mod ads;
pub mod events;
mod jobs;
pub mod structured;

use std::sync::Arc;

use ::jobs::{Extractor, FileUpdates, JobId, JobState, Reader, Scheduler, UpdateRole, Wanted};
use bumpalo::Bump;
use classad::Name;
use engine::Context;
use format::{FormatInfo, Kind};

use self::jobs::{HtCondorExtractor, HtCondorState, Key};

/// Almost any text with an equals sign might be an ad, so those come last.
pub static FORMATS: [FormatInfo; 3] = [
    FormatInfo { kind: events::EVENTS, detect: events::detect, order: 10, near_miss: |_| None },
    FormatInfo { kind: ads::ADS, detect: structured::detect, order: 200, near_miss: |_| None },
    FormatInfo { kind: ads::ADS, detect: ads::detect, order: 210, near_miss: |_| None },
];

pub struct HtCondor;

impl Scheduler for HtCondor {
    fn name(&self) -> &'static str {
        "htcondor"
    }

    fn formats(&self) -> &'static [FormatInfo] {
        &FORMATS
    }

    fn fields(&self, wanted: &Wanted) -> Vec<Name> {
        Reader::<Key>::new(wanted).into_names()
    }

    fn extractor(&self, wanted: &Wanted) -> Box<dyn Extractor> {
        Box::new(HtCondorExtractor::new(wanted))
    }

    fn state(&self, wanted: &Wanted, context: &Arc<Context>) -> Box<dyn JobState> {
        Box::new(HtCondorState::new(wanted, context))
    }

    fn records_of_job(&self, kind: Kind, cluster: u32) -> Option<String> {
        Some(jobs::search::records_of_cluster(kind, cluster))
    }

    fn is_self_contained(&self, files: &[FileUpdates], context: &Context) -> bool {
        jobs::search::is_self_contained(files, &context.zone)
    }

    fn id_text<'a>(&self, id: JobId, bump: &'a Bump) -> &'a [u8] {
        id.dotted(bump)
    }

    /// The events of a cluster's factory have the last proc.
    fn group_of(&self, id: JobId) -> Option<JobId> {
        JobId::new(id.job().into(), u32::MAX.into()).filter(|_| id != JobId::UNKNOWN)
    }

    fn role(&self, update: &[u8]) -> UpdateRole {
        jobs::role(update)
    }
}
