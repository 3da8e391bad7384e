//! The nodes of a DAG under the job that runs it.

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

/// For each job that heads a branch, the position of its DAGMan job. As in `condor_q`, a job that follows
/// another of its cluster stays with that one, unless it is the first that its DAG has.
pub fn branches(entries: &[Entry]) -> Vec<Option<usize>> {
    let mut with_nodes = HashSet::new();
    let branch = |(at, parent): (usize, Option<usize>)| {
        parent.filter(|&parent| {
            with_nodes.insert(parent) || entries[at - 1].id.cluster != entries[at].id.cluster
        })
    };
    parents(entries).into_iter().enumerate().map(branch).collect()
}

/// Moves the head of each branch under its DAGMan job.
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
