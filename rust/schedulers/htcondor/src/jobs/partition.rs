//! Gathers updates into fragments. A fragment is one file's events of one job, from its submission to its end, or
//! one ad.

use std::num::NonZero;
use std::ops::Range;

use bumpalo::Bump;
use hashbrown::HashMap;
use jobs::JobId;
use jobs::facts::{EVERYTHING, Fact, Facts};

use super::replay::absorb;
use super::update::{Update, UpdateKind};

pub struct JobFragment {
    pub id: JobId,
    /// The number of its first update, among all the updates of the input.
    pub number: u64,
    pub updates: Range<usize>,
    pub file: u32,
    /// The next fragment with this id.
    pub next: Option<NonZero<u32>>,
    /// No earlier fragment has this id.
    pub is_first: bool,
    /// A hash of the name of the job's DAG node.
    pub node: Option<NonZero<u16>>,
}

#[derive(Default)]
pub struct Fragments {
    /// In the order in which they begin in the input.
    pub list: Vec<JobFragment>,
    pub updates: Vec<u8>,
}

/// Gathers the fragments of some of the job ids.
#[derive(Default)]
pub struct JobPartition {
    pub fragments: Fragments,
    /// That of the latest update.
    file: u32,
    /// The jobs that this file has not seen end yet.
    open: HashMap<JobId, OpenFragment>,
    spare: Vec<Vec<u8>>,
    scratch: Vec<u8>,
    bump: Bump,
}

struct OpenFragment {
    index: usize,
    updates: Vec<u8>,
    /// Where the last update starts, if the next can be merged into it.
    mergeable: Option<usize>,
    shows_job: bool,
}

impl JobPartition {
    /// Takes the bytes of an update. Updates come in the order of their numbers.
    #[inline]
    pub fn add(&mut self, id: JobId, file: u32, number: u64, written: &[u8]) {
        if file != self.file {
            self.close_file();
            self.file = file;
        }
        let update = Update::first(written);
        match update.kind {
            UpdateKind::FactoryBegin | UpdateKind::FactoryEnd => return,
            UpdateKind::Submit => self.close_job(id),
            kind if kind.is_ad() => {
                let index = self.fragments.begin(id, file, number, &update);
                return self.fragments.store(index, written);
            }
            _ => {}
        }
        let open = self.open.entry(id).or_insert_with(|| OpenFragment {
            index: self.fragments.begin(id, file, number, &update),
            updates: self.spare.pop().unwrap_or_default(),
            mergeable: None,
            shows_job: false,
        });
        let can_merge = update.kind.can_merge();
        if can_merge && update.facts.is_empty() && open.shows_job {
            return;
        }
        open.shows_job |= update.kind != UpdateKind::Information;
        if let Some(start) = open.mergeable.filter(|_| can_merge) {
            self.scratch.clear();
            merge(Update::first(&open.updates[start..]), update, &mut self.scratch, &self.bump);
            open.updates.truncate(start);
            open.updates.extend_from_slice(&self.scratch);
            return self.bump.reset();
        }
        open.mergeable = can_merge.then_some(open.updates.len());
        open.updates.extend_from_slice(written);
        if update.kind.ends_job() {
            self.close_job(id);
        }
    }

    #[inline]
    fn close_job(&mut self, id: JobId) {
        if let Some(OpenFragment { index, mut updates, .. }) = self.open.remove(&id) {
            self.fragments.store(index, &updates);
            updates.clear();
            self.spare.push(updates);
        }
    }

    fn close_file(&mut self) {
        if !self.open.is_empty() {
            self.open.drain().for_each(|(_, open)| self.fragments.store(open.index, &open.updates));
        }
    }

    /// Links the fragments that have the same id. Those of cluster 0 are of DAG nodes, whose ids mean nothing.
    pub fn close(&mut self) {
        self.close_file();
        let list = &mut self.fragments.list;
        let mut order: Vec<_> =
            list.iter().zip(0_u32..).map(|(fragment, index)| (fragment.id, index)).collect();
        order.sort_unstable();
        for pair in order.windows(2) {
            let ((id, earlier), (next_id, later)) = (pair[0], pair[1]);
            if id == next_id && id != JobId::UNKNOWN && id.job() > 0 {
                list[earlier as usize].next = NonZero::new(later);
                list[later as usize].is_first = false;
            }
        }
    }
}

fn merge<'a>(earlier: Update<'a>, later: Update<'a>, out: &mut Vec<u8>, bump: &'a Bump) {
    let mut facts = Facts::of(earlier.facts);
    absorb(&mut facts, &Facts::of(later.facts), bump);
    Update::write(earlier.kind.max(later.kind), earlier.known_time(), out, |out| facts.pack(EVERYTHING, out));
}

pub fn node_hash(name: &[u8]) -> NonZero<u16> {
    NonZero::new(twox_hash::XxHash3_64::oneshot(name) as u16).unwrap_or(NonZero::<u16>::MIN)
}

impl Fragments {
    /// Adds a fragment that has no updates yet, and gives its index.
    #[inline]
    fn begin(&mut self, id: JobId, file: u32, number: u64, first: &Update<'_>) -> usize {
        let has_node = Facts::packed_has(first.facts, Fact::Node);
        let node = has_node.then(|| Facts::of(first.facts).text(Fact::Node)).flatten().map(node_hash);
        self.list.push(JobFragment { id, number, file, updates: 0..0, next: None, is_first: true, node });
        self.list.len() - 1
    }

    #[inline]
    fn store(&mut self, index: usize, updates: &[u8]) {
        self.list[index].updates = self.updates.len()..self.updates.len() + updates.len();
        self.updates.extend_from_slice(updates);
    }

    #[inline]
    pub fn updates_of(&self, fragment: &JobFragment) -> &[u8] {
        &self.updates[fragment.updates.clone()]
    }

    /// This fragment and the later ones that have its id.
    pub fn with_same_id<'a>(
        &'a self,
        first: &'a JobFragment,
    ) -> impl Iterator<Item = &'a JobFragment> + Clone {
        std::iter::successors(Some(first), |fragment| Some(&self.list[fragment.next?.get() as usize]))
    }

    /// Those that begin at one of these updates.
    pub fn beginning_in(&self, numbers: &Range<u64>) -> &[JobFragment] {
        let place = |number| self.list.partition_point(|fragment| fragment.number < number);
        &self.list[place(numbers.start)..place(numbers.end)]
    }
}
