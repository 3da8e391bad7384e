//! Finds the marks that a text begins with, without trying them all.

use std::sync::{Arc, OnceLock};

use base::Result;
use engine::WorkerContext;

use super::overlap::RecordIndex;
use super::state::{self, ReadState};
use super::text::Text;
use crate::fingerprint::Fingerprint;

/// The indexes are sorted lists, which take a fraction of a hash table's memory.
pub struct Lookup {
    pub state: Arc<ReadState>,
    /// The length of each prefix that has been read, by its opening.
    lengths: Vec<(Fingerprint, u64)>,
    /// The marks by the text that they end with, and the compressed ones by their stored bytes too.
    marks: Vec<(Fingerprint, u32)>,
    trails: Vec<Fingerprint>,
    by_path: OnceLock<Vec<u32>>,
    pub(super) records: OnceLock<RecordIndex>,
}

/// The values of `key` in a sorted list.
pub fn with_key<K: Ord, V>(sorted: &[(K, V)], key: K) -> &[(K, V)] {
    let rest = &sorted[sorted.partition_point(|(other, _)| *other < key)..];
    &rest[..rest.partition_point(|(other, _)| *other == key)]
}

impl Lookup {
    pub fn new(state: Arc<ReadState>) -> Lookup {
        let count = state.files.len();
        let (mut lengths, mut marks, mut trails) =
            (Vec::with_capacity(count), Vec::with_capacity(count), vec![]);
        for (index, mark) in state.files.iter().enumerate() {
            marks.extend([mark.read].into_iter().chain(mark.stored).map(|key| (key, index as u32)));
            lengths
                .extend([&mark.read].into_iter().chain(&mark.trail).map(|prefix| (mark.opening, prefix.len)));
            trails.extend(&mark.trail);
        }
        lengths.sort_unstable();
        lengths.dedup();
        marks.sort_unstable_by_key(|&(key, index)| (key, &state.files[index as usize].path));
        trails.sort_unstable();
        Lookup { state, lengths, marks, trails, by_path: OnceLock::new(), records: OnceLock::new() }
    }

    /// The mark of a file that has nothing new if it is stored just so.
    pub fn finished(&self, stored: Fingerprint, path: &str) -> Option<usize> {
        self.mark(stored, path)
    }

    /// The longest prefix of `text` that has been read, and the last mark that ends within it.
    pub fn longest_prefix(
        &self,
        text: &mut Text,
        path: &str,
        worker: &WorkerContext<'_>,
    ) -> Result<(Option<Fingerprint>, Option<usize>)> {
        let lengths = state::openings(text.head()).flat_map(|opening| with_key(&self.lengths, opening));
        let mut lengths: Vec<_> = lengths.map(|&(_, len)| len).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let (mut longest, mut known) = (None, None);
        for len in lengths {
            let Some(prefix) = text.fingerprint(len, worker)? else { break };
            let mark = self.mark(prefix, path);
            if mark.is_some() || self.trails.binary_search(&prefix).is_ok() {
                (longest, known) = (Some(prefix), mark.or(known));
            }
        }
        Ok((longest, known))
    }

    /// Whether records were read under this name, and the file there no longer begins with them.
    pub fn was_replaced(&self, path: &str, known: Option<usize>) -> bool {
        let files = &self.state.files;
        let by_path = self.by_path.get_or_init(|| {
            let mut marks: Vec<_> = (0..files.len() as u32).collect();
            marks.sort_unstable_by_key(|&mark| &files[mark as usize].path);
            marks
        });
        !known.is_some_and(|known| *files[known].path == *path && files[known].has_records())
            && by_path.binary_search_by_key(&path, |&mark| &*files[mark as usize].path).is_ok()
    }

    /// Of the marks with this fingerprint, the one from the same path if there is one.
    fn mark(&self, key: Fingerprint, path: &str) -> Option<usize> {
        let (alike, files) = (with_key(&self.marks, key), &self.state.files);
        if let Ok(place) = alike.binary_search_by_key(&path, |&(_, mark)| &*files[mark as usize].path) {
            return Some(alike[place].1 as usize);
        }
        // An anonymous text under another name is the same file only if it has just left its own.
        alike.iter().take(64).map(|&(_, mark)| mark as usize).find(|&index| {
            let mark = &files[index];
            !mark.anonymous || (mark.gone.is_none() && !mark.begins(mark.path.as_ref().as_ref()))
        })
    }
}
