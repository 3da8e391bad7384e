//! Finds old text that is not at the start of its file: logs that were joined, or trimmed at the front.
//!
//! A text was joined on where its first and last records lie as far apart as they did. What is left of a
//! trimmed one reaches up to its last records.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;

use base::Result;
use engine::WorkerContext;

use super::lookup::{Lookup, with_key};
use super::text::Text;
use crate::fingerprint::{Ends, FirstRecord, LAST_RECORDS, short_hash};

/// A mark may end this far past its last record, in blank lines or comments.
const TRAILER_BYTES: u64 = 512;

/// The marks by the hashes of their first and last records.
pub struct RecordIndex {
    first: Vec<(u64, u32)>,
    last: Vec<(u32, u32)>,
}

/// A range of a file that has the end of a mark's text.
pub struct Overlap {
    pub range: Range<u64>,
    pub mark: usize,
    pub is_trimmed: bool,
}

impl Lookup {
    /// The old text in `text` after `start`, in order.
    ///
    /// Two logs may rightly have some of the same events. So a mark counts only if its own file `is_gone`,
    /// or, in a file that `is_new`, if nothing but old text comes before it, as after `cat`.
    pub fn overlaps(
        &self,
        text: Text,
        path: &str,
        start: u64,
        is_new: bool,
        is_gone: &dyn Fn(usize) -> bool,
        worker: &WorkerContext<'_>,
    ) -> Result<Vec<Overlap>> {
        let (index, marks) = (self.records.get_or_init(|| self.index_records()), &self.state.files);
        let mut found: Vec<Overlap> = Vec::new();
        // The marks whose first record has been seen, with where their text began and where it should end.
        let mut begun: Vec<(u32, Range<u64>)> = Vec::new();
        // The hashes of the latest records that are not known to be old, newest first.
        let mut recent = VecDeque::new();
        text.each_record(start, worker, |format, span, record| {
            let old_end = found.last().map_or(start, |overlap| overlap.range.end);
            let follows_old = recent.is_empty();
            begun.retain(|(_, expected)| expected.end + 2 >= span.end);
            for &(_, mark) in with_key(&index.first, FirstRecord::hash(record)) {
                let (old, number) = (&marks[mark as usize], mark as usize);
                if let Some(ends) = old.ends.filter(|_| is_gone(number) || (is_new && follows_old)) {
                    let end = span.start + old.read.len.saturating_sub(ends.first.start.into());
                    begun.push((mark, if follows_old { old_end } else { span.start }..end));
                }
            }
            recent.truncate(LAST_RECORDS - 1);
            recent.push_front(short_hash(record));
            for &(_, mark) in with_key(&index.last, recent[0]) {
                let (old, number) = (&marks[mark as usize], mark as usize);
                let Some(ends) = old.ends else { continue };
                let ends_here = |(other, expected): &&(u32, Range<u64>)| {
                    *other == mark && span.end + 2 >= expected.end.saturating_sub(TRAILER_BYTES)
                };
                let is_rest = || {
                    let is_same_file = *old.path == *path
                        || (is_gone(number)
                            && recent.len() >= ends.last().len()
                            && Path::new(&*old.path).parent() == Path::new(path).parent());
                    is_same_file
                        && span.end < old.read.len
                        && format.is_of_a_log(record)
                        && ends.last().iter().zip(&recent).all(|(theirs, ours)| theirs == ours)
                        && !begun.iter().any(|(other, _)| *other == mark)
                        && !found.iter().rev().take(LAST_RECORDS).any(|overlap| overlap.mark == number)
                };
                let overlap = match begun.iter().find(ends_here) {
                    Some((_, expected)) => Some((expected.start.max(old_end), false)),
                    None => is_rest().then_some((old_end, true)),
                };
                if let Some((from, is_trimmed)) = overlap {
                    found.push(Overlap { range: from..span.end, mark: number, is_trimmed });
                }
            }
            if found.last().is_some_and(|overlap| overlap.range.end == span.end) {
                recent.clear();
            }
        })?;
        Ok(found)
    }

    fn index_records(&self) -> RecordIndex {
        let marks = self.state.files.iter().zip(0..).filter(|(mark, _)| !mark.anonymous);
        let keys = |(ends, mark): (Ends, u32)| Some(((ends.first.hash, mark), (*ends.last().first()?, mark)));
        let (mut first, mut last): (Vec<_>, Vec<_>) =
            marks.filter_map(|(mark, number)| keys((mark.ends?, number))).unzip();
        first.sort_unstable();
        last.sort_unstable();
        RecordIndex { first, last }
    }
}

/// What is left of `range` without the `old` ranges, which are in order of their starts.
pub fn without(range: Range<u64>, old: &[Range<u64>]) -> Vec<Range<u64>> {
    let (mut left, mut at) = (Vec::new(), range.start);
    for old in old {
        left.push(at..old.start.min(range.end));
        at = at.max(old.end);
    }
    left.push(at..range.end);
    left.retain(|range| !range.is_empty());
    left
}
