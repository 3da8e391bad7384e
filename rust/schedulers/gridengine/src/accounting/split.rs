//! Finds the fields of a colon-separated row, and checks that they have the shape of one.
//!
//! [`Masks`] takes the rows that are plainly right, 64 bytes at a time. [`Listed`] takes every other
//! row, decides what is damage, and would find the same fields in the rows that `Masks` takes.

use std::ops::Range;

use base::simd::Simd;
use base::simd::bits::{Bits, Detected};

use super::fields::{CATEGORY, EXTRA, FIELDS, IOW, PE_TASKID};
use super::number::any_real;

/// The number of fields in SGE 6.0 and 6.1.
pub const SHORTEST: usize = 43;
/// The number of fields from SGE 6.2 on. Univa adds to them.
pub const STANDARD: usize = 45;
/// The length of the run of numbers from `priority` to `ru_nivcsw`, by which a row is known inside another.
const USAGE_RUN: usize = 24;

/// The most blocks of 64 bytes in a row that [`Masks`] takes.
const BLOCKS: usize = 64;

/// Bit `i` is set if standard field `i` holds a number.
const NUMERIC: u64 = {
    let (mut mask, mut index) = (0, 0);
    while index < STANDARD {
        mask |= (FIELDS[index].1.is_numeric() as u64) << index;
        index += 1;
    }
    mask
};

/// Where the fields of one row lie.
pub trait Cells {
    /// Whether the standard numeric fields are known to have no letters.
    const HAS_ONLY_DIGITS: bool = false;

    fn count(&self) -> usize;

    /// The position of the colon or line end that closes field `index`.
    fn end(&self, index: usize) -> usize;

    #[inline(always)]
    fn cell(&self, index: usize) -> Range<usize> {
        let start = if index == 0 { 0 } else { self.end(index - 1) + 1 };
        start..self.end(index)
    }
}

#[inline(always)]
fn is_a_dialect(count: usize) -> bool {
    count == SHORTEST || count >= STANDARD
}

/// A row's separators as bitmasks. A field is looked up only when it is wanted.
#[derive(Clone)]
pub struct Masks {
    separators: [u64; BLOCKS],
    /// How many separators come before each block.
    before: [u8; BLOCKS],
    /// The block of each separator, with room to fill in 64 at once.
    block_of: [u8; 256],
    count: usize,
    bits: Detected,
}

impl Masks {
    pub fn new(bits: Detected) -> Self {
        Self { separators: [0; BLOCKS], before: [0; BLOCKS], block_of: [0; 256], count: 0, bits }
    }

    /// If `text` starts with a plain, whole line, splits it and gives its length with the line end.
    /// It reads whole blocks only, so it declines a line that ends in the last 63 bytes.
    #[inline(always)]
    pub fn split<S: Simd>(&mut self, simd: S, bits: impl Bits, text: &[u8]) -> Option<usize> {
        let (end, wordy) = self.scan(simd, bits, text)?;
        let length = match text.get(end..)? {
            [b'\n', ..] => end + 1,
            [b'\r', b'\n', ..] => end + 2,
            _ => return None,
        };
        let plain = is_a_dialect(self.count)
            && self.count <= EXTRA
            && wordy & (NUMERIC | 1 << PE_TASKID) == 1 << PE_TASKID
            && text[0].is_ascii_alphanumeric()
            // Nine digits may be the time that starts a row of a `reporting` file.
            && !(text[0].is_ascii_digit() && text[8].is_ascii_digit())
            && (self.count <= STANDARD || self.has_plain_extras(text, end) && !self.may_hide_a_row(wordy));
        plain.then_some(length)
    }

    /// The colons and the line end of the row that was just split.
    #[inline(always)]
    pub fn separators(&self) -> &[u64] {
        &self.separators[..=usize::from(self.block_of[(self.count - 1) % 256])]
    }

    /// A second row's run of numbers, among as many fields as Univa has, would cover all of these.
    #[inline(always)]
    fn may_hide_a_row(&self, wordy: u64) -> bool {
        self.count >= 64 && wordy >> (EXTRA - USAGE_RUN) == 0
    }

    /// A blank at either end of the last field is padding, or the `# Version: N` of an appended file.
    #[inline(always)]
    fn has_plain_extras(&self, text: &[u8], end: usize) -> bool {
        let last_field = self.cell(self.count - 1).start;
        text[last_field] != b' ' && text[end - 1] != b' ' && text[self.cell(IOW)].contains(&b'.')
    }

    /// Notes the separators up to the first control byte. Gives its position, and a bit for each of the
    /// first 64 fields that is empty or holds a byte that no number has.
    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, bits: impl Bits, text: &[u8]) -> Option<(usize, u64)> {
        let (mut count, mut wordy) = (0, 0);
        let (mut carry, mut last_was_separator) = (false, 0);
        let blocks = text.as_chunks::<64>().0;
        let mut index = 0;
        while index < blocks.len().min(BLOCKS) && count <= EXTRA {
            let block = &blocks[index];
            let controls = simd.between(block, 0, b'\r');
            let mut separators = simd.equal(block, b':');
            if controls != 0 {
                let line_end = controls & controls.wrapping_neg();
                separators = separators & (line_end - 1) | line_end;
            }
            self.separators[index] = separators;
            self.before[index] = count as u8;
            *self.block_of[count..].first_chunk_mut()? = [index as u8; 64];

            // Adding a field's letters to its run of ones carries into the separator that closes it.
            let letters = !simd.between(block, b'-', b':') & !separators;
            let (sum, first_carry) = (!separators).overflowing_add(letters);
            let (sum, second_carry) = sum.overflowing_add(u64::from(carry));
            let closing_empty = separators << 1 | last_was_separator;
            (carry, last_was_separator) = (first_carry | second_carry, separators >> 63);
            wordy |= bits.gather(sum | closing_empty, separators).unbounded_shl(count as u32);

            count += separators.count_ones() as usize;
            if controls != 0 {
                self.count = count;
                return Some((64 * index + controls.trailing_zeros() as usize, wordy));
            }
            index += 1;
        }
        None
    }
}

impl Cells for Masks {
    const HAS_ONLY_DIGITS: bool = true;

    #[inline(always)]
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn end(&self, index: usize) -> usize {
        let block = usize::from(self.block_of[index % 256]) % BLOCKS;
        let rank = index as u32 - u32::from(self.before[block]);
        64 * block + self.bits.select(self.separators[block], rank) as usize
    }
}

/// The ends of a row's fields, one by one.
#[derive(Default)]
pub struct Listed {
    ends: Vec<usize>,
}

impl Listed {
    /// Splits a line that has no line end, or says why it is not a row.
    pub fn split(&mut self, line: &[u8]) -> Result<(), &'static str> {
        if self.hides_a_row(line, CATEGORY) {
            return Err("the line holds parts of two rows");
        }
        if self.count() < SHORTEST {
            return Err("the line has too few fields");
        }
        if !self.has_numbers(line, 0..CATEGORY, 0) {
            return Err("the line has text where a number belongs, so its fields may be shifted");
        }
        let colons = self.colons_in_category(line).ok_or("the line's last fields are cut off or shifted")?;
        self.ends.drain(CATEGORY..CATEGORY + colons);
        if self.count() > EXTRA {
            self.ends.drain(EXTRA..self.count() - 1);
        }
        Ok(())
    }

    /// Splits at every colon, and looks for a row's run of numbers after field `from`.
    pub fn hides_a_row(&mut self, line: &[u8], from: usize) -> bool {
        self.ends.clear();
        self.ends.extend(memchr::memchr_iter(b':', line).chain([line.len()]));
        let mut run = 0;
        self.count() > from + USAGE_RUN
            && (from..self.count()).any(|index| {
                run = if is_number(&line[self.cell(index)]) { run + 1 } else { 0 };
                run == USAGE_RUN
            })
    }

    /// The category is written raw, so its end is known only by the shape of the fields that follow it.
    fn colons_in_category(&self, line: &[u8]) -> Option<usize> {
        let has_point = |index| line[self.cell(index)].contains(&b'.');
        let most = if line[self.cell(CATEGORY)].starts_with(b"-") { self.count() - SHORTEST } else { 0 };
        let fitting = (0..=most).filter(|&colons| {
            let count = self.count() - colons;
            is_a_dialect(count)
                && self.has_numbers(line, IOW..count.min(STANDARD), colons)
                && (has_point(PE_TASKID + colons) || !is_plain_number(&line[self.cell(PE_TASKID + colons)]))
        });
        fitting.min_by_key(|&colons| !has_point(IOW + colons))
    }

    fn has_numbers(&self, line: &[u8], mut fields: Range<usize>, shift: usize) -> bool {
        fields.all(|index| NUMERIC >> index & 1 == 0 || is_number(&line[self.cell(index + shift)]))
    }
}

impl Cells for Listed {
    fn count(&self) -> usize {
        self.ends.len()
    }

    fn end(&self, index: usize) -> usize {
        self.ends[index]
    }
}

fn is_plain_number(cell: &[u8]) -> bool {
    !cell.is_empty() && cell.iter().all(|byte| (b'-'..=b'9').contains(byte))
}

/// printf also writes `nan`, `inf` and exponents.
fn is_number(cell: &[u8]) -> bool {
    is_plain_number(cell) || any_real(cell).is_some()
}
