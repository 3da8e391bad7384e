//! What a scheduler provides so that its records become jobs.

use std::sync::Arc;

use base::Result;
use bumpalo::Bump;
use classad::Name;
use engine::{Context, Wait};
use format::FormatInfo;
use record::{Kind, Rows};

use super::{FileUpdates, JobId, JobRows, Updates, Wanted};

pub trait Scheduler: Sync {
    /// The value of the `scheduler` column.
    fn name(&self) -> &'static str;

    /// The formats of its files.
    fn formats(&self) -> &'static [FormatInfo];

    /// The fields that its extractor reads for the wanted facts.
    fn fields(&self, wanted: &Wanted) -> Vec<Name>;

    fn extractor(&self, wanted: &Wanted) -> Box<dyn Extractor>;

    fn state(&self, wanted: &Wanted, context: &Arc<Context>) -> Box<dyn JobState>;

    /// A condition that is true of each record of this kind that gives an update to a job with this
    /// [number](JobId::job). Without one, a search for a job builds all jobs.
    fn records_of_job(&self, _kind: Kind, _number: u32) -> Option<String> {
        None
    }

    /// Whether these updates, which are all that some jobs have, give the rows that they would among the others.
    fn is_self_contained(&self, _files: &[FileUpdates], _context: &Context) -> bool {
        false
    }

    /// The value of the `job_id` column. It begins with the job's [number](JobId::job).
    fn id_text<'a>(&self, id: JobId, bump: &'a Bump) -> &'a [u8];

    /// The id of the updates that are about the job's whole group, such as its cluster. A job's row needs them too.
    fn group_of(&self, _id: JobId) -> Option<JobId> {
        None
    }

    fn role(&self, _update: &[u8]) -> UpdateRole {
        UpdateRole::ShowsJob
    }
}

/// What an update means to a tracker, which forgets jobs and must know whether more will come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateRole {
    /// It may be the first that is heard of a job.
    ShowsJob,
    /// It only adds to a job's earlier updates.
    FollowsJob,
    /// The group will make jobs until an update closes it.
    OpensGroup,
    ClosesGroup,
}

/// Turns records into updates. Each worker has one.
pub trait Extractor {
    fn push(&mut self, rows: &Rows<'_>, out: &mut Updates);
}

/// Brings the updates of each job together. One worker has it at a time, so it should do little else.
pub trait JobState: Send {
    /// Updates come in the order of the input.
    fn apply(&mut self, file: FileUpdates, wait: Wait<'_>) -> Result<()>;

    /// No more updates will come.
    fn finish(&mut self, wait: Wait<'_>) -> Result<()>;

    /// The next jobs that no later update can change: about a thousand, to keep all workers busy.
    fn take_finished(&mut self) -> Option<Box<dyn FinishedJobs>>;
}

/// Jobs whose rows can be made on any worker.
pub trait FinishedJobs {
    fn rows<'a>(&'a self, rows: &mut JobRows<'a, '_>);
}
