//! The ways to get at a record's fields: by name, or at a place that is known when this is compiled.

use std::cell::Cell;

use classad::{Abort, Arena, Attributes, Field, Name, Value};

use super::keys::Key;
use crate::format::accounting;
use crate::format::events::Event;

pub trait Fields {
    /// Lends the plain value of the field called `name`, which has this key.
    fn read<'r, T>(&'r self, key: Key, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T>;

    /// The plain value of a field that the query names itself.
    fn own(&self, name: &Name) -> Option<Value<'_>>;
}

/// Any record, asked for its fields by name.
pub struct Named<'a> {
    attributes: &'a dyn Attributes,
    arena: &'a Arena,
    abort: Cell<Option<Abort>>,
}

impl<'a> Named<'a> {
    #[inline]
    pub fn new(attributes: &'a dyn Attributes, arena: &'a Arena) -> Named<'a> {
        Named { attributes, arena, abort: Cell::new(None) }
    }

    /// Fails if an expression in the record was too costly to evaluate.
    #[inline]
    pub fn finish(&self) -> Result<(), Abort> {
        self.abort.get().map_or(Ok(()), Err)
    }

    #[inline(always)]
    fn lend<'r, T>(&'r self, field: &Field<'r>, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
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
}

impl Fields for Named<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, _: Key, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        self.lend(self.attributes.get(name, self.arena).as_ref()?, take)
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        let value = self.arena.field_plain(self.attributes.get(name, self.arena)?, self.attributes);
        value.inspect_err(|&abort| self.abort.set(Some(abort))).ok()
    }
}

/// An event of a classic log.
pub struct Classic<'a, 't> {
    event: &'a Event<'t>,
    pub named: Named<'a>,
}

impl<'a, 't> Classic<'a, 't> {
    #[inline]
    pub fn new(event: &'a Event<'t>, arena: &'a Arena) -> Self {
        Classic { event, named: Named::new(event, arena) }
    }
}

impl Fields for Classic<'_, '_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: Key, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        self.event.with_field(
            key.in_events(),
            name,
            self.named.arena,
            #[inline(always)]
            |field| self.named.lend(field, &take),
        )
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        self.named.own(name)
    }
}

/// A row of a block of accounting.
pub struct AccountingRow<'a> {
    pub rows: &'a accounting::Rows<'a>,
    pub row: usize,
    pub arena: &'a Arena,
}

impl Fields for AccountingRow<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: Key, _: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        take(&self.rows.value(self.row, key.in_accounting()?, self.arena)?)
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        self.rows.value(self.row, self.rows.index(name)?, self.arena)
    }
}
