//! An open Parquet file: its footer, and its columns one row group at a time.

use std::io::{Cursor, Read};
use std::sync::Arc;

use arrow_schema::SchemaRef;
use base::{Error, Result};
use bytes::Bytes;
use classad::Name;
use hashbrown::HashMap;
use input::Storage;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    FooterTail, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
    RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::statistics::Statistics;
use parquet::schema::types::SchemaDescriptor;
use record::ScanRequest;

use super::cells::Cells;
use super::layout::{self, Layout};
use super::{buffers, checksums, chunk};

pub struct ParquetFile {
    pub path: Arc<str>,
    /// `None` for a plain table.
    pub layout: Option<Layout>,
    pub schema: SchemaRef,
    stored: Storage,
    /// Older files and those of other tools have none.
    pub has_checksums: bool,
    /// The columns that answer to names.
    pub(super) columns: HashMap<Name, usize>,
    /// The column of each attribute's source text, if it has one.
    pub(super) text_columns: Vec<Option<usize>>,
    /// The leaf of each column that is not nested.
    leaves: Vec<Option<usize>>,
    reader: ArrowReaderMetadata,
}

impl ParquetFile {
    /// Most of a footer is statistics. With a `request`, those are decoded only where they may be of use.
    pub fn open(path: &str, stored: Storage, request: Option<&ScanRequest>) -> Result<ParquetFile> {
        let (metadata, has_checksums) = decode(path, || metadata(&stored, request))?;
        let metadata = Arc::new(metadata);
        let layout = value(&metadata, layout::KEY).map(Layout::from_json).transpose();
        let layout =
            layout.map_err(|why| Error::format(path, format!("the archive cannot be read: {why}")))?;
        let open = |options| decode(path, || ArrowReaderMetadata::try_new(metadata.clone(), options));
        // Other tools keep the metadata of a file whose columns they change. Theirs is a plain table.
        let is_intact = |layout: &Layout| {
            let (schema, written) = (layout.schema(), metadata.file_metadata().schema_descr().root_schema());
            let mut fields = schema.fields().iter().zip(written.get_fields());
            fields.all(|(field, written)| field.name() == written.name()).then_some(schema)
        };
        let records = layout.and_then(|layout| {
            let schema = is_intact(&layout)?;
            Some((open(ArrowReaderOptions::new().with_schema(schema.clone())).ok()?, schema, Some(layout)))
        });
        let table = || {
            let reader = open(ArrowReaderOptions::new().with_skip_arrow_metadata(true))?;
            Ok::<_, Error>((reader.clone(), reader.schema().clone(), None))
        };
        let (reader, schema, layout) = records.map_or_else(table, Ok)?;

        let named = layout.as_ref().map_or(schema.fields().len(), |layout| layout.attributes.len());
        let columns =
            (0..named).rev().map(|column| (Name::new(schema.field(column).name()), column)).collect();
        let (mut leaves, written) = (vec![None; schema.fields().len()], reader.parquet_schema());
        for leaf in (0..written.num_columns()).filter(|&leaf| written.get_column_root(leaf).is_primitive()) {
            leaves[written.get_column_root_idx(leaf)] = Some(leaf);
        }
        let text_columns = layout.as_ref().map(Layout::text_columns).unwrap_or_default();
        Ok(ParquetFile {
            path: path.into(),
            layout,
            schema,
            stored,
            has_checksums,
            columns,
            text_columns,
            leaves,
            reader,
        })
    }

    pub fn size(&self) -> u64 {
        self.stored.len
    }

    pub fn row_groups(&self) -> &[RowGroupMetaData] {
        self.reader.metadata().row_groups()
    }

    pub fn rows(&self, group: usize) -> usize {
        self.row_groups()[group].num_rows().try_into().unwrap_or(0)
    }

    pub(super) fn statistics(&self, group: usize, column: usize) -> Option<&Statistics> {
        self.row_groups()[group].column(self.leaves[column]?).statistics()
    }

    pub(super) fn read_column(&self, group: usize, column: usize) -> Result<Cells> {
        let rows = self.rows(group);
        if self.statistics(group, column).and_then(Statistics::null_count_opt) == Some(rows as u64) {
            return Ok(Cells::NULL);
        }
        decode(&self.path, || {
            let written = self.reader.parquet_schema();
            let loaded = match self.leaves[column] {
                Some(leaf) => {
                    let (loaded, chunk) = (self.load(group, [leaf])?, self.row_groups()[group].column(leaf));
                    match chunk::decode(loaded.clone(), chunk, self.schema.field(column).data_type(), rows) {
                        Some(cells) => return Ok(cells),
                        None => loaded,
                    }
                }
                None => {
                    let is_own = |leaf: &usize| written.get_column_root_idx(*leaf) == column;
                    self.load(group, (0..written.num_columns()).filter(is_own))?
                }
            };
            let mut batches = ParquetRecordBatchReaderBuilder::new_with_metadata(loaded, self.reader.clone())
                .with_projection(ProjectionMask::roots(written, [column]))
                .with_row_groups(vec![group])
                .with_batch_size(rows)
                .build()?;
            let batch = batches.next().transpose()?.filter(|batch| batch.num_rows() == rows);
            let cells = batch.and_then(|batch| batch.columns().first().cloned()).map(Cells::new);
            cells.ok_or_else(|| ParquetError::General("a column is shorter than its row group".into()))
        })
    }

    /// Reads the chunks of some leaf columns, and checks them.
    pub(super) fn load(
        &self,
        group: usize,
        leaves: impl IntoIterator<Item = usize>,
    ) -> Result<Loaded, ParquetError> {
        let chunks = self.row_groups()[group].columns();
        let load = |leaf: usize| {
            let (start, len) = chunks[leaf].byte_range();
            let bytes = read(&self.stored, start, len)?;
            let what = || format!("column {} of row group {group}", chunks[leaf].column_path().string());
            self.check(&bytes, checksums::KEY, group * chunks.len() + leaf, what)?;
            Ok((start, bytes))
        };
        leaves.into_iter().map(load).collect::<Result<_, _>>().map(Loaded)
    }

    fn check(
        &self,
        bytes: &[u8],
        key: &str,
        place: usize,
        what: impl FnOnce() -> String,
    ) -> Result<(), ParquetError> {
        match self.has_checksums {
            true => {
                checksums::check(bytes, value(self.reader.metadata(), key).unwrap_or_default(), place, what)
            }
            false => Ok(()),
        }
    }

    /// What [`Writer::attach`](super::Writer::attach) stored.
    pub fn attachment(&self, key: &str) -> Result<Option<Bytes>> {
        let place = value(self.reader.metadata(), key).and_then(|place| place.split_once('+'));
        let place = place.and_then(|(start, len)| start.parse().ok().zip(len.parse().ok()));
        let load = |(start, len)| {
            let bytes = read(&self.stored, start, len)?;
            self.check(&bytes, &format!("{key}.checksum"), 0, || key.to_owned()).map(|()| bytes)
        };
        place.map(load).transpose().map_err(failure(&self.path))
    }
}

/// Whether the footer has a layout, which takes no decoding to tell.
pub fn holds_records(stored: &Storage) -> bool {
    footer(stored).is_ok_and(|(_, footer)| memchr::memmem::rfind(&footer, layout::KEY.as_bytes()).is_some())
}

/// The bytes where the footer's checksum would be, and the footer.
fn footer(stored: &Storage) -> Result<(Bytes, Bytes), ParquetError> {
    let end = stored.len.checked_sub(8).ok_or_else(cut_short)?;
    let len = FooterTail::try_from(&read(stored, end, 8)?[..])?.metadata_length() as u64;
    let start = end.checked_sub(len).ok_or_else(cut_short)?;
    let before = start.min(checksums::SEAL_BYTES as u64);
    let mut footer = read(stored, start - before, before + len)?;
    Ok((footer.split_to(before as usize), footer))
}

/// The decoded footer, and whether the file has checksums.
fn metadata(
    stored: &Storage,
    request: Option<&ScanRequest>,
) -> Result<(ParquetMetaData, bool), ParquetError> {
    let (before, footer) = footer(stored)?;
    let is_sealed = checksums::is_sealed(&before, &footer)?;
    let mut options = ParquetMetaDataOptions::new();
    if let Some(request) = request {
        let schema = ParquetMetaDataReader::decode_schema(&footer)?;
        options.set_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll);
        options.set_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        if !request.lists_all {
            options.set_column_stats_policy(ParquetStatisticsPolicy::skip_except(&leaves_of(
                &schema,
                &request.names,
            )));
        }
        options.set_schema(schema);
    }
    let metadata = ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))?;
    let creator = metadata.file_metadata().created_by().unwrap_or_default();
    if !is_sealed && creator.starts_with(checksums::CREATOR) {
        return Err(checksums::damaged("its footer"));
    }
    // Memory is set aside by these counts.
    let mut rows = metadata.row_groups().iter().map(|group| u32::try_from(group.num_rows()).ok());
    match rows.try_fold(0, |total, rows| Some(total + i64::from(rows?))) {
        Some(total) if total == metadata.file_metadata().num_rows() => Ok((metadata, is_sealed)),
        _ => Err(ParquetError::General("its counts of rows do not agree".into())),
    }
}

/// The leaves that tell of these names, and of where records come from.
fn leaves_of(schema: &SchemaDescriptor, names: &[Name]) -> Vec<usize> {
    let is_wanted = |column: &str| {
        let attribute = column.strip_suffix(":expr").unwrap_or(column).as_bytes();
        matches!(column, "source_file" | "fastlog:kind") || names.iter().any(|name| name.matches(attribute))
    };
    (0..schema.num_columns()).filter(|&leaf| is_wanted(schema.columns()[leaf].name())).collect()
}

fn value<'m>(metadata: &'m ParquetMetaData, key: &str) -> Option<&'m str> {
    metadata.file_metadata().key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

/// Runs the library on bytes that may be corrupt, which can make it panic.
fn decode<T>(path: &str, work: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    Error::catching(|| work().map_err(failure(path))).map_err(|error| match error {
        Error::Internal(why) | Error::Format { why, .. } => {
            Error::format(path, format!("cannot be read as Parquet: {why}"))
        }
        other => other,
    })
}

/// For `map_err`.
pub(super) fn failure(path: &str) -> impl FnOnce(ParquetError) -> Error {
    move |error| match error {
        ParquetError::External(cause) => cause
            .downcast()
            .map_or_else(|other| Error::format(path, other.to_string()), |cause| Error::io(path)(*cause)),
        ParquetError::General(why) => Error::format(path, why),
        other => Error::format(path, other.to_string()),
    }
}

fn cut_short() -> ParquetError {
    ParquetError::EOF("the file is cut short".into())
}

fn read(stored: &Storage, start: u64, len: u64) -> Result<Bytes, ParquetError> {
    if start.saturating_add(len) > stored.len {
        return Err(cut_short());
    }
    Ok(buffers::filled(len as usize, |bytes| stored.reader_at(start).read_exact(bytes))?)
}

/// Column chunks in memory, each with its offset in the file. The library reads them as it would the file.
#[derive(Clone)]
pub(super) struct Loaded(pub Vec<(u64, Bytes)>);

impl Loaded {
    /// From `offset` to the end of the chunk that it is in.
    fn rest(&self, offset: u64) -> Result<Bytes, ParquetError> {
        let holds = |(start, bytes): &&(u64, Bytes)| (*start..=start + bytes.len() as u64).contains(&offset);
        let (start, bytes) =
            self.0.iter().filter(holds).max_by_key(|(start, _)| start).ok_or_else(cut_short)?;
        Ok(bytes.slice((offset - start) as usize..))
    }
}

impl Length for Loaded {
    fn len(&self) -> u64 {
        self.0.iter().map(|(start, bytes)| start + bytes.len() as u64).max().unwrap_or(0)
    }
}

impl ChunkReader for Loaded {
    type T = Cursor<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.rest(start).map(Cursor::new)
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes, ParquetError> {
        self.rest(start)?.get_bytes(0, len)
    }
}
