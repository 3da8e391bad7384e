//! Gathering and selecting the bits of a mask: one instruction each where BMI2 is quick, else portable code.

#[cfg(target_arch = "x86_64")]
use std::arch::asm;

pub trait Bits: Copy {
    /// The bits of `bits` at the set bits of `mask`, moved together at the low end.
    fn gather(self, bits: u64, mask: u64) -> u64;

    /// The position of the set bit of `mask` that has `rank` set bits below it. There must be one.
    fn select(self, mask: u64, rank: u32) -> u32;
}

#[derive(Clone, Copy)]
pub struct Portable;

impl Bits for Portable {
    #[inline(always)]
    fn gather(self, bits: u64, mask: u64) -> u64 {
        let (mut rest, mut gathered) = (bits & mask, 0);
        while rest != 0 {
            gathered |= 1 << (mask & (rest - 1) & !rest).count_ones();
            rest &= rest - 1;
        }
        gathered
    }

    /// Counts the bits up to each byte, in all bytes at once, and looks up the rest within the byte found.
    #[inline(always)]
    fn select(self, mask: u64, rank: u32) -> u32 {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        static IN_BYTE: [[u8; 8]; 256] = {
            let (mut table, mut entry) = ([[0; 8]; 256], 0);
            while entry < 256 * 8 {
                let (byte, bit) = (entry / 8, entry % 8);
                table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
                entry += 1;
            }
            table
        };
        let pairs = mask - (mask >> 1 & (ONES * 0x55));
        let nibbles = (pairs & (ONES * 0x33)) + (pairs >> 2 & (ONES * 0x33));
        let totals = ((nibbles + (nibbles >> 4)) & (ONES * 0x0f)).wrapping_mul(ONES);
        let beyond = ((totals | (ONES * 0x80)) - ONES * u64::from(rank + 1)) & (ONES * 0x80);
        let shift = beyond.trailing_zeros() & 0x38;
        let rank_in_byte = rank as usize - usize::from((totals << 8 >> shift) as u8);
        shift + u32::from(IN_BYTE[usize::from((mask >> shift) as u8)][rank_in_byte % 8])
    }
}

/// Only `detect` makes one, so holding it proves that the processor has BMI1 and BMI2.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub struct Bmi2(());

#[cfg(target_arch = "x86_64")]
impl Bmi2 {
    /// AMD ran these instructions slowly, in microcode, until Zen 3, which also brought VAES. Only AMD's
    /// designs have SSE4a.
    pub fn detect() -> Option<Self> {
        let is_slow = is_x86_feature_detected!("sse4a") && !is_x86_feature_detected!("vaes");
        (is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2") && !is_slow).then_some(Self(()))
    }
}

/// Assembly, because the intrinsics are not inlined into code that was compiled for every x86-64.
#[cfg(target_arch = "x86_64")]
impl Bits for Bmi2 {
    #[inline(always)]
    fn gather(self, bits: u64, mask: u64) -> u64 {
        let gathered;
        // SAFETY: `self` proves BMI2, and the instruction touches only its registers.
        unsafe {
            asm!("pext {}, {}, {}", lateout(reg) gathered, in(reg) bits, in(reg) mask, options(nomem, nostack));
        }
        gathered
    }

    #[inline(always)]
    fn select(self, mask: u64, rank: u32) -> u32 {
        let mut word = 1_u64;
        // SAFETY: `self` proves BMI1 and BMI2, and the instructions touch only their registers.
        unsafe {
            asm!(
                "shlx {word}, {word}, {rank}",
                "pdep {word}, {word}, {mask}",
                "tzcnt {word}, {word}",
                word = inout(reg) word,
                rank = in(reg) u64::from(rank),
                mask = in(reg) mask,
                options(nomem, nostack),
            );
        }
        word as u32
    }
}

/// The quickest way that this processor has, chosen at each call.
#[derive(Clone, Copy)]
pub struct Detected(#[cfg(target_arch = "x86_64")] pub Option<Bmi2>);

impl Detected {
    pub fn detect() -> Detected {
        #[cfg(target_arch = "x86_64")]
        return Detected(Bmi2::detect());
        #[cfg(not(target_arch = "x86_64"))]
        Detected()
    }

    /// See [`Bits::select`].
    #[inline(always)]
    pub fn select(self, mask: u64, rank: u32) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if let Some(bits) = self.0 {
            return bits.select(mask, rank);
        }
        Portable.select(mask, rank)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn check(way: impl Bits, bits: u64, mask: u64) {
        let positions: Vec<u32> = (0..64).filter(|bit| mask >> bit & 1 == 1).collect();
        let gathered = positions.iter().rev().fold(0, |word, position| word << 1 | bits >> position & 1);
        assert_eq!(way.gather(bits, mask), gathered);
        for (rank, &position) in (0..).zip(&positions) {
            assert_eq!(way.select(mask, rank), position);
        }
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn both_ways_agree_with_counting(bits in any::<u64>(), mask in any::<u64>(), thin in any::<u64>()) {
            for mask in [mask, mask & thin, 0, u64::MAX] {
                check(Portable, bits, mask);
                #[cfg(target_arch = "x86_64")]
                Bmi2::detect().into_iter().for_each(|way| check(way, bits, mask));
            }
        }
    }
}
