//! Makes the rows of jobs, once all updates are in.

use std::sync::Arc;

use engine::Context;
use jobs::facts::Fact::*;
use jobs::facts::{DESCRIPTION, EXIT, Facts, RESOURCES, State, set};
use jobs::{FinishedJobs, GatheredUpdates, JobId, JobRows};

use super::runs::{self, Run};
use super::update::{CUT_LIST, ONLY_STEPS, Update};
use crate::values::state::State as SlurmState;

const LIST_WAS_CUT: &str = "sacct cut short a list of array tasks that had not started, so those past the cut are \
    not counted; set SLURM_BITSTR_LEN=0 for sacct to list them all";

pub struct Finished {
    pub updates: GatheredUpdates,
    pub context: Arc<Context>,
}

impl FinishedJobs for Finished {
    fn rows<'a>(&'a self, rows: &mut JobRows<'a, '_>) {
        let (mut scratch, mut flags) = ((Vec::new(), Vec::new()), 0);
        self.updates.for_each(|id, updates| {
            if let [only] = *updates {
                let update = Update::of(only);
                // It ran to its own end, and so it started.
                if update.head.state.is_exit() && Facts::packed_has(update.packed, Wall) {
                    return rows.job_of_one_run(id, |run| runs::unpack(update, run));
                }
            }
            flags = updates.iter().fold(flags, |flags, bytes| flags | Update::of(bytes).head.flags);
            // Rows that have no id are each a job, with the steps that follow them.
            let is_same_id = |_: &&[u8], next: &&[u8]| {
                id != JobId::UNKNOWN || Update::of(next).head.flags & ONLY_STEPS != 0
            };
            for of_id in updates.chunk_by(is_same_id) {
                jobs_of(id, of_id.iter().map(|bytes| Update::of(bytes)), &mut scratch, rows);
            }
        });
        if flags & CUT_LIST != 0 {
            self.context.report.update(|report| report.notify_once(LIST_WAS_CUT.into()));
        }
    }
}

/// Adds the jobs that have had this id. `scratch` is only there for its memory.
fn jobs_of<'a>(
    id: JobId,
    updates: impl Iterator<Item = Update<'a>>,
    (all, started): &mut (Vec<Run<'a>>, Vec<Facts<'a>>),
    rows: &mut JobRows<'a, '_>,
) {
    runs::gather(updates, all, rows.bump);
    for job_runs in all.chunk_by_mut(Run::is_followed_by) {
        let Some((last, earlier)) = job_runs.split_last_mut() else { continue };
        earlier.iter_mut().for_each(Run::close);
        let (mut job, last) = (Facts::default(), &*last);
        earlier
            .iter()
            .chain([last])
            .for_each(|run| job.update(&run.facts, DESCRIPTION | RESOURCES, rows.bump));
        job.set(Submit, earlier.iter().find_map(|run| run.facts.get(Submit)));
        job.status = match (last.head.state, last.facts.outcome) {
            (SlurmState::Suspended, _) => Some(State::Suspended),
            (SlurmState::Pending | SlurmState::Requeued, _) => last.facts.status.or(Some(State::Idle)),
            (SlurmState::Preempted, _) => Some(State::Failed),
            (_, outcome) => outcome,
        };
        let is_over = job.status.is_none_or(State::is_final);
        job.copy(&last.facts, set(&[Reason, AsOf]) | if is_over { EXIT | set(&[End]) } else { 0 });
        started.clear();
        started.extend(
            earlier.iter().chain([last]).filter(|run| run.has_started()).map(|run| run.facts.clone()),
        );
        if started.is_empty() {
            job.set(Starts, 0.0);
            job.set(Evictions, 0.0);
        }
        rows.job(id, &mut job, started);
    }
}
