//! What a run asked for and was given, and what a step used.

use classad::Value;
use jobs::facts::Fact::*;
use jobs::facts::{Facts, set};
use jobs::{Fields, Record};

use super::keys::Key;
use super::update::Steps;
use crate::values::number::digits;
use crate::values::tres;

const MIB: f64 = 1_048_576.0;

/// What a list of resources names. An amount of 0 is none.
#[derive(Clone, Copy, Default)]
struct Listed {
    cpus: Option<f64>,
    nodes: Option<f64>,
    memory_mb: Option<f64>,
    gpus: Option<f64>,
    /// The sum over the types of GPU, which repeats `gpus` where a site tracks both.
    typed_gpus: Option<f64>,
}

impl Listed {
    /// The list is text in a dump, and a nested ad in any other record.
    #[inline(always)]
    fn read(row: &Record<'_, Key, impl Fields<Key>>, key: Key) -> Listed {
        match row.text(key) {
            Some(text) => Listed::of(tres::entries(text), tres::amount),
            None => Listed::of(row.nested(key).iter().copied(), |value| value),
        }
    }

    #[inline(never)]
    fn of<'a, T>(entries: impl Iterator<Item = (&'a [u8], T)>, value: impl Fn(T) -> Value<'a>) -> Listed {
        let (mut listed, amount) =
            (Listed::default(), |written| value(written).as_f64().filter(|&it| it > 0.0));
        for (name, written) in entries {
            match name {
                b"cpu" => listed.cpus = amount(written),
                b"node" => listed.nodes = amount(written),
                b"mem" => listed.memory_mb = amount(written).map(|bytes| bytes / MIB),
                b"gres/gpu" => listed.gpus = amount(written),
                _ if name.starts_with(b"gres/gpu:") => {
                    listed.typed_gpus =
                        listed.typed_gpus.into_iter().chain(amount(written)).reduce(|a, b| a + b);
                }
                _ => {}
            }
        }
        listed
    }
}

#[inline(always)]
pub fn of_run(row: &Record<'_, Key, impl Fields<Key>>, is_from_log: bool, run: &mut Facts<'_>) {
    let held = row
        .positive(Key::AllocCPUS)
        .or_else(|| row.positive(Key::NCPUS))
        .or_else(|| row.positive(Key::ProcCnt));
    let nodes = row
        .positive(Key::NNodes)
        .or_else(|| row.positive(Key::AllocNodes))
        .or_else(|| row.positive(Key::NodeCnt));
    run.set(Cpus, held);
    run.set(Multiplier, nodes.filter(|&nodes| nodes > 1.0));
    run.set(
        TimeLimit,
        row.positive(Key::Timelimit).or_else(|| Some(row.positive(Key::TimelimitRaw)? * 60.0)),
    );
    let others = set(&[Gpus, MemoryRequested, MemoryAllocated]);
    if !row.wanted.wants(others) && (held.is_some() || !row.wanted.wants(set(&[Cpus]))) {
        return;
    }
    let given = Listed::read(row, Key::AllocTRES);
    // Most rows have all that is wanted without a look at the request.
    let request = std::cell::LazyCell::new(|| match is_from_log {
        true => Listed::read(row, Key::Tres),
        false => Listed::read(row, Key::ReqTRES),
    });
    run.set(Cpus, held.or(given.cpus).or_else(|| row.positive(Key::ReqCPUS)).or_else(|| request.cpus));
    run.set(MemoryAllocated, given.memory_mb);
    let nodes = nodes.or(given.nodes).or_else(|| request.nodes);
    run.set(Multiplier, nodes.filter(|&nodes| nodes > 1.0));
    if row.wanted.wants(set(&[Gpus])) {
        let generic = || row.text(Key::AllocGRES).or(row.text(Key::Gres)).and_then(generic_gpus);
        run.set(
            Gpus,
            given.gpus.or(given.typed_gpus).or_else(|| request.gpus.or(request.typed_gpus)).or_else(generic),
        );
    }
    if row.wanted.wants(set(&[MemoryRequested])) {
        let times = match row.text(Key::ReqMemPer) {
            Some(b"core") => run.get(Cpus),
            Some(_) => nodes.or(run.get(Cpus).filter(|&cpus| cpus == 1.0)),
            None => Some(1.0),
        };
        let total = row.positive(Key::ReqMem).zip(times).map(|(bytes, times)| bytes / MIB * times);
        run.set(MemoryRequested, total.or_else(|| request.memory_mb));
    }
}

/// The GPUs in a list such as `gpu:2` or `gpu:a100:1,nic:1`, which versions before 20.11 write.
fn generic_gpus(list: &[u8]) -> Option<f64> {
    let gpus = list
        .split(|&byte| byte == b',')
        .filter(|entry| entry.split(|&byte| byte == b':').next() == Some(b"gpu"));
    let count = |entry: &[u8]| entry.rsplit(|&byte| byte == b':').next().and_then(digits).unwrap_or(1) as f64;
    gpus.map(count).reduce(|a, b| a + b).filter(|&total| total > 0.0)
}

/// `is_from_srun` is false for the steps that last as long as the job: `batch`, `extern` and `interactive`.
#[inline(always)]
pub fn of_step(row: &Record<'_, Key, impl Fields<Key>>, is_from_srun: bool) -> Steps {
    let seconds =
        is_from_srun.then(|| row.amount(Key::ElapsedRaw).or_else(|| row.amount(Key::Elapsed))).flatten();
    let mut step = Steps { seconds: seconds.unwrap_or(0.0) as u32, ..Steps::default() };
    if let Some(total) = Listed::read(row, Key::TRESUsageInTot).memory_mb {
        step.memory_mb = total;
    } else if let Some(largest) = row.positive(Key::MaxRSS) {
        let tasks = row.positive(Key::NTasks);
        (step.memory_mb, step.lacks_tasks) = (largest / MIB * tasks.unwrap_or(1.0), tasks.is_none());
    }
    step
}
