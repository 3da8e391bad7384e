//! Lines fitted to a screen, and handed over in blocks.

use fastlog_core::Result;
use fastlog_core::engine::Wait;
use fastlog_core::output::Blocks;
use fastlog_core::output::text::printable_lines;

const BLOCK_BYTES: usize = 256 << 10;

/// Cut or padded to `width`, or question marks if there is none.
pub fn write_label(label: Option<&[u8]>, width: usize, out: &mut Vec<u8>) {
    let end = out.len() + width;
    match label {
        Some(label) => out.extend_from_slice(label),
        None => out.extend(format!("[{}]", "?".repeat(width.saturating_sub(2))).bytes()),
    }
    out.resize(end, b' ');
}

/// Keeps the line that begins at `start` out of the screen's last column.
pub fn cut_line(start: usize, screen: Option<usize>, out: &mut Vec<u8>) {
    if let Some(width) = screen.filter(|&width| width > 1 && out.len() - start > width) {
        out.truncate(start + width - 1);
        out.push(b'\n');
    }
}

/// Takes the blanks off the end of the line that begins at `start`, if it has ended.
pub fn trim_line(start: usize, out: &mut Vec<u8>) {
    if out[start..].ends_with(b"\n") {
        out.truncate(start + out[start..].trim_ascii_end().len());
        out.push(b'\n');
    }
}

/// `head`, what `write` makes of each number below `count`, and `foot`.
pub fn lines(
    head: Vec<u8>,
    count: usize,
    foot: Vec<u8>,
    write: impl FnMut(usize, &mut Vec<u8>) + Send + 'static,
) -> Box<dyn Blocks> {
    struct Lines<F> {
        head: Vec<u8>,
        rest: std::ops::Range<usize>,
        foot: Option<Vec<u8>>,
        write: F,
    }

    impl<F: FnMut(usize, &mut Vec<u8>) + Send> Blocks for Lines<F> {
        fn next(&mut self, _: Wait<'_>) -> Result<Option<Vec<u8>>> {
            let mut block = std::mem::take(&mut self.head);
            while block.len() < BLOCK_BYTES
                && let Some(at) = self.rest.next()
            {
                (self.write)(at, &mut block);
            }
            Ok(if block.is_empty() { self.foot.take() } else { Some(block) })
        }
    }

    Box::new(Lines { head, rest: 0..count, foot: Some(foot), write })
}

/// The same text for a terminal, where control bytes must be shown rather than sent.
pub fn printable(text: Box<dyn Blocks>) -> Box<dyn Blocks> {
    struct Printable(Box<dyn Blocks>);

    impl Blocks for Printable {
        fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
            Ok(self.0.next(wait)?.map(printable_lines))
        }
    }

    Box::new(Printable(text))
}
