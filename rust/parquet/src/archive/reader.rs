//! Parquet files and archives as a query's input.

use std::path::Path;
use std::sync::Arc;

use base::Result;
use engine::{Source, WorkerContext};
use format::{Formats, Hints};
use input::{ReadState, Storage, TableFormat};
use record::ScanRequest;

use super::{folder, part};
use crate::ParquetFile;

/// Reads Parquet, leaving on disk what the request does not need.
pub fn reader(request: ScanRequest, formats: Formats) -> Box<dyn TableFormat> {
    Box::new(ParquetReader { request, formats })
}

struct ParquetReader {
    request: ScanRequest,
    formats: Formats,
}

impl TableFormat for ParquetReader {
    fn magic(&self) -> &'static [u8] {
        crate::MAGIC
    }

    fn open(
        &self,
        path: &str,
        stored: Storage,
        hints: &Hints,
        backwards: bool,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Option<Arc<dyn Source>>> {
        let source = crate::open(path, stored, &self.formats, hints, &self.request, worker)?;
        Ok(if backwards { source.map(crate::backwards) } else { source })
    }

    fn holds_records(&self, stored: &Storage) -> bool {
        crate::holds_records(stored)
    }

    fn part_number(&self, path: &Path) -> Option<u32> {
        folder::number(path)
    }

    fn read_state(&self, path: &str, stored: Storage) -> Result<ReadState> {
        part::read_state(&ParquetFile::open(path, stored, Some(&ScanRequest::default()))?)
    }
}
