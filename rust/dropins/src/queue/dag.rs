//! Orders DAG nodes under their DAGMan job.

use hashbrown::{HashMap, HashSet};

use super::gather::Entry;

/// For each job, the position of its DAGMan job. That comes earlier, so there are no cycles.
fn parents(entries: &[Entry]) -> Vec<Option<usize>> {
    let mut firsts = HashMap::new();
    let parent = |(at, entry): (usize, &Entry)| {
        let parent = entry.dag.and_then(|cluster| firsts.get(&cluster).copied());
        if entry.id.proc == 0 {
            firsts.insert(entry.id.cluster, at);
        }
        parent
    };
    entries.iter().enumerate().map(parent).collect()
}

/// For each job that is moved under a DAGMan job, that job's position. As in `condor_q`, only a DAG's first
/// node and the first job of each cluster are moved. The others stay after the job before them.
pub fn branches(entries: &[Entry]) -> Vec<Option<usize>> {
    let mut with_nodes = HashSet::new();
    let branch = |(at, parent): (usize, Option<usize>)| {
        parent.filter(|&parent| {
            with_nodes.insert(parent) || entries[at - 1].id.cluster != entries[at].id.cluster
        })
    };
    parents(entries).into_iter().enumerate().map(branch).collect()
}

/// Sets each job's depth, and moves the jobs that [`branches`] picks under their DAGMan job.
pub fn nest(entries: &mut Vec<Entry>) {
    for (at, parent) in parents(entries).into_iter().enumerate() {
        entries[at].depth = parent.map_or(0, |parent| entries[parent].depth + 1);
    }
    let mut children: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut pending = Vec::new();
    for (at, parent) in branches(entries).into_iter().enumerate() {
        match parent {
            Some(parent) => children.entry(parent).or_default().push(at),
            None => pending.push(at),
        }
    }
    pending.reverse();
    let mut nested = Vec::with_capacity(entries.len());
    while let Some(at) = pending.pop() {
        nested.push(entries[at]);
        pending.extend(children.get(&at).into_iter().flatten().rev());
    }
    *entries = nested;
}
