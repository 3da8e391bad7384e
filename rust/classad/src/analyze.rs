//! Static analysis of an expression: the names that it reads, the functions that it calls, and substitution.

use hashbrown::HashSet;

use crate::functions::Inputs;
use crate::scope::Builtin;
use crate::{BinaryOp, Expr, Name, Step};

impl Expr {
    /// Replaces the bare names for which `replace` has an expression, except where a nested ad defines them.
    pub fn substitute(&self, replace: &dyn Fn(&Name) -> Option<Expr>) -> Expr {
        match self {
            Expr::Attr(name) => replace(name).unwrap_or_else(|| self.clone()),
            Expr::Ad(ad) => {
                let replace = |name: &Name| if ad.expr(name).is_some() { None } else { replace(name) };
                self.map_children(&mut |child| child.substitute(&replace))
            }
            _ => self.map_children(&mut |child| child.substitute(replace)),
        }
    }

    /// The names that the expression may read from its ad (`x`, `MY.x`, `.x`), in order and without repeats.
    pub fn references(&self) -> Vec<Name> {
        let mut names = Vec::new();
        self.walk(&mut |expr| match expr {
            Expr::Attr(name) | Expr::RootAttr(name) if is_attribute(name) => names.push(name.clone()),
            Expr::Path(base, steps) if builtin(base).is_some_and(|ad| ad != Builtin::Target) => {
                names.extend(steps.first().and_then(constant_name).filter(is_attribute));
            }
            _ => {}
        });
        without_repeats(names)
    }

    /// The operands of the top-level `&&`, looking through parentheses.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        let mut conjuncts = Vec::new();
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            match expr.without_parens() {
                Expr::Binary(first, rest) if matches!(rest[..], [(BinaryOp::And, _), ..]) => {
                    pending.extend(rest.iter().rev().map(|(_, operand)| operand));
                    pending.push(first);
                }
                other => conjuncts.push(other),
            }
        }
        conjuncts
    }

    /// The functions that are called but do not exist, in order and without repeats.
    pub fn unknown_functions(&self) -> Vec<Name> {
        let mut names = Vec::new();
        self.walk(&mut |expr| match expr {
            Expr::Call(call) if call.function.is_none() => names.push(call.name.clone()),
            _ => {}
        });
        without_repeats(names)
    }

    /// Whether the value depends only on the values of the [`references`](Expr::references) and the
    /// time zone. `ad.name` does not, because it may search outward.
    pub fn is_pure(&self) -> bool {
        let mut pure = true;
        let mut check = |child: &Expr| pure = pure && child.is_pure();
        match self {
            Expr::Attr(name) | Expr::RootAttr(name) => {
                return matches!(Builtin::named(name), None | Some(Builtin::Target));
            }
            Expr::Call(call) if call.inputs() == Some(Inputs::World) => {
                return false;
            }
            Expr::Path(base, steps) => {
                let mut steps = &steps[..];
                match (builtin(base), steps) {
                    (Some(_), [first, rest @ ..])
                        if constant_name(first).is_some_and(|name| Builtin::named(&name).is_none()) =>
                    {
                        steps = rest;
                    }
                    _ => check(base),
                }
                return pure
                    && steps.iter().all(|step| matches!(step, Step::Index(index) if index.is_pure()));
            }
            _ => self.for_each_child(&mut check),
        }
        pure
    }

    /// Whether the value may depend on the time zone.
    pub fn reads_zone(&self) -> bool {
        let mut reads = false;
        self.walk(&mut |expr| {
            reads |= matches!(expr, Expr::Call(call) if call.inputs() == Some(Inputs::Zone))
        });
        reads
    }

    /// Visits this expression and all within it, parents first.
    pub fn walk<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }
}

fn is_attribute(name: &Name) -> bool {
    matches!(Builtin::named(name), None | Some(Builtin::CurrentTime))
}

/// The ad that `expr` names, if it is `MY`, `TARGET` or the like.
pub(crate) fn builtin(expr: &Expr) -> Option<Builtin> {
    Builtin::named(expr.as_attr()?).filter(|&builtin| builtin != Builtin::CurrentTime)
}

fn constant_name(step: &Step) -> Option<Name> {
    match step {
        Step::Select(name) => Some(name.clone()),
        Step::Index(index) => index.as_literal()?.as_str().map(Name::new),
    }
}

fn without_repeats(mut names: Vec<Name>) -> Vec<Name> {
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}
