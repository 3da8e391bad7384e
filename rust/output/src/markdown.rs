//! The parts of a Markdown table.

/// Makes the text from `start` on show as it is, whatever markup it holds.
pub fn escape_from(start: usize, out: &mut Vec<u8>) {
    let text = out.split_off(start);
    for (at, &byte) in text.iter().enumerate() {
        let is_in_word = at > 0
            && text[at - 1].is_ascii_alphanumeric()
            && text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
        match byte {
            b'<' => out.extend_from_slice(b"&lt;"),
            b'&' => out.extend_from_slice(b"&amp;"),
            b'_' if is_in_word => out.push(byte),
            b'\\' | b'|' | b'`' | b'*' | b'_' | b'~' | b'[' | b']' | b'$' => out.extend([b'\\', byte]),
            _ => out.push(byte),
        }
    }
}

/// The line under the titles. Each column comes as its width, and whether it holds numbers.
pub fn rule(columns: &[(usize, bool)], out: &mut Vec<u8>) {
    for &(width, numeric) in columns {
        out.push(b'|');
        out.resize(out.len() + width + 1, b'-');
        out.push(if numeric { b':' } else { b'-' });
    }
    out.extend_from_slice(if columns.is_empty() { b"" } else { b"|\n" });
}

/// One cell, with `padding` spaces beside it.
pub fn cell(text: &[u8], padding: usize, numeric: bool, out: &mut Vec<u8>) {
    let (before, after) = if numeric { (padding, 0) } else { (0, padding) };
    out.push(b'|');
    out.resize(out.len() + before + 1, b' ');
    out.extend_from_slice(text);
    out.resize(out.len() + after + 1, b' ');
}
