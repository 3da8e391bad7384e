//! An expression that is evaluated for every row.

use classad::{Abort, Ad, Arena, Expr, Name, Value};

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

    /// Lends the plain value, as [`Arena::lend_plain`] does.
    #[inline(always)]
    pub fn with<T>(&self, row: &Row<'_>, take: impl FnOnce(&Value<'_>) -> T) -> Result<T, Abort> {
        let (fields, arena, mut slot) = (row.fields, row.arena, Value::Undefined);
        match self {
            Operand::Field(name) => {
                if let Some(field) = &fields.get(name, arena) {
                    return Ok(take(arena.lend_plain(field, fields, &mut slot)?));
                }
            }
            Operand::Other(expr) => arena.store_plain(expr, fields, &mut slot)?,
        }
        Ok(take(&slot))
    }
}
