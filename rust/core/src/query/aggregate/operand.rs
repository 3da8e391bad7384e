//! An expression that is evaluated for every row.

use classad::{Abort, Ad, Arena, Expr, Field, Name, Value};

use super::columns::{Columns, Values};
use crate::engine::Row;

pub enum Operand {
    Field(Name),
    Other(Expr),
}

impl Operand {
    pub fn new(expr: &Expr) -> Operand {
        let expr = expr.optimized();
        // A few names, such as `CurrentTime`, have a value in a record that lacks them.
        let is_plain = || Arena::default().eval(&expr, &Ad::default()).is_ok_and(Value::is_undefined);
        match &expr {
            Expr::Attr(name) if is_plain() => Operand::Field(name.clone()),
            _ => Operand::Other(expr),
        }
    }

    /// Its value in each row of a block, unless it has to be evaluated row by row.
    pub fn column<'a>(&self, columns: &mut Columns<'a>) -> Option<Values<'a>> {
        match self {
            Operand::Field(name) => columns.field(name),
            Operand::Other(expr) => columns.of(expr),
        }
    }

    /// Lends the plain value where it was written. Moving it so soon would stall the processor for longer
    /// than all the rest takes.
    #[inline(always)]
    pub fn with<T>(&self, row: &Row<'_>, take: impl FnOnce(&Value<'_>) -> T) -> Result<T, Abort> {
        let Row { fields, arena, .. } = *row;
        match self {
            Operand::Field(name) => match &fields.get(name, arena) {
                Some(Field::Value(value)) => lend(value, arena, take),
                Some(field) => {
                    lend(arena.field(*field, fields).as_ref().map_err(|abort| *abort)?, arena, take)
                }
                None => Ok(take(&Value::Undefined)),
            },
            Operand::Other(expr) => {
                lend(arena.eval(expr, fields).as_ref().map_err(|abort| *abort)?, arena, take)
            }
        }
    }
}

#[inline(always)]
fn lend<'a, T>(value: &Value<'a>, arena: &'a Arena, take: impl FnOnce(&Value<'_>) -> T) -> Result<T, Abort> {
    Ok(match value {
        Value::List(_) | Value::Map(_) | Value::LazyList(_) | Value::LazyAd(_) => take(&arena.plain(*value)?),
        scalar => take(scalar),
    })
}
