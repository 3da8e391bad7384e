//! The evidence for advice: what each owner's each program requested, and what it needed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use classad::{Arena, Value};
use record::Position;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::bounded::{BoundedMap, Entry};
use super::figures::{Range, Shared, Total};
use super::needs::{Resource, Time};
use super::{amount, count, list, record};
use crate::aggregate::Aggregate;

/// So many programs are reported for their jobs, as many for their core time, and as many for being outgrown.
const MOST_PROGRAMS: usize = 100;
const SHORT_SECONDS: f64 = 60.0;

/// The key for jobs that name no owner. Comparing an empty key is slow on some processors.
const NO_OWNER: &[u8] = b"\0";

/// The first byte of a program's key says what the rest is.
const COMMAND: u8 = 0;
const NAME: u8 = 1;
const CLUSTER: u8 = 2;

/// Takes the columns that `update` names, and passes over a job with no id, owner, command or name. Each owner
/// has a map, so that one owner's flood of programs costs no other their advice.
#[derive(Default, Serialize, Deserialize)]
pub struct Programs {
    owners: HashMap<Box<[u8]>, BoundedMap<Program>, foldhash::fast::RandomState>,
    #[serde(skip)]
    key: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
struct Program {
    title: Shared,
    scheduler: Shared,
    memory_resource: Shared,
    jobs: u64,
    succeeded: u64,
    /// Those that succeeded in under a minute.
    short: u64,
    /// What a typed request for memory or disk was multiplied by.
    multiplier: Range,
    memory: Resource,
    disk: Resource,
    time: Time,
    /// The jobs whose CPU time is known, which the rest is about.
    timed: u64,
    cpu_time: Total,
    core_time: Total,
    cpus: Range,
    busy_cores: Range,
}

impl Entry for Program {
    const LIMIT: usize = 2048;

    /// First takes commands that differ only in their numbers as one, and then keeps half, a quarter, ...
    fn coarsen(key: &mut Vec<u8>, level: u32) -> bool {
        if key[0] == COMMAND {
            blank_numbers(key);
        }
        XxHash3_64::oneshot(key).trailing_zeros() + 1 >= level
    }

    fn merge(&mut self, other: Self) {
        self.title.merge(other.title);
        self.scheduler.merge(other.scheduler);
        self.memory_resource.merge(other.memory_resource);
        self.jobs += other.jobs;
        self.succeeded += other.succeeded;
        self.short += other.short;
        self.multiplier.merge(other.multiplier);
        self.memory.merge(&other.memory);
        self.disk.merge(&other.disk);
        self.time.merge(&other.time);
        self.timed += other.timed;
        self.cpu_time.0 += other.cpu_time.0;
        self.core_time.0 += other.core_time.0;
        self.cpus.merge(other.cpus);
        self.busy_cores.merge(other.busy_cores);
    }
}

impl Aggregate for Programs {
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        let Value::List([job_id, in_pool, owner, command, name, scheduler, status, wall_time, rest @ ..]) =
            value
        else {
            return false;
        };
        let [cpus, cpu_time, core_time, disk_requested, disk_used, hold_reason, rest @ ..] = rest else {
            return false;
        };
        let [requested, used, allocated, multiplier, resource, held_for_memory, caveat, time_limit] = rest
        else {
            return false;
        };

        let (kind, title) = match (command.as_str(), name.as_str(), job_id.as_str()) {
            _ if !in_pool.is_true() => return true,
            (Some(command), ..) => (COMMAND, command),
            (_, Some(name), _) => (NAME, name),
            (.., Some(id)) => (CLUSTER, &id[..memchr::memchr(b'.', id).unwrap_or(id.len())]),
            _ if owner.is_undefined() => return true,
            _ => (NAME, &b""[..]),
        };
        self.key.clear();
        self.key.push(kind);
        self.key.extend_from_slice(title);
        if kind == NAME {
            // People number the jobs of one program: align_1, align_2, ...
            blank_numbers(&mut self.key);
        }

        let add = |program: &mut Program| {
            let has_succeeded = matches!(status, Value::Str(b"succeeded"));
            program.title.add(Some(title));
            program.scheduler.add(scheduler.as_str());
            program.jobs += 1;
            program.succeeded += u64::from(has_succeeded);
            program.short +=
                u64::from(has_succeeded && wall_time.as_f64().is_some_and(|time| time < SHORT_SECONDS));

            let multiplier = amount(multiplier).unwrap_or(1.0);
            program.multiplier.add(Some(multiplier));
            let typed = |total| amount(total).map(|total| total / multiplier);
            let (memory, requested, used) = (&mut program.memory, typed(requested), typed(used));
            memory.add(requested, used, has_succeeded);
            memory.understated += u64::from(!caveat.is_undefined());
            // A request that no one resource names must not pass for one that another job's does.
            program.memory_resource.add(resource.as_str().or(requested.map(|_| &b""[..])));
            if held_for_memory.is_true() {
                let had = [requested, used, typed(allocated)].into_iter().flatten().reduce(f64::max);
                let is_known = requested.or(typed(allocated)).is_some();
                memory.stopped += 1;
                memory.add_outgrown(requested, used);
                match has_succeeded && is_known {
                    true => memory.enough.add(had),
                    false => memory.too_little.add(if is_known { had } else { Some(f64::INFINITY) }),
                }
            } else if requested.is_some() && used > requested {
                memory.add_outgrown(requested, used);
            }

            let (disk, requested, used) = (&mut program.disk, typed(disk_requested), typed(disk_used));
            disk.add(requested, used, has_succeeded);
            if requested.is_some() && used > requested {
                disk.add_outgrown(requested, used);
            }
            let names_disk = |reason: &[u8]| reason.windows(4).any(|word| word.eq_ignore_ascii_case(b"disk"));
            disk.stopped += u64::from(hold_reason.as_str().is_some_and(names_disk));

            program.time.add(amount(time_limit), amount(wall_time), status);

            // No CPU time at all means that it was not measured, as in a container that hides its processes.
            if let (Some(cpu_time), Some(core_time)) = (amount(cpu_time), amount(core_time)) {
                let cpus = amount(cpus).unwrap_or(1.0);
                program.timed += 1;
                program.cpu_time.add(cpu_time);
                program.core_time.add(core_time);
                program.cpus.add(Some(cpus));
                program.busy_cores.add(Some(cpus * cpu_time / core_time));
            }
        };
        let owner = owner.as_str().unwrap_or(NO_OWNER);
        match self.owners.get_mut(owner) {
            Some(programs) => programs.update(&mut self.key, add),
            None => self.owners.entry(owner.into()).or_default().update(&mut self.key, add),
        }
        true
    }

    fn merge(&mut self, other: Self) {
        other
            .owners
            .into_iter()
            .for_each(|(owner, programs)| self.owners.entry(owner).or_default().merge(programs));
    }

    /// The `programs` that matter most, and whether that `is_all` of them.
    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        let mut all = Vec::new();
        for (owner, programs) in &self.owners {
            all.extend(programs.iter().map(|(key, program)| ((&owner[..], key), program)));
        }
        let weights: [fn(&Program) -> u128; 3] = [
            |program| program.jobs.into(),
            |program| program.core_time.0,
            |program| (program.memory.outgrown + program.disk.outgrown).into(),
        ];
        let mut chosen = BTreeMap::new();
        for weight in weights {
            all.sort_unstable_by_key(|&(key, program)| (Reverse(weight(program)), key));
            chosen.extend(all.iter().take(MOST_PROGRAMS).copied());
        }
        let is_all = chosen.len() == all.len() && self.owners.values().all(BoundedMap::is_exact);
        let programs = chosen.into_iter().map(|((owner, key), program)| {
            let title = program.title.text().unwrap_or(&key[1..]);
            let text = |text: Option<&'a [u8]>| {
                text.filter(|text| !text.is_empty()).map_or(Value::Undefined, Value::Str)
            };
            let members = [
                ("owner", text(Some(owner).filter(|&owner| owner != NO_OWNER))),
                ("title", text(Some(title))),
                ("is_cluster", Value::Bool(key[0] == CLUSTER)),
                ("scheduler", text(program.scheduler.text())),
                ("memory_resource", text(program.memory_resource.text())),
                ("jobs", count(program.jobs)),
                ("succeeded", count(program.succeeded)),
                ("short", count(program.short)),
                ("multiplier", program.multiplier.value(arena)),
                ("memory", program.memory.value(arena)),
                ("disk", program.disk.value(arena)),
                ("time", program.time.value(arena)),
                ("timed", count(program.timed)),
                ("cpu_time", program.cpu_time.value()),
                ("core_time", program.core_time.value()),
                ("cpus", program.cpus.value(arena)),
                ("most_busy_cores", Value::Real(program.busy_cores.greatest)),
            ];
            record(arena, members)
        });
        record(arena, [("programs", list(arena, programs)), ("is_all", Value::Bool(is_all))])
    }
}

/// Puts one `*` in place of each run of digits.
#[inline]
fn blank_numbers(text: &mut Vec<u8>) {
    let mut in_number = false;
    text.retain_mut(|byte| {
        let was_in_number = std::mem::replace(&mut in_number, byte.is_ascii_digit());
        if in_number {
            *byte = b'*';
        }
        !(in_number && was_in_number)
    });
}
