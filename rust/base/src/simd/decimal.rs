//! Reads what printf writes for `%f`, all digits at once.

use std::arch::x86_64::*;

/// The millionths in the number that fills the last `width` bytes of `window`, if it has 1 to 9 digits,
/// a point and 6 more digits.
#[inline(always)]
pub fn millionths(window: &[u8; 16], width: usize) -> Option<u64> {
    const KEEP: [u8; 32] =
        *b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
    const LARGEST: [u8; 16] = [9, 9, 9, 9, 9, 9, 9, 9, 9, 0, 9, 9, 9, 9, 9, 9];
    // Multiplying by these leaves a pair's value in its high byte. One pair is a digit and the point.
    const PAIR: i16 = 10 << 8 | 1;
    const DIGIT: i16 = 1 << 8;
    if !(8..=16).contains(&width) {
        return None;
    }
    let keep: &[u8; 16] = KEEP[width..].first_chunk()?;
    // SAFETY: SSE2 is part of x86-64, and each unaligned load reads exactly one array of 16 bytes.
    let halves = unsafe {
        let load = |bytes: &[u8; 16]| _mm_loadu_si128(bytes.as_ptr().cast());
        let digits = _mm_and_si128(_mm_xor_si128(load(window), load(b"000000000.000000")), load(keep));
        if _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(digits, load(&LARGEST)), digits)) != 0xffff {
            return None;
        }
        let weights = _mm_setr_epi16(PAIR, PAIR, PAIR, PAIR, DIGIT, PAIR, PAIR, PAIR);
        let pairs = _mm_srli_epi16::<8>(_mm_mullo_epi16(digits, weights));
        let fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
        let eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10_000));
        _mm_cvtsi128_si64(eights) as u64
    };
    Some((halves & 0xffff_ffff) * 10_000_000 + (halves >> 32))
}
