//! Finds the fields of a row that is plainly right, 64 bytes at a time. Every other row is left to `fit`.

use base::simd::bits::Bits;
use base::simd::{Simd, push_bits, window};

use super::header::Header;
use crate::values::{id, state};

/// If a line with just the header's number of fields begins at `start`, appends where each field ends, and
/// returns where the next line begins. If not, what was appended is to be dropped.
#[inline(always)]
pub fn split(
    (simd, bits): (impl Simd, impl Bits),
    header: &Header,
    delimiter: u8,
    text: &[u8],
    start: usize,
    ends: &mut Vec<u32>,
) -> Option<usize> {
    let (first, count) = (ends.len(), header.types.len());
    // A bit for each field that holds a byte which no number or time has.
    let (mut wordy, mut carry, mut at) = (0_u128, false, start);
    let end = loop {
        let padded;
        let block = match text.get(at..)?.first_chunk() {
            Some(block) => block,
            None => {
                padded = window(text, at);
                &padded
            }
        };
        let mut separators = simd.equal(block, delimiter);
        let controls = simd.between(block, 0, b'\r') & !separators;
        let line_end = controls & controls.wrapping_neg();
        separators = separators & line_end.wrapping_sub(1) | line_end;

        // Adding a field's letters to its run of ones carries into the separator that closes it.
        let letters = !(simd.between(block, b'-', b':') | simd.equal(block, b'T') | separators);
        let (sum, first_carry) = (!separators).overflowing_add(letters);
        let (sum, second_carry) = sum.overflowing_add(u64::from(carry));
        carry = first_carry | second_carry;
        wordy |= u128::from(bits.gather(sum, separators)).unbounded_shl((ends.len() - first) as u32);

        push_bits::<10>(separators, at as u32, ends);
        if controls != 0 {
            break at + controls.trailing_zeros() as usize;
        }
        (ends.len() - first < count).then_some(())?;
        at += 64;
    };
    let next = match text.get(end..)? {
        [b'\n', ..] => end + 1,
        [b'\r', b'\n', ..] => end + 2,
        _ => return None,
    };
    // The entry before the row's first end is one less than its start.
    let places = ends.get(first - 1..).filter(|places| places.len() == count + 1 && end > start)?;
    let cell = |index: usize| &text[places[index].wrapping_add(1) as usize..places[index + 1] as usize];
    let mut doubtful = wordy & header.numeric;
    while doubtful != 0 {
        let index = doubtful.trailing_zeros() as usize;
        header.types[index].fits(cell(index)).then_some(())?;
        doubtful &= doubtful - 1;
    }
    let is_usual = |&(index, len): &(usize, usize)| {
        places[index + 1].wrapping_sub(places[index]) as usize == len + 1
            || header.types[index].fits(cell(index))
    };
    let is_right = text[start] != b' '
        && text[end - 1] != b' '
        && header.id.is_none_or(|index| id::parse(cell(index)).is_some())
        && header.state.is_none_or(|index| state::is_well_formed(cell(index)))
        && header.clocks.iter().all(is_usual);
    is_right.then_some(next)
}
