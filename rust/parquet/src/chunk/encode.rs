//! Gathers one column of a row group, and writes it in the encoding that suits its values.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, TimestampMicrosecondType};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::{DataType, Field, TimeUnit};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use zstd::bulk::Compressor;

use super::values::{Numbers, STEP, Texts};
use super::{deltas, runs};

/// Long enough for most paths and expressions, so that statistics show when a column has only one.
const STATISTIC_BYTES: usize = 200;

pub struct ChunkEncoder {
    /// Whether each row has a value.
    is_valid: BooleanBufferBuilder,
    nulls: usize,
    values: Values,
}

enum Values {
    Null,
    Bool(BooleanBufferBuilder),
    Int(Numbers),
    Real(Numbers),
    Text(Texts),
}

/// A chunk's pages. Its offsets count from the first.
pub struct Encoded {
    pub metadata: ColumnChunkMetaData,
    pub bytes: Bytes,
}

impl ChunkEncoder {
    /// `None` for a type that only the library writes.
    pub fn new(field: &Field) -> Option<ChunkEncoder> {
        let values = match field.data_type() {
            _ if !field.is_nullable() => return None,
            DataType::Null => Values::Null,
            DataType::Boolean => Values::Bool(BooleanBufferBuilder::new(0)),
            DataType::Int64 | DataType::Timestamp(TimeUnit::Microsecond, _) => {
                Values::Int(Numbers::default())
            }
            DataType::Float64 => Values::Real(Numbers::default()),
            DataType::Utf8 | DataType::Binary => Values::Text(Texts::default()),
            _ => return None,
        };
        Some(ChunkEncoder { is_valid: BooleanBufferBuilder::new(0), nulls: 0, values })
    }

    pub fn push(&mut self, array: &dyn Array) {
        let nulls = array.logical_nulls();
        match &nulls {
            Some(nulls) => self.is_valid.append_buffer(nulls.inner()),
            None => self.is_valid.append_n(array.len(), true),
        }
        self.nulls += nulls.as_ref().map_or(0, NullBuffer::null_count);
        match &mut self.values {
            Values::Null => {}
            Values::Bool(values) => {
                values.append_slice(&array.as_boolean().iter().flatten().collect::<Vec<_>>())
            }
            Values::Int(values) | Values::Real(values) => {
                let numbers = match array.data_type() {
                    DataType::Int64 => array.as_primitive::<Int64Type>().values().inner(),
                    DataType::Float64 => array.as_primitive::<Float64Type>().values().inner(),
                    _ => array.as_primitive::<TimestampMicrosecondType>().values().inner(),
                };
                let numbers = numbers.typed_data::<u64>();
                let valid =
                    nulls.map(|nulls| nulls.valid_indices().map(|row| numbers[row]).collect::<Vec<_>>());
                valid.as_deref().unwrap_or(numbers).chunks(STEP).for_each(|numbers| values.extend(numbers));
            }
            Values::Text(values) => {
                let (bytes, offsets) = match array.as_string_opt::<i32>() {
                    Some(texts) => (texts.value_data(), texts.value_offsets()),
                    None => (array.as_binary::<i32>().value_data(), array.as_binary().value_offsets()),
                };
                let mut extend = |(start, end): (usize, usize)| {
                    for start in (start..end).step_by(STEP) {
                        values.extend(bytes, &offsets[start..=end.min(start + STEP)]);
                    }
                };
                match nulls {
                    Some(nulls) => nulls.valid_slices().for_each(extend),
                    None => extend((0, array.len())),
                }
            }
        }
    }

    pub fn memory(&self) -> usize {
        match &self.values {
            Values::Null | Values::Bool(_) => 0,
            Values::Int(values) | Values::Real(values) => values.memory(),
            Values::Text(values) => values.memory(),
        }
    }

    /// Encodes the rows so far, and leaves none.
    pub fn take(
        &mut self,
        column: ColumnDescPtr,
        zstd: &mut Compressor<'_>,
    ) -> Result<Encoded, ParquetError> {
        let (rows, statistics) = (self.is_valid.len(), self.statistics());
        let mut data = self.levels();
        let (dictionary, encoding) = self.write_values(&statistics, &mut data);
        self.clear();

        let mut pages: Vec<_> = dictionary.iter().map(|(page, _)| &page[..]).chain([&data[..]]).collect();
        let sizes: Vec<_> = pages.iter().map(|page| page.len()).collect();
        // Reals that use all of their bits hardly compress. Other pages must shrink enough to repay each reader.
        let compressed = match (&self.values, encoding) {
            (Values::Real(_), Encoding::PLAIN) => None,
            _ => Some(pages.iter().map(|page| zstd.compress(page)).collect::<Result<Vec<_>, _>>()?),
        };
        let pays = |pages: &Vec<Vec<u8>>| {
            pages.iter().map(Vec::len).sum::<usize>() < sizes.iter().sum::<usize>() / 5 * 4
        };
        let (compressed, mut compression) = (compressed.filter(pays), Compression::UNCOMPRESSED);
        if let Some(compressed) = &compressed {
            pages = compressed.iter().map(|page| &page[..]).collect();
            compression = Compression::ZSTD(ZstdLevel::default());
        }

        let mut out = TrackedWrite::new(Vec::with_capacity(pages.iter().map(|page| page.len() + 64).sum()));
        let mut write =
            |page, size| SerializedPageWriter::new(&mut out).write_page(CompressedPage::new(page, size));
        let (mut encodings, mut dictionary_size) = (vec![Encoding::RLE, encoding], 0);
        if let Some((_, count)) = dictionary {
            let (buf, num_values) = (Bytes::copy_from_slice(pages[0]), count as u32);
            let page = Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false };
            dictionary_size = write(page, sizes[0])?.uncompressed_size;
            encodings.push(Encoding::PLAIN);
        }
        let page = Page::DataPage {
            buf: Bytes::copy_from_slice(pages[pages.len() - 1]),
            num_values: rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = write(page, data.len())?;
        let bytes = Bytes::from(out.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(column)
            .set_compression(compression)
            .set_encodings(encodings)
            .set_num_values(rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size((dictionary_size + written.uncompressed_size) as i64)
            .set_dictionary_page_offset((written.offset > 0).then_some(0))
            .set_data_page_offset(written.offset as i64)
            .set_statistics(statistics)
            .build()?;
        Ok(Encoded { metadata, bytes })
    }

    /// The start of a data page, which tells the rows that are null.
    fn levels(&self) -> Vec<u8> {
        let (rows, mut page) = (self.is_valid.len(), vec![0; 4]);
        if self.nulls == 0 || self.nulls == rows {
            runs::write_repeated((self.nulls == 0).into(), rows, &mut page);
        } else {
            runs::write_packed(1, rows, &mut page, |page| page.extend_from_slice(self.is_valid.as_slice()));
        }
        let len = page.len() as u32 - 4;
        page[..4].copy_from_slice(&len.to_le_bytes());
        page
    }

    /// Gives the dictionary page with its number of values, if there is one, and the data page's encoding.
    fn write_values(&self, range: &Statistics, page: &mut Vec<u8>) -> (Option<(Vec<u8>, usize)>, Encoding) {
        let (dictionary, count, codes) = match &self.values {
            Values::Int(numbers) | Values::Real(numbers) if !numbers.codes.is_empty() => {
                let mut dictionary = Vec::new();
                write_plain(&numbers.values, &mut dictionary);
                (dictionary, numbers.values.len(), &numbers.codes)
            }
            Values::Text(texts) if !texts.codes.is_empty() => {
                (texts.page.clone(), texts.iter().len(), &texts.codes)
            }
            Values::Int(numbers) | Values::Real(numbers) => {
                return (None, write_numbers(&numbers.values, range, page));
            }
            Values::Text(Texts { page: plain, .. }) => {
                page.extend_from_slice(plain);
                return (None, Encoding::PLAIN);
            }
            Values::Bool(values) => {
                page.extend_from_slice(values.as_slice());
                return (None, Encoding::PLAIN);
            }
            Values::Null => return (None, Encoding::PLAIN),
        };
        // Codes of whole bytes compress better than packed ones, and need no unpacking.
        let width = if count <= 256 { 8 } else { 16 };
        page.push(width as u8);
        match (count, width) {
            (1, _) => runs::write_repeated(0, codes.len(), page),
            (_, 8) => runs::write_packed(8, codes.len(), page, |page| {
                page.extend(codes.iter().map(|&code| code as u8))
            }),
            _ => runs::write_packed(16, codes.len(), page, |page| {
                page.extend(codes.iter().flat_map(|code| code.to_le_bytes()));
            }),
        }
        (Some((dictionary, count)), Encoding::RLE_DICTIONARY)
    }

    fn statistics(&self) -> Statistics {
        let nulls = Some(self.nulls as u64);
        match &self.values {
            Values::Null => Statistics::int32(None, None, None, nulls, false),
            Values::Bool(values) => {
                let trues = values.finish_cloned().count_set_bits();
                let (least, greatest) =
                    (!values.is_empty()).then_some((trues == values.len(), trues > 0)).unzip();
                Statistics::boolean(least, greatest, None, nulls, false)
            }
            Values::Int(numbers) => {
                let integers = || numbers.values.iter().map(|&bits| bits as i64);
                Statistics::int64(integers().min(), integers().max(), None, nulls, false)
            }
            Values::Real(numbers) => {
                let (mut least, mut greatest, mut has_nan) = (f64::INFINITY, f64::NEG_INFINITY, false);
                for real in numbers.values.iter().map(|&bits| f64::from_bits(bits)) {
                    least = if real < least { real } else { least };
                    greatest = if real > greatest { real } else { greatest };
                    has_nan |= real.is_nan();
                }
                // Readers disagree on where NaN sorts. A bound of zero must cover both of its signs.
                let range = (if least == 0.0 { -0.0 } else { least }, greatest + 0.0);
                let (least, greatest) = (least <= greatest && !has_nan).then_some(range).unzip();
                Statistics::double(least, greatest, None, nulls, false)
            }
            Values::Text(texts) => {
                let range = texts.iter().min().zip(texts.iter().max());
                let range =
                    range.filter(|(least, greatest)| least.len().max(greatest.len()) <= STATISTIC_BYTES);
                let owned = |text: &[u8]| ByteArray::from(text.to_vec());
                let (least, greatest) =
                    range.map(|(least, greatest)| (owned(least), owned(greatest))).unzip();
                Statistics::byte_array(least, greatest, None, nulls, false)
            }
        }
    }

    fn clear(&mut self) {
        (self.is_valid, self.nulls) = (BooleanBufferBuilder::new(self.is_valid.len()), 0);
        match &mut self.values {
            Values::Null => {}
            Values::Bool(values) => *values = BooleanBufferBuilder::new(0),
            Values::Int(values) | Values::Real(values) => values.clear(),
            Values::Text(values) => values.clear(),
        }
    }
}

/// Numbers that seldom repeat, given as their bits.
fn write_numbers(numbers: &[u64], range: &Statistics, page: &mut Vec<u8>) -> Encoding {
    // Such as whole numbers below a billion, whose lowest bytes are zero.
    let is_short = |bits: &&u64| **bits as u16 == 0;
    match range {
        Statistics::Int64(range)
            if range
                .min_opt()
                .zip(range.max_opt())
                .is_some_and(|(&least, &most)| deltas::suit(least, most)) =>
        {
            deltas::write(numbers, page);
            Encoding::DELTA_BINARY_PACKED
        }
        Statistics::Double(_) if 2 * numbers.iter().filter(is_short).count() > numbers.len() => {
            (0..8).for_each(|byte| page.extend(numbers.iter().map(|bits| (bits >> (8 * byte)) as u8)));
            Encoding::BYTE_STREAM_SPLIT
        }
        _ => {
            write_plain(numbers, page);
            Encoding::PLAIN
        }
    }
}

fn write_plain(numbers: &[u64], page: &mut Vec<u8>) {
    page.extend(numbers.iter().flat_map(|bits| bits.to_le_bytes()));
}
