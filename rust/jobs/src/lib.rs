//! The `jobs`, `runs` and `nodes` views, whose columns are the same for every scheduler.
//!
//! 1. On every worker, a scheduler's [`Extractor`] reduces each record to an update with the facts that the query needs.
//! 2. One worker at a time gives the updates, in file order, to the scheduler's [`JobState`], which groups them by job.
//! 3. On every worker again, the scheduler makes each finished job's runs, and [`JobRows`] works out all that
//!    follows from them.

mod batch;
mod by_id;
mod checks;
mod columns;
mod extract;
pub mod facts;
mod fold;
mod job_id;
mod reader;
mod row;
mod rows;
mod scheduler;
mod totals;
mod updates;
mod usage;
mod wanted;

pub use self::by_id::{GatheredUpdates, UpdatesById};
use self::columns::Column;
pub use self::columns::ColumnType;
pub use self::extract::Extraction;
pub use self::fold::{Supply, sources};
pub use self::job_id::JobId;
pub use self::reader::{ByName, Fields, Key, Reader, Record};
pub use self::rows::JobRows;
pub use self::scheduler::{Extractor, FinishedJobs, JobState, Scheduler, UpdateRole};
pub use self::updates::{Extract, FileUpdates, Updates};
pub use self::usage::Gap;
pub use self::wanted::{Site, Wanted};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// The records as they are.
    #[default]
    Records,
    Jobs,
    /// The attempts to execute each job.
    Runs,
    /// The nodes of workflows.
    Nodes,
    /// All that a report needs, in one pass: each run with its job's columns, and then the nodes.
    Report,
}

impl View {
    pub fn named(name: &str) -> Option<View> {
        match name {
            "records" => Some(View::Records),
            "jobs" => Some(View::Jobs),
            "runs" => Some(View::Runs),
            "nodes" => Some(View::Nodes),
            "report" => Some(View::Report),
            _ => None,
        }
    }

    pub fn has_column(self, name: &classad::Name) -> bool {
        self.column_type(name).is_some()
    }

    pub fn column_type(self, name: &classad::Name) -> Option<ColumnType> {
        Column::named(name, self).map(Column::value_type)
    }

    /// The columns that a row has when the query names none.
    pub fn columns(self) -> impl Iterator<Item = (&'static str, ColumnType)> {
        Column::listed(self).map(|(name, column)| (name, column.value_type()))
    }

    pub fn has_runs(self) -> bool {
        matches!(self, View::Runs | View::Report)
    }

    #[inline]
    pub fn has_nodes(self) -> bool {
        matches!(self, View::Nodes | View::Report)
    }
}
