//! A fast path for the commonest evaluation: whether a constraint selects an ad.

use crate::lexer::short_literal;
use crate::operators::binary;
use crate::{Abort, Arena, Attributes, BinaryOp, Expr, Field, Literal, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    True,
    /// False or undefined.
    False,
    /// An error, or a value that is neither a boolean nor a number.
    Invalid,
}

impl Verdict {
    #[inline(always)]
    fn of(value: &Value<'_>) -> Verdict {
        match value.as_bool() {
            Some(true) => Verdict::True,
            None if !value.is_undefined() => Verdict::Invalid,
            _ => Verdict::False,
        }
    }
}

impl Arena {
    /// [`Verdict::True`] just when `eval(expr, ad)?.is_true()`, but a comparison of an attribute with a
    /// literal needs no evaluator, and `&&` stops at the first operand that is not true.
    #[inline]
    pub fn verdict(&self, expr: &Expr, ad: &dyn Attributes) -> Result<Verdict, Abort> {
        match expr {
            Expr::Binary(first, rest) if matches!(rest[..], [(BinaryOp::And, _), ..]) => {
                for operand in std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand)) {
                    match self.operand_verdict(operand, ad)? {
                        Verdict::True => {}
                        other => return Ok(other),
                    }
                }
                Ok(Verdict::True)
            }
            _ => self.operand_verdict(expr, ad),
        }
    }

    #[inline(always)]
    fn operand_verdict(&self, expr: &Expr, ad: &dyn Attributes) -> Result<Verdict, Abort> {
        if let Expr::Binary(left, rest) = expr
            && let (Expr::Attr(name), [(op, Expr::Literal(literal))]) = (&**left, &rest[..])
            && !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Elvis)
        {
            match &ad.get(name, self) {
                Some(Field::Value(value)) => return Ok(compares(*op, value, literal)),
                Some(Field::Text(text, syntax)) => {
                    if let Some(value) = short_literal(text, *syntax) {
                        return Ok(compares(*op, &value, literal));
                    }
                }
                _ => {}
            }
        }
        Ok(Verdict::of(&self.eval(expr, ad)?))
    }
}

#[inline(always)]
fn compares(op: BinaryOp, value: &Value<'_>, literal: &Literal) -> Verdict {
    match (op, value, literal) {
        (BinaryOp::Eq, Value::Str(text), Literal::Str(wanted)) => {
            Verdict::of(&Value::Bool(text.eq_ignore_ascii_case(wanted)))
        }
        (BinaryOp::Eq, Value::Int(number), Literal::Int(wanted)) => {
            Verdict::of(&Value::Bool(number == wanted))
        }
        _ => Verdict::of(&binary(op, value, &literal.value())),
    }
}
