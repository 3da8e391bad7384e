//! The figures that reports and bills add up. They are worked out here, for each run, and nowhere else.

use super::facts::Fact::*;
use super::facts::{Facts, State};

/// Times in seconds, each multiplied by the cores or GPUs that were held.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub core_time: Option<f64>,
    pub wasted_core_time: Option<f64>,
    pub gpu_time: Option<f64>,
    /// Multiplied by the megabytes that were held.
    pub memory_time: Option<f64>,
    pub cpu_time: Option<f64>,
    /// The CPU time and the core time of the runs that have both.
    pub measured: Option<(f64, f64)>,
}

impl Usage {
    #[inline]
    pub fn of(run: &Facts<'_>) -> Usage {
        let (wall, cpus) = (run.get(Wall), run.get(Cpus));
        // A run in the pool holds at least one core.
        let cores = cpus.unwrap_or(1.0);
        let held = wall.zip(cpus).map(|(wall, cpus)| wall * cpus).filter(|&held| held > 0.0);
        let memory =
            if cores > 0.0 { run.get(MemoryAllocated).or(run.get(MemoryRequested)) } else { Some(0.0) };
        Usage {
            core_time: wall.map(|wall| wall * cores),
            wasted_core_time: run.get(Wasted).map(|wasted| wasted * cores),
            gpu_time: wall.zip(run.get(Gpus)).map(|(wall, gpus)| wall * gpus),
            memory_time: wall.zip(memory).map(|(wall, memory)| wall * memory),
            cpu_time: run.get(Cpu),
            measured: run.get(Cpu).zip(held),
        }
    }

    /// That of a job, which is 0 and not unknown if it is known never to have run.
    pub fn total(job: &Facts<'_>, runs: &[Facts<'_>]) -> Usage {
        let has_wall = runs.iter().any(|run| run.has(Wall));
        runs.iter().map(Usage::of).reduce(Usage::plus).filter(|_| has_wall).unwrap_or_else(|| Usage::of(job))
    }

    fn plus(self, other: Usage) -> Usage {
        let add = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(|a, b| a + b);
        Usage {
            core_time: add(self.core_time, other.core_time),
            wasted_core_time: add(self.wasted_core_time, other.wasted_core_time),
            gpu_time: add(self.gpu_time, other.gpu_time),
            memory_time: add(self.memory_time, other.memory_time),
            cpu_time: add(self.cpu_time, other.cpu_time),
            measured: self.measured.into_iter().chain(other.measured).reduce(|a, b| (a.0 + b.0, a.1 + b.1)),
        }
    }

    #[inline]
    pub fn cpu_efficiency(&self) -> Option<f64> {
        self.measured.map(|(cpu, held)| cpu / held)
    }
}

/// What the files do not show of a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    /// Its end, which is yet to come.
    Running,
    UnknownLength,
    /// It stands for several runs, of which only the totals are known.
    Unlisted,
}

impl Gap {
    #[inline]
    pub(super) fn of(run: &Facts<'_>) -> Option<Gap> {
        match run.has(Wall) {
            true => (run.outcome == Some(State::Running)).then_some(Gap::Running),
            false => (run.get(Starts) != Some(0.0)).then_some(Gap::UnknownLength),
        }
    }

    /// Its value in the `run_gap` column.
    pub(super) fn name(self) -> &'static [u8] {
        match self {
            Gap::Running => b"running",
            Gap::UnknownLength => b"unknown length",
            Gap::Unlisted => b"unlisted",
        }
    }

    #[inline]
    pub fn named(name: &[u8]) -> Option<Gap> {
        [Gap::Running, Gap::UnknownLength, Gap::Unlisted].into_iter().find(|gap| gap.name() == name)
    }
}

/// The interval over which a run's usage is spread. `next` is the start of the job's next run, or its end.
#[inline]
pub fn span(run: &Facts<'_>, next: Option<f64>) -> Option<(f64, f64)> {
    let wall = run.get(Wall).unwrap_or(0.0);
    match (run.get(Start), run.get(End)) {
        (Some(start), Some(end)) => Some((start, end.max(start))),
        // The runs that are not listed one by one lie somewhere before the next.
        (Some(start), None) if !run.has(Run) => Some((start, next.unwrap_or(start).max(start + wall))),
        (Some(start), None) => Some((start, start + wall)),
        (None, end) => match end.or(next) {
            Some(end) => Some((end - wall, end)),
            None => run.get(Submit).map(|submit| (submit, submit + wall)),
        },
    }
}

/// Whether the run counts against its host, or for it. An eviction or a removal says nothing of the host.
#[inline]
pub fn host_failed(run: &Facts<'_>) -> Option<bool> {
    if !run.has(Host) || run.get(Cpus) == Some(0.0) {
        return None;
    }
    match (run.outcome?, run.get(Fault)) {
        (State::Succeeded, _) => Some(false),
        (_, Some(fault)) => (fault > 0.0).then_some(true),
        (State::Failed | State::Held, _) => Some(true),
        (State::Requeued, _) if run.has(Signal) => Some(true),
        (State::Requeued, _) => run.get(ExitCode).map(|code| code != 0.0),
        _ => None,
    }
}
