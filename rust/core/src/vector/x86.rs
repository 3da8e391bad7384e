//! SSE2, which every x86-64 processor has, and AVX2 where it is detected.

use std::arch::x86_64::*;

use super::{Kernel, Simd};

#[inline]
pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    fn wide<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(Avx2(()))
    }
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
    {
        // SAFETY: every feature that `wide` enables was just detected.
        unsafe { wide(kernel) }
    } else {
        kernel.run(Sse2)
    }
}

#[derive(Clone, Copy)]
pub struct Sse2;

impl Simd for Sse2 {
    #[inline(always)]
    fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
        let mut mask = 0;
        for (lane, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
            // SAFETY: SSE2 is part of x86-64, and the unaligned load reads exactly `bytes`.
            let bits = unsafe {
                let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
                _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8)))
            };
            mask |= u64::from(bits as u16) << (16 * lane);
        }
        mask
    }

    #[inline(always)]
    fn between(self, block: &[u8; 64], low: u8, high: u8) -> u64 {
        let mut mask = 0;
        for (lane, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
            // SAFETY: SSE2 is part of x86-64, and the unaligned load reads exactly `bytes`.
            let bits = unsafe {
                let offsets = _mm_sub_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(low as i8));
                let capped = _mm_min_epu8(offsets, _mm_set1_epi8((high - low) as i8));
                _mm_movemask_epi8(_mm_cmpeq_epi8(offsets, capped))
            };
            mask |= u64::from(bits as u16) << (16 * lane);
        }
        mask
    }

    #[inline(always)]
    fn below(self, block: &[u8; 32], limit: u8) -> u32 {
        let mut mask = 0;
        for (lane, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
            // SAFETY: SSE2 is part of x86-64, and the unaligned load reads exactly `bytes`.
            let bits = unsafe {
                let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
                _mm_movemask_epi8(_mm_cmplt_epi8(bytes, _mm_set1_epi8(limit as i8)))
            };
            mask |= u32::from(bits as u16) << (16 * lane);
        }
        mask
    }
}

/// Only `dispatch` makes one, so holding it proves that the processor has AVX2.
#[derive(Clone, Copy)]
struct Avx2(());

impl Simd for Avx2 {
    #[inline(always)]
    fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
        let mut mask = 0;
        for (lane, bytes) in block.as_chunks::<32>().0.iter().enumerate() {
            // SAFETY: `self` proves AVX2, and the unaligned load reads exactly `bytes`.
            let bits = unsafe {
                let bytes = _mm256_loadu_si256(bytes.as_ptr().cast());
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte as i8)))
            };
            mask |= u64::from(bits as u32) << (32 * lane);
        }
        mask
    }

    #[inline(always)]
    fn between(self, block: &[u8; 64], low: u8, high: u8) -> u64 {
        let mut mask = 0;
        for (lane, bytes) in block.as_chunks::<32>().0.iter().enumerate() {
            // SAFETY: `self` proves AVX2, and the unaligned load reads exactly `bytes`.
            let bits = unsafe {
                let offsets =
                    _mm256_sub_epi8(_mm256_loadu_si256(bytes.as_ptr().cast()), _mm256_set1_epi8(low as i8));
                let capped = _mm256_min_epu8(offsets, _mm256_set1_epi8((high - low) as i8));
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(offsets, capped))
            };
            mask |= u64::from(bits as u32) << (32 * lane);
        }
        mask
    }

    #[inline(always)]
    fn below(self, block: &[u8; 32], limit: u8) -> u32 {
        // SAFETY: `self` proves AVX2, and the unaligned load reads exactly `block`.
        unsafe {
            let bytes = _mm256_loadu_si256(block.as_ptr().cast());
            _mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8(limit as i8), bytes)) as u32
        }
    }
}
