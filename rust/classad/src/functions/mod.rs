//! The built-in functions: how they are called. [`table`] lists them.

mod arguments;
mod buckets;
mod context;
mod definitions;
mod lists;
mod math;
mod questions;
mod regex;
mod string_lists;
mod strings;
mod table;
mod time;
mod users;
mod versions;

use std::ops::RangeInclusive;

pub(crate) use buckets::Buckets;
pub use table::function_names;
pub(crate) use table::{find, find_for_questions};

use crate::eval::{Evaluator, Items, Stored};
use crate::pattern::{Options, Pattern};
use crate::print::Printer;
use crate::time::{write_duration, write_instant};
use crate::{Abort, Call, Expr, Scope, Syntax, Value};

/// A call costs about as much as this many operators.
const STEPS_PER_CALL: usize = 8;

#[derive(Debug)]
pub(crate) struct Function {
    name: &'static str,
    arity: RangeInclusive<usize>,
    pub(crate) body: Body,
    inputs: Inputs,
}

type OnValues = for<'a> fn(&mut Evaluator<'a>, &[Value<'a>]) -> Returned<'a>;
type OnPattern = for<'a> fn(&mut Evaluator<'a>, &Pattern, &[Value<'a>]) -> Returned<'a>;
type OnExprs = for<'a> fn(&mut Evaluator<'a>, &'a [Expr], &Scope<'a>) -> Returned<'a>;

#[derive(Debug)]
pub(crate) enum Body {
    /// Sees every argument's value.
    Eager(OnValues),
    /// Is undefined if any argument is, and otherwise an error if any argument is.
    Strict(OnValues),
    /// Takes a regular expression first, and its options at the given position.
    Matching(usize, OnPattern),
    /// Evaluates its own arguments, and may care how the first is written.
    Lazy(OnExprs),
}

/// What a function's result depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Inputs {
    Arguments,
    /// The arguments and the time zone.
    Zone,
    /// The clock, random numbers, or attributes that are not among the arguments.
    World,
}

/// An early result of a function, so that arguments can be checked with `?`.
pub(crate) enum Stop {
    Undefined,
    Error,
    Abort(Abort),
}

impl From<Abort> for Stop {
    fn from(abort: Abort) -> Stop {
        Stop::Abort(abort)
    }
}

type Returned<'a> = Result<Value<'a>, Stop>;

impl Call {
    /// How many arguments the function takes, if it exists.
    pub fn arity(&self) -> Option<RangeInclusive<usize>> {
        Some(self.function?.arity.clone())
    }

    pub(crate) fn inputs(&self) -> Option<Inputs> {
        Some(match self.function?.inputs {
            // Given no time, `absTime` and `formatTime` read the clock.
            Inputs::Zone if self.args.is_empty() => Inputs::World,
            inputs => inputs,
        })
    }

    /// The compiled regular expression, if the call takes one and it and its options are literals.
    pub(crate) fn constant_pattern(&self) -> Option<Pattern> {
        let Body::Matching(options_at, _) = self.function?.body else { return None };
        let options = match self.args.get(options_at) {
            Some(options) => options.as_literal()?.as_str()?,
            None => b"",
        };
        Pattern::new(self.args.first()?.as_literal()?.as_str()?, Options::parse(options))
    }
}

impl<'a> Evaluator<'a> {
    #[inline(never)]
    pub(crate) fn call(&mut self, call: &'a Call, scope: &Scope<'a>, out: &mut Value<'a>) -> Stored {
        match &self.invoke(call, scope) {
            Ok(value) => out.set(value),
            Err(Stop::Undefined) => *out = Value::Undefined,
            Err(Stop::Error) => *out = Value::Error,
            Err(Stop::Abort(abort)) => return Err(*abort),
        }
        Ok(())
    }

    #[inline]
    fn invoke(&mut self, call: &'a Call, scope: &Scope<'a>) -> Returned<'a> {
        let count = call.args.len();
        let function = call.function.filter(|function| function.arity.contains(&count)).ok_or(Stop::Error)?;
        self.spend(STEPS_PER_CALL + count)?;
        let mut few = [Value::Undefined; 4];
        match function.body {
            Body::Lazy(run) => run(self, &call.args, scope),
            Body::Eager(run) => {
                let args = self.arguments(&call.args, scope, &mut few)?;
                run(self, args)
            }
            Body::Strict(run) => {
                let args = strict(self.arguments(&call.args, scope, &mut few)?)?;
                run(self, args)
            }
            Body::Matching(options_at, run) => {
                let args = errors_first(self.arguments(&call.args, scope, &mut few)?)?;
                let pattern = match &call.pattern {
                    Some(pattern) => pattern,
                    None => {
                        let options = Options::parse(optional_string(args, options_at, b"")?);
                        self.pattern(string(args[0])?, options)?
                    }
                };
                run(self, pattern, args)
            }
        }
    }

    /// Evaluates the arguments, into `few` if they fit.
    #[inline]
    fn arguments<'v>(
        &mut self,
        exprs: &'a [Expr],
        scope: &Scope<'a>,
        few: &'v mut [Value<'a>],
    ) -> Result<&'v [Value<'a>], Abort> {
        let values = match few.get_mut(..exprs.len()) {
            Some(values) => values,
            None => {
                self.arena.bump().alloc_slice_fill_copy(self.afford::<Value>(exprs.len())?, Value::Undefined)
            }
        };
        for (value, expr) in values.iter_mut().zip(exprs) {
            self.store(expr, scope, value)?;
            self.read(value)?;
        }
        Ok(values)
    }

    /// A regular expression that is only known at run time.
    fn pattern(&mut self, source: &[u8], options: Options) -> Result<&'a Pattern, Stop> {
        let arena = self.arena;
        arena.pattern(source, options, |bytes| self.reserve(bytes))?.ok_or(Stop::Error)
    }

    /// The string that `build` writes. A `build` that loops must keep within [`Evaluator::room`].
    fn build(
        &mut self,
        build: impl FnOnce(&mut Self, &mut Vec<u8>) -> Result<(), Stop>,
    ) -> Result<&'a [u8], Stop> {
        let arena = self.arena;
        arena.with_scratch(|out| {
            build(self, out)?;
            self.reserve(out.len())?;
            Ok(&*arena.bump().alloc_slice_copy(out))
        })
    }

    /// Appends `text`, unless that would pass the limit on bytes.
    fn append(&self, text: &[u8], out: &mut Vec<u8>) -> Result<(), Stop> {
        if out.len() + text.len() > self.room() {
            return Err(Abort::Bytes.into());
        }
        out.extend_from_slice(text);
        Ok(())
    }

    /// Appends any value as `string` would convert it.
    fn append_value(&mut self, value: Value<'a>, out: &mut Vec<u8>) -> Result<(), Stop> {
        let start = out.len();
        match defined(value)? {
            Value::Str(text) => return self.append(text, out),
            Value::AbsTime { seconds, offset } => write_instant(seconds, offset, out),
            Value::RelTime(seconds) => write_duration(seconds, out),
            _ => Printer { limit: self.room(), ..Printer::new(Syntax::New, out) }.value(value),
        }
        self.spend(out.len() - start)?;
        self.append(b"", out)
    }

    /// Any value, converted to a string.
    fn text(&mut self, value: Value<'a>) -> Result<&'a [u8], Stop> {
        value.as_str().map_or_else(|| self.build(|this, out| this.append_value(value, out)), Ok)
    }

    fn list(&mut self, items: impl IntoIterator<Item = Value<'a>>) -> Returned<'a> {
        let mut list = self.vector(0)?;
        for item in items {
            self.afford::<Value>(1)?;
            self.spend(1)?;
            list.push(item);
        }
        Ok(Value::List(list.into_bump_slice()))
    }
}

#[inline]
fn strict<'v, 'a>(args: &'v [Value<'a>]) -> Result<&'v [Value<'a>], Stop> {
    let mut error = false;
    for arg in args {
        match arg {
            Value::Undefined => return Err(Stop::Undefined),
            Value::Error => error = true,
            _ => {}
        }
    }
    if error { Err(Stop::Error) } else { Ok(args) }
}

/// Like [`strict`], except that an error wins over undefined, as it does for the operators.
#[inline]
fn errors_first<'v, 'a>(args: &'v [Value<'a>]) -> Result<&'v [Value<'a>], Stop> {
    if args.iter().any(|arg| arg.is_error()) { Err(Stop::Error) } else { strict(args) }
}

fn defined(value: Value<'_>) -> Returned<'_> {
    match value {
        Value::Undefined => Err(Stop::Undefined),
        Value::Error => Err(Stop::Error),
        _ => Ok(value),
    }
}

fn string(value: Value<'_>) -> Result<&[u8], Stop> {
    value.as_str().ok_or(Stop::Error)
}

fn optional_string<'a>(args: &[Value<'a>], at: usize, default: &'a [u8]) -> Result<&'a [u8], Stop> {
    args.get(at).map_or(Ok(default), |&arg| string(arg))
}

fn integer(value: Value<'_>) -> Result<i64, Stop> {
    match value {
        Value::Int(value) => Ok(value),
        _ => Err(Stop::Error),
    }
}

fn items(value: Value<'_>) -> Result<Items<'_>, Stop> {
    Items::of(defined(value)?).ok_or(Stop::Error)
}
