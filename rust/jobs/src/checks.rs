//! Finds the values that cannot be, which clock changes, crashes and overflows leave in records.

use super::facts::Fact::*;
use super::facts::{Fact, Facts};

/// Two machines' clocks may differ by this many seconds.
const CLOCK_SKEW: f64 = 300.0;

/// The bound on a job's life, in seconds, when its records do not give one.
const TEN_YEARS: f64 = 10.0 * 365.0 * 86_400.0;

/// No machine has more cores. A job may keep them all busy, however few it asked for.
const MOST_CORES: f64 = 1024.0;

/// The most that one job's values can be.
pub struct Limits {
    wall: f64,
    cpu: f64,
}

impl Limits {
    /// `wall` is the wall time of all the job's runs.
    #[inline]
    pub fn of(job: &Facts<'_>, wall: Option<f64>) -> Limits {
        let (first, last) = (job.get(Submit), job.get(End).or(job.get(AsOf)));
        let first = first.map(|submit| job.get(Start).map_or(submit, |start| start.min(submit)));
        let life = first.zip(last).map_or(TEN_YEARS, |(first, last)| (last - first).max(0.0) + CLOCK_SKEW);
        let busy = wall.filter(|&wall| wall > 0.0 && wall < life).map_or(life, |wall| wall + CLOCK_SKEW);
        Limits { wall: life, cpu: busy * MOST_CORES.max(16.0 * job.get(Cpus).unwrap_or(0.0)) }
    }

    /// Makes the impossible values of a job or a run unknown, and names the first of them.
    #[inline]
    pub fn apply(&self, facts: &mut Facts<'_>) -> Option<&'static str> {
        let is_outside =
            |fact: Fact, most: f64| facts.get(fact).is_some_and(|value| !(0.0..=most).contains(&value));
        let is_backwards = facts.get(Start).zip(facts.get(End)).is_some_and(|(start, end)| end < start - 1.0);
        let checks = [
            (is_backwards, Wall, "an end before its start"),
            (is_outside(Wall, self.wall), Wall, "a wall time outside the job's life"),
            (is_outside(Cpu, self.cpu), Cpu, "a CPU time that no machine can give"),
            (is_outside(Cpus, 1e8), Cpus, "more cores than any cluster has"),
            (is_outside(MemoryUsed, 1e10), MemoryUsed, "more memory than any cluster has"),
        ];
        if !checks.iter().any(|check| check.0) {
            return None;
        }
        let mut first = None;
        for (_, fact, what) in checks.into_iter().filter(|check| check.0) {
            facts.replace(fact, None);
            if fact == Wall {
                facts.replace(Wasted, None);
            }
            first = first.or(Some(what));
        }
        first
    }
}
