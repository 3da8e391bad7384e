//! `41` and `41[7]` as a [`JobId`], whose part is 0 for a plain job and else one more than the subjob's index.

use bumpalo::Bump;
use jobs::JobId;

use crate::accounting::values::{digits, split};

/// PBS Pro's job numbers may have 12 digits. For one that needs more than 32 bits, the part has this bit, then the
/// number's upper 8 bits, and then the subjob.
const IS_LONG: i64 = 1 << 31;
const SUBJOB_BITS: u32 = 23;

/// `None` for what is not one job: an array's parent `41[]`, a range of subjobs, a reservation or a licence.
#[inline]
pub fn parse(text: &[u8]) -> Option<JobId> {
    let (number, subjob) = match digits(text) {
        Some(number) => (number, 0),
        None => {
            // Torque before 2.5 wrote `41-7`.
            let (number, index) = text.strip_suffix(b"]").map_or(split(text, b'-'), |text| split(text, b'['));
            (digits(number)?, digits(index?)? + 1)
        }
    };
    match number >> 32 {
        0 if subjob < IS_LONG => JobId::new(number, subjob),
        upper @ 1..255 if subjob >> SUBJOB_BITS == 0 => {
            JobId::new(number & 0xffff_ffff, IS_LONG | upper << SUBJOB_BITS | subjob)
        }
        _ => None,
    }
}

pub fn text(id: JobId, bump: &Bump) -> &[u8] {
    let (mut number, mut subjob) = (i64::from(id.job()), i64::from(id.part()));
    if subjob >= IS_LONG {
        number |= (subjob - IS_LONG) >> SUBJOB_BITS << 32;
        subjob &= (1 << SUBJOB_BITS) - 1;
    }
    let (mut buffer, mut text) = (itoa::Buffer::new(), bumpalo::collections::Vec::with_capacity_in(24, bump));
    text.extend_from_slice_copy(buffer.format(number).as_bytes());
    if subjob > 0 {
        text.extend_from_slices_copy(&[b"[", buffer.format(subjob - 1).as_bytes(), b"]"]);
    }
    text.into_bump_slice()
}
