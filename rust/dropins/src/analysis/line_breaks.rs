//! Breaks a long expression into lines after `&&` and `||`.

use crate::text::pad;

/// The indentation of the first line, which the caller prints.
const MARGIN: isize = 4;

/// Fills lines of `width` columns, indenting each new one by two spaces for every open parenthesis.
///
/// To match `condor_q`, this looks only at characters: operators and parentheses inside strings count too,
/// and a newline that is already in `text` counts as one column.
pub fn break_lines(text: &[u8], width: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let (mut column, mut open) = (MARGIN, 0);
    for phrase in phrases(text) {
        if column + phrase.len() as isize > width as isize
            && let Some(space) = out.last_mut()
        {
            *space = b'\n';
            column = MARGIN + 2 * open;
            pad(column.max(0) as usize, b' ', &mut out);
        }
        out.extend_from_slice(phrase);
        column += phrase.len() as isize;
        open +=
            phrase.iter().map(|&byte| isize::from(byte == b'(') - isize::from(byte == b')')).sum::<isize>();
    }
    out
}

/// The stretches of `text` that cannot be broken. All but the last end in an operator and white space.
fn phrases(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let operator = text.windows(3).position(|it| matches!(it, b"&& " | b"|| " | b"&&\n" | b"||\n"));
        let len = operator.map_or(text.len(), |at| at + 3);
        text.split_off(..len).filter(|phrase| !phrase.is_empty())
    })
}
