//! A chunk's pages as cells, which keep its dictionary and refer to its bytes where they can.

use std::cell::RefCell;
use std::sync::Arc;

use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_schema::{DataType, TimeUnit};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;
use zstd::bulk::Decompressor;

use super::{deltas, runs};
use crate::buffers;
use crate::cells::{Cells, NULL_CODE, Places, Values};

#[derive(Clone, Copy)]
enum Kind {
    Bool,
    Int,
    Real,
    Time,
    Text,
}

/// `None` leaves the chunk to the library: it is of another type or layout, or malformed.
pub fn decode(
    bytes: impl ChunkReader,
    chunk: &ColumnChunkMetaData,
    data_type: &DataType,
    rows: usize,
) -> Option<Cells> {
    let column = chunk.column_descr();
    let kind = match (data_type, column.physical_type()) {
        _ if (column.max_def_level(), column.max_rep_level()) != (1, 0) => return None,
        (DataType::Boolean, Type::BOOLEAN) => Kind::Bool,
        (DataType::Int64, Type::INT64) => Kind::Int,
        (DataType::Float64, Type::DOUBLE) => Kind::Real,
        (DataType::Timestamp(TimeUnit::Microsecond, _), Type::INT64) => Kind::Time,
        (DataType::Utf8 | DataType::Binary, Type::BYTE_ARRAY) => Kind::Text,
        _ => return None,
    };
    // The library would set zstd up anew for each chunk, so it is told that the pages are not compressed.
    let is_zstd = matches!(chunk.compression(), Compression::ZSTD(_));
    let stored = chunk.clone().into_builder();
    let stored = if is_zstd { stored.set_compression(Compression::UNCOMPRESSED) } else { stored };
    let content = |page| if is_zstd { decompress(page, chunk.uncompressed_size()) } else { Some(page) };
    let mut dictionary = None;
    for page in SerializedPageReader::new(Arc::new(bytes), &stored.build().ok()?, rows, None).ok()? {
        match page.ok()? {
            Page::DictionaryPage { buf, num_values, .. } if dictionary.is_none() => {
                dictionary = Some((content(buf)?, num_values as usize));
            }
            Page::DataPage { buf, num_values, encoding, def_level_encoding: Encoding::RLE, .. }
                if num_values as usize == rows =>
            {
                return cells(kind, dictionary, content(buf)?, encoding, rows);
            }
            _ => break,
        }
    }
    None
}

fn decompress(page: Bytes, most_bytes: i64) -> Option<Bytes> {
    thread_local!(static ZSTD: RefCell<Decompressor<'static>> = RefCell::default());
    let len = zstd::zstd_safe::get_frame_content_size(&page).ok()??;
    let len = usize::try_from(len).ok().filter(|_| len <= most_bytes.clamp(0, i32::MAX.into()) as u64)?;
    let fill = |out: &mut [u8]| ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(&page, out)).map(drop);
    buffers::filled(len, fill).ok()
}

/// The places of rows whose values have these codes, in order, unless they are null.
fn with_nulls(is_valid: &BooleanBuffer, codes: impl IntoIterator<Item = u16>) -> Places {
    let mut all = vec![NULL_CODE; is_valid.len()];
    is_valid.set_indices().zip(codes).for_each(|(row, code)| all[row] = code);
    Places::Coded { codes: all, has_nulls: true }
}

fn cells(
    kind: Kind,
    dictionary: Option<(Bytes, usize)>,
    page: Bytes,
    encoding: Encoding,
    rows: usize,
) -> Option<Cells> {
    let (len, rest) = page.split_first_chunk()?;
    let (levels, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    let is_valid = runs::read_bits(levels, rows)?;
    let count = is_valid.count_set_bits();
    if count == 0 {
        return Some(Cells::NULL);
    }
    if let Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY = encoding {
        let (dictionary, distinct) = dictionary.filter(|&(_, distinct)| distinct <= NULL_CODE.into())?;
        let codes = runs::read_codes(rest, count)?;
        codes.iter().copied().max().filter(|&greatest| usize::from(greatest) < distinct)?;
        let places = match (count == rows, distinct) {
            (true, 1) => Places::First,
            (true, _) => Places::Coded { codes, has_nulls: false },
            (false, _) => with_nulls(&is_valid, codes),
        };
        return Some(Cells { places, values: plain(kind, dictionary, distinct)? });
    }
    let places = match count == rows {
        true => Places::Rows(None),
        false => with_nulls(&is_valid, 0..u16::try_from(count).ok()?),
    };
    let bytes = match (encoding, kind) {
        (Encoding::PLAIN, _) => page.slice_ref(rest),
        (Encoding::DELTA_BINARY_PACKED, Kind::Int | Kind::Time) => {
            buffers::filled(8 * count, |out| deltas::read(rest, out.as_chunks_mut().0).ok_or(())).ok()?
        }
        (Encoding::BYTE_STREAM_SPLIT, Kind::Real) if rest.len() == 8 * count => {
            buffers::numbers(count, |out| join_streams(rest, out))
        }
        _ => return None,
    };
    Some(Cells { places, values: plain(kind, bytes, count)? })
}

/// `streams` has the first byte of every number, then the second of every number, and so on.
fn join_streams(streams: &[u8], numbers: &mut [[u8; 8]]) {
    let count = numbers.len();
    let streams: [&[u8]; 8] = std::array::from_fn(|byte| &streams[byte * count..][..count]);
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = std::array::from_fn(|byte| streams[byte][index]);
    }
}

/// `count` values in Parquet's plain encoding.
fn plain(kind: Kind, bytes: Bytes, count: usize) -> Option<Values> {
    let numbers = || bytes.get(..8 * count).map(|numbers| Buffer::from(bytes.slice_ref(numbers)));
    Some(match kind {
        Kind::Bool if count <= 8 * bytes.len() => Values::Bool(BooleanBuffer::new(bytes.into(), 0, count)),
        Kind::Bool => return None,
        Kind::Int => Values::Int(numbers()?),
        Kind::Real => Values::Real(numbers()?),
        Kind::Time => Values::times(numbers()?),
        Kind::Text => {
            let (mut spans, mut rest) = (Vec::with_capacity(count.min(bytes.len())), &bytes[..]);
            for _ in 0..count {
                let len = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
                let start = (bytes.len() - rest.len()) as u32;
                rest.split_off(..len as usize)?;
                spans.push((start, start + len));
            }
            Values::Text(spans, bytes.into())
        }
    })
}
