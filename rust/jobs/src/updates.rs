//! What records say about jobs, on its way from the workers that read them to a scheduler's state.

use serde::{Deserialize, Serialize};

use super::JobId;

/// The updates from one stretch of one file, in the file's order. An update is what one record says about one
/// job, in bytes that only the job's scheduler understands.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Updates {
    /// The job of each update, and where its bytes start.
    index: Vec<(JobId, usize)>,
    bytes: Vec<u8>,
    /// The time of the stretch's last record, even if that gave no update.
    pub last_time: Option<f64>,
    /// The server that wrote the stretch, if a record names it.
    pub server: Option<Vec<u8>>,
}

impl Updates {
    #[inline]
    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    /// Adds the update that `write` appends, unless it returns false.
    #[inline(always)]
    pub fn push(&mut self, id: JobId, write: impl FnOnce(&mut Vec<u8>) -> bool) {
        let start = self.bytes.len();
        if write(&mut self.bytes) { self.index.push((id, start)) } else { self.bytes.truncate(start) }
    }

    #[inline]
    pub fn id(&self, index: usize) -> JobId {
        self.index[index].0
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.range(index)]
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> &mut [u8] {
        let range = self.range(index);
        &mut self.bytes[range]
    }

    #[inline]
    fn range(&self, index: usize) -> std::ops::Range<usize> {
        self.index[index].1..self.index.get(index + 1).map_or(self.bytes.len(), |&(_, next)| next)
    }

    /// Drops the updates of other jobs.
    pub fn retain(&mut self, is_kept: impl Fn(JobId) -> bool) {
        let all = Updates {
            index: std::mem::take(&mut self.index),
            bytes: std::mem::take(&mut self.bytes),
            ..Updates::default()
        };
        for index in (0..all.len()).filter(|&index| is_kept(all.id(index))) {
            self.index.push((all.id(index), self.bytes.len()));
            self.bytes.extend_from_slice(all.get(index));
        }
    }

    /// The updates so far, in no more memory than they need. The larger buffers stay, for the next stretch.
    pub(super) fn take(&mut self) -> Updates {
        let taken = self.clone();
        self.index.clear();
        self.bytes.clear();
        (self.last_time, self.server) = (None, None);
        taken
    }
}

/// Updates, with where they came from.
#[derive(Serialize, Deserialize)]
pub struct FileUpdates {
    /// The scheduler's place in the list of all.
    pub scheduler: usize,
    pub path: String,
    /// The input has no other file, which could repeat these records.
    pub is_only_file: bool,
    pub updates: Updates,
}

/// What one morsel of the input says about jobs. A morsel of an archive may have records of several files.
pub type Extract = Vec<FileUpdates>;
