//! Passes finished jobs on as the rows of a view. Cells are made when they are asked for.

use bumpalo::Bump;
use classad::{Arena, Attribute, Attributes, Field, Name, Value};

use super::View;
use super::columns::Fact::{self, *};
use super::columns::{Column, FactSet, State, Wanted, set};
use super::facts::{DESCRIPTION, Facts, elapsed, own_fields, ratio};
use crate::Result;
use crate::engine::{Block, Feed, Origin};
use crate::query::pack::Unpacker;

/// A cluster and a proc, or a job number and a task number.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct JobId(pub u64);

impl JobId {
    pub const UNKNOWN: JobId = JobId(u64::MAX);

    #[inline]
    pub fn new(job: i64, part: i64) -> Option<JobId> {
        Some(JobId(u64::from(u32::try_from(job).ok()?) << 32 | u64::from(u32::try_from(part).ok()?)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scheduler {
    HtCondor,
    GridEngine,
}

/// So many rows, and the columns that are made of them, stay in a processor's cache.
const ROWS_PER_BLOCK: usize = 128;

pub struct Rows<'a, 'w> {
    feed: &'a mut Feed<'w>,
    pub wanted: &'a Wanted,
    /// For texts that the facts of any of these rows need.
    pub bump: &'a Bump,
    scheduler: Scheduler,
    origin: Origin,
    /// That of the next row to be passed on.
    offset: u64,
    /// Rows are gathered until the sink declines a block.
    takes_blocks: bool,
    ids: Vec<JobId>,
    gathered: Vec<Facts<'a>>,
}

impl<'a, 'w> Rows<'a, 'w> {
    /// The rows of one piece. Its number comes first in their offsets, which keeps them in order.
    pub fn new(
        feed: &'a mut Feed<'w>,
        wanted: &'a Wanted,
        bump: &'a Bump,
        scheduler: Scheduler,
        piece: usize,
    ) -> Self {
        let (origin, offset) = (Origin::default(), (piece as u64) << 32 | 1);
        let (ids, gathered) = (Vec::with_capacity(ROWS_PER_BLOCK), Vec::with_capacity(ROWS_PER_BLOCK));
        Rows { feed, wanted, bump, scheduler, origin, offset, takes_blocks: true, ids, gathered }
    }

    pub fn wants_runs(&self) -> bool {
        self.wanted.view == View::Runs
    }

    pub fn job(&mut self, id: JobId, job: &mut Facts<'a>, runs: &mut [Facts<'a>]) -> Result<()> {
        if !self.wants_runs() {
            job.set(Wait, job.between(Submit, Start));
            return self.row(id, job);
        }
        let (mut number, mut idle_since) = (0.0, job.get(Submit));
        for run in runs {
            let next = number + 1.0;
            number = run.get(Run).unwrap_or(next).max(next);
            run.status = job.status;
            run.fill(job, DESCRIPTION, self.bump);
            run.set(Run, number);
            run.set(Submit, job.get(Submit));
            run.set(Wait, elapsed(idle_since.filter(|_| number == next), run.get(Start)));
            run.set(LastWall, run.get(Wall));
            run.set(Load, ratio(run.get(Cpu), run.get(Wall)));
            if self.scheduler == Scheduler::HtCondor {
                run.set(Holds, run.outcome.map(|outcome| f64::from(outcome == State::Held)));
            }
            idle_since = run.get(End);
            self.row(id, run)?;
        }
        Ok(())
    }

    #[inline]
    fn row(&mut self, id: JobId, facts: &Facts<'a>) -> Result<()> {
        if !self.takes_blocks {
            return self.pass_on(id, facts);
        }
        self.ids.push(id);
        self.gathered.extend_from_slice(std::slice::from_ref(facts));
        if self.ids.len() == ROWS_PER_BLOCK { self.flush() } else { Ok(()) }
    }

    #[inline]
    fn pass_on(&mut self, id: JobId, facts: &Facts<'_>) -> Result<()> {
        let row = Row { id, scheduler: self.scheduler, facts, wanted: self.wanted };
        self.offset += 1;
        self.feed.row(&self.origin, self.offset - 1, &row)
    }

    /// Passes on the rows that have been gathered.
    pub fn flush(&mut self) -> Result<()> {
        let known = self.gathered.iter().fold(0, |known, facts| known | facts.known());
        let block = Gathered {
            ids: &self.ids,
            facts: &self.gathered,
            known,
            scheduler: self.scheduler,
            wanted: self.wanted,
        };
        if self.ids.is_empty() || self.feed.block(&self.origin, self.offset, &block) {
            self.offset += self.ids.len() as u64;
            self.ids.clear();
            self.gathered.clear();
            return Ok(());
        }
        self.takes_blocks = false;
        let (ids, gathered) = (std::mem::take(&mut self.ids), std::mem::take(&mut self.gathered));
        ids.into_iter().zip(&gathered).try_for_each(|(id, facts)| self.pass_on(id, facts))
    }
}

const UNKNOWN: &[Value<'_>] = &[Value::Undefined; ROWS_PER_BLOCK];

struct Gathered<'r> {
    ids: &'r [JobId],
    facts: &'r [Facts<'r>],
    /// What any of the rows has.
    known: FactSet,
    scheduler: Scheduler,
    wanted: &'r Wanted,
}

impl Gathered<'_> {
    #[inline(always)]
    fn cells<'a>(&'a self, column: Column, arena: &'a Arena) -> &'a [Value<'a>] {
        let values = arena.bump().alloc_slice_fill_copy(self.ids.len(), Value::Undefined);
        for ((value, &id), facts) in values.iter_mut().zip(self.ids).zip(self.facts) {
            let row = Row { id, scheduler: self.scheduler, facts, wanted: self.wanted };
            if let Some(Field::Value(cell)) = row.cell(column, arena) {
                *value = cell;
            }
        }
        values
    }
}

impl Block for Gathered<'_> {
    fn rows(&self) -> usize {
        self.ids.len()
    }

    fn values<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<&'a [Value<'a>]> {
        // Each arm is a loop of its own, with the choice of type made outside it.
        Some(match self.wanted.column(name)? {
            Column::Amount(fact) | Column::Count(fact) if self.known & set(&[fact]) == 0 => {
                &UNKNOWN[..self.ids.len()]
            }
            Column::Amount(fact) => self.cells(Column::Amount(fact), arena),
            Column::Count(fact) | Column::Time(fact) => self.cells(Column::Count(fact), arena),
            Column::Text(fact) => self.cells(Column::Text(fact), arena),
            Column::Status => self.cells(Column::Status, arena),
            Column::Efficiency => self.cells(Column::Efficiency, arena),
            other => self.cells(other, arena),
        })
    }
}

struct Row<'r> {
    id: JobId,
    scheduler: Scheduler,
    facts: &'r Facts<'r>,
    wanted: &'r Wanted,
}

impl<'r> Row<'r> {
    /// Each arm builds its own result: copying a value that was just written stalls the processor.
    #[inline(always)]
    fn cell<'a>(&self, column: Column, arena: &'a Arena) -> Option<Field<'a>>
    where
        'r: 'a,
    {
        let facts = self.facts;
        let text = |text: Option<&'a [u8]>| match text {
            Some(text) => Some(Field::Value(Value::Str(text))),
            None => Some(Field::Value(Value::Undefined)),
        };
        let real = |number: Option<f64>| match number {
            Some(number) => Some(Field::Value(Value::Real(number))),
            None => Some(Field::Value(Value::Undefined)),
        };
        match column {
            Column::Amount(fact) => real(facts.get(fact)),
            Column::Count(fact) | Column::Time(fact) => match facts.get(fact) {
                Some(number) if is_whole(number) => Some(Field::Value(Value::Int(number as i64))),
                number => real(number),
            },
            Column::Text(fact) => text(facts.text(fact)),
            Column::Status => text(facts.status.map(|state| state.name().as_bytes())),
            Column::Outcome => text(facts.outcome.map(|state| state.name().as_bytes())),
            Column::Efficiency => real(ratio(facts.get(Load), facts.get(Cpus))),
            Column::Id => text(self.id_text(arena)),
            Column::Spans(fact) => self.spans(fact, arena),
        }
    }

    #[inline(never)]
    fn id_text<'a>(&self, arena: &'a Arena) -> Option<&'a [u8]> {
        let JobId(id) = Some(self.id).filter(|&id| id != JobId::UNKNOWN)?;
        let mut text = bumpalo::collections::Vec::with_capacity_in(24, arena.bump());
        text.extend_from_slice_copy(itoa::Buffer::new().format(id >> 32).as_bytes());
        if id as u32 != 0 || self.scheduler == Scheduler::HtCondor {
            text.extend_from_slices_copy(&[b".", itoa::Buffer::new().format(id as u32).as_bytes()]);
        }
        Some(text.into_bump_slice())
    }

    #[inline(never)]
    fn spans<'a>(&self, fact: Fact, arena: &'a Arena) -> Option<Field<'a>> {
        let value = |time| if is_whole(time) { Value::Int(time as i64) } else { Value::Real(time) };
        let list = self.facts.times(fact).map(|times| &*arena.bump().alloc_slice_fill_iter(times.map(value)));
        Some(Field::Value(list.map_or(Value::Undefined, Value::List)))
    }

    #[inline(never)]
    fn own<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let position = self.wanted.own.iter().position(|own| own == name)?;
        Unpacker::new(own_fields(self.facts.text(Fact::Own)?).nth(position)?, arena).field()
    }
}

#[inline]
fn is_whole(number: f64) -> bool {
    number as i64 as f64 == number
}

impl Attributes for Row<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match self.wanted.column(name) {
            Some(column) => self.cell(column, arena),
            None => self.own(name, arena),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let mut all = bumpalo::collections::Vec::with_capacity_in(40, arena.bump());
        let columns = self.wanted.columns();
        all.extend(columns.filter_map(|(name, column)| Some((name.as_bytes(), self.cell(column, arena)?))));
        all.into_bump_slice()
    }
}
