//! Expressions that are legal, but would give a plausible wrong answer. Each is refused with the way to ask.

mod calls;
mod comparisons;
mod operators;

use base::{Error, Result};
use classad::{Expr, Name, Value};

use super::scope::Scope;
use super::syntax::bare_date;
use super::{Doubt, Typed};

/// Checks one typed expression.
pub struct Checker<'a> {
    pub scope: &'a Scope,
    pub typed: Typed<'a>,
    pub doubts: &'a mut Vec<Doubt>,
}

impl Checker<'_> {
    /// `written` is the expression before its names were bound, and `bound` the same afterwards.
    pub fn check(&mut self, written: &Expr, bound: &Expr) -> Result<()> {
        let is_bound = |name: &Name| self.typed.value_of(name).is_some();
        each_part(written, |part| {
            operators::check(part).and_then(|()| operators::check_names(part, &is_bound))
        })?;
        self.check_bound(bound)
    }

    fn check_bound(&mut self, expr: &Expr) -> Result<()> {
        self.check_comparison(expr)?;
        self.check_call(expr)?;
        let outer = self.scope;
        self.scope = outer.aggregated(expr).unwrap_or(outer);
        let mut result = Ok(());
        expr.for_each_child(&mut |child| {
            if result.is_ok() {
                result = self.check_bound(child);
            }
        });
        self.scope = outer;
        result
    }

    /// Refuses with `error` if `evidence` turns out to be true of one of the first records.
    fn doubt(&mut self, evidence: Expr, error: Error) {
        self.doubts.push(Doubt { evidence, error });
    }
}

fn each_part(expr: &Expr, mut check: impl FnMut(&Expr) -> Result<()>) -> Result<()> {
    let mut result = Ok(());
    expr.walk(&mut |part| {
        if result.is_ok() {
            result = check(part);
        }
    });
    result
}

pub fn refusal(why: impl AsRef<str>, meant: impl AsRef<str>) -> Error {
    Error::Query(format!("{}\ndid you mean: {}", why.as_ref(), meant.as_ref()))
}

/// The expression as a person would type it.
pub fn shown(expr: &Expr) -> String {
    fn with_quoted_dates(expr: &Expr) -> Expr {
        bare_date(expr).map_or_else(
            || expr.map_children(&mut with_quoted_dates),
            |date| Expr::constant(Value::Str(date)),
        )
    }
    with_quoted_dates(expr).to_string().trim().to_owned()
}
