//! What a row of a dump, or a record of the completion log, says about its run.

use std::sync::Arc;

use bumpalo::Bump;
use classad::{Arena, name_key};
use jiff::tz::TimeZone;
use jobs::facts::Fact::*;
use jobs::facts::{self, Facts, set};
use jobs::{ByName, Extractor, Fields, JobId, Reader, Record, Updates, Wanted};
use record::Rows;

use super::keys::{ByPosition, Key, Positions};
use super::resources;
use super::update::{CUT_LIST, FROM_LOG, Head, ONLY_STEPS, Steps, Update};
use crate::jobcomp::JOBCOMP;
use crate::sacct::{self, Header};
use crate::values::id::{self, Id};
use crate::values::state::State;
use crate::values::{clock, number};

/// Times that disagree by this many seconds may lie in the hour that repeats when clocks go back.
const HALF_HOUR: f64 = 1800.0;

pub struct SlurmExtractor {
    reader: Reader<Key>,
    /// The last header, and where the keys are under it.
    positions: Option<(Arc<Header>, Positions)>,
}

impl SlurmExtractor {
    pub fn new(wanted: &Wanted) -> SlurmExtractor {
        SlurmExtractor { reader: Reader::new(wanted), positions: None }
    }
}

impl Extractor for SlurmExtractor {
    fn push(&mut self, rows: &Rows<'_>, out: &mut Updates) {
        let (reader, arena) = (&mut self.reader, rows.arena);
        let Some(batch) = sacct::Rows::of(rows.batch) else {
            return match rows.origin.kind == JOBCOMP {
                true => ByName::each(rows, |fields| from_log(&reader.record(fields), fields.arena, out)),
                false => ByName::each(rows, |fields| from_dump(&reader.record(fields), fields.arena, out)),
            };
        };
        let header = batch.header();
        self.positions.take_if(|(known, _)| !Arc::ptr_eq(known, header));
        let (_, positions) = self.positions.get_or_insert_with(|| (header.clone(), Positions::new(header)));
        for row in rows.selection.iter() {
            from_dump(&reader.record(&ByPosition { row: batch.row(row), positions, arena }), arena, out);
        }
    }
}

#[inline(always)]
fn from_dump<'r>(row: &Record<'r, Key, impl Fields<Key>>, arena: &'r Arena, out: &mut Updates) {
    let wants_steps = row.wanted.wants(set(&[MemoryUsed]));
    let id = match row.text(Key::JobID).or_else(|| row.text(Key::JobIDRaw)) {
        Some(text) => id::parse(text).unwrap_or(Id::Job(JobId::UNKNOWN)),
        None => without_id(row),
    };
    if let Id::Step(id, name) = id {
        if wants_steps {
            add_step(id, resources::of_step(row, name.first().is_none_or(u8::is_ascii_digit)), out);
        }
        return;
    }
    let written = row.text(Key::State);
    let state = written.map_or(State::Unknown, State::of);
    if state == State::Revoked {
        return;
    }
    let mut run = row.facts();
    run.set_text(Owner, row.text(Key::User));
    run.set_text(Group, row.text(Key::Group));
    run.set_text(JobName, row.text(Key::JobName));
    run.set(Submit, row.positive(Key::Submit));
    run.set(Start, row.positive(Key::Start));
    run.set(End, row.positive(Key::End));
    run.set(Wall, row.amount(Key::ElapsedRaw).or_else(|| row.amount(Key::Elapsed)));
    // It is 0 when steps were left out of the dump, and lacks the steps that are still running.
    let parts = || Some(row.amount(Key::UserCPU)? + row.amount(Key::SystemCPU)?);
    run.set(Cpu, row.amount(Key::TotalCPU).or_else(parts).filter(|&cpu| cpu > 0.0 && !state.is_under_way()));
    let head = complete(row, state, written, 0, arena, &mut run);
    if state == State::Pending
        && let Some(reason) = row.text(Key::Reason).filter(|reason| reason.starts_with(b"JobHeld"))
    {
        run.set_text(Reason, Some(reason));
        run.status = Some(facts::State::Held);
    }
    let steps = wants_steps.then(Steps::default);
    match id {
        Id::Job(id) | Id::Step(id, _) => push(id, head, steps, &run, row.wanted, out),
        Id::Tasks(array, list) => {
            let head = Head { flags: if list.is_cut { CUT_LIST } else { 0 }, ..head };
            for id in list.indexes().filter_map(|index| id::task(array, index)) {
                push(id, head, None, &run, row.wanted, out);
            }
        }
    }
}

/// In a dump that has no ids, a step is known by what it lacks or by its name.
#[cold]
fn without_id<'r>(row: &Record<'r, Key, impl Fields<Key>>) -> Id<'r> {
    let is_empty = |key| row.name(key).and_then(|name| row.fields.own(name)?.as_str()) == Some(b"");
    match row.text(Key::JobName) {
        Some(name @ (b"batch" | b"extern")) if row.text(Key::User).is_none() => {
            Id::Step(JobId::UNKNOWN, name)
        }
        _ if is_empty(Key::User) || is_empty(Key::Partition) => Id::Step(JobId::UNKNOWN, b""),
        _ => Id::Job(JobId::UNKNOWN),
    }
}

fn from_log<'r>(row: &Record<'r, Key, impl Fields<Key>>, arena: &'r Arena, out: &mut Updates) {
    let task = || id::task(row.integer(Key::ArrayJobId)?, row.integer(Key::ArrayTaskId)?);
    let part = |job, offset| id::part(row.integer(job)?, row.integer(offset)?);
    // Parts were called packs before Slurm 20.02, and those keys are not known to hold numbers.
    let number = |key| number::digits(row.text(key)?);
    let pack = || id::part(number(Key::PackJobId)?, number(Key::PackJobOffset)?);
    let plain = || JobId::new(number(Key::JobID)?, 0);
    let id = task().or_else(|| part(Key::HetJobId, Key::HetJobOffset)).or_else(pack).or_else(plain);

    let written = row.text(Key::JobState);
    let state = match written.map_or(State::Unknown, State::of) {
        State::Revoked => return,
        // The job is pending again.
        State::Pending => State::Requeued,
        state => state,
    };
    let without_number = |text: &'r [u8]| &text[..memchr::memrchr(b'(', text).unwrap_or(text.len())];
    let mut run = row.facts();
    run.set_text(Owner, row.text(Key::UserId).map(without_number));
    run.set_text(Group, row.text(Key::GroupId).map(without_number));
    run.set_text(JobName, row.text(Key::Name));
    run.set(Submit, row.positive(Key::SubmitTime));
    run.set(Start, row.positive(Key::StartTime));
    run.set(End, row.positive(Key::EndTime));
    let head = complete(row, state, written, FROM_LOG, arena, &mut run);
    push(id.unwrap_or(JobId::UNKNOWN), head, None, &run, row.wanted, out);
}

/// Adds the facts that both formats give alike. `written` is the state as the record has it.
#[inline(always)]
fn complete<'r>(
    row: &Record<'r, Key, impl Fields<Key>>,
    state: State,
    written: Option<&'r [u8]>,
    flags: u8,
    arena: &'r Arena,
    run: &mut Facts<'r>,
) -> Head {
    run.set_text(Project, row.text(Key::Account).filter(|&account| account != b"(null)"));
    run.set_text(Queue, row.text(Key::Partition));
    resources::of_run(row, flags & FROM_LOG != 0, run);
    settle_times(run, arena.zone());
    if !run.has(Wall) {
        run.set(Wall, run.get(End).zip(run.get(Start)).map(|(end, start)| end - start));
    }
    let nodes = row.text(Key::NodeList);
    if has_started(state, nodes, run) {
        run.set(Starts, 1.0);
        if row.wanted.wants(set(&[Host])) {
            run.set_text(Host, nodes.map(|nodes| first_host(nodes, arena.bump())));
        }
    } else {
        run.forget(set(&[Start, Wall, Cpu, MemoryAllocated]));
        run.set(Starts, 0.0);
    }
    if state.is_under_way() || state == State::Pending {
        // With `--truncate`, a job that has not ended shows the end of the window.
        run.forget(set(&[End]));
    } else if state != State::Completed {
        run.set_text(Reason, written);
    }
    match state.is_exit().then(|| row.text(Key::ExitCode).and_then(number::exit_code)).flatten() {
        Some((code, 0)) => run.set(ExitCode, code as f64),
        Some((_, signal)) => run.set(Signal, signal as f64),
        None => {}
    }
    let hash = |text: Option<&[u8]>| text.map_or(0, |text| name_key(text) as u32 | 1);
    Head { state, flags, cluster: hash(row.text(Key::Cluster)), owner: hash(run.text(Owner)) }
}

/// A job that was cancelled in the queue may have a start equal to its end.
#[inline(always)]
fn has_started(state: State, nodes: Option<&[u8]>, run: &Facts<'_>) -> bool {
    match (state, nodes, run.get(Wall)) {
        (State::Pending, ..) | (_, Some(b"None assigned" | b"(null)"), _) => false,
        (_, Some(_), _) => true,
        _ if state.is_exit() || state.is_under_way() => true,
        (State::Cancelled, _, Some(wall)) => wall > 0.0,
        (State::Cancelled, _, None) | (_, _, Some(0.0)) => run.has(Start),
        _ => true,
    }
}

/// Moves a start or an end into the second of two hours that a clock shows alike, if the other times call for it.
#[inline(always)]
fn settle_times(run: &mut Facts<'_>, zone: &TimeZone) {
    let Some(start) = run.get(Start) else { return };
    let slack = run.get(End).map_or(0.0, |end| end - start - run.get(Wall).unwrap_or(0.0));
    let is_early = run.get(Submit).is_some_and(|submit| start < submit);
    if is_early || slack < 0.0 || (slack > HALF_HOUR && run.has(Wall)) {
        move_to_second_hour(run, is_early, slack, zone);
    }
}

#[cold]
fn move_to_second_hour(run: &mut Facts<'_>, is_early: bool, slack: f64, zone: &TimeZone) {
    let later = |time: Option<f64>| clock::repeated(time?, zone);
    if is_early || slack > HALF_HOUR {
        let end = later(run.get(End)).or(run.get(End));
        run.set(Start, later(run.get(Start)).filter(|&start| end.is_none_or(|end| start <= end)));
    }
    let least = run.get(Wall).map_or(0.0, |wall| (wall - HALF_HOUR).max(0.0));
    if run.get(End) < run.get(Start).map(|start| start + least) {
        run.set(End, later(run.get(End)));
    }
}

/// The first name in a list such as `n[07,11-12],gpu1` or `rack[1-2]n[3-4]`.
fn first_host<'a>(nodes: &'a [u8], bump: &'a Bump) -> &'a [u8] {
    let plain = nodes.iter().position(|byte| matches!(byte, b',' | b'[')).unwrap_or(nodes.len());
    if nodes.get(plain) != Some(&b'[') {
        return &nodes[..plain];
    }
    let (mut host, mut in_brackets, mut is_first) =
        (bumpalo::collections::Vec::with_capacity_in(32, bump), false, true);
    for &byte in nodes {
        match byte {
            b'[' | b']' => (in_brackets, is_first) = (byte == b'[', true),
            b',' if !in_brackets => break,
            b',' | b'-' if in_brackets => is_first = false,
            _ if is_first => host.push(byte),
            _ => {}
        }
    }
    host.into_bump_slice()
}

#[inline(always)]
fn push(id: JobId, head: Head, steps: Option<Steps>, run: &Facts<'_>, wanted: &Wanted, out: &mut Updates) {
    out.push(
        id,
        #[inline(always)]
        |bytes| {
            Update::write(head, steps, run, wanted.facts, bytes);
            true
        },
    );
}

/// Steps follow their allocation, so they need an update of their own only at the start of a stretch.
#[inline]
fn add_step(id: JobId, step: Steps, out: &mut Updates) {
    let last = out.len().checked_sub(1).filter(|&last| out.id(last) == id);
    if !last.is_some_and(|last| Update::add_step(out.get_mut(last), step)) {
        let head = Head { state: State::Unknown, flags: ONLY_STEPS, cluster: 0, owner: 0 };
        out.push(id, |bytes| {
            Update::write(head, Some(step), &Facts::default(), 0, bytes);
            true
        });
    }
}
