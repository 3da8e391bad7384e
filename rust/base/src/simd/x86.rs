//! SSE2, which every x86-64 processor has, and AVX2 where it is detected.

use std::arch::x86_64::*;

use super::{Kernel, Simd, push_newlines_by_masks};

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

    /// Lines are nearly always 8 bytes or longer. So each 8 bytes are summed to the place of their newline, if
    /// any, and one permutation keeps those: half the work of taking a mask apart bit by bit.
    #[inline(always)]
    fn push_newlines(self, blocks: &[[u8; 64]], mut base: u32, positions: &mut Vec<u32>) -> bool {
        /// Added to each place, so that the sum of two newlines is told by its next bit.
        const PRESENT: u8 = 128;
        /// For each set of lanes, those lanes in the order of the text, which packing has interleaved.
        static KEPT: [[u32; 8]; 256] = {
            let (mut table, mut entry, mut count) = ([[0; 8]; 256], 0, 0);
            while entry < 256 * 8 {
                let (set, lane) = (entry / 8, [0, 1, 4, 5, 2, 3, 6, 7][entry % 8]);
                count = if entry % 8 == 0 { 0 } else { count };
                table[set][count] = lane;
                count += set >> lane & 1;
                entry += 1;
            }
            table
        };
        let places: [[u8; 32]; 2] = [0, 32].map(|half| std::array::from_fn(|at| PRESENT + half + at as u8));
        let mut has_nul = false;
        for run in blocks.chunks(16) {
            positions.reserve(run.len() * 8);
            let (memory, mut length) = (positions.as_mut_ptr(), positions.len());
            // SAFETY: `self` proves AVX2, and each unaligned load reads exactly one array of 32 bytes. A block
            // writes 8 entries, which were reserved, and keeps at most as many.
            unsafe {
                let (zero, mut seen) = (_mm256_setzero_si256(), _mm256_setzero_si256());
                let mut least = _mm256_set1_epi8(-1);
                let mut bases = _mm256_set1_epi32(base.wrapping_sub(PRESENT.into()) as i32);
                for block in run {
                    let mut sums = [zero; 2];
                    for ((sum, bytes), places) in sums.iter_mut().zip(block.as_chunks::<32>().0).zip(&places)
                    {
                        let bytes = _mm256_loadu_si256(bytes.as_ptr().cast());
                        least = _mm256_min_epu8(least, bytes);
                        let newlines = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(b'\n' as i8));
                        let places = _mm256_and_si256(newlines, _mm256_loadu_si256(places.as_ptr().cast()));
                        *sum = _mm256_sad_epu8(places, zero);
                    }
                    let lanes = _mm256_packus_epi32(sums[0], sums[1]);
                    let set = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(lanes, zero))) as u8;
                    let order = _mm256_loadu_si256(KEPT[usize::from(set)].as_ptr().cast());
                    let kept = _mm256_add_epi32(_mm256_permutevar8x32_epi32(lanes, order), bases);
                    _mm256_storeu_si256(memory.add(length).cast(), kept);
                    length += set.count_ones() as usize;
                    (seen, bases) =
                        (_mm256_or_si256(seen, lanes), _mm256_add_epi32(bases, _mm256_set1_epi32(64)));
                }
                has_nul |= _mm256_movemask_epi8(_mm256_cmpeq_epi8(least, zero)) != 0;
                if _mm256_testz_si256(seen, _mm256_set1_epi32(!0xff)) == 1 {
                    positions.set_len(length);
                } else {
                    push_newlines_by_masks(self, run, base, positions);
                }
            }
            base = base.wrapping_add(64 * run.len() as u32);
        }
        has_nul
    }
}
