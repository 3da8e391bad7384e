//! Parquet files and archives as a query's input.

use std::path::Path;
use std::sync::Arc;

use super::{folder, part};
use crate::Result;
use crate::engine::{Feed, Source};
use crate::format::parquet::{self, ParquetFile};
use crate::format::{Formats, Hints};
use crate::input::{ReadState, Storage, TableFormat};
use crate::record::ScanRequest;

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
        parquet::MAGIC
    }

    fn open(
        &self,
        path: &str,
        stored: Storage,
        hints: &Hints,
        backwards: bool,
        feed: &mut Feed<'_>,
    ) -> Result<Option<Arc<dyn Source>>> {
        let source = parquet::open(path, stored, &self.formats, hints, &self.request, feed)?;
        Ok(if backwards { source.map(parquet::backwards) } else { source })
    }

    fn holds_records(&self, stored: &Storage) -> bool {
        parquet::holds_records(stored)
    }

    fn part_number(&self, path: &Path) -> Option<u32> {
        folder::number(path)
    }

    fn read_state(&self, path: &str, stored: Storage) -> Result<ReadState> {
        part::read_state(&ParquetFile::open(path, stored, Some(&ScanRequest::default()))?)
    }
}
