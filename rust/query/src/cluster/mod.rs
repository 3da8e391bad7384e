//! One query on many machines.
//!
//! The coordinator divides the files into [`Task`]s. A worker runs the same plan on its task's parts, up to
//! the first step that must see all rows, and sends that step's partial results. The coordinator keeps
//! them in a temporary file, and the rest of the query runs on them as it would on the files.

mod gather;
mod partial_result;
mod task;
mod work;

use base::Result;
use jobs::View;

pub(super) use self::gather::gather;
pub use self::task::Task;
pub use self::work::work;
use super::aggregate::Grouping;
use super::{SortKey, Step};

/// Runs tasks on other machines.
pub trait Cluster: Send + Sync {
    /// Connects, for the length of one query.
    fn session(&self) -> Result<Box<dyn Session + '_>>;
}

pub trait Session {
    /// How much of this many bytes of input each task should have.
    fn share_bytes(&mut self, total: u64) -> Result<u64>;

    /// Fails if the user has asked to stop.
    fn wait(&mut self) -> Result<()>;

    /// Has [`work`] done on each task. `bulky` results are about as large as their input.
    fn start(&mut self, tasks: &[Task], bulky: bool) -> Result<()>;

    /// The results in the order of the tasks. Those that are not asked for are cancelled.
    fn next(&mut self) -> Result<Vec<u8>>;
}

/// What workers send.
enum Split<'a> {
    /// What records say about jobs. All steps are left to the coordinator.
    Extracts,
    Groups(&'a Grouping),
    /// The rows, or only the `most` first in this `order`.
    Rows {
        order: &'a [SortKey],
        most: Option<u64>,
    },
}

impl Split<'_> {
    /// The steps that workers carry out in full, what they send, and the steps after those.
    fn of(view: View, steps: &[Step]) -> (&[Step], Split<'_>, &[Step]) {
        if view != View::Records {
            return (&[], Split::Extracts, steps);
        }
        let (each_row, rest) = steps.split_at(steps.iter().take_while(|step| step.is_row_wise()).count());
        let split = match rest {
            [Step::Group(grouping), ..] => Split::Groups(grouping),
            [Step::Limit(most), ..] => Split::Rows { order: &[], most: Some(*most) },
            [Step::Sort(order), Step::Limit(most), ..]
            | [Step::Sort(order), Step::Select(_), Step::Limit(most), ..] => {
                Split::Rows { order, most: Some(*most) }
            }
            _ => Split::Rows { order: &[], most: None },
        };
        (each_row, split, rest)
    }
}
