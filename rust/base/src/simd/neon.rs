//! NEON, which every aarch64 processor has.

use std::arch::aarch64::*;

use super::Simd;

#[derive(Clone, Copy)]
pub struct Neon;

/// NEON has no move-mask: weigh each byte by its bit, then add neighbours until 8 bytes are left.
#[inline(always)]
fn bitmask(lanes: [uint8x16_t; 4]) -> u64 {
    const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
    // SAFETY: NEON is part of aarch64, and the load reads exactly `BITS`.
    unsafe {
        let bits = vld1q_u8(BITS.as_ptr());
        let [a, b, c, d] = lanes.map(|lane| vandq_u8(lane, bits));
        let quads = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(quads, quads)))
    }
}

impl Simd for Neon {
    #[inline(always)]
    fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
        let lanes = block.as_chunks::<16>().0;
        // SAFETY: NEON is part of aarch64, and each load reads exactly one 16-byte lane.
        bitmask(
            [0, 1, 2, 3].map(|lane| unsafe { vceqq_u8(vld1q_u8(lanes[lane].as_ptr()), vdupq_n_u8(byte)) }),
        )
    }

    #[inline(always)]
    fn between(self, block: &[u8; 64], low: u8, high: u8) -> u64 {
        let lanes = block.as_chunks::<16>().0;
        // SAFETY: NEON is part of aarch64, and each load reads exactly one 16-byte lane.
        bitmask([0, 1, 2, 3].map(|lane| unsafe {
            vcleq_u8(vsubq_u8(vld1q_u8(lanes[lane].as_ptr()), vdupq_n_u8(low)), vdupq_n_u8(high - low))
        }))
    }

    #[inline(always)]
    fn below(self, block: &[u8; 32], limit: u8) -> u32 {
        let lanes = block.as_chunks::<16>().0;
        // SAFETY: NEON is part of aarch64, and each load reads exactly one 16-byte lane.
        let [low, high] = [0, 1]
            .map(|lane| unsafe { vcltq_s8(vld1q_s8(lanes[lane].as_ptr().cast()), vdupq_n_s8(limit as i8)) });
        bitmask([low, high, low, high]) as u32
    }
}
