//! What one record says about its job.

use classad::name_key;
use jobs::facts::Fact::*;
use jobs::facts::{Facts, set};
use jobs::{ByName, Extractor, Fields, JobId, Reader, Record, Updates, Wanted};
use record::Rows;

use super::keys::{Key, KeyFilter, SplitLine};
use super::update::{Event, Update};
use super::{EXIT_STATUS, MEMORY_PER_CORE, id, resources};
use crate::accounting::{Lines, Splitter};

const MIB: f64 = 1_048_576.0;

pub struct PbsExtractor {
    reader: Reader<Key>,
    wanted_keys: KeyFilter,
    splitter: Splitter,
    /// Room for a text that is put together from a record.
    scratch: Vec<u8>,
}

impl PbsExtractor {
    pub fn new(wanted: &Wanted) -> PbsExtractor {
        let wanted_keys = KeyFilter::new(&Reader::<Key>::new(wanted).into_names());
        PbsExtractor {
            reader: Reader::new(wanted),
            wanted_keys,
            splitter: Splitter::default(),
            scratch: Vec::new(),
        }
    }
}

impl Extractor for PbsExtractor {
    fn push(&mut self, rows: &Rows<'_>, out: &mut Updates) {
        let PbsExtractor { reader, wanted_keys, splitter, scratch } = self;
        let Some(lines) = Lines::of(rows.batch) else {
            return ByName::each(rows, |fields| _ = extract(&reader.record(fields), scratch, out));
        };
        for row in rows.selection.iter() {
            let (text, pairs) = (lines.split(row, splitter), &splitter.pairs[..]);
            let places = wanted_keys.places(text, pairs);
            let line = SplitLine { lines: &lines, row, arena: rows.arena, text, pairs, places };
            extract(&reader.record(&line), scratch, out);
        }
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
    let kept = id.map_or(0, |_| record.wanted.facts | set(&[EXIT_STATUS, MEMORY_PER_CORE, TimeLimit]));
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
