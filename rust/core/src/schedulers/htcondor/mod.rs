//! HTCondor: event logs, and the ads of its queue, history and epochs.

mod jobs;

use std::sync::Arc;

use bumpalo::Bump;
use classad::Name;

use self::jobs::{HtCondorExtractor, HtCondorState, Key};
use crate::engine::Context;
use crate::format::Kind;
use crate::jobs::{Extractor, JobId, JobState, Reader, Scheduler, Wanted};

pub struct HtCondor;

impl Scheduler for HtCondor {
    fn name(&self) -> &'static str {
        "htcondor"
    }

    fn writes(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Ads | Kind::Events)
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

    fn id_text<'a>(&self, id: JobId, bump: &'a Bump) -> &'a [u8] {
        id.dotted(bump)
    }
}
