//! A record as the views read it, wherever its fields are.

use classad::{Name, Value};

use super::fields::Fields;
use super::keys::{Key, Names};
use crate::query::pack::{pack_len, pack_value};
use crate::view::columns::Wanted;
use crate::view::facts::{Fact, Facts};

pub struct Record<'r, F> {
    fields: &'r F,
    names: &'r Names,
    pub wanted: &'r Wanted,
    /// The fields that the query names itself, packed, if the record has any.
    own: Option<&'r [u8]>,
}

impl<'r, F: Fields> Record<'r, F> {
    /// `own` is room for the fields that the query names itself.
    #[inline(always)]
    pub fn new(fields: &'r F, names: &'r Names, wanted: &'r Wanted, own: &'r mut Vec<u8>) -> Self {
        let has_own = !wanted.own.is_empty() && pack_own(fields, &wanted.own, own);
        Record { fields, names, wanted, own: has_own.then_some(own) }
    }

    /// The facts to start from: only the record's own fields.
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

    #[inline(always)]
    fn read<T>(&self, key: Key, convert: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        self.fields.read(key, self.names[key as usize].as_ref()?, convert)
    }

    #[inline(always)]
    pub fn integer(&self, key: Key) -> Option<i64> {
        self.read(key, |value| value.as_i64())
    }

    #[inline(always)]
    pub fn number(&self, key: Key) -> Option<f64> {
        self.read(key, |value| value.as_f64()).filter(|number| number.is_finite())
    }

    /// A negative amount stands for none.
    #[inline(always)]
    pub fn amount(&self, key: Key) -> Option<f64> {
        self.read(key, |value| value.as_f64()).filter(|amount| (0.0..f64::INFINITY).contains(amount))
    }

    /// For times and measurements, where 0 stands for none too.
    #[inline(always)]
    pub fn positive(&self, key: Key) -> Option<f64> {
        self.amount(key).filter(|&amount| amount > 0.0)
    }

    #[inline(always)]
    pub fn is_true(&self, key: Key) -> bool {
        self.read(key, |value| value.as_bool()) == Some(true)
    }

    #[inline(always)]
    pub fn text(&self, key: Key) -> Option<&'r [u8]> {
        self.read(key, |value| value.as_str()).filter(|text| !text.is_empty())
    }

    /// The attributes of a nested ad.
    #[inline(always)]
    pub fn nested(&self, key: Key) -> &'r [(&'r [u8], Value<'r>)] {
        self.read(key, |value| if let Value::Map(entries) = *value { Some(entries) } else { None })
            .unwrap_or_default()
    }

    /// An amount in KiB, as MiB.
    #[inline(always)]
    pub fn kib(&self, key: Key) -> Option<f64> {
        Some(self.amount(key)? / 1024.0)
    }
}

/// Packs the values of the named fields, each after its length, and says whether there are any.
#[inline(never)]
fn pack_own(fields: &impl Fields, names: &[Name], out: &mut Vec<u8>) -> bool {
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
