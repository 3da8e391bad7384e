//! Joins the pieces' columns into a batch.
//!
//! A data frame keeps every batch, so their memory is always fresh. In pages of 4 KiB the faults took as long
//! as the parsing, so numbers and text go into one slab for each batch, which may have huge pages.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, StringArray, make_array};
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder, OffsetBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, DataType};
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;
const ALIGNMENT: usize = 64;

/// `pieces` have one schema.
pub fn join(pieces: &[RecordBatch]) -> Result<RecordBatch, ArrowError> {
    let (schema, rows) = (pieces[0].schema(), pieces.iter().map(RecordBatch::num_rows).sum());
    let bytes: usize = pieces.iter().map(RecordBatch::get_array_memory_size).sum();
    if !(HUGE_PAGE..i32::MAX as usize).contains(&bytes) {
        return arrow_select::concat::concat_batches(&schema, pieces);
    }
    // The sizes count each array's own struct, which is more than it takes to align its buffers.
    let mut slab =
        Slab { memory: MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE))?, len: 0, zeros: None };
    #[cfg(target_os = "linux")]
    let _ = slab.memory.advise(memmap2::Advice::HugePage);

    let column = |index| pieces.iter().map(|piece| &**piece.column(index)).collect::<Vec<_>>();
    let columns: Vec<_> = (0..schema.fields().len()).map(column).collect();
    let places: Vec<_> = columns.iter().map(|arrays| slab.append_column(arrays)).collect();
    let memory = Buffer::from(bytes::Bytes::from_owner(slab.memory));
    let buffer = |place: &Range<usize>| memory.slice_with_length(place.start, place.len());
    let array = |(arrays, places): (&Vec<&dyn Array>, &Vec<Range<usize>>)| -> Result<ArrayRef, ArrowError> {
        match &places[..] {
            [values] => {
                let empty = arrays[0].to_data().into_builder();
                Ok(make_array(empty.len(rows).nulls(nulls(arrays)).buffers(vec![buffer(values)]).build()?))
            }
            [offsets, text] => {
                let offsets = OffsetBuffer::new(ScalarBuffer::from(buffer(offsets)));
                Ok(Arc::new(StringArray::try_new(offsets, buffer(text), nulls(arrays))?))
            }
            _ => arrow_select::concat::concat(arrays),
        }
    };
    let arrays = columns.iter().zip(&places).map(array).collect::<Result<_, _>>()?;
    RecordBatch::try_new_with_options(schema, arrays, &RecordBatchOptions::new().with_row_count(Some(rows)))
}

struct Slab {
    memory: MmapMut,
    len: usize,
    /// Many columns are all zero or null, and they share one buffer.
    zeros: Option<Range<usize>>,
}

impl Slab {
    /// Where the column's buffers are: none for a type that is joined in the ordinary way.
    fn append_column(&mut self, arrays: &[&dyn Array]) -> Vec<Range<usize>> {
        match arrays[0].data_type() {
            DataType::Int64 | DataType::Float64 | DataType::Timestamp(..) => {
                let buffers: Vec<_> =
                    arrays.iter().map(|array| array.to_data().buffers()[0].clone()).collect();
                let is_zero =
                    |buffer: &Buffer| buffer.typed_data::<u64>().iter().fold(0, |any, cell| any | cell) == 0;
                let append = |slab: &mut Slab| {
                    slab.buffer(|slab| buffers.iter().for_each(|buffer| slab.append(buffer)))
                };
                if !buffers.iter().all(is_zero) {
                    return vec![append(self)];
                }
                let zeros = self.zeros.take().unwrap_or_else(|| append(self));
                vec![self.zeros.insert(zeros).clone()]
            }
            DataType::Utf8 => {
                let strings = || arrays.iter().map(|array| array.as_string::<i32>());
                let offsets = self.buffer(|slab| {
                    let mut base = 0;
                    slab.append(&0_i32.to_ne_bytes());
                    for array in strings() {
                        let shift = base - array.offsets()[0];
                        let cells = slab.extend(4 * array.len()).as_chunks_mut().0.iter_mut();
                        cells
                            .zip(&array.offsets()[1..])
                            .for_each(|(cell, end)| *cell = (shift + end).to_ne_bytes());
                        base += text_of(array).len() as i32;
                    }
                });
                vec![offsets, self.buffer(|slab| strings().for_each(|array| slab.append(text_of(array))))]
            }
            _ => Vec::new(),
        }
    }

    fn buffer(&mut self, fill: impl FnOnce(&mut Slab)) -> Range<usize> {
        let start = self.len.next_multiple_of(ALIGNMENT);
        self.len = start;
        fill(self);
        start..self.len
    }

    fn extend(&mut self, len: usize) -> &mut [u8] {
        self.len += len;
        &mut self.memory[self.len - len..self.len]
    }

    fn append(&mut self, bytes: &[u8]) {
        self.extend(bytes.len()).copy_from_slice(bytes);
    }
}

/// The bytes that the array's rows use. A slice of another array has more in its buffer.
fn text_of(array: &StringArray) -> &[u8] {
    &array.values()[array.offsets()[0] as usize..array.offsets()[array.len()] as usize]
}

fn nulls(arrays: &[&dyn Array]) -> Option<NullBuffer> {
    let mut all = NullBufferBuilder::new(0);
    for array in arrays {
        match array.nulls() {
            Some(nulls) => all.append_buffer(nulls),
            None => all.append_n_non_nulls(array.len()),
        }
    }
    all.finish()
}
