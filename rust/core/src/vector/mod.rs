//! Byte comparisons on 64 bytes at a time, as bitmasks.
//!
//! A scanner is written once, as a [`Kernel`] that is generic over [`Simd`], and [`dispatch`] runs it
//! with the widest instructions that the processor has. [`Scalar`] is the twin that tests compare with.
#![allow(unsafe_code)]

pub mod bits;
#[cfg(target_arch = "x86_64")]
pub mod decimal;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod x86;

/// Comparisons whose bit `i` answers for byte `i`.
pub trait Simd: Copy {
    /// The bytes that equal `byte`.
    fn equal(self, block: &[u8; 64], byte: u8) -> u64;

    /// The bytes from `low` to `high`, both included.
    fn between(self, block: &[u8; 64], low: u8, high: u8) -> u64;

    /// The bytes that are less than `limit`, or not ASCII. `limit` is ASCII.
    fn below(self, block: &[u8; 32], limit: u8) -> u32;
}

/// A scanner. Mark `run`, and whatever it passes `simd` to, `#[inline(always)]`: only inlined code is
/// compiled with the wider instructions.
pub trait Kernel {
    type Output;
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

#[inline]
pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    return x86::dispatch(kernel);
    #[cfg(target_arch = "aarch64")]
    return kernel.run(neon::Neon);
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    return kernel.run(Scalar);
}

#[derive(Clone, Copy)]
pub struct Scalar;

impl Simd for Scalar {
    fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
        block.iter().rev().fold(0, |mask, &b| mask << 1 | u64::from(b == byte))
    }

    fn between(self, block: &[u8; 64], low: u8, high: u8) -> u64 {
        block.iter().rev().fold(0, |mask, b| mask << 1 | u64::from((low..=high).contains(b)))
    }

    fn below(self, block: &[u8; 32], limit: u8) -> u32 {
        block.iter().rev().fold(0, |mask, &b| mask << 1 | u32::from(b < limit || !b.is_ascii()))
    }
}

/// The `N` bytes of `text` from `at`, padded with zeros past its end.
#[inline(always)]
pub fn window<const N: usize>(text: &[u8], at: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(rest: &[u8]) -> [u8; N] {
        let mut block = [0; N];
        block[..rest.len()].copy_from_slice(rest);
        block
    }
    let rest = text.get(at..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| padded(rest))
}

/// Appends `base + i` for each set bit `i` of `mask`. It writes `STEP` entries at a time and keeps the
/// right number, so choose a `STEP` that most masks do not exceed and no branch will be mispredicted.
#[inline(always)]
pub fn push_bits<const STEP: usize>(mask: u64, base: u32, positions: &mut Vec<u32>) {
    push_masks::<STEP>(&[[0; 64]], base, positions, |_| mask);
}

/// [`push_bits`] for the mask of each block in turn, with `base` moving on by 64.
#[inline(always)]
pub fn push_masks<const STEP: usize>(
    blocks: &[[u8; 64]],
    mut base: u32,
    positions: &mut Vec<u32>,
    mut mask_of: impl FnMut(&[u8; 64]) -> u64,
) {
    for run in blocks.chunks(32) {
        positions.reserve(run.len() * 64 + STEP);
        let (memory, mut length) = (positions.as_mut_ptr(), positions.len());
        for block in run {
            let (mut mask, mut slot) = (mask_of(block), length);
            length += mask.count_ones() as usize;
            loop {
                for _ in 0..STEP {
                    // SAFETY: each block adds at most 64 to `length`, and writing ends within STEP slots of
                    // it, which is what was reserved.
                    unsafe { memory.add(slot).write(base.wrapping_add(mask.trailing_zeros())) };
                    (mask, slot) = (mask & mask.wrapping_sub(1), slot + 1);
                }
                if slot >= length {
                    break;
                }
            }
            base = base.wrapping_add(64);
        }
        // SAFETY: one entry was written for every set bit.
        unsafe { positions.set_len(length) };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[derive(Clone, Copy)]
    struct Compare([u8; 64], u8);

    impl Kernel for Compare {
        type Output = (u64, u64, u32);
        fn run<S: Simd>(self, simd: S) -> Self::Output {
            let between = simd.between(&self.0, self.1 / 2, self.1);
            (simd.equal(&self.0, self.1), between, simd.below(&window(&self.0, 5), self.1 & 0x7f))
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn vectors_agree_with_the_scalar_twin(block in any::<[u8; 64]>(), pick in 0..64usize) {
            let kernel = Compare(block, block[pick]);
            prop_assert_eq!(dispatch(kernel), kernel.run(Scalar));
            #[cfg(target_arch = "x86_64")]
            prop_assert_eq!(kernel.run(x86::Sse2), kernel.run(Scalar));
        }

        #[test]
        fn every_set_bit_is_pushed(mask in any::<u64>(), thin in any::<u64>()) {
            for mask in [mask, mask & thin, 0, u64::MAX] {
                let mut positions = vec![7];
                push_bits::<3>(mask, 100, &mut positions);
                let expected = (0..64).filter(|bit| mask >> bit & 1 == 1).map(|bit| 100 + bit);
                prop_assert_eq!(positions, std::iter::once(7).chain(expected).collect::<Vec<u32>>());
            }
        }
    }
}
