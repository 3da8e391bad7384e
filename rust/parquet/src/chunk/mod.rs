//! Column chunks of plain values, encoded and decoded without the library's general column writer and reader.
//!
//! A chunk is one data page, after a dictionary page if its values repeat. Only nested columns, and chunks that
//! other tools laid out otherwise, are left to the library.

mod decode;
mod deltas;
mod encode;
mod runs;
#[cfg(test)]
mod tests;
mod values;

pub use decode::decode;
pub use encode::{ChunkEncoder, Encoded};

/// Appends a number in groups of seven bits, the lowest first.
fn write_varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.split_off(..=bytes.iter().take(10).position(|&byte| byte < 0x80)?)?;
    Some(digits.iter().rev().fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f)))
}

/// The most bits in a packed number, so that one load of eight bytes holds it wherever it starts.
const MAX_WIDTH: usize = 56;

/// The number at `index` among those of `width` bits that are packed in `bytes`, the lowest bit first.
#[inline(always)]
fn unpack(bytes: &[u8], width: usize, index: usize) -> u64 {
    let bit = index * width;
    u64::from_le_bytes(base::simd::window(bytes, bit / 8)) >> (bit % 8) & ((1 << width) - 1)
}
