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

    /// Appends `base + i` for each byte `i` of `blocks` that is `\n`, and tells whether any is NUL.
    #[inline(always)]
    fn push_newlines(self, blocks: &[[u8; 64]], base: u32, positions: &mut Vec<u32>) -> bool {
        push_newlines_by_masks(self, blocks, base, positions);
        memchr::memchr(0, blocks.as_flattened()).is_some()
    }
}

#[inline(always)]
fn push_newlines_by_masks(simd: impl Simd, blocks: &[[u8; 64]], base: u32, positions: &mut Vec<u32>) {
    push_masks::<4>(
        blocks,
        base,
        positions,
        #[inline(always)]
        |block| simd.equal(block, b'\n'),
    );
}

/// What every processor of this architecture has, for work that is too short to be worth a [`dispatch`].
#[cfg(target_arch = "x86_64")]
pub const BASELINE: x86::Sse2 = x86::Sse2;
#[cfg(target_arch = "aarch64")]
pub const BASELINE: neon::Neon = neon::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub const BASELINE: Scalar = Scalar;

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
    #[cfg(not(target_arch = "x86_64"))]
    return kernel.run(BASELINE);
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

/// The `N` bytes of a text at each of many places, with one bounds check for all of them.
#[derive(Clone, Copy)]
pub struct Windows<'a, const N: usize> {
    text: &'a [u8],
    places: &'a [u32],
    behind: u32,
}

impl<'a, const N: usize> Windows<'a, N> {
    /// Each window begins `behind` bytes before its place. `None` if one is not wholly in the text.
    #[inline(always)]
    pub fn new(text: &'a [u8], places: &'a [u32], behind: u32) -> Option<Self> {
        let furthest = places.iter().fold(0, |furthest, place| place.wrapping_sub(behind).max(furthest));
        (furthest as usize <= text.len().checked_sub(N)?).then_some(Windows { text, places, behind })
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.places.len()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> &'a [u8; N] {
        let offset = self.places[index].wrapping_sub(self.behind) as usize;
        // SAFETY: `new` found that the text has `N` bytes from the largest of these offsets.
        unsafe { &*self.text.as_ptr().add(offset).cast() }
    }
}

/// The places of the set bits, from the lowest.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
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
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn vectors_agree_with_the_scalar_twin(block in any::<[u8; 64]>(), pick in 0..64usize) {
            let kernel = Compare(block, block[pick]);
            prop_assert_eq!(dispatch(kernel), kernel.run(Scalar));
            #[cfg(target_arch = "x86_64")]
            prop_assert_eq!(kernel.run(x86::Sse2), kernel.run(Scalar));
        }

        #[test]
        fn every_newline_is_pushed(lines in prop::collection::vec(prop_oneof![0..9usize, 7..90usize], 0..200), nul in 0..9000usize) {
            struct Newlines<'a>(&'a [[u8; 64]]);
            impl Kernel for Newlines<'_> {
                type Output = (bool, Vec<u32>);
                fn run<S: Simd>(self, simd: S) -> Self::Output {
                    let mut positions = vec![7];
                    (simd.push_newlines(self.0, 100, &mut positions), positions)
                }
            }
            let text: String = lines.into_iter().map(|len| "x".repeat(len) + "\n").collect();
            let mut text = text.into_bytes();
            text.get_mut(nul).into_iter().for_each(|byte| *byte = 0);
            let (blocks, _) = text.as_chunks();
            let expected = memchr::memchr_iter(b'\n', blocks.as_flattened()).map(|at| 100 + at as u32);
            let expected = (nul < 64 * blocks.len(), std::iter::once(7).chain(expected).collect());
            prop_assert_eq!(dispatch(Newlines(blocks)), expected);
        }

        #[test]
        fn windows_stay_inside_the_text(places in prop::collection::vec(0..16u32, 1..4), len in 0..16u8) {
            let text: Vec<u8> = (0..len).collect();
            let each = places.iter().map(|&place| text.get((place as usize).checked_sub(2)?..)?.first_chunk::<4>());
            let found = Windows::<4>::new(&text, &places, 2).map(|windows| (0..places.len()).map(|at| windows.get(at)).collect());
            prop_assert_eq!(found, each.collect::<Option<Vec<_>>>());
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
