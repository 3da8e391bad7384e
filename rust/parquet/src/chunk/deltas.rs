//! Parquet's `DELTA_BINARY_PACKED`: each integer as its difference from the one before, in few bits.

use super::{MAX_WIDTH, take_varint, unpack, write_varint};

/// A block has its own least difference, and each of its miniblocks its own width. All readers take these sizes.
const BLOCK: usize = 128;
const MINIBLOCKS: usize = 4;
const MINIBLOCK: usize = BLOCK / MINIBLOCKS;

/// Whether the differences between integers in this range are narrow enough.
pub fn suit(least: i64, greatest: i64) -> bool {
    greatest.abs_diff(least) < 1 << (MAX_WIDTH - 1)
}

/// The integers are given as their bits. There is at least one, and they [`suit`].
pub fn write(integers: &[u64], out: &mut Vec<u8>) {
    [BLOCK, MINIBLOCKS, integers.len()].into_iter().for_each(|size| write_varint(size as u64, out));
    write_signed(integers[0] as i64, out);
    for (block, before) in integers[1..].chunks(BLOCK).zip(integers.chunks(BLOCK)) {
        let differences = || block.iter().zip(before).map(|(this, last)| this.wrapping_sub(*last) as i64);
        let (least, mut excesses) = (differences().min().unwrap_or(0), [0; BLOCK]);
        excesses.iter_mut().zip(differences()).for_each(|(excess, this)| *excess = (this - least) as u64);
        write_signed(least, out);
        let miniblocks = excesses.as_chunks::<MINIBLOCK>().0;
        let widths: [u8; MINIBLOCKS] = std::array::from_fn(|at| {
            (u64::BITS - miniblocks[at].iter().fold(0, |all, excess| all | excess).leading_zeros()) as u8
        });
        out.extend(widths);
        miniblocks.iter().zip(widths).for_each(|(miniblock, width)| pack(miniblock, width.into(), out));
    }
}

fn pack(numbers: &[u64; MINIBLOCK], width: usize, out: &mut Vec<u8>) {
    let (mut packed, mut len) = ([0; 8 * MINIBLOCK], 0);
    let (mut pending, mut bits) = (0_u64, 0);
    for number in numbers {
        (pending, bits) = (pending | number << bits, bits + width);
        packed[len..len + 8].copy_from_slice(&pending.to_le_bytes());
        (len, pending, bits) = (len + bits / 8, pending >> (bits / 8 * 8), bits % 8);
    }
    out.extend_from_slice(&packed[..len]);
}

/// Fills `out` with little-endian integers. `None` if they are malformed, or were not packed as [`write`] does.
pub fn read(mut bytes: &[u8], out: &mut [[u8; 8]]) -> Option<()> {
    for size in [BLOCK, MINIBLOCKS, out.len()] {
        take_varint(&mut bytes).filter(|&stated| stated == size as u64)?;
    }
    let (mut last, (first, rest)) = (take_signed(&mut bytes)?, out.split_first_mut()?);
    *first = last.to_le_bytes();
    for block in rest.chunks_mut(BLOCK) {
        let (least, widths) = (take_signed(&mut bytes)?, bytes.split_off(..MINIBLOCKS)?);
        for (miniblock, &width) in block.chunks_mut(MINIBLOCK).zip(widths) {
            let width = Some(usize::from(width)).filter(|&width| width <= MAX_WIDTH)?;
            for (index, integer) in miniblock.iter_mut().enumerate() {
                last = last.wrapping_add(least.wrapping_add(unpack(bytes, width, index) as i64));
                *integer = last.to_le_bytes();
            }
            bytes.split_off(..width * MINIBLOCK / 8)?;
        }
    }
    Some(())
}

/// The lowest bit holds the sign.
fn write_signed(number: i64, out: &mut Vec<u8>) {
    write_varint((number << 1 ^ number >> 63) as u64, out);
}

fn take_signed(bytes: &mut &[u8]) -> Option<i64> {
    take_varint(bytes).map(|number| (number >> 1) as i64 ^ -(number as i64 & 1))
}
