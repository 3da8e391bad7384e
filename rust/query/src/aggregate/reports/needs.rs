//! What one program's jobs requested of memory, disk and time, and what they needed.

use classad::{Arena, Value};
use serde::{Deserialize, Serialize};

use super::figures::{Range, Total};
use super::{count, record};

/// The wall times of jobs' last runs, against their limits.
#[derive(Default, Serialize, Deserialize)]
pub struct Time {
    /// The jobs whose limit and wall time are both known, and how many of them succeeded.
    measured: u64,
    succeeded: u64,
    limits: Range,
    used: Range,
    /// The jobs that failed once they had reached their limit, and those limits.
    stopped: u64,
    stopped_limits: Range,
}

impl Time {
    #[inline(always)]
    pub fn add(&mut self, limit: Option<f64>, used: Option<f64>, status: &Value<'_>) {
        self.used.add(used);
        if limit.is_some() && used.is_some() {
            self.measured += 1;
            self.succeeded += u64::from(matches!(status, Value::Str(b"succeeded")));
            self.limits.add(limit);
            if used >= limit && matches!(status, Value::Str(b"failed")) {
                self.stopped += 1;
                self.stopped_limits.add(limit);
            }
        }
    }

    pub fn merge(&mut self, other: &Time) {
        self.measured += other.measured;
        self.succeeded += other.succeeded;
        self.limits.merge(other.limits);
        self.used.merge(other.used);
        self.stopped += other.stopped;
        self.stopped_limits.merge(other.stopped_limits);
    }

    pub fn value<'a>(&self, arena: &'a Arena) -> Value<'a> {
        let members = [
            ("measured", count(self.measured)),
            ("succeeded", count(self.succeeded)),
            ("limits", self.limits.value(arena)),
            ("longest", Value::Real(self.used.greatest)),
            ("stopped", count(self.stopped)),
            ("stopped_limits", self.stopped_limits.value(arena)),
        ];
        record(arena, members)
    }
}

/// Memory or disk, in the unit that the user types.
#[derive(Default, Serialize, Deserialize)]
pub struct Resource {
    /// The jobs whose request and use are both known, how many of them succeeded, and their requests.
    measured: u64,
    succeeded: u64,
    total_requested: Total,
    requested: Range,
    used: Range,
    /// The jobs that may have needed more than their recorded use.
    pub understated: u64,
    /// The jobs that used more than their request or were stopped for it, their requests and their use.
    pub outgrown: u64,
    outgrown_requested: Range,
    outgrown_used: Range,
    /// The jobs that were stopped for want of it.
    pub stopped: u64,
    /// What those of them that then succeeded had, and what the others had: infinity if that is not known.
    pub enough: Range,
    pub too_little: Range,
}

impl Resource {
    #[inline(always)]
    pub fn add(&mut self, requested: Option<f64>, used: Option<f64>, has_succeeded: bool) {
        self.used.add(used);
        if let (Some(request), Some(_)) = (requested, used) {
            self.measured += 1;
            self.succeeded += u64::from(has_succeeded);
            self.total_requested.add(request);
            self.requested.add(requested);
        }
    }

    pub fn add_outgrown(&mut self, requested: Option<f64>, used: Option<f64>) {
        self.outgrown += 1;
        self.outgrown_used.add(used);
        self.outgrown_requested.add(requested);
    }

    pub fn merge(&mut self, other: &Resource) {
        self.measured += other.measured;
        self.succeeded += other.succeeded;
        self.total_requested.0 += other.total_requested.0;
        self.requested.merge(other.requested);
        self.used.merge(other.used);
        self.understated += other.understated;
        self.outgrown += other.outgrown;
        self.outgrown_requested.merge(other.outgrown_requested);
        self.outgrown_used.merge(other.outgrown_used);
        self.stopped += other.stopped;
        self.enough.merge(other.enough);
        self.too_little.merge(other.too_little);
    }

    pub fn value<'a>(&self, arena: &'a Arena) -> Value<'a> {
        let members = [
            ("measured", count(self.measured)),
            ("succeeded", count(self.succeeded)),
            ("total_requested", self.total_requested.value()),
            ("requested", self.requested.value(arena)),
            ("most_used", Value::Real(self.used.greatest)),
            ("understated", count(self.understated)),
            ("outgrown", count(self.outgrown)),
            ("outgrown_requested", self.outgrown_requested.value(arena)),
            ("outgrown_used", Value::Real(self.outgrown_used.greatest)),
            ("stopped", count(self.stopped)),
            ("enough", Value::Real(self.enough.greatest)),
            ("too_little", Value::Real(self.too_little.greatest)),
        ];
        record(arena, members)
    }
}
