//! Writes Arrow batches as row groups, encoding their columns in parallel.

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::{DataType, SchemaRef};
use base::{Error, Result};
use engine::Stream;
use hashbrown::HashMap;
use output::arrow::{Batches, PartialBatch};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::errors::ParquetError;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{KeyValue, RowGroupMetaData};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnDescPtr;
use zstd::bulk::Compressor;

use super::checksums::{self, Summing};
use super::columns::{self, Chunk, ColumnWriter};
use super::file::{ParquetFile, failure};
use super::layout::{self, Layout};

/// A row group is full at any of these. A reader decodes whole columns of one at a time.
const GROUP_ROWS: usize = 1 << 15;
const GROUP_CELLS: usize = 3 << 20;
const GROUP_BYTES: usize = 16 << 20;

/// Each thread that makes or encodes rows holds about 13 MB, and the whole must stay under 100 MB.
const MOST_WORKERS: usize = 3;

/// The batches to push to a [`Writer`], made by no more workers than its memory allows.
pub fn batches(pieces: Stream<Result<PartialBatch>>) -> Batches {
    Batches::joining(pieces.with_most_workers(MOST_WORKERS)).full_at(1)
}

pub struct Writer<W: Write + Send> {
    file: SerializedFileWriter<Summing<W>>,
    schema: SchemaRef,
    /// For messages.
    path: String,
    threads: usize,
    /// The next row group so far.
    columns: Vec<ColumnWriter>,
    rows: usize,
}

impl<W: Write + Send> Writer<W> {
    pub fn of_table(out: W, path: &str, schema: SchemaRef, threads: usize) -> Result<Self> {
        Writer::new(out, path, schema, None, threads)
    }

    pub fn of_records(out: W, path: &str, layout: &Layout, threads: usize) -> Result<Self> {
        Writer::new(out, path, layout.schema(), Some(layout), threads)
    }

    fn new(out: W, path: &str, schema: SchemaRef, layout: Option<&Layout>, threads: usize) -> Result<Self> {
        let properties = columns::properties()
            .set_created_by(format!("{}{}", checksums::CREATOR, env!("CARGO_PKG_VERSION")))
            .set_key_value_metadata(
                layout.map(|layout| vec![KeyValue::new(layout::KEY.into(), layout.to_json())]),
            );
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(layout.is_some());
        let writer = ArrowWriter::try_new_with_options(Summing::new(out), schema.clone(), options);
        let (file, _) = writer.and_then(ArrowWriter::into_serialized_writer).map_err(failure(path))?;
        let columns = schema.fields().iter().map(ColumnWriter::new).collect();
        Ok(Writer { file, schema, path: path.into(), threads, columns, rows: 0 })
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
        self.rows == 0
    }

    pub fn push(&mut self, batch: RecordBatch) -> Result<()> {
        self.rows += batch.num_rows();
        self.columns.iter_mut().zip(batch.columns()).for_each(|(column, array)| column.push(array));
        let bytes = self.columns.iter().map(ColumnWriter::memory).sum();
        if self.is_full_group(self.rows, bytes) { self.end_group() } else { Ok(()) }
    }

    fn end_group(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        if rows == 0 {
            return Ok(());
        }
        let chunks = self.encode(|_| true).map(|chunks| chunks.into_iter().flatten().collect());
        chunks.and_then(|chunks| self.write_group(chunks, rows as u64)).map_err(failure(&self.path))
    }

    fn write_group(&mut self, chunks: Vec<Chunk>, rows: u64) -> Result<(), ParquetError> {
        self.file.flush()?;
        self.file.inner_mut().expected.extend(chunks.iter().map(Chunk::len));
        let mut group = self.file.next_row_group()?;
        chunks.into_iter().try_for_each(|chunk| chunk.append_to(&mut group, rows))?;
        group.close().map(drop)
    }

    /// The chunks of each column: one for each of its leaves, or none if it is not `wanted`.
    fn encode(&mut self, wanted: impl Fn(usize) -> bool) -> Result<Vec<Vec<Chunk>>, ParquetError> {
        let (written, mut chunks) = (self.file.schema_descr(), Vec::new());
        chunks.resize_with(self.columns.len(), Vec::new);
        let mut first_leaves: Vec<_> = (0..written.num_columns()).collect();
        first_leaves.dedup_by_key(|leaf| written.get_column_root_idx(*leaf));
        let columns = self.columns.iter_mut().zip(first_leaves).zip(&mut chunks).enumerate();
        let tasks: Vec<_> = columns.filter(|(column, _)| wanted(*column)).map(|(_, task)| task).collect();
        let threads = self.threads.min(MOST_WORKERS).min(tasks.len());
        let queue = Mutex::new(tasks.into_iter());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            let mut zstd = Compressor::new(columns::ZSTD_LEVEL)?;
            std::iter::from_fn(next).try_for_each(|((column, leaf), chunks)| {
                column.take(written.column(leaf), &mut zstd).map(|taken| *chunks = taken)
            })
        };
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
            let threads: Vec<_> = (1..threads).filter_map(spawn).collect();
            work()?;
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(chunks)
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
            old.columns().iter().enumerate().map(|(leaf, chunk)| (chunk.column_path(), leaf)).collect();
        let old_fields: HashMap<_, _> =
            source.schema.fields().iter().map(|field| (field.name(), field)).collect();
        let is_new =
            |column: usize| old_fields.get(schema.field(column).name()) != Some(&&schema.fields()[column]);
        for column in (0..self.columns.len()).filter(|&column| is_new(column)) {
            self.columns[column].push(&new_null_array(schema.field(column).data_type(), source.rows(index)));
        }
        let mut write = || {
            let nulls = self.encode(is_new)?;
            let leaves = self.file.schema_descr().clone();
            let mut nulls: Vec<_> = nulls.into_iter().map(Vec::into_iter).collect();
            let chunk = |(leaf, column): (usize, &ColumnDescPtr)| {
                match (nulls[leaves.get_column_root_idx(leaf)].next(), old_chunks.get(column.path())) {
                    (Some(chunk), _) => Ok(chunk),
                    // Checked first, or damage would get a new checksum.
                    (None, Some(&leaf)) => {
                        Ok(Chunk::Pages(old.column(leaf).clone().into(), source.load(index, [leaf])?))
                    }
                    (None, None) => Err(ParquetError::General(format!("no column {}", column.path()))),
                }
            };
            let chunks = leaves.columns().iter().enumerate().map(chunk).collect::<Result<_, _>>()?;
            self.write_group(chunks, old.num_rows() as u64)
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
        self.file.append_key_value_metadata(KeyValue::new(format!("{key}.checksum"), checksums::of(bytes)));
        self.file.write_all(bytes).map_err(Error::io(&self.path))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.end_group()?;
        self.write_footer().map_err(failure(&self.path))
    }

    fn write_footer(&mut self) -> Result<(), ParquetError> {
        self.file.flush()?;
        let list = std::mem::take(&mut self.file.inner_mut().list);
        self.file.append_key_value_metadata(KeyValue::new(checksums::KEY.into(), list));
        self.file.inner_mut().held = Some(Vec::new());
        self.file.finish()?;
        // With no page indexes, all that is left is the footer, its length and the magic number.
        let mut end = self.file.inner_mut().held.take().unwrap_or_default();
        let footer_len = end.len() - FOOTER_SIZE;
        use_type_defined_orders(&mut end[..footer_len], self.file.schema_descr().num_columns());
        let out = &mut self.file.inner_mut().out;
        out.write_all(&checksums::seal(&end[..footer_len]))?;
        Ok(out.write_all(&end)?)
    }

    /// Where the bytes go, with all that was written so far.
    pub fn output(&mut self) -> io::Result<&mut W> {
        self.file.flush()?;
        Ok(&mut self.file.inner_mut().out)
    }
}

/// The library has no option but to declare reals to be in IEEE 754 total order, and Polars up to 1.42 refuses
/// such a file. The statistics hold for the older, type-defined order too, since they leave out NaN.
///
/// In Thrift's compact encoding the footer ends with three bytes for each column's order, and a zero.
fn use_type_defined_orders(footer: &mut [u8], leaves: usize) {
    const TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];
    const TYPE_DEFINED: [u8; 3] = [0x1c, 0, 0];
    let end = footer.len() - 1;
    let orders = footer[end - 3 * leaves..end].as_chunks_mut().0.iter_mut();
    orders.filter(|order| **order == TOTAL_ORDER).for_each(|order| *order = TYPE_DEFINED);
}
