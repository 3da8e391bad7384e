//! A view of records that a tracker has kept in memory, in place of files.

use std::path::Path;
use std::sync::Arc;

use base::Result;
use base::draft::Readers;
use engine::{Context, Wait};
use jobs::{Extract, Supply, Wanted};

use super::{Relation, view};

pub trait Tracked: Send + Sync {
    /// What the records say about jobs, in file order.
    fn extracts(
        self: Arc<Self>,
        wanted: &Wanted,
        context: &Arc<Context>,
        wait: Wait<'_>,
    ) -> Result<Vec<Extract>>;

    /// Whether some of the records came from the file at `path`.
    fn includes(&self, path: &Path) -> bool;

    /// Those who could read all of the records' files, and so may read an output at `output`.
    fn readers(&self, output: &Path) -> Readers;
}

pub fn rows(tracked: &Arc<dyn Tracked>, wanted: &Wanted, context: &Arc<Context>) -> Relation {
    let (tracked, of_pass, shared) = (tracked.clone(), wanted.clone(), context.clone());
    view::fold(wanted, context.clone(), move || {
        Ok(Pass {
            tracked: tracked.clone(),
            wanted: of_pass.clone(),
            context: shared.clone(),
            extracts: None,
        })
    })
}

struct Pass {
    tracked: Arc<dyn Tracked>,
    wanted: Wanted,
    context: Arc<Context>,
    extracts: Option<std::vec::IntoIter<Extract>>,
}

impl Supply for Pass {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Extract>> {
        if self.extracts.is_none() {
            self.extracts =
                Some(self.tracked.clone().extracts(&self.wanted, &self.context, wait)?.into_iter());
        }
        Ok(self.extracts.as_mut().and_then(Iterator::next))
    }
}
