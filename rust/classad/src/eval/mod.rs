//! The tree walk.

mod budget;
mod containers;
mod lookup;

pub(crate) use containers::Items;
pub(crate) use lookup::Activation;

use crate::{
    Abort, Arena, BinaryOp, Expr, LazyList, MAX_BYTES, MAX_DEPTH, MAX_STEPS, Scope, Value, operators,
};

pub(crate) type Outcome<'a> = Result<Value<'a>, Abort>;

/// The hot paths write their result in place. Moving a [`Value`] just after it was written stalls the
/// processor, which doubled the time of a comparison.
pub(crate) type Stored = Result<(), Abort>;

#[inline]
pub(crate) fn returning<'a>(store: impl FnOnce(&mut Value<'a>) -> Stored) -> Outcome<'a> {
    let mut value = Value::Undefined;
    store(&mut value)?;
    Ok(value.reloaded())
}

/// One evaluation, and what is left of its limits.
pub(crate) struct Evaluator<'a> {
    pub(crate) arena: &'a Arena,
    pub(crate) steps: usize,
    bytes: usize,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub(crate) fn new(arena: &'a Arena) -> Evaluator<'a> {
        Evaluator { arena, steps: MAX_STEPS, bytes: MAX_BYTES, depth: MAX_DEPTH }
    }

    #[inline]
    pub(crate) fn eval(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        returning(|out| self.store(expr, scope, out))
    }

    /// Leaves are handled in the caller's frame; only an operator or a call costs a level of recursion.
    #[inline]
    pub(crate) fn store(&mut self, expr: &'a Expr, scope: &Scope<'a>, out: &mut Value<'a>) -> Stored {
        match expr {
            Expr::Literal(literal) => {
                *out = literal.value();
                Ok(())
            }
            Expr::Attr(name) => self.attribute(name, scope, out),
            _ => self.compound(expr, scope, out),
        }
    }

    pub(crate) fn compound(&mut self, expr: &'a Expr, scope: &Scope<'a>, out: &mut Value<'a>) -> Stored {
        self.descend(|this| match expr {
            Expr::Binary(first, rest) => this.chain(first, rest, scope, out),
            // A call takes about twice the stack of an operator, so it counts as two levels.
            Expr::Call(call) => this.descend(|this| this.call(call, scope, out)),
            Expr::Conditional(parts) => this.choose(parts, scope, out),
            Expr::Unary(op, operand) => this.store(operand, scope, out).map(|()| operators::unary(*op, out)),
            Expr::Attr(name) => this.attribute(name, scope, out),
            _ => this.structure(expr, scope, out),
        })
    }

    /// The rarer kinds of expression, kept out of line so that [`Self::compound`] has a small frame.
    #[inline(never)]
    fn structure(&mut self, expr: &'a Expr, scope: &Scope<'a>, out: &mut Value<'a>) -> Stored {
        match expr {
            Expr::Path(base, steps) => return self.path(base, steps, scope, out),
            Expr::List(items) => *out = Value::LazyList(self.keep(LazyList { items, scope: *scope })?),
            Expr::Ad(ad) => {
                let parent = Some(self.keep(*scope)?);
                *out = Value::LazyAd(self.keep(Scope { ad: &**ad, parent, target: None })?);
            }
            // The outermost ad of a match is the match itself, which has no attributes.
            Expr::RootAttr(_) if scope.root().target.is_some() => *out = Value::Undefined,
            Expr::RootAttr(name) => return self.attribute(name, scope.root(), out),
            _ => return self.store(expr.without_parens(), scope, out),
        }
        Ok(())
    }

    #[inline]
    fn chain(
        &mut self,
        first: &'a Expr,
        rest: &'a [(BinaryOp, Expr)],
        scope: &Scope<'a>,
        left: &mut Value<'a>,
    ) -> Stored {
        self.spend(rest.len())?;
        self.store(first, scope, left)?;
        for (op, operand) in rest {
            match op {
                BinaryOp::And | BinaryOp::Or => return self.logic(*op == BinaryOp::Or, rest, scope, left),
                BinaryOp::Elvis if !left.is_undefined() => break,
                BinaryOp::Elvis => self.store(operand, scope, left)?,
                _ => {
                    let mut right = Value::Undefined;
                    self.store(operand, scope, &mut right)?;
                    self.read(&right)?;
                    operators::apply(*op, left, &right);
                }
            }
        }
        Ok(())
    }

    /// Evaluates the rest of an `&&` or `||` chain. It stops at the first operand equal to `decisive`: false
    /// for `&&`, true for `||`.
    #[inline]
    fn logic(
        &mut self,
        decisive: bool,
        rest: &'a [(BinaryOp, Expr)],
        scope: &Scope<'a>,
        operand: &mut Value<'a>,
    ) -> Stored {
        let mut undefined = false;
        let mut rest = rest.iter();
        let result = loop {
            match operand.as_bool() {
                Some(value) if value == decisive => break decisive,
                Some(_) => {}
                None if operand.is_undefined() => undefined = true,
                None => {
                    *operand = Value::Error;
                    return Ok(());
                }
            }
            match rest.next() {
                Some((_, next)) => self.store(next, scope, operand)?,
                None => break !decisive,
            }
        };
        *operand = if undefined && result != decisive { Value::Undefined } else { Value::Bool(result) };
        Ok(())
    }

    #[inline]
    pub(crate) fn choose(&mut self, parts: &'a [Expr; 3], scope: &Scope<'a>, out: &mut Value<'a>) -> Stored {
        let [condition, then, otherwise] = parts;
        self.store(condition, scope, out)?;
        match out.as_bool() {
            Some(value) => return self.store(if value { then } else { otherwise }, scope, out),
            None => *out = out.rejected(),
        }
        Ok(())
    }
}
