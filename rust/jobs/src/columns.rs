//! The columns of the views, and the facts that each is made from.

use classad::Name;
use format::field_table::FieldTable;

use super::View;
use super::facts::{Fact, FactSet, set};

/// Where a column's values come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Id,
    /// The number that the jobs of a cluster or an array share.
    Number,
    Scheduler,
    Status,
    Outcome,
    Text(Fact),
    /// An integer, unless it has a fraction.
    Count(Fact),
    Time(Fact),
    /// Always a real.
    Amount(Fact),
    /// The times at which a job entered and left a state.
    Spans(Fact),
    Figure(Figure),
    Flag(Flag),
    Exception,
    Gap,
    /// A job's columns, its runs and its holds, as one value.
    WholeJob,
}

/// A number that is worked out for each row.
#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    Wait,
    LastWall,
    Efficiency,
    CoreTime,
    WastedCoreTime,
    GpuTime,
    MemoryTime,
    RunCpuTime,
    EarlierRuns,
    MeasuredCpu,
    MeasuredCore,
    Multiplier,
    SpanStart,
    SpanEnd,
    WindowTime,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    InPool,
    OutOfMemory,
    HostFailed,
    IsJob,
    IsNode,
}

/// The type that a column has even when all of its values are null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Bool,
    Int,
    Real,
    Time,
    Text,
    List,
}

const JOBS: u8 = 1 << View::Jobs as u8 | REPORT;
const RUNS: u8 = 1 << View::Runs as u8;
const NODES: u8 = 1 << View::Nodes as u8 | REPORT;
const REPORT: u8 = 1 << View::Report as u8;
const BOTH: u8 = JOBS | RUNS;
const ALL: u8 = BOTH | NODES;

/// Each column's name, the views that list it, and the views that have it when it is named.
const COLUMNS: [(&str, Column, u8, u8); 71] = {
    use Column::{Amount, Count, Text, Time};
    use Fact::*;
    const fn listed(name: &str, column: Column, views: u8) -> (&str, Column, u8, u8) {
        (name, column, views, views)
    }
    const fn unlisted(name: &str, column: Column, views: u8) -> (&str, Column, u8, u8) {
        (name, column, 0, views)
    }
    [
        ("dag", Text(Dag), NODES, ALL),
        ("node", Text(Node), NODES, ALL),
        listed("job_id", Column::Id, ALL),
        listed("run", Count(Run), RUNS),
        listed("tries", Count(Run), NODES),
        listed("outcome", Column::Outcome, RUNS),
        ("owner", Text(Owner), BOTH, ALL),
        ("group", Text(Group), BOTH, ALL),
        ("project", Text(Project), BOTH, ALL),
        ("name", Text(JobName), BOTH, ALL),
        ("queue", Text(Queue), BOTH, ALL),
        ("host", Text(Host), BOTH, ALL),
        listed("status", Column::Status, ALL),
        listed("exit_code", Count(ExitCode), ALL),
        listed("signal", Count(Signal), ALL),
        ("submit_time", Time(Submit), BOTH, ALL),
        listed("start_time", Time(Start), ALL),
        listed("end_time", Time(End), ALL),
        listed("wait_time", Column::Figure(Figure::Wait), BOTH),
        listed("wall_time", Amount(Wall), ALL),
        listed("last_wall_time", Column::Figure(Figure::LastWall), BOTH),
        listed("wasted_time", Amount(Wasted), BOTH),
        listed("cpu_time", Amount(Cpu), ALL),
        listed("cpu_efficiency", Column::Figure(Figure::Efficiency), BOTH),
        listed("cpus", Count(Cpus), BOTH),
        listed("gpus", Count(Gpus), BOTH),
        listed("memory_used_mb", Amount(MemoryUsed), BOTH),
        listed("memory_requested_mb", Amount(MemoryRequested), BOTH),
        listed("memory_allocated_mb", Amount(MemoryAllocated), BOTH),
        listed("disk_used_mb", Amount(DiskUsed), BOTH),
        listed("disk_requested_mb", Amount(DiskRequested), BOTH),
        listed("disk_allocated_mb", Amount(DiskAllocated), BOTH),
        listed("bytes_sent", Amount(Sent), BOTH),
        listed("bytes_received", Amount(Received), BOTH),
        listed("starts", Count(Starts), BOTH),
        listed("evictions", Count(Evictions), BOTH),
        listed("holds", Count(Holds), BOTH),
        listed("hold_code", Count(HoldCode), BOTH),
        listed("hold_reason", Text(HoldReason), BOTH),
        ("scheduler", Column::Scheduler, BOTH, ALL),
        listed("universe", Text(Universe), BOTH),
        listed("command", Text(Command), BOTH),
        listed("arguments", Text(Arguments), BOTH),
        listed("time_limit", Amount(TimeLimit), BOTH),
        listed("reason", Text(Reason), ALL),
        unlisted("job_number", Column::Number, ALL),
        unlisted("running_spans", Column::Spans(RunningSpans), JOBS),
        unlisted("held_spans", Column::Spans(HeldSpans), JOBS),
        unlisted("core_time", Column::Figure(Figure::CoreTime), BOTH),
        unlisted("wasted_core_time", Column::Figure(Figure::WastedCoreTime), BOTH),
        unlisted("gpu_time", Column::Figure(Figure::GpuTime), BOTH),
        unlisted("memory_time", Column::Figure(Figure::MemoryTime), BOTH),
        unlisted("measured_cpu_time", Column::Figure(Figure::MeasuredCpu), BOTH),
        unlisted("measured_core_time", Column::Figure(Figure::MeasuredCore), BOTH),
        unlisted("request_multiplier", Column::Figure(Figure::Multiplier), BOTH),
        unlisted("memory_resource", Text(MemoryResource), BOTH),
        unlisted("memory_caveat", Text(MemoryCaveat), BOTH),
        unlisted("span_start", Column::Figure(Figure::SpanStart), RUNS | REPORT),
        unlisted("span_end", Column::Figure(Figure::SpanEnd), RUNS | REPORT),
        unlisted("window_time", Column::Figure(Figure::WindowTime), ALL),
        unlisted("last_seen_time", Time(AsOf), JOBS),
        unlisted("in_pool", Column::Flag(Flag::InPool), BOTH),
        unlisted("held_for_memory", Column::Flag(Flag::OutOfMemory), BOTH),
        unlisted("host_failed", Column::Flag(Flag::HostFailed), RUNS | REPORT),
        unlisted("exception", Column::Exception, RUNS | REPORT),
        unlisted("run_cpu_time", Column::Figure(Figure::RunCpuTime), REPORT),
        unlisted("earlier_runs", Column::Figure(Figure::EarlierRuns), REPORT),
        unlisted("run_gap", Column::Gap, REPORT),
        unlisted("whole_job", Column::WholeJob, REPORT),
        unlisted("is_job", Column::Flag(Flag::IsJob), REPORT),
        unlisted("is_node", Column::Flag(Flag::IsNode), REPORT),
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
        let (_, column, _, views) = COLUMNS[TABLE.find(name)?];
        (views >> view as u8 & 1 == 1).then_some(column)
    }

    /// The columns that a row has when the query names none.
    pub fn listed(view: View) -> impl Iterator<Item = (&'static str, Column)> {
        let listed = COLUMNS.iter().filter(move |(_, _, views, _)| views >> view as u8 & 1 == 1);
        listed.map(|&(name, column, ..)| (name, column))
    }

    pub fn value_type(self) -> ColumnType {
        match self {
            Column::Id
            | Column::Scheduler
            | Column::Status
            | Column::Outcome
            | Column::Text(_)
            | Column::Exception
            | Column::Gap => ColumnType::Text,
            Column::Count(_) | Column::Number => ColumnType::Int,
            Column::Time(_) | Column::Figure(Figure::SpanStart | Figure::SpanEnd | Figure::WindowTime) => {
                ColumnType::Time
            }
            Column::Amount(_) | Column::Figure(_) => ColumnType::Real,
            Column::Spans(_) | Column::WholeJob => ColumnType::List,
            Column::Flag(_) => ColumnType::Bool,
        }
    }

    /// The facts that its value is made from, besides those that are always read.
    pub(super) fn needs(self) -> FactSet {
        use Fact::*;
        match self {
            Column::Id
            | Column::Number
            | Column::Scheduler
            | Column::Status
            | Column::Outcome
            | Column::Gap => 0,
            Column::WholeJob => !set(&[RunningSpans]),
            Column::Spans(fact) => set(&[fact]),
            Column::Exception => set(&[Reason, Fault]),
            Column::Figure(
                Figure::Efficiency | Figure::MeasuredCpu | Figure::MeasuredCore | Figure::RunCpuTime,
            ) => set(&[Cpu, Cpus]),
            Column::Figure(Figure::CoreTime) | Column::Flag(Flag::InPool) => set(&[Cpus]),
            Column::Figure(Figure::WastedCoreTime) => set(&[Wasted, Cpus]),
            Column::Figure(Figure::GpuTime) => set(&[Gpus, Cpus]),
            Column::Figure(Figure::MemoryTime) => set(&[MemoryAllocated, MemoryRequested, Cpus]),
            Column::Flag(Flag::OutOfMemory) => set(&[OutOfMemory, MemoryUsed, MemoryRequested, Cpus]),
            Column::Flag(Flag::HostFailed) => set(&[Host, Fault, Cpus, ExitCode, Signal]),
            Column::Figure(_) | Column::Flag(_) => 0,
            Column::Text(fact) | Column::Count(fact) | Column::Time(fact) | Column::Amount(fact) => {
                set(&[fact])
                    | match fact {
                        // What can be, or what a request comes to, depends on the cores.
                        Cpu | Gpus | MemoryRequested => set(&[Cpus]),
                        MemoryResource => set(&[MemoryRequested]),
                        MemoryCaveat => set(&[MemoryUsed, MemoryRequested, Cpus]),
                        Holds => set(&[Evictions]),
                        _ => 0,
                    }
            }
        }
    }
}
