//! Keeps every update until the input ends.

use std::sync::Arc;

use base::Result;
use engine::{Context, Wait};
use jobs::{FileUpdates, FinishedJobs, JobState, UpdatesById};

use super::finished::Finished;

pub struct PendingJobs {
    context: Arc<Context>,
    updates: UpdatesById,
    input_has_ended: bool,
}

impl PendingJobs {
    pub fn new(context: Arc<Context>) -> PendingJobs {
        PendingJobs { context, updates: UpdatesById::default(), input_has_ended: false }
    }
}

impl JobState for PendingJobs {
    fn apply(&mut self, file: FileUpdates, _: Wait<'_>) -> Result<()> {
        self.updates.add(&file.updates);
        Ok(())
    }

    fn finish(&mut self, _: Wait<'_>) -> Result<()> {
        self.input_has_ended = true;
        Ok(())
    }

    fn take_finished(&mut self) -> Option<Box<dyn FinishedJobs>> {
        self.input_has_ended.then_some(())?;
        Some(Box::new(Finished { updates: self.updates.take()?, context: self.context.clone() }))
    }
}
