//! The default view: a line for each DAG, for each batch name of an owner, and for each remaining cluster.

use std::io::Write;

use hashbrown::HashMap;
use jiff::tz::TimeZone;

use super::gather::{Entry, Jobs};
use super::state::{JobId, State};
use super::text::{cut_line, write_label};
use super::{Options, dag};
use crate::text::fitted;
use crate::time::date;
use crate::{Record, name};

/// The size and progress of a job's cluster or DAG, as its ad records them.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// It has a batch name, which other clusters may share.
    is_named: bool,
    submitted: Option<i64>,
    total: i64,
    nodes_done: i64,
    /// How many jobs a late-materializing cluster has had so far.
    materialized: Option<i64>,
}

impl Progress {
    /// Also appends the name of the job's batch.
    pub fn of(job: Record<'_>, name: &mut Vec<u8>) -> Progress {
        match job.batch_name() {
            Some(batch) => name.extend_from_slice(batch),
            None => _ = write!(name, "ID: {}", JobId::of(job).cluster),
        }
        Progress {
            is_named: job.string(name!("JobBatchName")).is_some(),
            submitted: job.int(name!("QDate")),
            total: job
                .int(name!("DAG_NodesTotal"))
                .or_else(|| job.int(name!("TotalSubmitProcs")))
                .unwrap_or(0),
            nodes_done: job.int(name!("DAG_NodesDone")).unwrap_or(0),
            materialized: job.int(name!("JobMaterializeNextProcId")).filter(|&next| next >= 0),
        }
    }
}

const HEADINGS: [&str; 5] = ["  DONE", "  RUN ", "  IDLE", "  HOLD", " TOTAL"];
const DONE: usize = 0;
const RUN: usize = 1;
const IDLE: usize = 2;
const HOLD: usize = 3;
const TOTAL: usize = 4;

#[derive(Default)]
struct Batch {
    /// The index of the job that supplies the batch's owner, name and date.
    first: usize,
    counts: [i64; HEADINGS.len()],
    /// One of its clusters does not say how large it was.
    size_unknown: bool,
    ids: Option<(JobId, JobId)>,
}

impl Batch {
    /// Counts `members`, which are the jobs of `cluster` that belong to this batch. The others belong to a
    /// DAG.
    fn add(&mut self, members: &[Entry], cluster: &[Entry], partial: bool) {
        let first = &members[0];
        let is_job = |job: &&Entry| job.id.proc >= 0;
        for job in members.iter().skip(first.is_scheduler.into()).filter(is_job) {
            match job.state {
                Some(State::Running) => self.counts[RUN] += 1,
                Some(State::Idle | State::Suspended) => self.counts[IDLE] += 1,
                Some(State::Held) => self.counts[HOLD] += 1,
                _ => {}
            }
            if !first.is_scheduler {
                let (low, high) = self.ids.unwrap_or((job.id, job.id));
                self.ids = Some((low.min(job.id), high.max(job.id)));
            }
        }
        let total = first.progress.total;
        let done = if first.is_scheduler {
            first.progress.nodes_done
        } else if first.dag.is_some() {
            return;
        } else {
            self.size_unknown |= total == 0;
            let made = cluster.iter().rev().find_map(|job| job.progress.materialized).unwrap_or(total);
            if partial { 0 } else { made.saturating_sub(cluster.iter().filter(is_job).count() as i64) }
        };
        self.counts[DONE] = self.counts[DONE].saturating_add(done);
        self.counts[TOTAL] = self.counts[TOTAL].saturating_add(total);
    }

    fn count(&self, column: usize) -> Option<i64> {
        let is_unknown = self.size_unknown && matches!(column, DONE | TOTAL);
        Some(self.counts[column]).filter(|&count| count > 0 && !is_unknown)
    }

    fn ids(&self) -> String {
        match self.ids.unwrap_or_default() {
            (low, high) if low == high => low.to_string(),
            (low, high) if low.cluster == high.cluster => format!("{low}-{}", high.proc),
            (low, high) => format!("{low} ... {high}"),
        }
    }
}

fn group(jobs: &Jobs, partial: bool) -> Vec<Batch> {
    let branches = dag::branches(&jobs.entries);
    let (mut batches, mut named) = (Vec::<Batch>::new(), HashMap::new());
    let mut batch_of: Vec<usize> = Vec::with_capacity(branches.len());
    for cluster in jobs.entries.chunk_by(|a, b| a.id.cluster == b.id.cluster) {
        for part in branches[batch_of.len()..][..cluster.len()].chunk_by(|_, next| next.is_none()) {
            let (at, new) = (batch_of.len(), batches.len());
            let members @ [first, ..] = &jobs.entries[at..][..part.len()] else { continue };
            let batch = match part[0] {
                Some(parent) => batch_of[parent],
                None if first.dag.is_none() && first.progress.is_named => {
                    let earlier = *named.entry((jobs.label(at), jobs.text(at))).or_insert(new);
                    if first.is_scheduler { new } else { earlier }
                }
                None => new,
            };
            if batch == new {
                batches.push(Batch { first: at, ..Batch::default() });
            }
            batches[batch].add(members, cluster, partial);
            batch_of.resize(at + members.len(), batch);
        }
    }
    batches
}

pub fn write(jobs: &Jobs, options: &Options, zone: &TimeZone, out: &mut Vec<u8>) {
    let batches = group(jobs, options.partial);
    let [owner, name] = text_widths(jobs, &batches, options.width);
    let widest = |column| batches.iter().filter_map(|batch| batch.count(column)).max();
    let shown =
        (0..HEADINGS.len()).filter(|&column| column != HOLD || batches.is_empty() || widest(HOLD).is_some());
    let width = |column: usize| widest(column).unwrap_or(0).to_string().len().max(HEADINGS[column].len());
    let counts: Vec<_> = shown.map(|column| (column, width(column))).collect();

    let start = out.len();
    fitted(b"OWNER", owner + 1, out);
    fitted(b"BATCH_NAME", name, out);
    out.extend_from_slice(b"    SUBMITTED");
    counts.iter().for_each(|&(column, width)| _ = write!(out, " {:width$}", HEADINGS[column]));
    out.extend_from_slice(b" JOB_IDS\n");
    cut_line(start, options.width, out);
    for batch in &batches {
        let start = out.len();
        write_label(jobs.label(batch.first), owner, out);
        out.push(b' ');
        fitted(jobs.text(batch.first), name, out);
        out.extend_from_slice(b"  ");
        out.extend(jobs.entries[batch.first].progress.submitted.map_or([b' '; 11], |time| date(time, zone)));
        for &(column, width) in &counts {
            _ = match batch.count(column) {
                Some(count) => write!(out, " {count:>width$}"),
                None => write!(out, " {:>width$}", "_"),
            };
        }
        _ = writeln!(out, " {}", batch.ids());
        cut_line(start, options.width, out);
    }
}

/// The minimum widths of the owner, the batch name and the ids.
const LEAST: [i64; 3] = [8, 10, 9];
const OTHER_COLUMNS: i64 = 50;

/// The widths of the owner and the batch name.
fn text_widths(jobs: &Jobs, batches: &[Batch], screen: Option<usize>) -> [usize; 2] {
    if batches.is_empty() {
        return ["OWNER".len(), 12];
    }
    let label_len = |at: usize| jobs.label(at).map_or(0, <[u8]>::len);
    let widest = |len: &dyn Fn(&Batch) -> usize| batches.iter().map(len).fold(0, usize::max) as i64;
    let mut owner = widest(&|batch| label_len(batch.first));
    let mut name = widest(&|batch| jobs.text(batch.first).len());
    if let Some(screen) = screen {
        [owner, name] =
            squeezed([owner, name, widest(&|batch| batch.ids().len())], screen as i64 - OTHER_COLUMNS);
    }
    let holds_every_owner =
        owner >= (0..jobs.entries.len()).map(label_len).fold("OWNER".len(), usize::max) as i64;
    [if holds_every_owner { owner } else { owner.max(LEAST[0]) }, name.max(LEAST[1])]
        .map(|width| width as usize)
}

/// Fits the three columns into `room`. Each gets a third of the room beyond the minimums, and what one does
/// not need goes to the others.
fn squeezed([owner, name, mut ids]: [i64; 3], room: i64) -> [i64; 2] {
    if owner + name + ids <= room {
        return [owner, name];
    }
    let third = (room - LEAST.iter().sum::<i64>()) / 3;
    let [mut for_owner, mut for_name, for_ids] = LEAST.map(|least| least + third);
    let shortfall = owner + name - for_owner - for_name;
    if shortfall > 7 && third < ids.min(10) {
        ids /= 2;
    }
    let unused = (for_ids - ids).max(0);
    (for_owner, for_name) = (for_owner + unused / 2, for_name + unused - unused / 2);
    [owner.min(for_owner + (for_name - name).max(0)), name.min(for_name + (for_owner - owner).max(0))]
}
