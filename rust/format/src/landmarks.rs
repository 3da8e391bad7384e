//! Finds the records by which a text is recognised again, without parsing them.

use std::ops::Range;

use super::{Edge, Format};

/// The spans of the records in `text`, found by edge lines alone. Headers are left out, because different
/// files have the same one, and one file may have it rewritten.
pub fn records<'a>(format: &'a dyn Format, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut at = 0;
    let spans = std::iter::from_fn(move || {
        let start = at;
        at = next_boundary(format, text, start);
        (at > start).then_some(start..at)
    });
    spans.filter(move |span| !is_header(format, &text[span.clone()]))
}

fn next_boundary(format: &dyn Format, text: &[u8], start: usize) -> usize {
    let mut line = start;
    while line < text.len() {
        let end = memchr::memchr(b'\n', &text[line..]).map_or(text.len(), |len| line + len);
        let next = text.len().min(end + 1);
        match format.edge(&text[line..end]) {
            Some(Edge::After) => return next,
            Some(Edge::Before) if line > start => return line,
            _ => line = next,
        }
    }
    text.len()
}

fn is_header(format: &dyn Format, text: &[u8]) -> bool {
    let is_frame = |line: &[u8]| {
        matches!(
            line.trim_ascii(),
            [] | [b'#', ..]
                | [b'<', b'?' | b'!', ..]
                | b"<classads>"
                | b"</classads>"
                | [b'[' | b']' | b'{' | b'}']
        )
    };
    // Most records show by their first byte that they are no frame.
    let may_be_frame = !text.first().is_some_and(u8::is_ascii_alphanumeric);
    (may_be_frame && text.split(|&byte| byte == b'\n').all(is_frame)) || format.is_header(text)
}
