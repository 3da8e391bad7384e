//! Files that are read by row group and column, as Parquet is, rather than as text.

use std::path::Path;
use std::sync::Arc;

use base::Result;
use engine::{Source, WorkerContext};
use format::Hints;

use super::{ReadState, Storage};

/// The caller supplies this, since reading a table takes knowledge of the query.
pub trait TableFormat: Send + Sync {
    /// How such a file begins.
    fn magic(&self) -> &'static [u8];

    /// `None` if there is nothing to read.
    fn open(
        &self,
        path: &str,
        stored: Storage,
        hints: &Hints,
        backwards: bool,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Option<Arc<dyn Source>>>;

    /// Whether it holds whole records, and is not just any table.
    fn holds_records(&self, stored: &Storage) -> bool;

    /// The file's place in an archive, from 1, if it is named as a part of one.
    fn part_number(&self, path: &Path) -> Option<u32>;

    /// How far the archive's inputs had been read at the last record of this part.
    fn read_state(&self, path: &str, stored: Storage) -> Result<ReadState>;
}
