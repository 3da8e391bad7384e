//! What one query needs of a view.

use classad::Name;
use record::{Kind, ScanRequest};

use super::columns::Column;
use super::facts::Fact::*;
use super::facts::{EXIT, FactSet, SPANS, set};
use super::{Scheduler, View};

/// What decides which jobs and runs there are, so that the rows are the same whichever columns are used.
const ALWAYS: FactSet = set(&[Submit, Start, End, AsOf, Wall, Starts, Run, Multiplier, Status, Own]);

/// What the user knows of their site that its files do not say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    /// Whether a request for GPUs is for each slot, or for the whole job.
    pub gpus_per_slot: Option<bool>,
}

#[derive(Clone)]
pub struct Wanted {
    pub view: View,
    pub facts: FactSet,
    /// The cores are among the facts only to check that a CPU time is possible.
    pub cores_only_check_cpu: bool,
    /// The names that are not columns, and so are looked for in the records.
    pub own: Vec<Name>,
    pub site: Site,
    /// The query keeps only jobs with these [numbers](super::JobId::job). Empty if it may keep any.
    pub job_numbers: Vec<u32>,
    pub(super) schedulers: &'static [&'static dyn Scheduler],
}

impl Wanted {
    pub fn new(
        view: View,
        request: &ScanRequest,
        site: Site,
        schedulers: &'static [&'static dyn Scheduler],
    ) -> Wanted {
        let mut wanted = Wanted {
            view,
            facts: ALWAYS,
            cores_only_check_cpu: false,
            own: Vec::new(),
            job_numbers: Vec::new(),
            site,
            schedulers,
        };
        for name in &request.names {
            match Column::named(name, view) {
                Some(Column::Amount(Cpu)) => wanted.facts |= set(&[Cpu]),
                Some(column) => wanted.facts |= column.needs(),
                None => wanted.own.push(name.clone()),
            }
        }
        if view.has_runs() {
            // A total of CPU time can show that there were earlier runs.
            wanted.facts |= set(&[Cpu, Cpus]);
        }
        if view.has_nodes() {
            wanted.facts |= set(&[Dag, Node]) | EXIT;
        }
        if request.lists_all || request.unpredictable {
            wanted.facts |= !SPANS;
        }
        wanted.cores_only_check_cpu = wanted.facts & set(&[Cpu, Cpus]) == set(&[Cpu]);
        if wanted.cores_only_check_cpu {
            wanted.facts |= Column::Amount(Cpu).needs();
        }
        wanted
    }

    #[inline]
    pub fn wants(&self, facts: FactSet) -> bool {
        self.facts & facts != 0
    }

    /// The scheduler that writes records of this kind.
    pub fn scheduler_of(&self, kind: Kind) -> Option<&'static dyn Scheduler> {
        self.schedulers
            .iter()
            .copied()
            .find(|scheduler| scheduler.formats().iter().any(|format| format.kind == kind))
    }

    /// What the view needs of the records, given what the query needs of the view.
    pub fn request(&self, of_view: &ScanRequest) -> ScanRequest {
        if self.view == View::Records {
            return of_view.clone();
        }
        let mut seen = hashbrown::HashSet::new();
        let names =
            self.schedulers.iter().flat_map(|scheduler| scheduler.fields(self)).chain(self.own.clone());
        ScanRequest {
            names: names.filter(|name| seen.insert(name.clone())).collect(),
            ..ScanRequest::default()
        }
    }
}
