//! What an accounting row says about its run.

use classad::{Arena, Name, Value};
use jobs::facts::Fact::*;
use jobs::facts::{Facts, State};
use jobs::{ByName, Extractor, Fields, JobId, Key as _, Reader, Record, Updates, Wanted};
use record::Rows;
use twox_hash::XxHash3_64;

use super::request::{RequestCache, granted_gpus};
use super::update::{Role, Update};
use crate::{accounting, failure};

jobs::keys! {
    [] job_number task_number owner job_name submission_time start_time end_time failed pe_taskid interim exit_status
        qdel_info deleted_by ru_wallclock;
    [Group] group;
    [Project] project;
    [Queue] qname;
    [Host] hostname;
    [Cpu] cpu;
    [Cpus] slots;
    [MemoryUsed] maxvmem maxrss ru_maxrss;
    [MemoryUsed, MemoryRequested, Gpus, TimeLimit] category;
    [Gpus] resource_map;
}

const MIB: f64 = 1_048_576.0;

pub struct GridEngineExtractor {
    reader: Reader<Key>,
    requests: RequestCache,
}

impl GridEngineExtractor {
    pub fn new(wanted: &Wanted) -> GridEngineExtractor {
        GridEngineExtractor { reader: Reader::new(wanted), requests: RequestCache::default() }
    }
}

impl Extractor for GridEngineExtractor {
    fn push(&mut self, rows: &Rows<'_>, out: &mut Updates) {
        let GridEngineExtractor { reader, requests } = self;
        let Some(batch) = accounting::Rows::of(rows.batch) else {
            return match reader.by_column(rows) {
                Some(rows) => rows.for_each(|fields| _ = extract(&reader.record(&fields), requests, out)),
                None => ByName::each(rows, |fields| _ = extract(&reader.record(fields), requests, out)),
            };
        };
        for row in rows.selection.iter() {
            extract(&reader.record(&ByPosition { batch: &batch, row, arena: rows.arena }), requests, out);
        }
    }
}

/// A row of colon-delimited text, whose fields need no search for their names.
struct ByPosition<'a> {
    batch: &'a accounting::Rows<'a>,
    row: usize,
    arena: &'a Arena,
}

impl Fields<Key> for ByPosition<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: Key, _: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        const POSITIONS: [Option<usize>; Key::ALL.len()] = jobs::positions!(Key, accounting::find_position);
        take(&self.batch.value(self.row, POSITIONS[key.index()]?, self.arena)?)
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        self.batch.value(self.row, self.batch.index(name)?, self.arena)
    }
}

#[inline(always)]
fn extract(
    row: &Record<'_, Key, impl Fields<Key>>,
    requests: &mut RequestCache,
    out: &mut Updates,
) -> Option<()> {
    let id = JobId::new(row.integer(Key::job_number)?, row.integer(Key::task_number).unwrap_or(0).max(0));
    let (id, failed) = (id.unwrap_or(JobId::UNKNOWN), row.integer(Key::failed).unwrap_or(0));
    let mut run = row.facts();
    run.set_text(Owner, row.text(Key::owner));
    run.set_text(Group, row.text(Key::group));
    run.set_text(Project, row.text(Key::project).filter(is_given));
    run.set_text(JobName, row.text(Key::job_name));
    run.set_text(Queue, row.text(Key::qname).filter(is_known));
    run.set_text(Host, row.text(Key::hostname).filter(is_known));
    run.set(Submit, row.positive(Key::submission_time));
    run.set(Start, row.positive(Key::start_time));
    run.set(End, row.positive(Key::end_time));
    run.set(Wall, row.number(Key::ru_wallclock));
    run.set(Cpu, row.number(Key::cpu));
    run.set(Cpus, row.positive(Key::slots));
    resources(row, requests, &mut run);
    ending(row, failed, &mut run);

    let task = row.text(Key::pe_taskid).filter(is_given);
    let role = match failed {
        _ if row.is_true(Key::interim) => Role::Interim,
        _ if task.is_some() => Role::Task,
        failure::MIGRATING | failure::RESCHEDULING | failure::APPLICATION_ERROR => Role::Requeued,
        _ if failed == 0 || run.outcome == Some(State::Removed) => Role::Last,
        _ => Role::Failed,
    };
    let time = run.get(End).or(run.get(Submit)).unwrap_or(0.0);
    let seed = id.0 ^ time.to_bits().rotate_left(24) ^ (failed as u64).rotate_left(20);
    let fingerprint = XxHash3_64::oneshot_with_seed(seed, task.or(run.text(Owner)).unwrap_or_default());
    out.push(
        id,
        #[inline(always)]
        |bytes| {
            Update::write(role, time, fingerprint, &run, row.wanted.facts, bytes);
            true
        },
    );
    Some(())
}

#[inline]
fn is_given(text: &&[u8]) -> bool {
    *text != b"NONE"
}

/// Univa writes these for a job that never got a slot.
#[inline]
fn is_known(text: &&[u8]) -> bool {
    !matches!(*text, b"UNKNOWN" | b"(null)")
}

#[inline(always)]
fn resources(row: &Record<'_, Key, impl Fields<Key>>, requests: &mut RequestCache, run: &mut Facts<'_>) {
    let mut is_resident = false;
    if let Some(category) = row.text(Key::category) {
        let (request, slots) = (requests.get(category), run.get(Cpus).unwrap_or(1.0));
        let granted = row.text(Key::resource_map).and_then(granted_gpus);
        run.set(Gpus, granted.unwrap_or_else(|| request.gpus(slots, row.wanted.site.gpus_per_slot)));
        run.set(MemoryRequested, request.memory_mb(slots));
        run.set_text(MemoryResource, request.memory_resource());
        run.set(TimeLimit, request.time_limit);
        is_resident = request.limits_resident_memory();
    }
    // Use is of the same kind as the request. It is sampled, so a short job may have only the kernel's figure.
    let mapped = || Some(row.positive(Key::maxvmem)? / MIB);
    let resident = || {
        row.positive(Key::maxrss)
            .map(|bytes| bytes / MIB)
            .or_else(|| Some(row.positive(Key::ru_maxrss)? / 1024.0))
    };
    run.set(MemoryUsed, if is_resident { resident().or_else(mapped) } else { mapped().or_else(resident) });
}

#[inline(always)]
fn ending(row: &Record<'_, Key, impl Fields<Key>>, failed: i64, run: &mut Facts<'_>) {
    let status = row.amount(Key::exit_status).filter(|_| run.has(Start));
    match status {
        Some(status @ 129.0..=192.0) => run.set(Signal, status - 128.0),
        status => run.set(ExitCode, status),
    }
    let is_requeued = matches!(failed, failure::MIGRATING | failure::RESCHEDULING);
    run.set(Starts, f64::from(run.has(Start) || is_requeued));
    run.set(Evictions, f64::from(is_requeued));
    run.set(Wasted, 0.0);
    run.outcome = Some(State::Succeeded);
    if (failed, status) != (0, Some(0.0)) {
        let deleted_by =
            [row.text(Key::qdel_info), row.text(Key::deleted_by)].into_iter().flatten().find(is_given);
        unsuccessful(failed, deleted_by, run);
    }
}

fn unsuccessful(failed: i64, deleted_by: Option<&[u8]>, run: &mut Facts<'_>) {
    // A daemon deletes a job that has passed a limit.
    let is_daemon = |name: &[u8]| name.starts_with(b"execd@") || name.starts_with(b"qmaster@");
    let is_removed = deleted_by.is_some_and(|names| !names.split(|&byte| byte == b',').all(is_daemon));
    run.outcome = Some(match failed {
        failure::MIGRATING | failure::RESCHEDULING => State::Requeued,
        _ if is_removed && run.has(Start) => State::Removed,
        _ => State::Failed,
    });
    run.set_text(Reason, (failed != 0).then(|| failure::text(failed).as_bytes()));
    let is_kept = failed == failure::MIGRATING || failure::AFTER_THE_JOB.contains(&failed);
    if (failed != 0 && !is_kept) || deleted_by.is_some() {
        run.replace(Wasted, run.get(Wall));
    }
    // A job asks to run again with exit 99. Any other requeuing is an administrator's or the scheduler's choice.
    if run.outcome == Some(State::Requeued) && run.get(ExitCode) != Some(99.0) {
        run.set(Fault, 0.0);
    }
    // The peak is sampled, so it may be a little below the limit at which the job was killed.
    let is_at_limit =
        run.get(MemoryUsed).zip(run.get(MemoryRequested)).is_some_and(|(used, limit)| used >= 0.95 * limit);
    run.set(OutOfMemory, (is_at_limit && run.has(Signal) && !is_removed).then_some(1.0));
}
