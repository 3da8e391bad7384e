//! Finds rows with the same key without building the key, which spares most lookups of a group.

use bumpalo::Bump;
use classad::Value;

/// For each row, an earlier one that plainly has the same values in all `columns`, or else the row itself.
pub fn twins<'a>(columns: &[&[Value<'_>]], bump: &'a Bump) -> &'a [usize] {
    let rows = columns.first().map_or(0, |values| values.len());
    let width = columns.len();
    let (hashes, marks) =
        (bump.alloc_slice_fill_copy(rows, 0_u64), bump.alloc_slice_fill_copy(rows * width, [0_u64; 2]));
    for (column, values) in columns.iter().enumerate() {
        for (row, (hash, value)) in hashes.iter_mut().zip(*values).enumerate() {
            let mark = mark(value, row);
            marks[row * width + column] = mark;
            *hash = (hash.rotate_left(29) ^ mark[0] ^ mark[1] << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    let (of, mut latest) = (|row: usize| marks[row * width..][..width].as_flattened(), [0_u16; 256]);
    bump.alloc_slice_fill_with(rows, |row| {
        let earlier = usize::from(std::mem::replace(&mut latest[(hashes[row] >> 56) as usize], row as u16));
        if hashes[earlier] == hashes[row] && of(earlier).iter().zip(of(row)).all(|(a, b)| a == b) {
            earlier
        } else {
            row
        }
    })
}

/// Values with one mark are the same. A text is known by its place.
#[inline]
fn mark(value: &Value<'_>, row: usize) -> [u64; 2] {
    match *value {
        Value::Undefined => [0, 0],
        Value::Bool(truth) => [truth.into(), 1],
        Value::Int(number) => [number as u64, 2],
        Value::Real(number) => [number.to_bits(), 3],
        Value::Str(text) => [text.as_ptr().addr() as u64, 5 + text.len() as u64],
        _ => [row as u64, 4],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_are_alike_in_every_column() {
        let (text, list) = (b"aab", Value::List(&[]));
        let numbers = [1, 1, 2, 1, 1, 1, 1].map(Value::Int);
        let [a, aa] = [&text[..1], &text[..2]].map(Value::Str);
        assert_eq!(
            twins(&[&numbers, &[a, a, a, aa, list, list, Value::Undefined]], &Bump::new()),
            [0, 0, 2, 3, 4, 5, 6]
        );
    }
}
