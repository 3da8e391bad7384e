//! Grid Engine accounting: a row for each run of a job, in any dialect, decided line by line.

mod block;
pub mod category;
mod fields;
mod json;
mod line;
mod number;
mod row;
mod split;
#[cfg(test)]
mod tests;

pub use self::block::Rows;
pub use self::fields::find_position;
use self::line::{Line, Lines};
use self::row::Row;
use self::split::Masks;
use super::{Chunk, Edge, Format, Hints, Kind, Visitor};
use crate::vector::bits::{self, Bits};
use crate::vector::{Kernel, Simd, dispatch};

/// The line by which a file that has no rows yet is known.
const HEADER: &[u8] = b"# DO NOT MODIFY THIS FILE MANUALLY!";

pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    // A job's output may quote a row, so a file that nobody named must get to its rows at once.
    let mut strays_left = if hints.unnamed { 3 } else { usize::MAX };
    let mut lines = Lines::default();
    let mut shows_accounting = |text: &[u8]| {
        let text = line::trim(text.rsplit(|&byte| byte == 0).next().unwrap_or(text));
        match lines.classify(text) {
            Line::Row { .. } | Line::JsonRow => Some(true),
            Line::OtherReport if lines.has_known_report_type(text) => Some(true),
            Line::Comment => (text == HEADER).then_some(true),
            Line::OtherReport | Line::Damaged(_) => {
                strays_left -= 1;
                (strays_left == 0).then_some(false)
            }
        }
    };
    let found = hints.kind == Some(Kind::Accounting)
        || head.split(|&byte| byte == b'\n').take(200).find_map(&mut shows_accounting) == Some(true);
    found.then(|| Box::new(Accounting) as _)
}

struct Accounting;

impl Format for Accounting {
    fn kind(&self) -> Kind {
        Kind::Accounting
    }

    /// Before each line rather than after it, so that an unfinished last line stays with the row it is
    /// compared with.
    fn edge(&self, _: &[u8]) -> Option<Edge> {
        Some(Edge::Before)
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        #[cfg(target_arch = "x86_64")]
        if let Some(bits) = bits::Bmi2::detect() {
            return dispatch(Reader { text: chunk.text, bits, visitor });
        }
        dispatch(Reader { text: chunk.text, bits: bits::Portable, visitor });
    }
}

struct Reader<'a, B> {
    text: &'a [u8],
    bits: B,
    visitor: &'a mut dyn Visitor,
}

impl<B: Bits> Kernel for Reader<'_, B> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (mut masks, mut lines) = (Masks::new(self.bits), Lines::default());
        let mut block = self.visitor.wants_blocks().then(|| Rows::new(self.text));
        let mut start = 0;
        while start < self.text.len() {
            let text = &self.text[start..];
            let Some(length) = masks.split(simd, text) else {
                block.iter_mut().for_each(|block| block.deliver(self.visitor));
                start = lines.read(self.text, start, self.visitor);
                continue;
            };
            match &mut block {
                Some(block) => block.push(start..start + length, &masks, self.visitor),
                None => {
                    self.visitor.record(start..start + length, &Row { text, cells: &masks, report: None })
                }
            }
            start += length;
        }
        block.iter_mut().for_each(|block| block.deliver(self.visitor));
    }
}
