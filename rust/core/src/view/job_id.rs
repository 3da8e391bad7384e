//! A job's id, as one number.

use classad::Arena;

/// A cluster and a proc, or a job number and a task number.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct JobId(pub u64);

impl JobId {
    pub const UNKNOWN: JobId = JobId(u64::MAX);

    #[inline]
    pub fn new(job: i64, part: i64) -> Option<JobId> {
        Some(JobId(u64::from(u32::try_from(job).ok()?) << 32 | u64::from(u32::try_from(part).ok()?)))
    }

    /// Spreads ids evenly over `0..count`.
    #[inline]
    pub fn bucket(self, count: usize) -> usize {
        let hash = (self.0 ^ self.0 >> 19).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (((hash >> 32) * count as u64) >> 32) as usize
    }

    #[inline(never)]
    pub fn text(self, scheduler: Scheduler, arena: &Arena) -> Option<&[u8]> {
        let JobId(id) = Some(self).filter(|&id| id != JobId::UNKNOWN)?;
        let mut text = bumpalo::collections::Vec::with_capacity_in(24, arena.bump());
        text.extend_from_slice_copy(itoa::Buffer::new().format(id >> 32).as_bytes());
        if id as u32 != 0 || scheduler == Scheduler::HtCondor {
            text.extend_from_slices_copy(&[b".", itoa::Buffer::new().format(id as u32).as_bytes()]);
        }
        Some(text.into_bump_slice())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scheduler {
    HtCondor,
    GridEngine,
}
