//! The schema, and the part of it that a query wants.

use std::sync::Arc;

use classad::Name;

use super::View;
use super::facts::{Fact, FactSet, SPANS, set};
use crate::format::field_table::FieldTable;
use crate::query::{Demand, Heading};

#[derive(Clone, Copy)]
pub enum Column {
    Id,
    Status,
    Outcome,
    Efficiency,
    Text(Fact),
    /// An integer, unless it has a fraction.
    Count(Fact),
    Time(Fact),
    /// Always a real, so that `wall_time / 3600` is not an integer division.
    Amount(Fact),
    /// The times at which a job entered and left a state. It answers by name, but is not listed.
    Spans(Fact),
}

const COLUMNS: [(&str, Column); 38] = {
    use Column::{Amount, Count, Text, Time};
    use Fact::*;
    [
        ("job_id", Column::Id),
        ("run", Count(Run)),
        ("outcome", Column::Outcome),
        ("owner", Text(Owner)),
        ("group", Text(Group)),
        ("project", Text(Project)),
        ("name", Text(JobName)),
        ("queue", Text(Queue)),
        ("host", Text(Host)),
        ("status", Column::Status),
        ("exit_code", Count(ExitCode)),
        ("signal", Count(Signal)),
        ("submit_time", Time(Submit)),
        ("start_time", Time(Start)),
        ("end_time", Time(End)),
        ("wait_time", Amount(Wait)),
        ("wall_time", Amount(Wall)),
        ("last_wall_time", Amount(LastWall)),
        ("wasted_time", Amount(Wasted)),
        ("cpu_time", Amount(Cpu)),
        ("cpu_efficiency", Column::Efficiency),
        ("cpus", Count(Cpus)),
        ("gpus", Count(Gpus)),
        ("memory_used_mb", Amount(MemoryUsed)),
        ("memory_requested_mb", Amount(MemoryRequested)),
        ("memory_allocated_mb", Amount(MemoryAllocated)),
        ("disk_used_mb", Amount(DiskUsed)),
        ("disk_requested_mb", Amount(DiskRequested)),
        ("disk_allocated_mb", Amount(DiskAllocated)),
        ("bytes_sent", Amount(Sent)),
        ("bytes_received", Amount(Received)),
        ("starts", Count(Starts)),
        ("evictions", Count(Evictions)),
        ("holds", Count(Holds)),
        ("hold_code", Count(HoldCode)),
        ("hold_reason", Text(HoldReason)),
        ("running_spans", Column::Spans(RunningSpans)),
        ("held_spans", Column::Spans(HeldSpans)),
    ]
};

static TABLE: FieldTable = {
    let (mut names, mut at) = ([""; COLUMNS.len()], 0);
    while at < names.len() {
        names[at] = COLUMNS[at].0;
        at += 1;
    }
    FieldTable::new(&names)
};

impl Column {
    #[inline]
    pub fn named(name: &Name, view: View) -> Option<Column> {
        TABLE.find(name).map(|position| COLUMNS[position].1).filter(|column| column.is_in(view))
    }

    #[inline]
    fn is_in(self, view: View) -> bool {
        match self {
            Column::Outcome | Column::Count(Fact::Run) => view == View::Runs,
            Column::Spans(_) => view == View::Jobs,
            _ => true,
        }
    }

    /// The facts that its value is made from.
    fn needs(self) -> FactSet {
        use Fact::*;
        match self {
            Column::Id => 0,
            Column::Status | Column::Outcome => set(&[Status, Outcome]),
            Column::Spans(fact) => set(&[fact, HeldSince, Status]),
            Column::Efficiency => set(&[Load, Cpu, Cpus, Wall, LastWall]),
            Column::Text(fact) | Column::Count(fact) | Column::Time(fact) | Column::Amount(fact) => {
                set(&[fact])
                    | match fact {
                        Wall | LastWall | Wasted => set(&[Wall, LastWall]),
                        Gpus | MemoryRequested => set(&[Cpus]),
                        Cpu => set(&[TotalCpu]),
                        Sent => set(&[TotalSent]),
                        Received => set(&[TotalReceived]),
                        _ => 0,
                    }
            }
        }
    }
}

#[derive(Clone)]
pub struct Wanted {
    pub view: View,
    pub facts: FactSet,
    /// The names that are not columns, and so are looked for in the records.
    pub own: Vec<Name>,
}

impl Wanted {
    /// What tells one job or run from another, so that the rows are the same whichever columns are used.
    const ALWAYS: FactSet = set(&[Fact::Submit, Fact::Start, Fact::End, Fact::Starts, Fact::Run, Fact::Own]);

    pub fn new(view: View, demand: &Demand) -> Wanted {
        let mut wanted = Wanted { view, facts: Wanted::ALWAYS, own: Vec::new() };
        for name in &demand.names {
            match wanted.column(name) {
                Some(column) => wanted.facts |= column.needs(),
                None => wanted.own.push(name.clone()),
            }
        }
        if view == View::Runs {
            wanted.facts |= Column::Amount(Fact::Wall).needs() | Column::Outcome.needs();
        }
        if demand.lists_all || demand.unpredictable {
            wanted.facts |= !SPANS;
        }
        wanted
    }

    #[inline]
    pub fn column(&self, name: &Name) -> Option<Column> {
        Column::named(name, self.view)
    }

    pub fn columns(&self) -> impl Iterator<Item = (&'static str, Column)> {
        COLUMNS
            .iter()
            .copied()
            .filter(|(_, column)| column.is_in(self.view) && !matches!(column, Column::Spans(_)))
    }

    pub fn headings(&self) -> Arc<[Heading]> {
        let heading =
            |(name, column)| Heading { name: Name::new(name), is_time: matches!(column, Column::Time(_)) };
        self.columns().map(heading).collect()
    }
}
