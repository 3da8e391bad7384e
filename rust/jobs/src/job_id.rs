//! A job's id, as one number.

/// Two 32-bit numbers, such as a cluster and a proc. The job's scheduler says what they mean.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct JobId(pub u64);

impl JobId {
    /// For a record that has no id. Each such record is a job of its own.
    pub const UNKNOWN: JobId = JobId(u64::MAX);

    #[inline]
    pub fn new(job: i64, part: i64) -> Option<JobId> {
        Some(JobId(u64::from(u32::try_from(job).ok()?) << 32 | u64::from(u32::try_from(part).ok()?)))
    }

    #[inline]
    pub fn job(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub fn part(self) -> u32 {
        self.0 as u32
    }

    /// Spreads ids evenly over `0..count`.
    #[inline]
    pub fn bucket(self, count: usize) -> usize {
        let hash = (self.0 ^ self.0 >> 19).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (((hash >> 32) * count as u64) >> 32) as usize
    }

    /// `41.7`, in memory from `bump`.
    pub fn dotted(self, bump: &bumpalo::Bump) -> &[u8] {
        let (mut job, mut part) = (itoa::Buffer::new(), itoa::Buffer::new());
        let mut text = bumpalo::collections::Vec::with_capacity_in(21, bump);
        text.extend_from_slices_copy(&[
            job.format(self.job()).as_bytes(),
            b".",
            part.format(self.part()).as_bytes(),
        ]);
        text.into_bump_slice()
    }
}
