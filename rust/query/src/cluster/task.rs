//! What a worker needs besides the plan.

use base::{Error, Result};
use classad::Name;
use engine::{Report, Wait};
use input::{Location, Part};
use jiff::fmt::temporal::{DateTimeParser, DateTimePrinter};
use jiff::tz::TimeZone;
use record::ScanRequest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Column, Plan, Step, plan};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    /// First, so that any version can read it.
    version: String,
    pub(super) parts: Vec<Part>,
    /// The coordinator's, since the worker's machine may be in another.
    zone: String,
    /// The fields that the coordinator's sinks need, if it has [steps of its own](crate::Query::feeding).
    own: Option<(Vec<Vec<u8>>, bool)>,
}

impl Task {
    /// The plan's input in order, as tasks of about `share_bytes`.
    pub fn divide(plan: &Plan, share_bytes: u64, wait: Wait<'_>) -> Result<Vec<Task>> {
        let files = plan.files(ScanRequest::default())?;
        Task::of(plan, &[], files.measure(true, &mut Report::default(), wait)?.divide(share_bytes))
    }

    pub(super) fn of(plan: &Plan, own: &[Step], shares: Vec<Vec<Part>>) -> Result<Vec<Task>> {
        let zone = DateTimePrinter::new().time_zone_to_string(&plan.zone).map_err(|_| {
            Error::Query("this machine's time zone has no name to give the workers; name it with tz".into())
        })?;
        let zone = if plan.zone.is_unknown() { "UTC".into() } else { zone };
        let names = plan::references(own).iter().map(|name| name.as_bytes().to_vec()).collect();
        let own = (!own.is_empty()).then(|| (names, plan::request(own).unpredictable));
        let task = |parts| Task { version: VERSION.into(), parts, zone: zone.clone(), own: own.clone() };
        Ok(shares.into_iter().map(task).collect())
    }

    /// The coordinator's zone, in which a worker must read the dates in the plan's expressions too.
    pub fn zone(&self) -> Result<TimeZone> {
        DateTimeParser::new()
            .parse_time_zone(&self.zone)
            .map_err(|_| Error::Query(format!("a worker does not know the time zone {}", self.zone)))
    }

    /// Narrows the coordinator's plan to this task.
    pub fn apply(&self, plan: &mut Plan) -> Result<()> {
        plan.locations = self.parts.iter().cloned().map(Location::Part).collect();
        plan.zone = self.zone()?;
        plan.cluster = None;
        Ok(())
    }

    /// Steps that need the same fields as the coordinator's own.
    pub(super) fn own_steps(&self) -> Result<Vec<Step>> {
        let Some((names, unpredictable)) = &self.own else { return Ok(Vec::new()) };
        let mut exprs: Vec<_> = names.iter().map(|name| classad::Expr::Attr(Name::new(name))).collect();
        exprs.extend(unpredictable.then(|| plan::parse(b"eval(\"\")")).transpose()?);
        Ok(vec![Step::Select(exprs.into_iter().map(|expr| Column { name: Name::new(""), expr }).collect())])
    }

    pub(super) fn starts_files(&self) -> bool {
        self.parts.iter().all(Part::starts_file)
    }

    /// How much input it has.
    pub fn bytes(&self) -> u64 {
        self.parts.iter().map(Part::bytes).sum()
    }

    pub fn save(&self) -> Result<Vec<u8>> {
        encode(self)
    }

    pub fn load(bytes: &[u8]) -> Result<Task> {
        match decode::<String>(bytes)? {
            version if version == VERSION => decode(bytes),
            version => Err(Error::Query(format!("a worker has fastlog {VERSION}, and the client {version}"))),
        }
    }
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(garbled)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(garbled)
}

pub(super) fn garbled(error: postcard::Error) -> Error {
    Error::Internal(format!("a message between machines is garbled: {error}"))
}
