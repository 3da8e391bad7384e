//! Functions that look at how an attribute is written.

use hashbrown::HashSet;

use super::{Returned, Stop, string};
use crate::analyze::builtin;
use crate::eval::Evaluator;
use crate::operators::compare_caseless;
use crate::pattern::Options;
use crate::print::Printer;
use crate::scope::Builtin;
use crate::{Expr, Field, Scope, Step, Syntax, Value};

pub(super) fn unparse<'a>(ev: &mut Evaluator<'a>, args: &'a [Expr], scope: &Scope<'a>) -> Returned<'a> {
    let Some(field) = named_field(ev, &args[0], scope)? else { return Ok(Value::Str(b"")) };
    let text = ev.build(|ev, out| {
        let mut printer = Printer { indent: Some(0), limit: ev.room(), ..Printer::new(Syntax::New, out) };
        match field {
            Field::Value(value) => printer.value(value),
            Field::Expr(expr) => printer.expr(expr),
            Field::Text(text, syntax) => match ev.arena.literal(text, syntax) {
                Some(value) => printer.value(value),
                None => printer.expr(ev.arena.parse(text, syntax).or(Err(Stop::Error))?),
            },
        }
        Ok(ev.spend(out.len() / 4)?)
    })?;
    Ok(Value::Str(text))
}

/// The definition of a bare name. Other references have none, and other expressions are an error.
fn named_field<'a>(ev: &Evaluator<'a>, expr: &Expr, scope: &Scope<'a>) -> Result<Option<Field<'a>>, Stop> {
    match expr {
        Expr::Attr(name) => Ok(scope.ad.get(name, ev.arena)),
        Expr::RootAttr(_) => Ok(None),
        Expr::Path(_, steps) if matches!(steps.last(), Some(Step::Select(_))) => Ok(None),
        _ => Err(Stop::Error),
    }
}

pub(super) fn unresolved<'a>(ev: &mut Evaluator<'a>, args: &'a [Expr], scope: &Scope<'a>) -> Returned<'a> {
    let mut names = match (named_field(ev, &args[0], scope)?, &args[0]) {
        (Some(field), _) => missing_names(ev, field, scope)?,
        (None, Expr::Attr(_)) => return Err(Stop::Undefined),
        (None, _) => Vec::new(),
    };
    if let Some(pattern) = args.get(1) {
        let pattern = string(ev.eval(pattern, scope)?)?;
        let pattern = ev.pattern(pattern, Options::parse(b"i"))?;
        for name in names {
            if pattern.is_match(ev, name)? {
                return Ok(Value::Bool(true));
            }
        }
        return Ok(Value::Bool(false));
    }
    names.sort_by(|a, b| compare_caseless(a, b));
    names.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    ev.build(|ev, out| ev.append(&names.join(&b','), out)).map(Value::Str)
}

/// The names that `field` reads, directly or through other attributes, and that no ad in scope defines.
fn missing_names<'a>(
    ev: &mut Evaluator<'a>,
    field: Field<'a>,
    scope: &Scope<'a>,
) -> Result<Vec<&'a [u8]>, Stop> {
    let arena = ev.arena;
    let expr_of = |field| match field {
        Field::Expr(expr) => Some(expr),
        Field::Text(text, syntax) => arena.parse(text, syntax).ok(),
        Field::Value(_) => None,
    };
    let mut missing = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = Vec::from_iter(expr_of(field));
    while let Some(expr) = pending.pop() {
        ev.spend(4)?;
        let name = match expr {
            Expr::Attr(name) | Expr::RootAttr(name) => name,
            Expr::Path(base, steps) => match (builtin(base), &steps[..]) {
                (Some(Builtin::Target), [Step::Select(name), ..]) => {
                    missing.push(name.as_bytes());
                    continue;
                }
                (Some(_), [Step::Select(name), ..]) => name,
                _ => {
                    expr.for_each_child(&mut |child| pending.push(child));
                    continue;
                }
            },
            _ => {
                expr.for_each_child(&mut |child| pending.push(child));
                continue;
            }
        };
        if seen.insert(name) && Builtin::named(name).is_none() {
            match ev.find(name, Some(scope))? {
                Some((field, _)) => pending.extend(expr_of(field)),
                None => missing.push(name.as_bytes()),
            }
        }
    }
    Ok(missing)
}
