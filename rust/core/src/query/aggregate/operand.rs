//! An expression that is evaluated for every row.

use classad::{Abort, Ad, Arena, Expr, Field, Name, Value};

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

    /// Passes the plain value to `take`.
    #[inline(always)]
    pub fn with<T>(&self, row: &Row<'_>, mut take: impl FnMut(Value<'_>) -> T) -> Result<T, Abort> {
        let Row { fields, arena, .. } = *row;
        match self {
            Operand::Field(name) => match &fields.get(name, arena) {
                Some(Field::Value(value)) => pass(value, arena, take),
                Some(field) => arena.field_plain(*field, fields).map(take),
                None => Ok(take(Value::Undefined)),
            },
            Operand::Other(expr) => match &arena.eval(expr, fields) {
                Ok(value) => pass(value, arena, take),
                Err(abort) => Err(*abort),
            },
        }
    }
}

/// Reads a value field by field. Moving it whole, so soon after it was written, would stall the processor
/// for longer than all the rest takes.
#[inline(always)]
fn pass<'a, T>(
    value: &Value<'a>,
    arena: &'a Arena,
    mut take: impl FnMut(Value<'_>) -> T,
) -> Result<T, Abort> {
    Ok(match *value {
        Value::Undefined => take(Value::Undefined),
        Value::Real(value) => take(Value::Real(value)),
        Value::Int(value) => take(Value::Int(value)),
        Value::Bool(value) => take(Value::Bool(value)),
        Value::Str(text) => take(Value::Str(text)),
        _ => take(arena.plain(*value)?),
    })
}
