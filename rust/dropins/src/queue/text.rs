//! Lines fitted to a screen.

use crate::text::fitted;

/// Cut or padded to `width`, or question marks if there is none.
pub fn write_label(label: Option<&[u8]>, width: usize, out: &mut Vec<u8>) {
    match label {
        Some(label) => fitted(label, width, out),
        None => fitted(format!("[{}]", "?".repeat(width.saturating_sub(2))).as_bytes(), width, out),
    }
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
