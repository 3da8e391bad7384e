//! What an accounting row says about its run.

use std::hash::BuildHasher;

use twox_hash::XxHash3_64;

use super::fields::Fields;
use super::keys::Key;
use super::record::Record;
use crate::format::accounting::category::{Unit, hard_request};
use crate::view::facts::Fact::*;
use crate::view::facts::{Facts, State};
use crate::view::gridengine::{Entries, Entry, Role};
use crate::view::job_id::JobId;

const MIB: f64 = 1_048_576.0;

#[inline(always)]
pub fn extract(
    row: &Record<'_, impl Fields>,
    categories: &mut Categories,
    entries: &mut Entries,
) -> Option<()> {
    let id = JobId::new(row.integer(Key::job_number)?, row.integer(Key::task_number).unwrap_or(0).max(0));
    let failed = row.integer(Key::failed).unwrap_or(0);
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
    run.set(Wall, row.amount(Key::ru_wallclock));
    run.set(Cpu, row.amount(Key::cpu));
    run.set(Cpus, row.positive(Key::slots));
    // Memory is sampled, so a short job may have only the kernel's figure.
    let sampled = row.positive(Key::maxvmem).map(|bytes| bytes / MIB);
    run.set(MemoryUsed, sampled.or_else(|| Some(row.positive(Key::ru_maxrss)? / 1024.0)));
    if let Some(category) = row.text(Key::category) {
        let (Request { memory_mb, gpus }, slots) =
            (categories.request(category), run.get(Cpus).unwrap_or(1.0));
        run.set(MemoryRequested, memory_mb.map(|memory_mb| memory_mb * slots));
        run.set(Gpus, gpus * slots);
    }

    // Migrating, rescheduling, and the error state that `qmod -c` clears.
    let is_requeued = matches!(failed, 24 | 25 | 30);
    let task = row.text(Key::pe_taskid).filter(is_given);
    let role = if row.is_true(Key::interim) {
        Role::Interim
    } else if task.is_some() {
        Role::Task
    } else if is_requeued {
        Role::Requeued
    } else if failed != 0 && !run.has(Start) {
        Role::NotStarted
    } else {
        Role::Last
    };
    ending(row, failed, &mut run);

    let time = run.get(End).or(run.get(Submit)).unwrap_or(0.0);
    let id = id.unwrap_or(JobId::UNKNOWN);
    let seed = id.0 ^ time.to_bits().rotate_left(24) ^ (failed as u64).rotate_left(20);
    let fingerprint = XxHash3_64::oneshot_with_seed(seed, task.or(run.text(Owner)).unwrap_or_default());
    entries.push(Entry { id, role, time, fingerprint }, &run, row.wanted.facts);
    Some(())
}

#[inline]
fn is_given(text: &&[u8]) -> bool {
    *text != b"NONE"
}

/// Univa writes these for a job that never got a slot.
fn is_known(text: &&[u8]) -> bool {
    !matches!(*text, b"UNKNOWN" | b"(null)")
}

#[inline(always)]
fn ending(row: &Record<'_, impl Fields>, failed: i64, run: &mut Facts<'_>) {
    let status = row.amount(Key::exit_status).filter(|_| run.has(Start));
    match status {
        Some(status @ 129.0..=192.0) => run.set(Signal, status - 128.0),
        status => run.set(ExitCode, status),
    }
    let is_rescheduled = matches!(failed, 24 | 25);
    let was_deleted = || [row.text(Key::qdel_info), row.text(Key::deleted_by)].iter().flatten().any(is_given);
    run.outcome = Some(match status {
        _ if is_rescheduled => State::Requeued,
        Some(0.0) if failed == 0 => State::Succeeded,
        Some(_) if was_deleted() => State::Removed,
        _ => State::Failed,
    });
    run.set(Starts, f64::from(run.has(Start) || is_rescheduled));
    run.set(Evictions, f64::from(is_rescheduled));
    let is_lost = failed != 0 || run.outcome == Some(State::Removed);
    run.set(Wasted, if is_lost { run.get(Wall) } else { Some(0.0) });
}

/// For each slot.
#[derive(Clone, Copy)]
struct Request {
    memory_mb: Option<f64>,
    gpus: f64,
}

impl Request {
    fn of(category: &[u8]) -> Request {
        let first = |names: &[&str], unit| names.iter().find_map(|name| hard_request(category, name, unit));
        let may_ask_for_gpus = memchr::memchr_iter(b'u', category).any(|at| category[..at].ends_with(b"gp"));
        let gpus = may_ask_for_gpus.then(|| first(&["gpu", "gpus", "ngpus", "gpu_card"], Unit::Number));
        Request {
            memory_mb: first(&["h_vmem", "mem_free", "m_mem_free"], Unit::Bytes).map(|bytes| bytes / MIB),
            gpus: gpus.flatten().unwrap_or(0.0),
        }
    }
}

/// The categories that were read lately. Jobs that end at about one time have few between them.
#[derive(Default)]
pub struct Categories {
    hasher: foldhash::quality::RandomState,
    /// Each is known by its hash alone, which also gives its place.
    requests: Vec<Option<(u64, Request)>>,
}

impl Categories {
    const PLACES: usize = 4096;

    #[inline]
    fn request(&mut self, category: &[u8]) -> Request {
        self.requests.resize(Self::PLACES, None);
        let hash = self.hasher.hash_one(category);
        match &mut self.requests[hash as usize % Self::PLACES] {
            Some((known, request)) if *known == hash => *request,
            place => place.insert((hash, Request::of(category))).1,
        }
    }
}
