//! A worker's side of a query.

use std::sync::atomic::Ordering;

use base::Result;
use engine::{Report, Wait};
use serde::{Deserialize, Serialize};

use super::partial_result::PartialResultSink;
use super::task::encode;
use super::{Split, Task};
use crate::aggregate::Groups;
use crate::missing_fields::SearchResult;
use crate::{Plan, Prepared, Relation, limit, sort, view};

/// What a task came to. Its blocks follow it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub report: Report,
    pub search_result: SearchResult,
    pub rows: u64,
    pub block_lens: Vec<u64>,
}

/// Carries out a task of the coordinator's `plan`.
pub fn work(plan: &Plan, task: &Task, wait: Wait<'_>) -> Result<Vec<u8>> {
    // To number a line, a worker would have to read all that comes before its range.
    let (outcome, mut blocks) = perform(plan, task, task.starts_files(), wait)?;
    blocks.insert(0, encode(&outcome)?);
    Ok(blocks.concat())
}

pub(super) fn perform(
    plan: &Plan,
    task: &Task,
    numbers_lines: bool,
    wait: Wait<'_>,
) -> Result<(Outcome, Vec<Vec<u8>>)> {
    let mut plan = plan.clone();
    task.apply(&mut plan)?;
    let prepared = Prepared::new(&plan, &task.own_steps()?)?;
    prepared.context.numbers_damaged_lines.store(numbers_lines, Ordering::Relaxed);
    let records = Relation::of(prepared.context.clone(), prepared.files.clone());
    let (each_row, split, _) = Split::of(plan.view, &prepared.steps);
    let rows = || prepared.with_field_search(records.clone()).then(each_row);
    let (mut count, mut blocks) = (0, Vec::new());
    match split {
        Split::Extracts => {
            view::extract(&prepared.wanted, &records).drain(wait, |extract| blocks.push(encode(&extract)))?
        }
        Split::Groups(grouping) => {
            let grouping = grouping.clone();
            rows()?.run(move || Groups::new(&grouping)).drain(wait, |groups| blocks.push(groups.save()))?
        }
        Split::Rows { order, most } => {
            let mut rows = rows()?;
            let layout = rows.layout(&prepared.all_steps[each_row.len()..]);
            if !order.is_empty() {
                rows = rows.above(sort::sorted(rows.clone(), order, most, layout.clone()), None);
            } else if let Some(most) = most {
                rows = rows.above(limit::limited(rows.clone(), most, layout.clone()), None);
            }
            rows.run(move || PartialResultSink::new(layout.clone())).drain(wait, |(rows, block)| {
                count += rows;
                blocks.push(block);
            })?
        }
    }
    let blocks = blocks.into_iter().collect::<Result<Vec<_>>>()?;
    let outcome = Outcome {
        report: prepared.context.report.get(),
        search_result: prepared.missing_fields.search_result(),
        rows: count,
        block_lens: blocks.iter().map(|block| block.len() as u64).collect(),
    };
    Ok((outcome, blocks))
}
