//! Banners that a terminal broke. Their later rows would pass for the start of the next ad.

use super::line::{characters, is_banner, without_return};

/// A wider terminal breaks no banner. A real history file has a longer line at once, which ends the search.
const WIDEST_TERMINAL: usize = 200;

/// The width at which a terminal broke the banners in `head`, if it did.
pub fn wrapped_width(head: &[u8]) -> Option<usize> {
    let mut rows = head.split(|&byte| byte == b'\n').map(without_return);
    let (mut widest, mut banners) = (0, 0..10);
    while let Some(row) = rows.next().filter(|row| row.len() <= WIDEST_TERMINAL) {
        widest = widest.max(characters(row));
        if is_banner(row) {
            banners.next()?;
            if characters(row) + 1 >= widest && later_rows(rows.clone(), widest) > 0 {
                return Some(widest);
            }
        }
    }
    None
}

/// How many of these rows, which follow the first of a banner, are the rest of it.
pub fn later_rows<'a>(rows: impl Iterator<Item = &'a [u8]>, width: usize) -> usize {
    const LONGEST_BANNER: usize = 512;
    let (mut rest, mut count) = (Vec::new(), 0);
    for (number, row) in rows.map(without_return).enumerate() {
        if row.is_empty() || is_banner(row) || rest.len() > LONGEST_BANNER {
            break;
        }
        rest.extend(row.iter().filter(|&&byte| byte != b' '));
        if ends_banner(&rest) {
            count = number + 1;
        }
        if characters(row) + 1 < width {
            break;
        }
    }
    count
}

/// Every banner ends in one of two times. `text` has no spaces.
fn ends_banner(text: &[u8]) -> bool {
    let before = &text[..text.len() - text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count()];
    let has_digits = before.len() < text.len();
    // A job that never completed has -1.
    let before = before.strip_suffix(b"-").unwrap_or(before);
    let ends_in = |key: &[u8]| before.ends_with(key) || key.ends_with(before);
    has_digits && (ends_in(b"CompletionDate=") || ends_in(b"CurrentTime="))
}
