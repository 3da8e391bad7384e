//! The coordinator's side of a query.

use std::io::Write;
use std::sync::Arc;

use base::{Error, Result};
use engine::{Report, Source, Sources, Wait, WorkerContext};
use input::Storage;
use jobs::{Extract, Supply, View};

use super::partial_result::PartialResult;
use super::task::{decode, garbled};
use super::work::{Outcome, perform};
use super::{Cluster, Split, Task};
use crate::aggregate::{Grouped, Groups};
use crate::table::{self, Layout};
use crate::{Plan, Prepared, Relation, Step, view};

/// The query's result. All the work of the cluster is done before this returns, so that the rows can be
/// read any number of times, and from threads that may not call back.
pub fn gather(cluster: &dyn Cluster, plan: &Plan, own: &[Step], prepared: &Prepared) -> Result<Relation> {
    if plan.read.state.is_some() {
        let why =
            "a cluster cannot follow files or keep a checkpoint; what is new is quickly read without one";
        return Err(Error::Query(why.into()));
    }
    let Prepared { context, wanted, steps, .. } = prepared;
    let (each_row, split, rest) = Split::of(plan.view, steps);
    // Nothing reads these relations. They check the steps before any task runs, and know the columns.
    let records = Relation::of(context.clone(), prepared.files.clone());
    let on_workers = view::apply(wanted, records).knowing(&prepared.files.formats).then(each_row)?;
    on_workers.clone().then(rest)?;

    let blocks = Arc::new(collect(cluster, plan, own, prepared, &split)?);
    match split {
        Split::Extracts => {
            let supply = move || Ok(Extracts { blocks: blocks.clone(), taken: 0 });
            prepared.with_field_search(view::fold(wanted, context.clone(), supply)).then(rest)
        }
        Split::Groups(grouping) => {
            let (infos, grouping) = (on_workers.clone().then(&rest[..1])?.infos, grouping.clone());
            let merged = table::deferred(move |worker| {
                let load = |index| worker.wait().and_then(|()| Groups::load(&grouping, &blocks.get(index)?));
                let parts = (0..blocks.count()).map(load).collect::<Result<_>>()?;
                let grouped = Grouped::merge(&grouping, parts, worker.context, &mut || worker.wait())?;
                worker.report().other_notices.extend(grouped.notices());
                Ok(grouped)
            });
            on_workers.above(merged, infos).then(&rest[1..])
        }
        Split::Rows { .. } => {
            let layout = Arc::new(on_workers.layout(&prepared.all_steps[each_row.len()..]));
            on_workers.above(Arc::new(PartialResults { blocks, layout }), None).then(rest)
        }
    }
}

fn collect(
    cluster: &dyn Cluster,
    plan: &Plan,
    own: &[Step],
    prepared: &Prepared,
    split: &Split<'_>,
) -> Result<Spool> {
    let (mut session, mut report) = (cluster.session()?, Report::default());
    let files = prepared.files.measure(plan.strict, &mut report, &mut || session.wait())?;
    let share_bytes = session.share_bytes(files.cost())?;
    let tasks = Task::of(plan, own, files.divide(share_bytes))?;
    let (bulky, mut wanted) = match *split {
        Split::Groups(_) => (false, u64::MAX),
        Split::Rows { order: [], most } => (true, most.unwrap_or(u64::MAX)),
        Split::Rows { .. } => (false, u64::MAX),
        Split::Extracts => (true, u64::MAX),
    };
    session.start(&tasks, bulky)?;
    let mut starts = vec![0];
    let stored = Storage::temporary(|file| {
        for task in &tasks {
            let result = session.next()?;
            let (mut outcome, blocks): (Outcome, _) = postcard::take_from_bytes(&result).map_err(garbled)?;
            if report.damaged.count == 0 && outcome.report.damaged.count > 0 && !task.starts_files() {
                outcome.report.damaged.first =
                    perform(plan, task, true, &mut || session.wait())?.0.report.damaged.first;
            }
            report.append(outcome.report);
            if plan.view == View::Records {
                prepared.missing_fields.add(outcome.search_result);
            }
            file.write_all(blocks).map_err(Storage::temporary_error)?;
            outcome.block_lens.iter().for_each(|len| starts.push(starts[starts.len() - 1] + len));
            wanted = wanted.saturating_sub(outcome.rows);
            if wanted == 0 {
                break;
            }
        }
        Ok(())
    })?;
    prepared.context.report.update(|whole| whole.append(report));
    Ok(Spool { stored, starts })
}

/// What the workers sent, in the order of the input.
struct Spool {
    stored: Storage,
    /// And where one more would start.
    starts: Vec<u64>,
}

impl Spool {
    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    fn get(&self, index: usize) -> Result<Vec<u8>> {
        self.stored.read_range(self.starts[index]..self.starts[index + 1]).map_err(Storage::temporary_error)
    }
}

struct Extracts {
    blocks: Arc<Spool>,
    taken: usize,
}

impl Supply for Extracts {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Extract>> {
        wait()?;
        let index = Some(self.taken).filter(|&index| index < self.blocks.count());
        self.taken += 1;
        index.map(|index| decode(&self.blocks.get(index)?)).transpose()
    }
}

struct PartialResults {
    blocks: Arc<Spool>,
    layout: Arc<Layout>,
}

impl Sources for PartialResults {
    fn count(&self) -> usize {
        self.blocks.count()
    }

    fn open(&self, index: usize, _: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        Ok(Some(Arc::new(PartialResult { bytes: self.blocks.get(index)?, layout: self.layout.clone() })))
    }
}
