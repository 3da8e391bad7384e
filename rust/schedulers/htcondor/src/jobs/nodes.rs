//! Makes a row for each DAG node from its jobs, and from what DAGMan logs of its scripts.

use std::num::NonZero;
use std::path::Path;

use bumpalo::Bump;
use hashbrown::HashMap;
use jobs::facts::Fact::*;
use jobs::facts::{DESCRIPTION, EXIT, Facts, State, set};
use jobs::{JobId, JobRows};

use super::builder::Builder;
use super::finished::AllFragments;
use super::partition::{Fragments, JobFragment, node_hash};
use super::state::{File, without_rotation};
use super::update::{Update, UpdateKind};

/// One of a node's jobs, or an event of the node itself, which has cluster 0.
struct Entry<'a> {
    id: JobId,
    is_post_script: bool,
    facts: Facts<'a>,
}

/// A DAG is known by its DAGMan job, or else by its log.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DagKey<'a> {
    Job(&'a [u8]),
    Log(&'a str),
}

/// Adds the rows of the nodes whose names have a hash that `is_wanted`, in the order in which they first appear.
pub fn rows<'a>(all: &'a AllFragments, is_wanted: impl Fn(NonZero<u16>) -> bool, rows: &mut JobRows<'a, '_>) {
    let mut firsts = Vec::new();
    for partition in &all.partitions {
        let has_node = |first: &&JobFragment| {
            first.is_first
                && partition.with_same_id(first).any(|fragment| fragment.node.is_some_and(&is_wanted))
        };
        firsts.extend(partition.list.iter().filter(has_node).map(|first| (partition, first)));
    }
    firsts.sort_by_key(|(_, first)| first.number);

    let (dags, mut builder) = (dags_of_logs(all), Builder::new(all, rows.wanted.facts, rows.bump));
    let (mut places, mut nodes) = (HashMap::new(), Vec::<(DagKey<'a>, Vec<Entry<'a>>)>::new());
    for (partition, first) in firsts {
        let is_post_script = Update::first(partition.updates_of(first)).kind == UpdateKind::PostScript;
        builder.each_job(partition, first, |job, log| {
            let Some(name) = job.facts.text(Node).filter(|name| is_wanted(node_hash(name))) else { return };
            rows.add_up(&mut job.facts, &mut job.runs);
            let of_log = |log: &'a File| {
                dags.get(&log.log)
                    .copied()
                    .flatten()
                    .map_or(DagKey::Log(without_rotation(&log.path)), DagKey::Job)
            };
            let dag = job.facts.text(Dag).map(DagKey::Job).or(log.map(of_log)).unwrap_or(DagKey::Log(""));
            let place = *places.entry((dag, name)).or_insert(nodes.len());
            if place == nodes.len() {
                nodes.push((dag, Vec::with_capacity(1)));
            }
            nodes[place].1.push(Entry { id: first.id, is_post_script, facts: job.facts.clone() });
        });
    }
    nodes.iter_mut().for_each(|(dag, entries)| node_rows(*dag, entries, rows));
}

/// The DAGMan job of each log whose jobs name one, there or in their ads. It is `None` if they name several.
fn dags_of_logs(all: &AllFragments) -> HashMap<u64, Option<&[u8]>> {
    let mut dags = HashMap::new();
    for partition in &all.partitions {
        for first in partition.list.iter().filter(|first| first.is_first) {
            let fragments = partition.with_same_id(first).take(64).filter(|fragment| fragment.node.is_some());
            for log in fragments
                .clone()
                .filter(|log| Update::first(partition.updates_of(log)).kind == UpdateKind::Submit)
            {
                let mut same_node = fragments.clone().filter(|fragment| fragment.node == log.node);
                if let Some(dag) = same_node.find_map(|fragment| dag_of(partition, fragment)) {
                    let known = dags.entry(all.files[log.file as usize].log).or_insert(Some(dag));
                    *known = known.filter(|&known| known == dag);
                }
            }
        }
    }
    dags
}

fn dag_of<'a>(partition: &'a Fragments, fragment: &JobFragment) -> Option<&'a [u8]> {
    let facts = Update::first(partition.updates_of(fragment)).facts;
    Facts::packed_has(facts, Dag).then(|| Facts::of(facts).text(Dag))?
}

/// One name in one DAG is one node. A log may hold several DAGs, though, and a node that succeeded is never tried again.
fn node_rows<'a>(dag: DagKey<'a>, entries: &mut [Entry<'a>], rows: &mut JobRows<'a, '_>) {
    let time = |entry: &Entry<'_>| entry.facts.get(Submit).or(entry.facts.get(End)).map(|time| time as i64);
    // In one second, a node that submits nothing can end, its POST script run, and the next try be submitted.
    entries.sort_by_key(|entry| (time(entry), entry.id.job() > 0, entry.is_post_script, entry.id));
    let (mut node, mut id) = (Facts::default(), JobId::UNKNOWN);
    let is_same_try = |a: &Entry<'_>, b: &Entry<'_>| a.id.job() > 0 && a.id.job() == b.id.job();
    for entries in entries.chunk_by(is_same_try) {
        if entries[0].is_post_script {
            add_post_script(&entries[0].facts, &mut node, rows.bump);
            continue;
        }
        if node.status == Some(State::Succeeded) && matches!(dag, DagKey::Log(_)) && entries[0].id.job() > 0 {
            finish(dag, id, &mut std::mem::take(&mut node), rows);
        }
        id = add_try(entries, &mut node, rows.bump);
    }
    finish(dag, id, &mut node, rows);
}

/// Counts one cluster, or a skip, as the node's latest try. Returns the job that decides its status.
fn add_try<'a>(jobs: &[Entry<'a>], node: &mut Facts<'a>, bump: &'a Bump) -> JobId {
    // When one job fails, DAGMan removes the others.
    const WORST_FIRST: [State; 6] =
        [State::Failed, State::Removed, State::Held, State::Running, State::Suspended, State::Idle];
    let rank = |job: &&Entry<'_>| match job.facts.status {
        Some(State::Succeeded) => WORST_FIRST.len() + 1,
        status => WORST_FIRST.iter().position(|&state| Some(state) == status).unwrap_or(WORST_FIRST.len()),
    };
    let worst = jobs.iter().min_by_key(rank).unwrap_or(&jobs[0]);
    node.forget(EXIT | set(&[End, Reason]));
    node.update(&worst.facts, DESCRIPTION | set(&[Queue, Host, Reason]), bump);
    node.status =
        worst.facts.status.map(|status| if status == State::Removed { State::Failed } else { status });
    node.set(End, jobs.iter().try_fold(0.0, |latest: f64, job| Some(latest.max(job.facts.get(End)?))));
    if worst.id.job() == 0 {
        return JobId::UNKNOWN;
    }
    node.copy(&worst.facts, EXIT);
    node.set(Run, node.get(Run).unwrap_or(0.0) + 1.0);
    for job in jobs {
        node.combine(&job.facts, set(&[Wall, Cpu]), |total, more| total + more);
        node.combine(&job.facts, set(&[Start]), f64::min);
    }
    worst.id
}

/// The script's exit decides, whatever the job's was.
fn add_post_script<'a>(script: &Facts<'a>, node: &mut Facts<'a>, bump: &'a Bump) {
    node.status = script.status;
    node.copy(script, set(&[Node, End]));
    node.forget(set(&[Reason]));
    let reason = match (script.get(ExitCode), script.get(Signal)) {
        (Some(code), _) if code != 0.0 => bumpalo::format!(in bump, "POST script exited with {}", code),
        (_, Some(signal)) => bumpalo::format!(in bump, "POST script was killed by signal {}", signal),
        _ => return,
    };
    node.set_text(Reason, Some(reason.into_bump_str().as_bytes()));
}

fn finish<'a>(dag: DagKey<'a>, id: JobId, node: &mut Facts<'a>, rows: &mut JobRows<'a, '_>) {
    let name = match dag {
        DagKey::Job(id) => Some(id),
        DagKey::Log(path) => Path::new(path).file_name().map(|name| name.as_encoded_bytes()),
    };
    node.set_text(Dag, name);
    node.set(Run, node.get(Run).unwrap_or(0.0));
    rows.node(id, node);
}
