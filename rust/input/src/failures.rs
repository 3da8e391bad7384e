//! Lets a read go on past a file that cannot be read.

use std::sync::Arc;

use base::Result;
use engine::{Context, Report, Source, Wait, WorkerContext};

use super::Files;

impl Files {
    /// With one file there is nothing to go on to, and an empty result would only mislead.
    pub(super) fn keeps_going(&self, context: &Context) -> bool {
        let has_others = self.entries.len() > 1 || self.entries.iter().any(|entry| entry.part.is_some());
        (self.options.keep_going || self.options.state.is_some()) && has_others && !context.strict
    }

    /// Reports a file's failure and gives `None`, or returns the error if the read must stop.
    pub(super) fn tolerate<T>(
        &self,
        result: Result<Option<T>>,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Option<T>> {
        match result {
            Err(error) if self.keeps_going(worker.context) => worker.report().fail(error).map(|()| None),
            result => result,
        }
    }
}

/// A source whose errors go to the [`Report`].
pub struct Tolerant(pub Arc<dyn Source>);

impl Source for Tolerant {
    fn morsels(&self) -> Option<usize> {
        self.0.morsels()
    }

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        self.0.read(morsel, worker).or_else(|error| Report::fail(worker.report(), error))
    }

    fn line_at(&self, offset: u64, wait: Wait<'_>) -> Result<Option<u64>> {
        self.0.line_at(offset, wait)
    }
}
