//! What was submitted, as a job's ad has it and as some events quote it.

use bumpalo::Bump;
use jobs::facts::Fact::*;
use jobs::facts::Facts;
use jobs::{Fields, JobId, Record};

use super::keys::Key;

#[derive(Clone, Copy, PartialEq)]
pub enum UniverseNumber {
    Scheduler = 7,
    Grid = 9,
    Parallel = 11,
    Local = 12,
}

/// Sets the universe from its number. A job that runs on the access point holds no core in the pool.
pub fn set_universe(number: i64, facts: &mut Facts<'_>) {
    const NAMES: [&str; 14] = [
        "",
        "standard",
        "pipe",
        "linda",
        "pvm",
        "vanilla",
        "pvmd",
        "scheduler",
        "mpi",
        "grid",
        "java",
        "parallel",
        "local",
        "vm",
    ];
    facts.set_text(
        Universe,
        usize::try_from(number).ok().and_then(|at| NAMES.get(at)).map(|name| name.as_bytes()),
    );
    if number == UniverseNumber::Scheduler as i64 || number == UniverseNumber::Local as i64 {
        facts.set(Cpus, 0.0);
    }
}

/// Sets all but the requests for memory and disk.
pub fn describe<'a>(ad: &Record<'a, Key, impl Fields<Key>>, job: &mut Facts<'a>, bump: &'a Bump) {
    job.set_text(Owner, ad.text(Key::Owner));
    job.set_text(Group, ad.text(Key::AcctGroup).or_else(|| ad.text(Key::AccountingGroup)));
    job.set_text(Project, ad.text(Key::ProjectName).or_else(|| ad.text(Key::Project)));
    job.set_text(Node, ad.text(Key::DAGNodeName));
    job.set_text(JobName, job.text(Node).or_else(|| ad.text(Key::JobBatchName)));
    job.set_text(
        Dag,
        ad.integer(Key::DAGManJobId).and_then(|cluster| Some(JobId::new(cluster, 0)?.dotted(bump))),
    );
    job.set_text(Command, ad.text(Key::Cmd));
    job.set_text(Arguments, ad.text(Key::Arguments).or_else(|| ad.text(Key::Args)));
    let limits = [Key::AllowedExecuteDuration, Key::AllowedJobDuration, Key::BatchRuntime];
    job.set(TimeLimit, limits.into_iter().filter_map(|key| ad.positive(key)).reduce(f64::min));
    job.set(Gpus, ad.amount(Key::RequestGPUs));

    let universe = ad.integer(Key::JobUniverse);
    let is_parallel = universe == Some(UniverseNumber::Parallel as i64);
    // Only a parallel job's ad lacks `CpusProvisioned`. For others, the slot that it matched may have been larger.
    let slot_cores = || ad.positive(Key::MachineAttrCpus0).filter(|_| is_parallel);
    job.set(
        Cpus,
        ad.positive(Key::CpusProvisioned).or_else(slot_cores).or_else(|| ad.positive(Key::RequestCpus)),
    );
    job.set(Multiplier, is_parallel.then(|| ad.positive(Key::MaxHosts)).flatten());
    set_universe(universe.unwrap_or(0), job);
}

/// Sets what a hold's code, subcode and reason say.
pub fn hold<'a>(code: Option<f64>, subcode: Option<f64>, reason: Option<&'a [u8]>, facts: &mut Facts<'a>) {
    const OUT_OF_RESOURCES: f64 = 34.0;
    const HELD_BY_STARTD: f64 = 21.0;
    const MEMORY_EXCEEDED: f64 = 102.0;
    let names = |word: &[u8]| {
        reason.is_some_and(|reason| reason.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word)))
    };
    let is_for_memory = (code, subcode) == (Some(HELD_BY_STARTD), Some(MEMORY_EXCEEDED))
        || names(b"memory")
        || (code == Some(OUT_OF_RESOURCES) && !names(b"disk"));
    facts.set(HoldCode, code);
    facts.set_text(HoldReason, reason);
    facts.set(OutOfMemory, is_for_memory.then_some(1.0));
}

/// The hold code of `condor_hold`, which is no fault of the job's host.
pub const HELD_BY_USER: f64 = 1.0;

/// The machine in `slot1_2@node.example.org`.
pub fn machine(slot: &[u8]) -> &[u8] {
    memchr::memrchr(b'@', slot).map_or(slot, |at| &slot[at + 1..])
}
