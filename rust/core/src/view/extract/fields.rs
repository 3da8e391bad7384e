//! The places where the fields of a record can be, from the most general to the quickest.

use std::cell::{Cell, OnceCell};

use classad::{Abort, Arena, Attributes, Field, Name, Value};

use super::keys::Key;
use crate::engine::Rows;
use crate::format::events::Event;

pub trait Fields {
    /// Lends the plain value of the field called `name`, which has this key.
    fn read<'r, T>(&'r self, key: Key, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T>;

    /// The plain value of a field that the query names itself, at this place among those.
    fn own(&self, place: usize, name: &Name) -> Option<Value<'_>>;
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
        }
    }
}

impl Fields for Named<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, _: Key, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        self.lend(self.attributes.get(name, self.arena).as_ref()?, take)
    }

    fn own(&self, _: usize, name: &Name) -> Option<Value<'_>> {
        let value = self.arena.field_plain(self.attributes.get(name, self.arena)?, self.attributes);
        value.inspect_err(|&abort| self.abort.set(Some(abort))).ok()
    }
}

/// An event of a classic log, in which the place of each field is known when this is compiled.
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

    fn own(&self, place: usize, name: &Name) -> Option<Value<'_>> {
        self.named.own(place, name)
    }
}

/// A row of a block. Each column is decoded when a row first needs it, and is empty if the rows lack it.
pub struct Columnar<'a> {
    rows: Rows<'a>,
    pub row: usize,
    columns: [OnceCell<&'a [Value<'a>]>; Key::COUNT],
    own: &'a [&'a [Value<'a>]],
}

impl<'a> Columnar<'a> {
    pub fn new(rows: &Rows<'a>, own: &[Name]) -> Columnar<'a> {
        let own = rows.arena.bump().alloc_slice_fill_iter(own.iter().map(|name| column(rows, name)));
        Columnar { rows: *rows, row: 0, columns: [const { OnceCell::new() }; Key::COUNT], own }
    }
}

fn column<'a>(rows: &Rows<'a>, name: &Name) -> &'a [Value<'a>] {
    rows.block.values(name, rows.arena).unwrap_or_default()
}

impl Fields for Columnar<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: Key, name: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        take(self.columns[key as usize].get_or_init(|| column(&self.rows, name)).get(self.row)?)
    }

    fn own(&self, place: usize, _: &Name) -> Option<Value<'_>> {
        self.own[place].get(self.row).copied()
    }
}
