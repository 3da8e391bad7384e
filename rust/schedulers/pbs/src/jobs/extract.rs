//! What one record says about its job.

use classad::{Arena, Name, Value, name_key};
use format::field_table::FieldTable;
use jobs::facts::Fact::*;
use jobs::facts::{Facts, set};
use jobs::{ByName, Extractor, Fields, JobId, Key as _, Reader, Record, Updates, Wanted};
use record::Rows;

use super::update::{Event, Update};
use super::{EXIT_STATUS, MEMORY_PER_CORE, id, resources};
use crate::accounting::values::Type;
use crate::accounting::{LineField, Lines, line_field};

jobs::keys! {
    [] timestamp record_code job_id server ctime qtime start end exec_host Exit_status run_count
        used_walltime = "resources_used.walltime";
    [Owner] user;
    [Group] group;
    [Project] project account;
    [JobName] jobname;
    [Queue] queue;
    [Reason] message;
    [Cpu] used_cput = "resources_used.cput";
    [Cpus] assigned_ncpus = "resource_assigned.ncpus" ncpus = "Resource_List.ncpus";
    [Cpus, Gpus] nodes = "Resource_List.nodes";
    [Cpus, MemoryAllocated, OutOfMemory, Fault] exec_vnode;
    [Gpus] ngpus = "Resource_List.ngpus";
    [TimeLimit] walltime = "Resource_List.walltime";
    [MemoryUsed] used_mem = "resources_used.mem";
    [MemoryRequested] mem = "Resource_List.mem" pmem = "Resource_List.pmem" select = "Resource_List.select";
    [MemoryAllocated] assigned_mem = "resource_assigned.mem";
}

const KEYS: usize = Key::ALL.len();
const MIB: f64 = 1_048_576.0;

pub struct PbsExtractor {
    reader: Reader<Key>,
    /// Room for a text that is put together from a record.
    scratch: Vec<u8>,
}

impl PbsExtractor {
    pub fn new(wanted: &Wanted) -> PbsExtractor {
        PbsExtractor { reader: Reader::new(wanted), scratch: Vec::new() }
    }
}

impl Extractor for PbsExtractor {
    fn push(&mut self, rows: &Rows<'_>, out: &mut Updates) {
        let PbsExtractor { reader, scratch } = self;
        let Some(lines) = Lines::of(rows.batch) else {
            return ByName::each(rows, |fields| _ = extract(&reader.record(fields), scratch, out));
        };
        for row in rows.selection.iter() {
            extract(&reader.record(&SplitLine::new(&lines, row, rows.arena)), scratch, out);
        }
    }
}

/// A line of text, whose pairs are all found in one pass.
struct SplitLine<'a> {
    lines: &'a Lines<'a>,
    row: usize,
    arena: &'a Arena,
    /// By key.
    values: [Option<&'a [u8]>; KEYS],
}

impl<'a> SplitLine<'a> {
    #[inline(always)]
    fn new(lines: &'a Lines<'a>, row: usize, arena: &'a Arena) -> SplitLine<'a> {
        static TABLE: FieldTable = {
            let (mut names, mut at) = ([""; KEYS], 0);
            while at < KEYS {
                names[at] = Key::ALL[at].0;
                at += 1;
            }
            FieldTable::new(&names)
        };
        let mut values = [None; KEYS];
        lines.each_pair(row, |key, value| {
            if let Some(index) = TABLE.find_key(name_key(key)) {
                values[index].get_or_insert(value);
            }
        });
        SplitLine { lines, row, arena, values }
    }
}

impl Fields<Key> for SplitLine<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: Key, _: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        const fn source(name: &str) -> Option<Result<LineField, Type>> {
            Some(match line_field(name.as_bytes()) {
                Some(field) => Ok(field),
                None => Err(Type::of(name.as_bytes())),
            })
        }
        const SOURCES: [Option<Result<LineField, Type>>; KEYS] = jobs::positions!(Key, source);
        take(&match SOURCES[key.index()]? {
            Ok(field) => self.lines.line_field(self.row, field, self.arena)?,
            Err(kind) => kind.decode(self.values[key.index()]?),
        })
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        self.lines.value(self.row, name, self.arena)
    }
}

#[inline(always)]
fn extract(
    record: &Record<'_, Key, impl Fields<Key>>,
    scratch: &mut Vec<u8>,
    out: &mut Updates,
) -> Option<()> {
    let time = record.number(Key::timestamp)?;
    out.last_time = Some(time);
    let event = Event::of_code(record.text(Key::record_code)?);
    let id = record.text(Key::job_id).and_then(id::parse).filter(|_| event != Event::Other);
    let event = if id.is_some() { event } else { Event::Other };
    let mut facts = record.facts();
    facts.set_text(Owner, record.text(Key::user));
    facts.set_text(Group, record.text(Key::group));
    let project = record.text(Key::project).filter(|&project| project != b"_pbs_project_default");
    facts.set_text(Project, project.or_else(|| record.text(Key::account)));
    facts.set_text(JobName, record.text(Key::jobname));
    facts.set_text(Queue, record.text(Key::queue));
    request(record, scratch, &mut facts);
    let exec_host = record.text(Key::exec_host);
    let moment = match event {
        Event::Queued => record.positive(Key::qtime),
        Event::Started => {
            placement(record, exec_host, &mut facts);
            facts.get(Start)
        }
        Event::Requeued | Event::Ended => {
            placement(record, exec_host, &mut facts);
            ending(record, &mut facts);
            facts.get(End)
        }
        Event::Deleted | Event::Aborted => {
            facts.set_text(Reason, record.text(Key::message));
            None
        }
        Event::Suspended | Event::Resumed | Event::Other => None,
    };
    if !facts.has(Cpus) && record.wanted.wants(set(&[Cpus])) {
        let of_nodes = record.text(Key::nodes).and_then(|nodes| resources::nodes_total(nodes, b"ppn=", 1.0));
        facts.set(Cpus, of_nodes.filter(|&cpus| cpus > 0.0).or_else(|| record.positive(Key::ncpus)));
    }
    let update = Update {
        event,
        was_placed: exec_host.is_some(),
        run_count: record.integer(Key::run_count).unwrap_or(0) as u8,
        server: record.text(Key::server).map_or(0, name_key) as u32,
        time,
        zone_error: moment.and_then(|moment| half_hours(time - moment)),
        created: record.integer(Key::ctime).and_then(|time| time.try_into().ok()).unwrap_or(0),
        facts: &[],
    };
    let kept = id.map_or(0, |_| record.wanted.facts | set(&[EXIT_STATUS, MEMORY_PER_CORE]));
    out.push(id.unwrap_or(JobId::UNKNOWN), |bytes| {
        update.write(&facts, kept, bytes);
        true
    });
    Some(())
}

/// The seconds as half hours, if they are so near a whole number of those as to be a difference of time zones.
#[inline]
fn half_hours(seconds: f64) -> Option<i8> {
    let count = (seconds / 1800.0 + 0.5_f64.copysign(seconds)) as i8;
    ((-52..=52).contains(&count) && (seconds - f64::from(count) * 1800.0).abs() <= 30.0).then_some(count)
}

#[inline(always)]
fn request<'a>(record: &Record<'_, Key, impl Fields<Key>>, scratch: &'a mut Vec<u8>, facts: &mut Facts<'a>) {
    facts.set(TimeLimit, record.amount(Key::walltime));
    if record.wanted.wants(set(&[Gpus])) {
        let of_nodes = || resources::nodes_total(record.text(Key::nodes)?, b"gpus=", 0.0);
        facts.set(Gpus, record.amount(Key::ngpus).or_else(of_nodes));
    }
    let Some(bytes) = record.positive(Key::mem) else {
        return facts.set(MEMORY_PER_CORE, record.positive(Key::pmem).map(|bytes| bytes / MIB));
    };
    facts.set(MemoryRequested, bytes / MIB);
    // `qsub` refuses `-l mem` beside `-l select`.
    let typed = match record.text(Key::select) {
        Some(select) => resources::memory_of_select(select, scratch),
        None => Some((1.0, &b"mem"[..])),
    };
    facts.set(Multiplier, typed.map(|(chunks, _)| chunks));
    facts.set_text(MemoryResource, typed.map(|(_, text)| text));
}

#[inline(always)]
fn placement<'a>(
    record: &Record<'_, Key, impl Fields<Key>>,
    exec_host: Option<&'a [u8]>,
    facts: &mut Facts<'a>,
) {
    let exec_vnode = record.text(Key::exec_vnode);
    facts.set(Start, record.positive(Key::start));
    facts.set_text(Host, exec_host.map(resources::first_host));
    if record.wanted.wants(set(&[Cpus])) {
        let cpus = (record.positive(Key::assigned_ncpus))
            .or_else(|| resources::vnode_cores(exec_vnode?).filter(|&cpus| cpus > 0.0))
            .or_else(|| resources::slots(exec_host?).filter(|&cpus| cpus > 0.0));
        facts.set(Cpus, cpus);
    }
    if record.wanted.wants(set(&[MemoryAllocated])) {
        let bytes = record.amount(Key::assigned_mem).or_else(|| resources::vnode_bytes(exec_vnode?));
        facts.set(MemoryAllocated, bytes.map(|bytes| bytes / MIB));
    }
}

#[inline(always)]
fn ending(record: &Record<'_, Key, impl Fields<Key>>, facts: &mut Facts<'_>) {
    facts.set(End, record.positive(Key::end));
    facts.set(Wall, record.number(Key::used_walltime));
    facts.set(Cpu, record.number(Key::used_cput));
    facts.set(MemoryUsed, record.amount(Key::used_mem).map(|bytes| bytes / MIB));
    let status = record.integer(Key::Exit_status);
    facts.set(EXIT_STATUS, status.map(|status| status as f64));
    // The negative codes differ between the two, and only OpenPBS writes `exec_vnode`.
    let is_torque = record.text(Key::exec_vnode).is_none();
    match (status, is_torque) {
        // The host could not start the job.
        (Some(-3..=-1), _) => facts.set(Fault, 1.0),
        (Some(-27), false) | (Some(-10), true) => {
            facts.set(OutOfMemory, 1.0);
            facts.set(Fault, 0.0);
        }
        // The job ran out of wall time, wherever it was.
        (Some(-29), false) | (Some(-11), true) => facts.set(Fault, 0.0),
        _ => {}
    }
}
