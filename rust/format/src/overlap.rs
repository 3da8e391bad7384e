//! How a format tells that two sorts of file hold the same records in different words.

use std::ops::Range;

/// A file's part in such a pair. A format that has one must pass over a line of spaces.
#[derive(Clone, Copy)]
pub struct Overlap {
    /// The file may repeat the records of files of its kind that do not.
    pub repeats: bool,
    pub keys: KeyReader,
}

/// Passes on the place and the key of each record in a run of whole records.
pub type KeyReader = fn(&[u8], &mut dyn FnMut(Range<usize>, RecordKey));

/// What a record has in common with its twin in the other file.
#[derive(Clone, Copy, Debug)]
pub struct RecordKey {
    /// A hash of what the record is about, such as one task of one job.
    pub subject: u64,
    /// A hash that twins share. `None` for an instalment: a part of the whole record that has the same subject
    /// and was under way at the instalment's `end`.
    pub whole: Option<u64>,
    /// In epoch seconds, or 0 if unknown.
    pub start: u32,
    pub end: u32,
}
