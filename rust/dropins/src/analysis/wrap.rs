//! An expression on several lines, broken after `&&` and `||` and indented by its parentheses.

use classad::{Expr, Syntax};

const MARGIN: usize = 4;

/// Adds `expr` to `out`, whose first line follows a margin. Like `condor_q`, this wraps all of `out` as if it
/// were one line, so a later expression moves the breaks in an earlier one.
pub fn write_wrapped(expr: &Expr, width: usize, out: &mut Vec<u8>) {
    let mut text = std::mem::take(out);
    expr.write(Syntax::New, &mut text);
    let mut indent = if MARGIN > width { width * 2 / 3 } else { MARGIN };
    let (mut line_start, mut line_indent) = (0, indent);
    let mut last_gap = None;
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'(' => indent += 2,
            b')' => indent = indent.saturating_sub(2),
            _ => {}
        }
        if line_indent + at - line_start >= width
            && let Some((gap, gap_indent)) = last_gap.take()
        {
            out.extend_from_slice(&text[line_start..gap]);
            out.push(b'\n');
            out.resize(out.len() + gap_indent, b' ');
            (line_start, line_indent) = (gap + 1, gap_indent);
        }
        if let [.., b'&', b'&', b' ' | b'\n'] | [.., b'|', b'|', b' ' | b'\n'] = text[..=at] {
            last_gap = Some((at, indent));
        }
    }
    out.extend_from_slice(&text[line_start..]);
}
