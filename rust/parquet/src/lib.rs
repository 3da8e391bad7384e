//! Parquet files, read by row group and column rather than as text, and written.
//!
//! A file that has a [`Layout`] holds whole records, and gives them back as they were. Any other is a table.

pub mod archive;
mod batch;
mod buffers;
mod cells;
mod checksums;
mod chunk;
mod columns;
mod encode;
mod export;
mod file;
mod group;
mod layout;
mod prune;
mod shortcuts;
mod source;
mod spelling;
mod writer;

use std::sync::Arc;

use base::Result;
pub use encode::Encoder;
use engine::{Source, WorkerContext};
pub use export::export;
pub use file::{ParquetFile, holds_records};
use format::{Formats, Hints};
use input::Storage;
pub use layout::Layout;
use record::ScanRequest;
pub use source::{RowGroups, backwards};
pub use spelling::DETAIL;
pub use writer::{Writer, batches};

pub const MAGIC: &[u8] = b"PAR1";

/// `None` if there is nothing to read.
pub fn open(
    path: &str,
    stored: Storage,
    formats: &Formats,
    hints: &Hints,
    request: &ScanRequest,
    worker: &mut WorkerContext<'_>,
) -> Result<Option<Arc<dyn Source>>> {
    // Jobs write Parquet too, so in a folder only whole records count.
    let may_be_output = hints.unnamed && hints.kind.is_none() && !crate::archive::is_part(path.as_ref());
    if may_be_output && !holds_records(&stored) {
        worker.report().passed_over.add(1, || path.to_owned());
        return Ok(None);
    }
    let file = Arc::new(ParquetFile::open(path, stored, Some(request))?);
    let groups = 0..file.row_groups().len();
    Ok(Some(Arc::new(RowGroups::new(file, groups, formats, hints.kind, request, worker.context.threads)?)))
}
