//! A record's fields as bytes. Saved trackers hold these bytes, so their layout must never change.

use classad::{Arena, Attribute, Attributes, Field, Name, Syntax, Value, name_key};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize, Serializer};

/// The names of fields. A record has only their numbers.
#[derive(Clone, Default)]
pub struct Names {
    list: Vec<Name>,
    /// By [`Name::key`].
    numbers: HashMap<u64, u32>,
}

impl Names {
    pub fn number(&mut self, name: &[u8]) -> u32 {
        *self.numbers.entry(name_key(name)).or_insert_with(|| {
            self.list.push(Name::new(name));
            self.list.len() as u32 - 1
        })
    }

    pub fn list(&self) -> &[Name] {
        &self.list
    }
}

/// Serde would write a plain slice one byte at a time.
#[derive(Clone, Copy, Deserialize)]
pub struct Bytes<'a>(pub &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Variants are stored by their position, so a new one goes last.
#[derive(Serialize, Deserialize)]
enum StoredField<'a> {
    Undefined,
    Error,
    Bool(bool),
    Int(i64),
    Real(f64),
    Str(#[serde(borrow)] Bytes<'a>),
    List(Vec<StoredField<'a>>),
    Map(Vec<(Bytes<'a>, StoredField<'a>)>),
    AbsTime(i64, i32),
    RelTime(f64),
    OldExpression(Bytes<'a>),
    NewExpression(Bytes<'a>),
}

impl<'a> StoredField<'a> {
    fn new(field: Field<'a>, arena: &'a Arena) -> StoredField<'a> {
        match field {
            Field::Value(value) => StoredField::of_value(arena.plain(value).unwrap_or(Value::Undefined)),
            Field::Text(text, Syntax::Old) => StoredField::OldExpression(Bytes(text)),
            Field::Text(text, _) => StoredField::NewExpression(Bytes(text)),
            Field::Expr(expr) => {
                let mut text = Vec::new();
                expr.write(Syntax::New, &mut text);
                StoredField::NewExpression(Bytes(arena.bump().alloc_slice_copy(&text)))
            }
        }
    }

    fn of_value(value: Value<'a>) -> StoredField<'a> {
        match value {
            Value::Undefined => StoredField::Undefined,
            Value::Error | Value::LazyList(_) | Value::LazyAd(_) => StoredField::Error,
            Value::Bool(value) => StoredField::Bool(value),
            Value::Int(value) => StoredField::Int(value),
            Value::Real(value) => StoredField::Real(value),
            Value::Str(text) => StoredField::Str(Bytes(text)),
            Value::List(items) => {
                StoredField::List(items.iter().copied().map(StoredField::of_value).collect())
            }
            Value::Map(entries) => StoredField::Map(
                entries.iter().map(|&(name, value)| (Bytes(name), StoredField::of_value(value))).collect(),
            ),
            Value::AbsTime { seconds, offset } => StoredField::AbsTime(seconds, offset),
            Value::RelTime(seconds) => StoredField::RelTime(seconds),
        }
    }

    fn field(&self, arena: &'a Arena) -> Field<'a> {
        match *self {
            StoredField::OldExpression(text) => Field::Text(text.0, Syntax::Old),
            StoredField::NewExpression(text) => Field::Text(text.0, Syntax::New),
            _ => Field::Value(self.value(arena)),
        }
    }

    fn value(&self, arena: &'a Arena) -> Value<'a> {
        let bump = arena.bump();
        match *self {
            StoredField::Undefined => Value::Undefined,
            StoredField::Error | StoredField::OldExpression(_) | StoredField::NewExpression(_) => {
                Value::Error
            }
            StoredField::Bool(value) => Value::Bool(value),
            StoredField::Int(value) => Value::Int(value),
            StoredField::Real(value) => Value::Real(value),
            StoredField::Str(text) => Value::Str(text.0),
            StoredField::List(ref items) => {
                Value::List(bump.alloc_slice_fill_iter(items.iter().map(|item| item.value(arena))))
            }
            StoredField::Map(ref entries) => Value::Map(
                bump.alloc_slice_fill_iter(entries.iter().map(|(name, value)| (name.0, value.value(arena)))),
            ),
            StoredField::AbsTime(seconds, offset) => Value::AbsTime { seconds, offset },
            StoredField::RelTime(seconds) => Value::RelTime(seconds),
        }
    }
}

/// Appends one field of a record, with the number of its name.
pub fn encode<'a>(name: u32, field: Field<'a>, arena: &'a Arena, out: &mut Vec<u8>) {
    postcard::to_io(&(name, StoredField::new(field, arena)), out).expect("a field is plain data");
}

/// A record that was encoded, ready to be read again.
pub struct Decoded<'a> {
    keys: &'a [u64],
    fields: &'a [Attribute<'a>],
    path: &'a str,
}

impl<'a> Decoded<'a> {
    pub fn new(mut bytes: &'a [u8], path: &'a str, names: &'a Names, arena: &'a Arena) -> Decoded<'a> {
        let mut keys = bumpalo::collections::Vec::with_capacity_in(16, arena.bump());
        let mut fields = bumpalo::collections::Vec::with_capacity_in(16, arena.bump());
        while let Ok(((number, stored), rest)) = postcard::take_from_bytes::<(u32, StoredField<'_>)>(bytes) {
            if let Some(name) = names.list.get(number as usize) {
                keys.push(name.key());
                fields.push((name.as_bytes(), stored.field(arena)));
            }
            bytes = rest;
        }
        Decoded { keys: keys.into_bump_slice(), fields: fields.into_bump_slice(), path }
    }
}

impl Attributes for Decoded<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        const SOURCE_FILE: u64 = name_key(b"source_file");
        match self.keys.iter().position(|&key| key == name.key()) {
            Some(place) => Some(self.fields[place].1),
            None => (name.key() == SOURCE_FILE).then_some(Field::Value(Value::Str(self.path.as_bytes()))),
        }
    }

    fn all<'a>(&'a self, _: &'a Arena) -> &'a [Attribute<'a>] {
        self.fields
    }
}
