//! Joins the lines of a classic log that a terminal broke at its width.

use memchr::memmem;

use super::frame::is_closing;
use super::header::Header;
use super::text::{assignment, raw_lines, split_line};

/// The width of the terminal from which `head` was copied, if its first host's address is broken.
pub fn wrapped_width(head: &[u8]) -> Option<usize> {
    let address = memmem::find(&head[..head.len().min(4 << 10)], b"host: <")?;
    let start = memchr::memrchr(b'\n', &head[..address]).map_or(0, |newline| newline + 1);
    let (row, rest) = split_line(&head[start..]);
    let is_broken = !row.contains(&b'>') && continues(split_line(rest).0);
    is_broken.then(|| columns(row)).filter(|&width| raw_lines(head).all(|row| columns(row) <= width))
}

/// Each joined line is followed by blank ones up to its former length, which keeps every event at its offset.
pub fn unwrap(text: &[u8], width: usize) -> Vec<u8> {
    let (mut joined, mut rest, mut line_start) = (Vec::with_capacity(text.len()), text, 0);
    while !rest.is_empty() {
        let (row, later) = split_line(rest);
        let (next, read) = (split_line(later).0, text.len() - later.len());
        joined.extend_from_slice(row);
        // Only code 28 has lines of its own that are not indented, and they are attributes.
        let is_attribute = || {
            let line = &joined[line_start..];
            let count = |byte| memchr::memchr_iter(byte, line).count();
            let is_open = count(b'"') % 2 == 1 || count(b'[') > count(b']');
            assignment(next).is_some_and(|(name, _)| next[name.len()..].starts_with(b" = "))
                && !is_indented(line)
                && !is_open
        };
        let is_broken = (width - 1..=width).contains(&columns(row)) && continues(next) && !is_attribute();
        if !is_broken {
            joined.resize(read, b'\n');
            line_start = read;
        } else if columns(row) < width {
            // Copying drops the space in which a row ends.
            joined.push(b' ');
        }
        rest = later;
    }
    joined
}

/// Whether this row cannot be the start of a line: HTCondor indents all but headers and closing lines.
fn continues(row: &[u8]) -> bool {
    !(row.is_empty() || is_indented(row) || is_closing(row) || Header::parse(row, 0).is_some())
}

fn is_indented(row: &[u8]) -> bool {
    row.starts_with(b"\t") || row.starts_with(b"    ")
}

fn columns(row: &[u8]) -> usize {
    row.iter().fold(0, |column, &byte| match byte {
        b'\t' => (column / 8 + 1) * 8,
        0x80..0xc0 => column,
        _ => column + 1,
    })
}
