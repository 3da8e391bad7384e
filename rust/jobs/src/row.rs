//! One row of a view, and the value of each of its columns.

use classad::{Arena, Value};

use super::columns::{Column, Figure, Flag};
use super::facts::{Fact, Facts, Hold, State};
use super::usage::{Gap, Usage};
use super::{JobId, Scheduler, View};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum RowType {
    #[default]
    Job,
    Run,
    Node,
}

#[derive(Clone, Default)]
pub struct Row<'a> {
    pub id: Option<JobId>,
    pub row_type: RowType,
    pub facts: Facts<'a>,
    pub figures: Figures<'a>,
}

/// What is worked out from a job's facts and its runs'.
#[derive(Clone, Copy, Default)]
pub struct Figures<'a> {
    pub wait: Option<f64>,
    pub last_wall: Option<f64>,
    pub cpu_efficiency: Option<f64>,
    /// The time by which `--since` and `--until` place the row.
    pub window_time: Option<f64>,
    pub usage: Usage,
    pub span: Option<(f64, f64)>,
    pub host_failed: Option<bool>,
    pub exception: Option<&'a [u8]>,
    pub gap: Option<Gap>,
    /// How many rows of the same job come before this one in a report.
    pub earlier_runs: u32,
    /// If the query wants them: the job's row in the `jobs` view, and then its rows in the `runs` view.
    pub whole_job: &'a [Row<'a>],
}

impl<'r> Row<'r> {
    #[inline(always)]
    pub fn cell<'a>(&self, column: Column, scheduler: &dyn Scheduler, arena: &'a Arena) -> Value<'a>
    where
        'r: 'a,
    {
        let facts = &self.facts;
        let text = |text: Option<&'a [u8]>| text.map_or(Value::Undefined, Value::Str);
        let state = |state: Option<State>| text(state.map(|state| state.name().as_bytes()));
        match column {
            Column::Amount(fact) => facts.get(fact).map_or(Value::Undefined, Value::Real),
            Column::Count(fact) | Column::Time(fact) => facts.get(fact).map_or(Value::Undefined, number),
            Column::Text(fact) => text(facts.text(fact)),
            Column::Status => state(facts.status),
            Column::Outcome => state(facts.outcome),
            Column::Figure(figure @ (Figure::SpanStart | Figure::SpanEnd | Figure::WindowTime)) => {
                self.figure(figure).map_or(Value::Undefined, number)
            }
            Column::Figure(figure) => self.figure(figure).map_or(Value::Undefined, Value::Real),
            Column::Flag(flag) => self.flag(flag).map_or(Value::Undefined, Value::Bool),
            Column::Exception => text(self.figures.exception),
            Column::Number => self.id.map_or(Value::Undefined, |id| Value::Int(id.job().into())),
            Column::Gap => text(self.figures.gap.map(Gap::name)),
            Column::WholeJob => self.whole_job(scheduler, arena),
            Column::Scheduler => Value::Str(scheduler.name().as_bytes()),
            Column::Id => text(self.id.map(|id| scheduler.id_text(id, arena.bump()))),
            Column::Spans(fact) => facts.times(fact).map_or(Value::Undefined, |times| {
                Value::List(arena.bump().alloc_slice_fill_iter(times.map(number)))
            }),
        }
    }

    /// The columns of the job, with `runs` and `hold_list`, which are lists of the same kind of value.
    #[inline(never)]
    fn whole_job<'a>(&self, scheduler: &dyn Scheduler, arena: &'a Arena) -> Value<'a>
    where
        'r: 'a,
    {
        let bump = arena.bump();
        let cells = |row: &Row<'r>, view| -> Vec<_> {
            Column::listed(view)
                .map(|(name, column)| (name.as_bytes(), row.cell(column, scheduler, arena)))
                .collect()
        };
        // A job that came as a single run has only this row.
        let mut only_run = [self.clone()];
        only_run[0].facts.set(Fact::Run, 1.0);
        let (job, runs) = self.figures.whole_job.split_first().unwrap_or((self, &only_run));
        let runs = runs.iter().map(|run| Value::Map(bump.alloc_slice_copy(&cells(run, View::Runs))));
        let hold = |Hold { start, end, code, reason }: Hold<'r>| {
            let [start, end, code] = [start, end, code].map(|value| value.map_or(Value::Undefined, number));
            let reason = reason.map_or(Value::Undefined, Value::Str);
            Value::Map(bump.alloc([
                (&b"start_time"[..], start),
                (b"end_time", end),
                (b"code", code),
                (b"reason", reason),
            ]))
        };
        let holds: Vec<_> = job.facts.holds().map(hold).collect();
        let mut members = cells(job, View::Jobs);
        members.push((b"runs", Value::List(bump.alloc_slice_fill_iter(runs))));
        members.push((b"hold_list", Value::List(bump.alloc_slice_copy(&holds))));
        Value::Map(bump.alloc_slice_copy(&members))
    }

    #[inline(always)]
    fn figure(&self, figure: Figure) -> Option<f64> {
        let Figures { usage, span, .. } = &self.figures;
        match figure {
            Figure::Wait => self.figures.wait,
            Figure::LastWall => self.figures.last_wall,
            Figure::Efficiency => self.figures.cpu_efficiency,
            Figure::WindowTime => self.figures.window_time,
            Figure::CoreTime => usage.core_time,
            Figure::WastedCoreTime => usage.wasted_core_time,
            Figure::GpuTime => usage.gpu_time,
            Figure::MemoryTime => usage.memory_time,
            Figure::RunCpuTime => usage.cpu_time,
            Figure::EarlierRuns => Some(self.figures.earlier_runs.into()),
            Figure::MeasuredCpu => usage.measured.map(|(cpu, _)| cpu),
            Figure::MeasuredCore => usage.measured.map(|(_, held)| held),
            Figure::Multiplier => Some(self.facts.get(Fact::Multiplier).unwrap_or(1.0)),
            Figure::SpanStart => span.map(|(start, _)| start),
            Figure::SpanEnd => span.map(|(_, end)| end),
        }
    }

    #[inline(always)]
    fn flag(&self, flag: Flag) -> Option<bool> {
        match flag {
            Flag::InPool => Some(self.facts.get(Fact::Cpus) != Some(0.0)),
            Flag::OutOfMemory => Some(self.facts.has(Fact::OutOfMemory)),
            Flag::HostFailed => self.figures.host_failed,
            Flag::IsJob => Some(self.row_type == RowType::Job),
            Flag::IsNode => Some(self.row_type == RowType::Node),
        }
    }
}

/// An integer, unless it has a fraction.
#[inline(always)]
fn number<'a>(number: f64) -> Value<'a> {
    let whole = number as i64;
    if whole as f64 == number { Value::Int(whole) } else { Value::Real(number) }
}
