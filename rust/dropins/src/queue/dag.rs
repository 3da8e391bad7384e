//! The nodes of a DAG under the job that runs it.

use hashbrown::HashMap;

use super::gather::Entry;

/// For each job, the position of its DAGMan job. That comes earlier, so there are no cycles.
pub fn parents(entries: &[Entry]) -> Vec<Option<usize>> {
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

/// Moves each node under its DAGMan job. As in `condor_q`, only the first job of a node's cluster moves.
pub fn nest(entries: &mut Vec<Entry>) {
    let mut children: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut pending = Vec::new();
    for (at, parent) in parents(entries).into_iter().enumerate() {
        entries[at].depth = parent.map_or(0, |parent| entries[parent].depth + 1);
        match parent.filter(|_| entries[at - 1].id.cluster != entries[at].id.cluster) {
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
