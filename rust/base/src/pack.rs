//! Values as compact bytes, for keeping them past the end of their chunk.

use classad::{Arena, Field, Syntax, Value};

const ABSENT: u8 = 0;
const UNDEFINED: u8 = 1;
const ERROR: u8 = 2;
const FALSE: u8 = 3;
const TRUE: u8 = 4;
const INT: u8 = 5;
const REAL: u8 = 6;
const STR: u8 = 7;
const LIST: u8 = 8;
const MAP: u8 = 9;
const ABS_TIME: u8 = 10;
const REL_TIME: u8 = 11;
const OLD_TEXT: u8 = 12;
const NEW_TEXT: u8 = 13;

pub fn pack_optional(field: Option<Field<'_>>, out: &mut Vec<u8>) {
    match field {
        Some(field) => pack_field(field, out),
        None => out.push(ABSENT),
    }
}

#[inline]
pub fn pack_field(field: Field<'_>, out: &mut Vec<u8>) {
    match field {
        Field::Value(value) => pack_value(value, out),
        Field::Text(text, syntax) => {
            out.push(if matches!(syntax, Syntax::Old) { OLD_TEXT } else { NEW_TEXT });
            pack_bytes(text, out);
        }
        Field::Expr(expr) => {
            let mut text = Vec::new();
            expr.write(Syntax::New, &mut text);
            pack_field(Field::Text(&text, Syntax::New), out);
        }
    }
}

/// `value` is plain: its lists and ads are evaluated.
#[inline]
pub fn pack_value(value: Value<'_>, out: &mut Vec<u8>) {
    pack_lent(&value, out);
}

/// [`pack_value`] for a value that [is lent](Arena::lend_plain).
pub fn pack_lent(value: &Value<'_>, out: &mut Vec<u8>) {
    let mut word = |tag, bytes: [u8; 8]| {
        out.push(tag);
        out.extend_from_slice(&bytes);
    };
    match *value {
        Value::Undefined => out.push(UNDEFINED),
        Value::Error | Value::LazyList(_) | Value::LazyAd(_) => out.push(ERROR),
        Value::Bool(value) => out.push(if value { TRUE } else { FALSE }),
        Value::Int(value) => word(INT, value.to_le_bytes()),
        Value::Real(value) => word(REAL, value.to_le_bytes()),
        Value::RelTime(value) => word(REL_TIME, value.to_le_bytes()),
        Value::AbsTime { seconds, offset } => {
            word(ABS_TIME, seconds.to_le_bytes());
            out.extend_from_slice(&i64::from(offset).to_le_bytes());
        }
        Value::Str(text) => {
            out.push(STR);
            pack_bytes(text, out);
        }
        Value::List(items) => {
            out.push(LIST);
            pack_len(items.len(), out);
            items.iter().for_each(|item| pack_lent(item, out));
        }
        Value::Map(entries) => {
            out.push(MAP);
            pack_len(entries.len(), out);
            for (name, value) in entries {
                pack_bytes(name, out);
                pack_lent(value, out);
            }
        }
    }
}

#[inline]
pub fn pack_len(len: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(&(len as u32).to_le_bytes());
}

#[inline]
pub fn pack_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    pack_len(bytes.len(), out);
    out.extend_from_slice(bytes);
}

/// Reads back what the `pack_` functions wrote, in the same order.
pub struct Unpacker<'a> {
    rest: &'a [u8],
    arena: &'a Arena,
}

impl<'a> Unpacker<'a> {
    pub fn new(bytes: &'a [u8], arena: &'a Arena) -> Self {
        Unpacker { rest: bytes, arena }
    }

    /// What has not been read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Passes over the next value if it is this packed one.
    #[inline]
    pub fn skip(&mut self, packed: &[u8]) -> bool {
        let is_next = match (packed.split_first_chunk::<9>(), self.rest.first_chunk::<9>()) {
            // A number, compared without a call.
            (Some((packed, [])), Some(next)) => packed == next,
            _ => !packed.is_empty() && self.rest.starts_with(packed),
        };
        self.rest = &self.rest[if is_next { packed.len() } else { 0 }..];
        is_next
    }

    #[inline]
    pub fn field(&mut self) -> Option<Field<'a>> {
        Some(Field::Value(match self.take::<1>()[0] {
            ABSENT => return None,
            OLD_TEXT => return Some(Field::Text(self.bytes(), Syntax::Old)),
            NEW_TEXT => return Some(Field::Text(self.bytes(), Syntax::New)),
            UNDEFINED => Value::Undefined,
            FALSE => Value::Bool(false),
            TRUE => Value::Bool(true),
            INT => Value::Int(i64::from_le_bytes(self.take())),
            REAL => Value::Real(f64::from_le_bytes(self.take())),
            REL_TIME => Value::RelTime(f64::from_le_bytes(self.take())),
            ABS_TIME => Value::AbsTime {
                seconds: i64::from_le_bytes(self.take()),
                offset: i64::from_le_bytes(self.take()) as i32,
            },
            STR => Value::Str(self.bytes()),
            LIST => Value::List(self.items()),
            MAP => Value::Map(self.members()),
            _ => Value::Error,
        }))
    }

    #[inline(never)]
    fn items(&mut self) -> &'a [Value<'a>] {
        self.arena.bump().alloc_slice_fill_with(self.len(), |_| self.value())
    }

    #[inline(never)]
    fn members(&mut self) -> &'a [(&'a [u8], Value<'a>)] {
        self.arena.bump().alloc_slice_fill_with(self.len(), |_| (self.bytes(), self.value()))
    }

    #[inline]
    pub fn value(&mut self) -> Value<'a> {
        if let Some(Field::Value(value)) = self.field() { value } else { Value::Undefined }
    }

    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "it reads a length")]
    pub fn len(&mut self) -> usize {
        u32::from_le_bytes(self.take()) as usize
    }

    #[inline]
    pub fn bytes(&mut self) -> &'a [u8] {
        let len = self.len();
        self.rest.split_off(..len).unwrap_or_default()
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> [u8; N] {
        self.rest.split_off(..N).and_then(|bytes| bytes.try_into().ok()).unwrap_or([0; N])
    }
}

/// Byte strings end to end in one allocation.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Slices {
    pub bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Slices {
    /// Makes a slice of what was added to `bytes` since the last one.
    #[inline]
    pub fn close(&mut self) {
        self.ends.push(self.bytes.len());
    }

    #[inline]
    pub fn push(&mut self, slice: &[u8]) {
        self.bytes.extend_from_slice(slice);
        self.close();
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// These slices, in this order.
    pub fn picked(&self, numbers: &[u32]) -> Slices {
        let bytes = Vec::with_capacity(if numbers.len() == self.len() { self.bytes.len() } else { 0 });
        let mut picked = Slices { bytes, ends: Vec::with_capacity(numbers.len()) };
        for numbers in numbers.chunks(32) {
            // Their bytes are far apart, and this way they are fetched together rather than one by one.
            let mut slices = [&[][..]; 32];
            slices.iter_mut().zip(numbers).for_each(|(slice, &number)| *slice = self.get(number as usize));
            std::hint::black_box(slices.iter().fold(0, |any, slice| any | slice.first().unwrap_or(&0)));
            slices[..numbers.len()].iter().for_each(|slice| picked.push(slice));
        }
        picked
    }

    /// The slices so far, if there are any, leaving room for as many again.
    pub fn take(&mut self) -> Option<Slices> {
        let room =
            || Slices { bytes: Vec::with_capacity(self.bytes.len()), ends: Vec::with_capacity(self.len()) };
        (!self.is_empty()).then(room).map(|room| std::mem::replace(self, room))
    }
}
