//! Functions that choose whether, and in which ad, an expression is evaluated.

use super::{Returned, Stop, items};
use crate::arena::TREE_BYTES;
use crate::eval::{Evaluator, Outcome, returning};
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
        // In a match, a nested ad such as a GPU's properties can also read the other side.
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
