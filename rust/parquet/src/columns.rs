//! The columns of the row group that is being written.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{FieldRef, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, compute_leaves};
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::ColumnDescPtr;
use zstd::bulk::Compressor;

use super::chunk::{ChunkEncoder, Encoded};
use super::file::Loaded;

pub const ZSTD_LEVEL: i32 = 1;

pub fn properties() -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL).unwrap_or_default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
}

pub enum ColumnWriter {
    Flat(Box<ChunkEncoder>),
    /// The library encodes these arrays when the group ends.
    Nested {
        field: FieldRef,
        arrays: Vec<ArrayRef>,
        bytes: usize,
    },
}

impl ColumnWriter {
    pub fn new(field: &FieldRef) -> ColumnWriter {
        match ChunkEncoder::new(field) {
            Some(encoder) => ColumnWriter::Flat(encoder.into()),
            None => ColumnWriter::Nested { field: field.clone(), arrays: Vec::new(), bytes: 0 },
        }
    }

    pub fn push(&mut self, array: &ArrayRef) {
        match self {
            ColumnWriter::Flat(encoder) => encoder.push(array),
            ColumnWriter::Nested { arrays, bytes, .. } => {
                *bytes += array.get_array_memory_size();
                arrays.push(array.clone());
            }
        }
    }

    pub fn memory(&self) -> usize {
        match self {
            ColumnWriter::Flat(encoder) => encoder.memory(),
            ColumnWriter::Nested { bytes, .. } => *bytes,
        }
    }

    /// A chunk for each leaf, of the rows so far. It leaves none.
    pub fn take(
        &mut self,
        first_leaf: ColumnDescPtr,
        zstd: &mut Compressor<'_>,
    ) -> Result<Vec<Chunk>, ParquetError> {
        match self {
            ColumnWriter::Flat(encoder) => {
                let Encoded { metadata, bytes } = encoder.take(first_leaf, zstd)?;
                Ok(vec![Chunk::Pages(metadata.into(), Loaded(vec![(0, bytes)]))])
            }
            ColumnWriter::Nested { field, arrays, bytes } => {
                *bytes = 0;
                // The library makes writers only for all the columns of a file.
                let schema = Arc::new(Schema::new([field.clone()]));
                let file = ArrowWriter::try_new(io::sink(), schema, Some(properties().build()))?;
                let mut writers = file.into_serialized_writer()?.1.create_column_writers(0)?;
                for array in arrays.drain(..) {
                    let mut leaves = writers.iter_mut().zip(compute_leaves(field, &array)?);
                    leaves.try_for_each(|(writer, leaf)| writer.write(&leaf))?;
                }
                writers.into_iter().map(|writer| Ok(Chunk::Library(writer.close()?.into()))).collect()
            }
        }
    }
}

/// One leaf column of a row group, encoded.
pub enum Chunk {
    Library(Box<ArrowColumnChunk>),
    Pages(Box<ColumnChunkMetaData>, Loaded),
}

impl Chunk {
    pub fn len(&self) -> usize {
        match self {
            Chunk::Library(chunk) => chunk.close().metadata.compressed_size() as usize,
            Chunk::Pages(metadata, _) => metadata.compressed_size() as usize,
        }
    }

    pub fn append_to<W: Write + Send>(
        self,
        group: &mut SerializedRowGroupWriter<'_, W>,
        rows: u64,
    ) -> Result<(), ParquetError> {
        match self {
            Chunk::Library(chunk) => chunk.append_to_row_group(group),
            Chunk::Pages(metadata, bytes) => {
                let closed = ColumnCloseResult {
                    bytes_written: metadata.compressed_size() as u64,
                    rows_written: rows,
                    metadata: *metadata,
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(&bytes, closed)
            }
        }
    }
}
