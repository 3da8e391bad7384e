//! Reads a record's fields for a scheduler's extractor, and only those that the query needs.

use std::cell::Cell;
use std::marker::PhantomData;

use base::pack::{pack_len, pack_value};
use classad::{Abort, Arena, Attributes, Field, Name, Value};
use record::{Column, Rows};

use super::Wanted;
use super::facts::{Fact, FactSet, Facts};

/// A field that a scheduler reads. Declare them with [`keys!`](crate::keys).
pub trait Key: Copy {
    /// Each field's name, and the facts that it serves. One that serves none is always read.
    const ALL: &[(&str, FactSet)];

    fn index(self) -> usize;
}

/// Declares `enum Key` from lines of `[facts that they serve] fields;`. A field whose name is no identifier is
/// written `key = "its.name"`.
#[macro_export]
macro_rules! keys {
    ($($facts:tt $($key:ident $(= $name:literal)?)*;)*) => {
        #[derive(Clone, Copy)]
        #[allow(non_camel_case_types)]
        pub enum Key { $($($key,)*)* }

        impl $crate::Key for Key {
            const ALL: &[(&str, $crate::facts::FactSet)] = {
                use $crate::facts::{Fact::*, set};
                &[$($(([$($name,)? stringify!($key)][0], set(&$facts)),)*)*]
            };

            #[inline(always)]
            fn index(self) -> usize {
                self as usize
            }
        }
    };
}

/// An array with what the constant function `$find` gives for the name of each key.
#[macro_export]
macro_rules! positions {
    ($key:ty, $find:path) => {{
        let (mut positions, mut at) = ([None; <$key>::ALL.len()], 0);
        while at < positions.len() {
            positions[at] = $find(<$key>::ALL[at].0);
            at += 1;
        }
        positions
    }};
}

/// The fields that one query reads. Any other key is not looked up, and reads as unknown.
pub struct Reader<K> {
    pub wanted: Wanted,
    /// By key.
    names: Vec<Option<Name>>,
    /// Room for the packed values of the fields that the query names itself.
    own: Vec<u8>,
    keys: PhantomData<K>,
}

impl<K: Key> Reader<K> {
    pub fn new(wanted: &Wanted) -> Reader<K> {
        let name = |&(name, serves): &(&str, FactSet)| {
            (serves == 0 || serves & wanted.facts != 0).then(|| Name::new(name))
        };
        Reader {
            wanted: wanted.clone(),
            names: K::ALL.iter().map(name).collect(),
            own: Vec::new(),
            keys: PhantomData,
        }
    }

    pub fn into_names(self) -> Vec<Name> {
        self.names.into_iter().flatten().collect()
    }

    /// The rows' fields as columns, if their batch has one for each field that the query needs. For records
    /// that have most of their fields, that is quicker than asking each of them by name.
    pub fn by_column<'a>(&self, rows: &Rows<'a>) -> Option<impl Iterator<Item = ByColumn<'a>> + use<'a, K>> {
        // A column does not tell a missing field from an undefined one, as the query's own fields must.
        self.wanted.own.is_empty().then_some(())?;
        let columns = rows.arena.bump().alloc_slice_fill_copy(self.names.len(), Column::UNDEFINED);
        for (column, name) in columns.iter_mut().zip(&self.names) {
            if let Some(name) = name {
                *column = rows.batch.column(name, rows.selection, rows.arena)?;
            }
        }
        let columns = &*columns;
        Some((0..rows.len()).map(move |index| ByColumn { columns, index }))
    }

    #[inline(always)]
    pub fn record<'r, F: Fields<K>>(&'r mut self, fields: &'r F) -> Record<'r, K, F> {
        let Reader { wanted, names, own, .. } = self;
        let has_own = !wanted.own.is_empty() && pack_own(fields, &wanted.own, own);
        Record {
            fields,
            names: &names[..K::ALL.len()],
            wanted,
            own: has_own.then_some(own),
            keys: PhantomData,
        }
    }
}

/// The values of one record. A format that knows where each key is can skip the search by name.
pub trait Fields<K> {
    /// Passes the evaluated field to `take`.
    fn read<'r, T>(&'r self, key: K, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T>;

    /// The evaluated field that the query names itself.
    fn own(&self, name: &Name) -> Option<Value<'_>>;
}

/// Any record, asked for its fields by name.
pub struct ByName<'a> {
    pub attributes: &'a dyn Attributes,
    pub arena: &'a Arena,
    abort: Cell<Option<Abort>>,
}

impl<'a> ByName<'a> {
    #[inline]
    pub fn new(attributes: &'a dyn Attributes, arena: &'a Arena) -> ByName<'a> {
        ByName { attributes, arena, abort: Cell::new(None) }
    }

    /// Passes on each of the rows, and counts those in which an expression passed a limit.
    pub fn each(rows: &Rows<'_>, mut each: impl FnMut(&ByName<'_>)) {
        rows.for_each(|row| {
            let fields = ByName::new(row.fields, row.arena);
            each(&fields);
            fields.finish().unwrap_or_else(|abort| _ = row.past_limit(abort));
        });
    }

    /// Fails if an expression in the record was too costly to evaluate, and so was read as unknown.
    #[inline]
    pub fn finish(&self) -> Result<(), Abort> {
        self.abort.get().map_or(Ok(()), Err)
    }

    /// Passes the field's value to `take`, evaluating it if it is an expression.
    #[inline(always)]
    pub fn lend<'r, T>(&'r self, field: &Field<'r>, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        match field {
            Field::Value(value) => take(value),
            field => {
                let mut value = Value::Undefined;
                self.evaluate(field, &mut value);
                take(&value)
            }
        }
    }

    #[inline(never)]
    fn evaluate<'r>(&'r self, field: &Field<'r>, value: &mut Value<'r>) {
        if let Err(abort) = self.arena.lend_plain(field, self.attributes, value) {
            self.abort.set(Some(abort));
            *value = Value::Undefined;
        }
    }

    pub fn value(&self, name: &Name) -> Option<Value<'a>> {
        let value = self.arena.field_plain(self.attributes.get(name, self.arena)?, self.attributes);
        value.inspect_err(|&abort| self.abort.set(Some(abort))).ok()
    }
}

impl<K> Fields<K> for ByName<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, _: K, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        self.lend(self.attributes.get(name, self.arena).as_ref()?, take)
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        self.value(name)
    }
}

/// One row of a batch whose fields have been read as columns.
pub struct ByColumn<'a> {
    /// By key.
    columns: &'a [Column<'a>],
    index: usize,
}

impl<K: Key> Fields<K> for ByColumn<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: K, _: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        match &self.columns[key.index()] {
            Column::Constant(value) => take(value),
            Column::Int(numbers) => take(&Value::Int(numbers[self.index])),
            Column::Real(numbers) => take(&Value::Real(numbers[self.index])),
            Column::Values(values) => take(&values[self.index]),
        }
    }

    fn own(&self, _: &Name) -> Option<Value<'_>> {
        None
    }
}

pub struct Record<'r, K, F> {
    pub fields: &'r F,
    pub wanted: &'r Wanted,
    names: &'r [Option<Name>],
    own: Option<&'r [u8]>,
    keys: PhantomData<K>,
}

impl<'r, K: Key, F: Fields<K>> Record<'r, K, F> {
    /// The facts to start from: only the fields that the query names itself.
    #[inline(always)]
    pub fn facts(&self) -> Facts<'r> {
        let mut facts = Facts::default();
        facts.set_text(Fact::Own, self.own);
        facts
    }

    #[inline]
    pub fn has_own(&self) -> bool {
        self.own.is_some()
    }

    /// The field's name, if the query needs it.
    #[inline(always)]
    pub fn name(&self, key: K) -> Option<&'r Name> {
        self.names[key.index()].as_ref()
    }

    #[inline(always)]
    fn read<T>(&self, key: K, convert: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        self.fields.read(key, self.name(key)?, convert)
    }

    #[inline(always)]
    pub fn integer(&self, key: K) -> Option<i64> {
        self.read(key, |value| value.as_i64())
    }

    #[inline(always)]
    pub fn number(&self, key: K) -> Option<f64> {
        self.read(key, |value| value.as_f64()).filter(|number| number.is_finite())
    }

    /// For fields in which a negative number means unknown.
    #[inline(always)]
    pub fn amount(&self, key: K) -> Option<f64> {
        self.read(key, |value| value.as_f64()).filter(|amount| (0.0..f64::INFINITY).contains(amount))
    }

    /// For times and measurements, in which 0 means unknown too.
    #[inline(always)]
    pub fn positive(&self, key: K) -> Option<f64> {
        self.amount(key).filter(|&amount| amount > 0.0)
    }

    #[inline(always)]
    pub fn is_true(&self, key: K) -> bool {
        self.read(key, |value| value.as_bool()) == Some(true)
    }

    #[inline(always)]
    pub fn text(&self, key: K) -> Option<&'r [u8]> {
        self.read(key, |value| value.as_str()).filter(|text| !text.is_empty())
    }

    /// The attributes of a nested ad.
    #[inline(always)]
    pub fn nested(&self, key: K) -> &'r [(&'r [u8], Value<'r>)] {
        self.read(key, |value| if let Value::Map(entries) = *value { Some(entries) } else { None })
            .unwrap_or_default()
    }

    /// An amount in KiB, as MiB.
    #[inline(always)]
    pub fn kib(&self, key: K) -> Option<f64> {
        Some(self.amount(key)? / 1024.0)
    }
}

/// Packs the values of the named fields, each after its length, and says whether there are any.
#[inline(never)]
fn pack_own<K>(fields: &impl Fields<K>, names: &[Name], out: &mut Vec<u8>) -> bool {
    out.clear();
    for name in names {
        pack_len(0, out);
        if let Some(value) = fields.own(name) {
            let start = out.len();
            pack_value(value, out);
            let len = (out.len() - start) as u32;
            out[start - 4..start].copy_from_slice(&len.to_le_bytes());
        }
    }
    out.len() > 4 * names.len()
}
