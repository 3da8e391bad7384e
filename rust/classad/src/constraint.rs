//! Whether an expression selects an ad, which is the question asked most often.

use crate::lexer::short_literal;
use crate::operators::binary;
use crate::{Abort, Arena, Attributes, BinaryOp, Expr, Field, Literal, Value};

impl Arena {
    /// The same as `eval(expr, ad)?.is_true()`, but a comparison of an attribute with a literal needs no
    /// evaluator, and `&&` stops at the first operand that is not true.
    #[inline]
    pub fn holds(&self, expr: &Expr, ad: &dyn Attributes) -> Result<bool, Abort> {
        match expr {
            Expr::Binary(first, rest) if matches!(rest[..], [(BinaryOp::And, _), ..]) => {
                for operand in std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand)) {
                    if !self.operand_holds(operand, ad)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            _ => self.operand_holds(expr, ad),
        }
    }

    #[inline(always)]
    fn operand_holds(&self, expr: &Expr, ad: &dyn Attributes) -> Result<bool, Abort> {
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
        Ok(self.eval(expr, ad)?.is_true())
    }
}

#[inline(always)]
fn compares(op: BinaryOp, value: &Value<'_>, literal: &Literal) -> bool {
    match (op, value, literal) {
        (BinaryOp::Eq, Value::Str(text), Literal::Str(wanted)) => text.eq_ignore_ascii_case(wanted),
        (BinaryOp::Eq, Value::Int(number), Literal::Int(wanted)) => number == wanted,
        _ => binary(op, value, &literal.value()).is_true(),
    }
}
