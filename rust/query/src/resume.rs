//! Which records a query has dealt with, once its rows have been delivered.

use std::sync::Arc;

use base::{Error, Result};
use engine::{Sink, Wait};
use input::{Files, ReadState, Resumed};
use jobs::View;
use record::{Position, Rows};

use super::{Plan, Query, Relation, Step};

pub struct Resumption {
    pub records: Arc<Resumed>,
    /// The rows before any limit, if they come in file order.
    in_order: Option<Relation>,
    /// How many of those it lets through. The others are left for the next read.
    limit: Option<u64>,
    /// Steps after the limit filter, group or sort its rows.
    is_reshuffled: bool,
}

impl Resumption {
    pub fn new(plan: &Plan, files: &Arc<Files>) -> Result<Option<Resumption>> {
        let Some(state) = plan.read.state.clone() else { return Ok(None) };
        if plan.view != View::Records {
            return Err(Error::Query(
                "only the records view can be followed or read with a checkpoint: a job's row is built \
                 from many records, and the new ones alone would give wrong totals"
                    .into(),
            ));
        }
        Ok(Some(Resumption {
            records: Arc::new(Resumed::new(files.clone(), state)),
            in_order: None,
            limit: None,
            is_reshuffled: false,
        }))
    }

    /// Refuses the steps that would mark rows as read without giving them.
    pub fn follow(&mut self, rows: &Relation, steps: &[Step]) -> Result<()> {
        let group = steps.iter().position(|step| matches!(step, Step::Group(_))).unwrap_or(steps.len());
        let (steps, grouped) = steps.split_at(group);
        let has_keys = matches!(grouped.first(), Some(Step::Group(grouping)) if !grouping.keys.is_empty());
        if grouped.iter().any(|step| matches!(step, Step::Limit(count) if has_keys || *count == 0)) {
            return Err(Error::Query(
                "with a checkpoint, groups cannot have a limit: the records of those that it leaves out would \
                 be marked as read"
                    .into(),
            ));
        }
        let Some(first) = steps.iter().position(|step| matches!(step, Step::Limit(_))) else {
            if grouped.is_empty() && steps.iter().all(Step::is_row_wise) {
                self.in_order = Some(rows.clone().then(steps)?);
            }
            return Ok(());
        };
        let (before, after) = steps.split_at(first);
        let is_sort = |step: &Step| matches!(step, Step::Sort(_));
        let mut counts = Vec::new();
        let mut is_reordered = before.iter().any(is_sort);
        for (index, step) in after.iter().enumerate() {
            if let Step::Limit(count) = step {
                counts.push(*count);
                is_reordered |=
                    !after[..index].iter().all(|step| matches!(step, Step::Limit(_) | Step::Select(_)));
            }
        }
        if is_reordered {
            return Err(Error::Query(
                "with a checkpoint, a limit must take records in file order: here the rows that it leaves \
                 out would be marked as read"
                    .into(),
            ));
        }
        (self.in_order, self.limit) = (Some(rows.clone().then(before)?), counts.into_iter().min());
        self.is_reshuffled =
            !grouped.is_empty() || !after.iter().all(|step| matches!(step, Step::Limit(_) | Step::Select(_)));
        Ok(())
    }
}

impl Query {
    /// What has been read, once all the rows have been delivered. The plan must have had a state.
    pub fn read_state(&self, wait: Wait<'_>) -> Result<ReadState> {
        Ok(self.read_state_after(None, wait)?.0)
    }

    /// Whether the first rows of the result come from the first records, so that a checkpoint can move past some.
    pub fn gives_records_in_order(&self) -> bool {
        self.resumption.as_ref().is_some_and(|resumed| resumed.in_order.is_some() && !resumed.is_reshuffled)
    }

    /// What has been read once `delivered` rows have been, or else all; and how many rows passed the limit, if
    /// there is one.
    pub fn read_state_after(
        &self,
        delivered: Option<u64>,
        wait: Wait<'_>,
    ) -> Result<(ReadState, Option<u64>)> {
        let resumption = self.resumption()?;
        let (mut taken, mut first_left) = (None, None);
        if let (Some(rows), Some(limit)) =
            (&resumption.in_order, resumption.limit.into_iter().chain(delivered).min())
        {
            self.context().report.close();
            let (mut stream, taken) = (rows.run(|| Positions(Vec::new())), taken.insert(0));
            while first_left.is_none()
                && let Some(positions) = stream.next(wait)?
            {
                let count = (limit - *taken).min(positions.len() as u64);
                *taken += count;
                first_left = positions.get(count as usize).copied();
            }
        }
        Ok((resumption.records.state(first_left, self.context(), wait)?, taken))
    }

    /// What has been read once every record that starts before `end` has been delivered. It is the start
    /// or the end of a record.
    pub fn read_state_before(&self, end: Position, wait: Wait<'_>) -> Result<ReadState> {
        self.resumption()?.records.state(Some(end), self.context(), wait)
    }

    /// The unread records that are its input. The plan must have had a state.
    pub fn resumed(&self) -> Result<&Resumed> {
        Ok(&self.resumption()?.records)
    }

    fn resumption(&self) -> Result<&Resumption> {
        self.resumption.as_ref().ok_or_else(|| Error::Internal("the plan has no state".into()))
    }
}

struct Positions(Vec<Position>);

impl Sink for Positions {
    type Output = Vec<Position>;

    fn push(&mut self, rows: &Rows<'_>) {
        self.0.extend((0..rows.len()).map(|index| rows.position(index)));
    }

    fn flush(&mut self) -> Option<Vec<Position>> {
        (!self.0.is_empty()).then(|| std::mem::take(&mut self.0))
    }
}
