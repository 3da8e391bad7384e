//! Counting an evaluation's depth, steps and bytes against the limits.

use bumpalo::collections::Vec as BumpVec;

use super::Evaluator;
use crate::limits::BYTES_PER_STEP;
use crate::{Abort, Value};

impl<'a> Evaluator<'a> {
    #[inline]
    pub(super) fn descend<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        self.spend(1)?;
        self.depth = self.depth.checked_sub(1).ok_or(Abort::Depth)?;
        let outcome = work(self);
        self.depth += 1;
        outcome
    }

    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Abort> {
        self.steps = self.steps.checked_sub(steps).ok_or(Abort::Steps)?;
        Ok(())
    }

    /// Charges the steps for reading `value` once, if it is a string.
    #[inline]
    pub(crate) fn read(&mut self, value: &Value<'_>) -> Result<(), Abort> {
        value.as_str().map_or(Ok(()), |text| self.spend(text.len() / BYTES_PER_STEP))
    }

    #[inline]
    pub(crate) fn reserve(&mut self, bytes: usize) -> Result<(), Abort> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(Abort::Bytes)?;
        Ok(())
    }

    /// Reserves the bytes of `count` values of `T`, and returns `count`.
    pub(crate) fn afford<T>(&mut self, count: usize) -> Result<usize, Abort> {
        self.reserve(count.saturating_mul(size_of::<T>())).map(|()| count)
    }

    /// The bytes that may still be reserved.
    pub(crate) fn room(&self) -> usize {
        self.bytes
    }

    pub(crate) fn keep<T>(&mut self, value: T) -> Result<&'a T, Abort> {
        self.reserve(size_of::<T>())?;
        Ok(self.arena.bump().alloc(value))
    }

    pub(crate) fn vector<T>(&mut self, capacity: usize) -> Result<BumpVec<'a, T>, Abort> {
        Ok(BumpVec::with_capacity_in(self.afford::<T>(capacity)?, self.arena.bump()))
    }
}
