//! Tells when the usual head of a file is too short to know it by.

use super::{Format, Formats, Hints};

/// A head stops growing here. It is the limit for a record.
const LONGEST: usize = 64 << 20;

/// The same for a file in a folder that is not recognised so far, and is most likely a program's output.
const LONGEST_IN_DOUBT: usize = 16 << 20;

/// How much to look at next, if the first record may go on past `head`, which does not end the file.
/// `found` is what `head` was taken for.
pub fn longer_head(
    formats: &Formats,
    head: &[u8],
    found: Option<&dyn Format>,
    hints: &Hints,
) -> Option<usize> {
    let last_line = head.len() - memchr::memrchr(b'\n', head).map_or(0, |newline| newline + 1);
    // A title may end at a boundary of its own.
    let is_open = |format: &dyn Format| format.last_boundary(head, 0).is_none_or(|at| at < head.len() / 16);
    let (is_cut, longest) = match found {
        Some(format) => (is_open(format), LONGEST),
        None if head.contains(&0) => return None,
        None => {
            let if_named = || formats.detect(head, &Hints { unnamed: false, ..*hints });
            let is_cut = last_line > head.len() / 16 || if_named().is_some_and(|format| is_open(&*format));
            (is_cut, if hints.unnamed { LONGEST_IN_DOUBT } else { LONGEST })
        }
    };
    (is_cut && head.len() < longest).then(|| (head.len() * 8).min(longest))
}
