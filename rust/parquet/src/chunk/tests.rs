use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray};
use arrow_schema::{Field, Schema};
use classad::Arena;
use parquet::arrow::ArrowSchemaConverter;

use super::{ChunkEncoder, Encoded, decode};
use crate::cells::Cells;

/// What the decoder declines still reads well through the library, so only this test would notice.
#[test]
fn the_decoder_takes_whatever_the_encoder_writes() {
    for (rows, distinct, gap) in
        [(1, 1, 9), (300, 1, 9999), (5000, 200, 7), (5000, 900, 9999), (5000, 5000, 2)]
    {
        let numbers = || (1..=rows).map(|row: i64| (row % gap != 0).then_some(row * 7919 % distinct));
        let arrays: [ArrayRef; 6] = [
            Arc::new(Int64Array::from_iter(numbers())),
            Arc::new(Int64Array::from_iter(numbers().map(|n| Some(n?.wrapping_mul(i64::MAX / 3))))),
            Arc::new(Float64Array::from_iter(numbers().map(|n| Some(n? as f64)))),
            Arc::new(Float64Array::from_iter(numbers().map(|n| Some(n? as f64 / 7.0)))),
            Arc::new(StringArray::from_iter(numbers().map(|n| Some(format!("job {}", n?))))),
            Arc::new(BooleanArray::from_iter(numbers().map(|n| Some(n? % 2 == 0)))),
        ];
        for array in arrays {
            let field = Field::new("x", array.data_type().clone(), true);
            let column =
                ArrowSchemaConverter::new().convert(&Schema::new(vec![field.clone()])).unwrap().column(0);
            let (mut encoder, arena) = (ChunkEncoder::new(&field).unwrap(), Arena::default());
            // The second time, the encoder must have kept nothing.
            for _ in 0..2 {
                encoder.push(&array);
                let Encoded { metadata, bytes } =
                    encoder.take(column.clone(), &mut Default::default()).unwrap();
                let cells = decode(bytes, &metadata, field.data_type(), array.len()).unwrap();
                let all = |cells: &Cells| -> Vec<_> {
                    (0..array.len()).map(|row| format!("{:?}", cells.get(row, &arena))).collect()
                };
                assert_eq!(all(&cells), all(&Cells::new(array.clone())));
            }
        }
    }
}
