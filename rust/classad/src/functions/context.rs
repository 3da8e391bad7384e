//! Functions that look at expressions and scopes, not just values.

use hashbrown::HashSet;

use super::{Returned, Stop, defined, items, string};
use crate::analyze::builtin;
use crate::arena::TREE_BYTES;
use crate::eval::{Evaluator, Outcome, returning};
use crate::operators::compare_caseless;
use crate::pattern::Options;
use crate::print::Printer;
use crate::scope::Builtin;
use crate::{Arena, Attribute, Attributes, Expr, Field, Name, Scope, Step, Syntax, Value};

pub(super) fn if_then_else<'a>(ev: &mut Evaluator<'a>, args: &'a [Expr], scope: &Scope<'a>) -> Returned<'a> {
    let parts = args.try_into().or(Err(Stop::Error))?;
    Ok(returning(|out| ev.choose(parts, scope, out))?)
}

pub(super) fn eval<'a>(ev: &mut Evaluator<'a>, args: &'a [Expr], scope: &Scope<'a>) -> Returned<'a> {
    let source = ev.eval(&args[0], scope)?;
    if source.is_undefined() {
        return Err(Stop::Error);
    }
    let text = ev.text(source)?;
    ev.reserve(size_of::<Expr>() + text.len() * TREE_BYTES)?;
    Ok(ev.eval(ev.arena.compile(text, Syntax::New).ok_or(Stop::Error)?, scope)?)
}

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

pub(super) fn eval_in_each_context<'a>(
    ev: &mut Evaluator<'a>,
    args: &'a [Expr],
    scope: &Scope<'a>,
) -> Returned<'a> {
    let ads = items(ev.eval(&args[1], scope)?)?;
    let definition = referent(ev, &args[0], scope)?;
    let evaluate = |ev: &mut Evaluator<'a>, context: &Scope<'a>| -> Outcome<'a> {
        match definition {
            Some(field) => ev.field(field, context),
            None => ev.eval(&args[0], context),
        }
    };
    Ok(ev.map(ads, |ev, ad| match ad {
        // In a match, the ad of a slot's GPU also sees the job.
        Value::LazyAd(context) => evaluate(ev, &Scope { target: context.root().target, ..*context }),
        Value::Map(entries) => {
            let context =
                Scope { ad: ev.keep(Entries(entries))?, parent: Some(ev.keep(*scope)?), target: None };
            evaluate(ev, &context)
        }
        other => Ok(other.rejected()),
    })?)
}

/// The definition that `expr` refers to, if it is a name or ends in `.name`.
fn referent<'a>(
    ev: &mut Evaluator<'a>,
    expr: &'a Expr,
    scope: &Scope<'a>,
) -> Result<Option<Field<'a>>, Stop> {
    let found = match expr {
        Expr::Attr(name) => match ev.find(name, Some(scope))? {
            None => return Ok(scope.target.and_then(|target| target.get(name, ev.arena))),
            found => found,
        },
        Expr::RootAttr(name) => ev.find(name, Some(scope.root()))?,
        Expr::Path(base, steps) => match steps.split_last() {
            Some((Step::Select(name), steps)) => match returning(|out| ev.path(base, steps, scope, out))? {
                Value::LazyAd(ad) => ev.find(name, Some(ad))?,
                _ => None,
            },
            _ => None,
        },
        _ => None,
    };
    Ok(found.map(|(field, _)| field))
}

pub(super) fn count_matches<'a>(ev: &mut Evaluator<'a>, args: &'a [Expr], scope: &Scope<'a>) -> Returned<'a> {
    match eval_in_each_context(ev, args, scope) {
        Ok(Value::List(results)) => {
            Ok(Value::Int(results.iter().filter(|result| result.is_true()).count() as i64))
        }
        Err(Stop::Undefined) => Ok(Value::Int(0)),
        other => other,
    }
}

/// A [`Value::Map`] as an ad.
struct Entries<'e>(&'e [(&'e [u8], Value<'e>)]);

impl Attributes for Entries<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        self.0.iter().find(|(key, _)| name.matches(key)).map(|&(_, value)| Field::Value(value))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        arena.bump().alloc_slice_fill_iter(self.0.iter().map(|&(key, value)| (key, Field::Value(value))))
    }
}

/// The machine that reads a log is not the one that wrote it, so no user is known.
pub(super) fn user_home<'a>(args: &[Value<'a>]) -> Returned<'a> {
    match args {
        [_, default @ Value::Str([_, ..])] => Ok(*default),
        _ => string(defined(args[0])?).and(Err(Stop::Undefined)),
    }
}

/// There are no configured maps, so only the default is ever found.
pub(super) fn user_map<'a>(args: &[Value<'a>]) -> Returned<'a> {
    if args[..2].iter().any(|arg| arg.is_error()) {
        return Err(Stop::Error);
    }
    args.get(3).copied().ok_or(Stop::Undefined)
}
