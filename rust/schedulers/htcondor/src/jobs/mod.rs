//! Makes jobs of HTCondor's events and ads.
//!
//! 1. [`extract`] turns each record into an [`update`], on any worker.
//! 2. [`state`] gathers the updates into fragments: what one file says of one job.
//! 3. When all files are read, [`identity`] finds the fragments that are of the same job, [`replay`] makes runs of
//!    its events, [`ads`] makes runs of its ads, and [`reconcile`] joins the two.

mod ads;
mod builder;
mod clock;
mod extract;
mod finished;
mod identity;
mod nodes;
mod partition;
mod reconcile;
mod replay;
pub mod search;
mod state;
mod timeline;
mod update;

use jobs::facts::Fact::*;
use jobs::facts::{Fact, FactSet, Facts, set};

pub use self::extract::{HtCondorExtractor, Key};
pub use self::state::HtCondorState;
pub use self::update::role;

/// The records that one change of state leaves are at most this many seconds apart.
const SAME_MOMENT: f64 = 2.0;

/// The job's totals so far, as the record of one run gives them.
const TOTAL_SENT: Fact = Private1;
const TOTAL_RECEIVED: Fact = Private2;
const TOTAL_CPU: Fact = Private3;
/// In an ad's run, the seconds of work that were kept, of this run and those before it.
const TOTAL_SAVED: Fact = Private3;
/// In an event, a hash of the address of the daemon that it names.
const ADDRESS: Fact = Private4;
/// In an ad, the cluster of the copy that the job router made.
const ROUTED_CLUSTER: Fact = Private4;

/// What an update keeps even if no column needs it. The access point tells jobs with the same id apart.
const ALWAYS_KEPT: FactSet = set(&[Queue, Private1, Private2, Private3, Private4]);

/// A job, and its runs in order of time.
#[derive(Default)]
struct Job<'a> {
    facts: Facts<'a>,
    runs: Vec<Facts<'a>>,
}

/// HTCondor gives a parallel job's resources for one node. This makes them the whole job's.
#[inline]
fn scale_by_nodes(facts: &mut Facts<'_>, nodes: Option<f64>) {
    const PER_NODE: FactSet = set(&[
        Cpus,
        Gpus,
        MemoryUsed,
        MemoryRequested,
        MemoryAllocated,
        DiskUsed,
        DiskRequested,
        DiskAllocated,
    ]);
    if let Some(nodes) = nodes {
        facts.scale(PER_NODE, nodes);
    }
}

/// The schedd rounds a size in KiB up to a multiple of this: 250 from 500 on, 2500 from 5000 on, and so forth.
fn rounding_step(kib: f64) -> f64 {
    10_f64.powf((kib * 2.0).log10().floor()) / 4.0
}

fn rounded_up(kib: f64) -> f64 {
    (kib / rounding_step(kib)).ceil() * rounding_step(kib)
}

/// HTCondor names GPUs only where there are some.
#[inline]
fn assume_no_gpus(facts: &mut Facts<'_>) {
    facts.set(Gpus, (facts.has(Cpus) && !facts.has(Gpus)).then_some(0.0));
}
