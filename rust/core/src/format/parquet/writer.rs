//! Writes Arrow batches as row groups, encoding their columns in parallel.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::{DataType, SchemaRef};
use hashbrown::HashMap;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, RowGroupMetaData};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::file::{ParquetFile, failure};
use super::layout::{self, Layout};
use crate::engine::Stream;
use crate::output::arrow::{Batches, Piece};
use crate::{Error, Result};

/// A row group is full at any of these. A reader decodes whole columns of one at a time.
const GROUP_ROWS: usize = 1 << 15;
const GROUP_CELLS: usize = 6 << 20;
const GROUP_BYTES: usize = 128 << 20;

/// Each thread that makes or encodes rows holds about 10 MB, and the whole must stay under 100 MB.
const MOST_WORKERS: usize = 3;

/// Long enough for most paths and expressions, so that statistics show when a column has only one.
const STATISTIC_BYTES: usize = 200;

/// The batches to push to a [`Writer`], made by no more workers than its memory allows.
pub fn batches(pieces: Stream<Result<Piece>>) -> Batches {
    Batches::joining(pieces.with_most_workers(MOST_WORKERS))
}

pub struct Writer<W: Write + Send> {
    file: SerializedFileWriter<W>,
    encoders: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    /// For messages.
    path: String,
    threads: usize,
    /// The next row group so far.
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl<W: Write + Send> Writer<W> {
    pub fn of_table(out: W, path: &str, schema: SchemaRef, threads: usize) -> Result<Self> {
        Writer::new(out, path, schema, None, threads)
    }

    pub fn of_records(out: W, path: &str, layout: &Layout, threads: usize) -> Result<Self> {
        Writer::new(out, path, layout.schema(), Some(layout), threads)
    }

    fn new(out: W, path: &str, schema: SchemaRef, layout: Option<&Layout>, threads: usize) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(3).unwrap_or_default()))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_statistics_truncate_length(Some(STATISTIC_BYTES))
            .set_offset_index_disabled(true)
            .set_data_page_row_count_limit(2 * GROUP_ROWS)
            .set_key_value_metadata(
                layout.map(|layout| vec![KeyValue::new(layout::KEY.into(), layout.to_json())]),
            );
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(layout.is_some());
        let writer = ArrowWriter::try_new_with_options(out, schema.clone(), options);
        let (file, encoders) = writer.and_then(ArrowWriter::into_serialized_writer).map_err(failure(path))?;
        Ok(Writer {
            file,
            encoders,
            schema,
            path: path.into(),
            threads,
            batches: Vec::new(),
            rows: 0,
            bytes: 0,
        })
    }

    pub fn is_full(&self, group: &RowGroupMetaData) -> bool {
        self.is_full_group(group.num_rows() as usize, group.total_byte_size() as usize)
    }

    fn is_full_group(&self, rows: usize, bytes: usize) -> bool {
        rows >= GROUP_ROWS || rows * self.schema.fields().len() >= GROUP_CELLS || bytes >= GROUP_BYTES
    }

    /// The bytes of the row groups that are complete.
    pub fn bytes_written(&self) -> usize {
        self.file.bytes_written()
    }

    pub fn is_between_groups(&self) -> bool {
        self.batches.is_empty()
    }

    pub fn push(&mut self, batch: RecordBatch) -> Result<()> {
        self.rows += batch.num_rows();
        self.bytes += batch.get_array_memory_size();
        self.batches.push(batch);
        if self.is_full_group(self.rows, self.bytes) { self.end_group() } else { Ok(()) }
    }

    fn end_group(&mut self) -> Result<()> {
        let batches = std::mem::take(&mut self.batches);
        (self.rows, self.bytes) = (0, 0);
        if batches.is_empty() {
            return Ok(());
        }
        let mut write = || {
            let mut chunks = self.encode(|column, encoders| {
                let mut arrays = batches.iter().map(|batch| batch.column(column));
                arrays.try_for_each(|array| feed(encoders, self.schema.field(column), array)).map(|()| true)
            })?;
            let mut group = self.file.next_row_group()?;
            chunks.drain(..).flatten().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close().map(drop)
        };
        write().map_err(failure(&self.path))
    }

    /// The chunks of each column: one for each of its leaves, or none if `fill` says false.
    fn encode(
        &self,
        fill: impl Fn(usize, &mut [ArrowColumnWriter]) -> Result<bool, ParquetError> + Sync,
    ) -> Result<Vec<Vec<ArrowColumnChunk>>, ParquetError> {
        let mut columns: Vec<_> = self.schema.fields().iter().map(|_| (Vec::new(), Vec::new())).collect();
        let encoders = self.encoders.create_column_writers(self.file.flushed_row_groups().len())?;
        for (leaf, encoder) in encoders.into_iter().enumerate() {
            columns[self.file.schema_descr().get_column_root_idx(leaf)].0.push(encoder);
        }
        let queue = Mutex::new(columns.iter_mut().enumerate());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            std::iter::from_fn(next).try_for_each(|(column, (encoders, chunks))| {
                if fill(column, encoders)? {
                    *chunks = encoders.drain(..).map(ArrowColumnWriter::close).collect::<Result<_, _>>()?;
                }
                Ok::<_, ParquetError>(())
            })
        };
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
            let threads: Vec<_> = (1..self.threads.min(MOST_WORKERS)).filter_map(spawn).collect();
            work()?;
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(columns.into_iter().map(|(_, chunks)| chunks).collect())
    }

    /// Whether the row groups of `source` can be copied, because no column that has values changes its type.
    pub fn can_copy(&self, source: &ParquetFile) -> bool {
        let types: HashMap<_, _> =
            self.schema.fields().iter().map(|field| (field.name(), field.data_type())).collect();
        let mut fields = source.schema.fields().iter();
        fields.all(|field| {
            *field.data_type() == DataType::Null || types.get(field.name()) == Some(&field.data_type())
        })
    }

    /// Adds a row group of `source` without decoding it. Columns that it lacks are null.
    pub fn copy_group(&mut self, source: &ParquetFile, index: usize) -> Result<()> {
        self.end_group()?;
        let (old, schema) = (&source.row_groups()[index], self.schema.clone());
        let old_chunks: HashMap<_, _> =
            old.columns().iter().map(|chunk| (chunk.column_path(), chunk)).collect();
        let old_fields: HashMap<_, _> =
            source.schema.fields().iter().map(|field| (field.name(), field)).collect();
        let mut write = || {
            let nulls = self.encode(|column, encoders| {
                let field = &schema.fields()[column];
                let is_new = old_fields.get(field.name()) != Some(&field);
                if is_new {
                    feed(encoders, field, &new_null_array(field.data_type(), old.num_rows() as usize))?;
                }
                Ok(is_new)
            })?;
            let leaves = self.file.schema_descr().clone();
            let mut nulls: Vec<_> = nulls.into_iter().map(Vec::into_iter).collect();
            let mut group = self.file.next_row_group()?;
            for (leaf, column) in leaves.columns().iter().enumerate() {
                match (nulls[leaves.get_column_root_idx(leaf)].next(), old_chunks.get(column.path())) {
                    (Some(chunk), _) => chunk.append_to_row_group(&mut group)?,
                    (None, Some(&chunk)) => {
                        let closed = ColumnCloseResult {
                            bytes_written: chunk.compressed_size() as u64,
                            rows_written: old.num_rows() as u64,
                            metadata: chunk.clone(),
                            bloom_filter: None,
                            column_index: None,
                            offset_index: None,
                        };
                        group.append_column(&source.bytes, closed)?;
                    }
                    (None, None) => {
                        return Err(ParquetError::General(format!("no column {}", column.path())));
                    }
                }
            }
            group.close().map(drop)
        };
        write().map_err(failure(&self.path))
    }

    /// Stores bytes that readers of the rows never load. See [`ParquetFile::attachment`].
    pub fn attach(&mut self, key: &str, bytes: &[u8]) -> Result<()> {
        self.end_group()?;
        self.file.append_key_value_metadata(KeyValue::new(
            key.into(),
            format!("{}+{}", self.bytes_written(), bytes.len()),
        ));
        self.file.write_all(bytes).map_err(Error::io(&self.path))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.end_group()?;
        self.file.finish().map(drop).map_err(failure(&self.path))
    }

    /// Where the bytes go, with all that was written so far.
    pub fn output(&mut self) -> io::Result<&mut W> {
        self.file.flush()?;
        Ok(self.file.inner_mut())
    }
}

fn feed(
    encoders: &mut [ArrowColumnWriter],
    field: &arrow_schema::Field,
    array: &Arc<dyn arrow_array::Array>,
) -> Result<(), ParquetError> {
    encoders
        .iter_mut()
        .zip(compute_leaves(field, array)?)
        .try_for_each(|(encoder, leaf)| encoder.write(&leaf))
}
