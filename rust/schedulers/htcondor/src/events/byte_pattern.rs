//! Checks the shape of a short text, all bytes at once. The loops are written so that they compile to vectors.

/// The least value of each byte, and how much greater it may be.
pub struct BytePattern<const N: usize> {
    least: [u8; N],
    spread: [u8; N],
}

impl<const N: usize> BytePattern<N> {
    /// In `pattern`, `0` is any digit and `?` any byte. Anything may follow it.
    pub const fn new(pattern: &[u8]) -> Self {
        let (mut shape, mut at) = (BytePattern { least: [0; N], spread: [u8::MAX; N] }, 0);
        while at < pattern.len() {
            if pattern[at] != b'?' {
                shape.least[at] = pattern[at];
                shape.spread[at] = if pattern[at] == b'0' { 9 } else { 0 };
            }
            at += 1;
        }
        shape
    }

    /// Fits what differs from the first `length` bytes of `example` only in which digits it has.
    #[inline(always)]
    pub fn like(example: &[u8; N], length: u8) -> Self {
        let mut shape = BytePattern { least: [0; N], spread: [0; N] };
        for (at, &byte) in example.iter().enumerate() {
            let (least, spread) = if byte.is_ascii_digit() { (b'0', 9) } else { (byte, 0) };
            shape.least[at] = least;
            shape.spread[at] = if (at as u8) < length { spread } else { u8::MAX };
        }
        shape
    }

    /// [`fits`](BytePattern::fits) for a constant, which the compiler would otherwise check a byte at a time.
    /// That costs 3% more instructions in a query that decodes the bodies of events.
    #[inline(always)]
    pub fn constant_fits(&'static self, text: &[u8; N]) -> bool {
        std::hint::black_box(self).fits(text)
    }

    #[inline(always)]
    pub fn fits(&self, text: &[u8; N]) -> bool {
        let mut excess = 0;
        for (at, byte) in text.iter().enumerate() {
            excess |= byte.wrapping_sub(self.least[at]).saturating_sub(self.spread[at]);
        }
        excess == 0
    }
}

/// The number that two digits make.
#[inline(always)]
pub fn pair(digits: &[u8], at: usize) -> u8 {
    (digits[at] & 15) * 10 + (digits[at + 1] & 15)
}
