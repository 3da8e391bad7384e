//! Parquet's hybrid of repeated and bit-packed runs, which holds dictionary codes and tells which rows are null.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};

use super::{take_varint, unpack, write_varint};

/// Appends one run of `count` copies of a number that takes one byte.
pub fn write_repeated(number: u8, count: usize, out: &mut Vec<u8>) {
    write_varint((count as u64) << 1, out);
    out.push(number);
}

/// Appends one run of `count` numbers of `width` bits, which `pack` appends.
pub fn write_packed(width: usize, count: usize, out: &mut Vec<u8>, pack: impl FnOnce(&mut Vec<u8>)) {
    let groups = count.div_ceil(8);
    write_varint((groups as u64) << 1 | 1, out);
    let end = out.len() + groups * width;
    pack(out);
    out.resize(end, 0);
}

enum Run<'a> {
    Repeated(u16),
    Packed(&'a [u8]),
}

/// Passes each run of `count` numbers with its length. `None` if they are malformed.
fn each(
    mut bytes: &[u8],
    width: usize,
    mut count: usize,
    mut each: impl FnMut(Run<'_>, usize),
) -> Option<()> {
    while count > 0 {
        let header = usize::try_from(take_varint(&mut bytes)?).ok()?;
        let (run, len) = if header & 1 == 0 {
            (Run::Repeated(unpack(bytes.split_off(..width.div_ceil(8))?, width, 0) as u16), header >> 1)
        } else {
            (
                Run::Packed(bytes.split_off(..(header >> 1).checked_mul(width)?)?),
                (header >> 1).checked_mul(8)?,
            )
        };
        each(run, len.min(count));
        count -= len.min(count);
    }
    Some(())
}

pub fn read_bits(bytes: &[u8], count: usize) -> Option<BooleanBuffer> {
    let mut bits = BooleanBufferBuilder::new(count);
    each(bytes, 1, count, |run, len| match run {
        Run::Repeated(bit) => bits.append_n(len, bit == 1),
        Run::Packed(bytes) => bits.append_packed_range(0..len, bytes),
    })?;
    Some(bits.finish())
}

/// The first byte is their width.
pub fn read_codes(bytes: &[u8], count: usize) -> Option<Vec<u16>> {
    let (&width, bytes) = bytes.split_first().filter(|(width, _)| **width <= 16)?;
    let mut codes = Vec::with_capacity(count);
    each(bytes, width.into(), count, |run, len| match (run, width) {
        (Run::Repeated(code), _) => codes.resize(codes.len() + len, code),
        (Run::Packed(bytes), 8) => codes.extend(bytes[..len].iter().map(|&code| u16::from(code))),
        (Run::Packed(bytes), 16) => {
            codes.extend(bytes.as_chunks().0[..len].iter().map(|&code| u16::from_le_bytes(code)));
        }
        (Run::Packed(bytes), _) => codes.extend((0..len).map(|at| unpack(bytes, width.into(), at) as u16)),
    })?;
    Some(codes)
}
