//! Which records a query has dealt with, once its rows have been delivered.

use std::sync::Arc;

use super::{Plan, Query, Relation, Step};
use crate::engine::{Position, Rows, Sink, Wait};
use crate::input::{Files, Ledger, Resumed};
use crate::view::View;
use crate::{Error, Result};

pub struct Resumption {
    pub records: Arc<Resumed>,
    /// The rows that come to a limit, and how many it lets through. The others are left for the next read.
    limited: Option<(Relation, u64)>,
}

impl Resumption {
    pub fn new(plan: &Plan, files: &Arc<Files>) -> Result<Option<Resumption>> {
        let Some(ledger) = plan.read.ledger.clone() else { return Ok(None) };
        if plan.view != View::Records {
            return Err(Error::Query(
                "only the records view can be followed or read with a checkpoint: a job or a run may be told \
                 in many records, and the new ones alone would give wrong figures"
                    .into(),
            ));
        }
        Ok(Some(Resumption { records: Arc::new(Resumed::new(files.clone(), ledger)), limited: None }))
    }

    /// Refuses the steps that would mark rows as read without giving them.
    pub fn follow(&mut self, rows: &Relation, steps: &[Step]) -> Result<()> {
        // A group stands for all of its rows, whatever becomes of it.
        let steps =
            &steps[..steps.iter().position(|step| matches!(step, Step::Group(_))).unwrap_or(steps.len())];
        let Some(first) = steps.iter().position(|step| matches!(step, Step::Limit(_))) else { return Ok(()) };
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
        self.limited = Some((rows.clone().then(before)?, counts.into_iter().min().unwrap_or(0)));
        Ok(())
    }
}

impl Query {
    /// What has been read, once all the rows have been delivered. The plan must have had a ledger.
    pub fn ledger(&self, wait: Wait<'_>) -> Result<Ledger> {
        Ok(self.ledger_and_limited_rows(wait)?.0)
    }

    /// The [`ledger`](Query::ledger), and how many rows passed the limit if there is one.
    pub fn ledger_and_limited_rows(&self, wait: Wait<'_>) -> Result<(Ledger, Option<u64>)> {
        let resumption = self.resumption()?;
        let (mut taken, mut first_left) = (None, None);
        if let Some((rows, limit)) = &resumption.limited {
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
        Ok((resumption.records.ledger(first_left, self.context(), wait)?, taken))
    }

    /// What has been read once every record that starts before `end` has been delivered. It is the start
    /// or the end of a record.
    pub fn ledger_before(&self, end: Position, wait: Wait<'_>) -> Result<Ledger> {
        self.resumption()?.records.ledger(Some(end), self.context(), wait)
    }

    fn resumption(&self) -> Result<&Resumption> {
        self.resumption.as_ref().ok_or_else(|| Error::Internal("the plan has no ledger".into()))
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
