//! Lines fitted to a screen.

use crate::text::fitted;

/// Writes `label` cut or padded to `width`, or `[???]` if there is none.
pub fn write_label(label: Option<&[u8]>, width: usize, out: &mut Vec<u8>) {
    match label {
        Some(label) => fitted(label, width, out),
        None => fitted(format!("[{}]", "?".repeat(width.saturating_sub(2))).as_bytes(), width, out),
    }
}

/// Truncates the line that begins at `start` to one column less than the screen.
pub fn cut_line(start: usize, screen: Option<usize>, out: &mut Vec<u8>) {
    if let Some(width) = screen.filter(|&width| width > 1 && out.len() - start > width) {
        out.truncate(start + width - 1);
        out.push(b'\n');
    }
}

/// Removes trailing spaces from the line that begins at `start`, if it ends in a newline.
pub fn trim_line(start: usize, out: &mut Vec<u8>) {
    if out[start..].ends_with(b"\n") {
        out.truncate(start + out[start..].trim_ascii_end().len());
        out.push(b'\n');
    }
}
