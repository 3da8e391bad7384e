//! Typed access to the attributes of a job, a slot or an event.

use std::io::Write;

use classad::{Arena, Attributes, Name, Value};
use fastlog_core::record::Row;

/// A `&'static Name`, made once.
macro_rules! name {
    ($spelling:literal) => {{
        static NAME: std::sync::LazyLock<classad::Name> =
            std::sync::LazyLock::new(|| classad::Name::new($spelling));
        &*NAME
    }};
}
pub(crate) use name;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub fields: &'a dyn Attributes,
    pub arena: &'a Arena,
}

impl<'a> Record<'a> {
    pub fn of(row: &Row<'a>) -> Self {
        Record { fields: row.fields, arena: row.arena }
    }

    pub fn has(self, name: &Name) -> bool {
        self.fields.get(name, self.arena).is_some()
    }

    pub fn value(self, name: &Name) -> Value<'a> {
        let field = self.fields.get(name, self.arena);
        field.map_or(Value::Undefined, |field| self.arena.field(field, self.fields).unwrap_or(Value::Error))
    }

    pub fn int(self, name: &Name) -> Option<i64> {
        self.value(name).as_i64()
    }

    pub fn real(self, name: &Name) -> Option<f64> {
        self.value(name).as_f64()
    }

    pub fn string(self, name: &Name) -> Option<&'a [u8]> {
        self.value(name).as_str()
    }

    pub fn is(self, name: &Name) -> bool {
        self.value(name).is_true()
    }

    /// Concatenates `parts` in the row's arena.
    pub fn concat(self, parts: &[&[u8]]) -> &'a [u8] {
        self.written(|out| parts.iter().try_for_each(|part| out.write_all(part)))
    }

    /// Copies what `write` writes into the row's arena.
    pub fn written(self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> &'a [u8] {
        let mut text = InArena(bumpalo::collections::Vec::new_in(self.arena.bump()));
        _ = write(&mut text);
        text.0.into_bump_slice()
    }
}

struct InArena<'a>(bumpalo::collections::Vec<'a, u8>);

impl Write for InArena<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.extend_from_slice_copy(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
