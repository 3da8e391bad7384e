//! A job in which each expression that reads no slot attribute is replaced by its value. Jobs that compute
//! the same `RequestMemory` in different ways are then of one kind.

use std::cell::Cell;

use classad::{Arena, Attribute, Attributes, Expr, Field, Name, Value};

use super::ad::Ad;
use super::pool::requirements;

pub struct Folded<'a>(pub &'a Ad);

impl Attributes for Folded<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let value = match self.0.get(name, arena)? {
            Field::Expr(expr) if name != requirements() => value_alone(expr, self.0, arena),
            _ => None,
        };
        value.map(Field::Value).or_else(|| self.0.source(name, arena))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let as_written =
            |&(name, field): &Attribute<'a>| (name, self.0.source(&Name::new(name), arena).unwrap_or(field));
        arena.bump().alloc_slice_fill_iter(self.0.all(arena).iter().map(as_written))
    }
}

fn value_alone<'a>(expr: &'a Expr, job: &'a Ad, arena: &'a Arena) -> Option<Value<'a>> {
    let slot = arena.bump().alloc(Unknown::default());
    let value = arena.eval_against(expr, job, slot).ok()?;
    let is_scalar = matches!(value, Value::Bool(_) | Value::Int(_) | Value::Real(_) | Value::Str(_));
    (is_scalar && !slot.was_asked.get()).then_some(value)
}

/// An empty slot that records whether any attribute was read from it.
#[derive(Default)]
struct Unknown {
    was_asked: Cell<bool>,
}

impl Attributes for Unknown {
    fn get<'a>(&'a self, _: &Name, _: &'a Arena) -> Option<Field<'a>> {
        self.was_asked.set(true);
        None
    }

    fn all<'a>(&'a self, _: &'a Arena) -> &'a [Attribute<'a>] {
        self.was_asked.set(true);
        &[]
    }
}
