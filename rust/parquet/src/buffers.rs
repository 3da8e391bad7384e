//! Memory for column chunks, which is used again.
//!
//! `malloc` gives a row group's memory back to the system, and the page faults of the next one would take as long
//! as decoding it.

use std::convert::Infallible;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use bytes::Bytes;

/// `malloc` does well with smaller buffers, and larger ones are rare.
const SIZES: RangeInclusive<usize> = 32 << 10..=512 << 10;
const MOST_SPARE_BYTES: usize = 8 << 20;

/// Oldest first. Nobody waits for the lock, which a forked child may have inherited as held.
static SPARE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// `len` bytes, all of which `fill` must write.
pub fn filled<E>(len: usize, fill: impl FnOnce(&mut [u8]) -> Result<(), E>) -> Result<Bytes, E> {
    let spare = SPARE.try_lock().ok().and_then(|mut spare| {
        let fits = |buffer: &Vec<u8>| (len..2 * len).contains(&buffer.len());
        spare.iter().rposition(fits).map(|at| spare.remove(at))
    });
    // With some room, it also fits the next chunk of its column.
    let mut buffer = Reused(spare.unwrap_or_else(|| vec![0; len + len / 16]));
    fill(&mut buffer.0[..len])?;
    Ok(Bytes::from_owner(buffer).slice(..len))
}

/// The same for `count` numbers of eight bytes.
pub fn numbers(count: usize, fill: impl FnOnce(&mut [[u8; 8]])) -> Bytes {
    let Ok(bytes) = filled(8 * count, |bytes| {
        fill(bytes.as_chunks_mut().0);
        Ok::<_, Infallible>(())
    });
    bytes
}

struct Reused(Vec<u8>);

impl AsRef<[u8]> for Reused {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Reused {
    fn drop(&mut self) {
        if SIZES.contains(&self.0.len())
            && let Ok(mut spare) = SPARE.try_lock()
        {
            spare.push(std::mem::take(&mut self.0));
            while spare.iter().map(Vec::len).sum::<usize>() > MOST_SPARE_BYTES {
                spare.remove(0);
            }
        }
    }
}
