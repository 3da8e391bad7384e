//! Gathering and selecting the bits of a mask: one instruction each where BMI2 is quick, else portable code.

/// Which way this processor does them.
#[derive(Clone, Copy)]
pub struct Bits {
    #[cfg(target_arch = "x86_64")]
    bmi2: bool,
}

impl Bits {
    pub const PORTABLE: Self = Self {
        #[cfg(target_arch = "x86_64")]
        bmi2: false,
    };

    pub fn detect() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            bmi2: *bmi2::IS_QUICK,
        }
    }

    /// The bits of `bits` at the set bits of `mask`, moved together at the low end.
    #[inline(always)]
    pub fn gather(self, bits: u64, mask: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.bmi2 {
            // SAFETY: the flag is set only where BMI2 was detected.
            return unsafe { bmi2::extract(bits, mask) };
        }
        let (mut rest, mut gathered) = (bits & mask, 0);
        while rest != 0 {
            gathered |= 1 << (mask & (rest - 1) & !rest).count_ones();
            rest &= rest - 1;
        }
        gathered
    }

    /// The position of the set bit of `mask` that has `rank` set bits below it. There must be one.
    #[inline(always)]
    pub fn select(self, mask: u64, rank: u32) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if self.bmi2 {
            // SAFETY: the flag is set only where BMI2 was detected.
            return unsafe { bmi2::select(mask, rank) };
        }
        select_by_bytes(mask, rank)
    }
}

/// Counts the bits up to each byte, in all bytes at once, and looks up the rest within the byte found.
#[inline(always)]
fn select_by_bytes(mask: u64, rank: u32) -> u32 {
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

/// Assembly, because the intrinsics are not inlined into code that was compiled for every x86-64.
#[cfg(target_arch = "x86_64")]
mod bmi2 {
    use std::arch::asm;
    use std::sync::LazyLock;

    /// AMD ran these instructions in microcode, at up to 300 cycles, until Zen 3, which also brought VAES.
    /// Only AMD's designs have SSE4a.
    pub static IS_QUICK: LazyLock<bool> = LazyLock::new(|| {
        is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && (!is_x86_feature_detected!("sse4a") || is_x86_feature_detected!("vaes"))
    });

    /// # Safety
    /// The processor has BMI2.
    #[inline(always)]
    pub unsafe fn extract(bits: u64, mask: u64) -> u64 {
        let gathered;
        // SAFETY: the caller vouches for the instruction, which touches only its registers. It is not
        // marked `pure`, so that it cannot be moved ahead of the caller's check.
        unsafe {
            asm!("pext {}, {}, {}", lateout(reg) gathered, in(reg) bits, in(reg) mask, options(nomem, nostack))
        };
        gathered
    }

    /// # Safety
    /// The processor has BMI1 and BMI2.
    #[inline(always)]
    pub unsafe fn select(mask: u64, rank: u32) -> u32 {
        let mut word = 1_u64;
        // SAFETY: as in `extract`.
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn both_ways_agree_with_counting(bits in any::<u64>(), mask in any::<u64>(), thin in any::<u64>()) {
            for mask in [mask, mask & thin, 0, u64::MAX] {
                let positions: Vec<u32> = (0..64).filter(|bit| mask >> bit & 1 == 1).collect();
                let gathered = positions.iter().rev().fold(0, |word, position| word << 1 | bits >> position & 1);
                for way in [Bits::detect(), Bits::PORTABLE] {
                    prop_assert_eq!(way.gather(bits, mask), gathered);
                    for (rank, &position) in (0..).zip(&positions) {
                        prop_assert_eq!(way.select(mask, rank), position);
                    }
                }
            }
        }
    }
}
