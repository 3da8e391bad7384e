//! Calls that do not exist, or have arguments which would make every result an error or a wrong count.

use base::{Error, Result};
use classad::{BinaryOp, Expr, Name, Value};

use super::{Checker, refusal, shown};
use crate::question::aliases;
use crate::question::rewrite::call;
use crate::question::scope::{Type, is_condition, text};
use crate::{aggregate, missing_fields};

impl Checker<'_> {
    #[inline(never)]
    pub(super) fn check_call(&mut self, expr: &Expr) -> Result<()> {
        let Expr::Call(written) = expr else { return Ok(()) };
        let (name, arguments) = (written.name(), written.args());
        let texts = || arguments.iter().map(shown).collect::<Vec<_>>();
        let or_alias = |why: String| match aliases::function(name.as_str(), &texts()) {
            Some(meant) if meant.replace(' ', "") != shown(expr).replace(' ', "") => refusal(why, meant),
            _ => Error::Query(why),
        };
        if self.scope.aggregated(expr).is_some() {
            return match (name.lower(), arguments) {
                (b"count", [argument]) => check_count(argument),
                _ => aggregate::Measure::new(name.clone(), expr)
                    .map(drop)
                    .map_err(|why| or_alias(why.to_string())),
            };
        }
        let Expr::Call(function) = Expr::question_call(name.clone(), Vec::new()) else { return Ok(()) };
        let Some(arity) = function.arity() else {
            if aggregate::is_function(name) {
                return Err(misplaced_aggregate(&shown(expr)));
            }
            let names = classad::function_names().chain(aggregate::function_names());
            let hint = if aliases::function(name.as_str(), &texts()).is_some() {
                String::new()
            } else {
                missing_fields::suggestion(name, names)
            };
            return Err(or_alias(format!("there is no function {name}(){hint}")));
        };
        if !arity.contains(&arguments.len()) {
            let count = match arity.into_inner() {
                (1, 1) => "1 argument".into(),
                (least, most) if least == most => format!("{least} arguments"),
                (least, most) => format!("{least} to {most} arguments"),
            };
            let why = format!("{name}() takes {count}, not {}", arguments.len());
            return Err(match (name.lower(), &texts()[..]) {
                (b"regexp", [pattern]) => refusal(why, format!("regexp({pattern}, FIELD)")),
                (b"floor" | b"ceil" | b"ceiling" | b"int", [value, places]) => {
                    refusal(why, format!("round({value}, {places})"))
                }
                (b"member", [value, items @ ..]) => {
                    refusal(why, format!("member({value}, {{{}}})", items.join(", ")))
                }
                _ => or_alias(why),
            });
        }
        let swapped = |why: &str| {
            let mut texts = texts();
            texts.swap(0, 1);
            Err(refusal(why, format!("{name}({})", texts.join(", "))))
        };
        match (name.lower(), arguments) {
            (b"regexp", [subject, pattern, ..]) if subject.as_attr().is_some() && text(pattern).is_some() => {
                swapped("the pattern comes first")
            }
            (b"regexp", [pattern, subject]) => check_pattern(pattern, subject),
            (b"hour" | b"day" | b"week" | b"hour_of_day", [length])
                if length.as_attr().is_some() && self.scope.type_of(length) == Type::Number =>
            {
                let seconds = match name.lower() {
                    b"day" => 86_400,
                    b"week" => 604_800,
                    _ => 3600,
                };
                Err(refusal(
                    format!("{name}() takes a time, and {} is not one", shown(length)),
                    format!("floor({} / {seconds})", shown(length)),
                ))
            }
            (b"hour" | b"day" | b"week" | b"month" | b"year" | b"hour_of_day" | b"day_of_week", [field])
                if field.as_attr().is_some_and(|field| self.scope.is_field(field))
                    && self.scope.type_of(field) == Type::Unknown =>
            {
                let why = format!("{name}() takes epoch seconds, and {} is text", shown(field));
                let meant = format!("{name}(int(absTime({})))", shown(field));
                self.doubt(call("isString", field.clone()), refusal(why, meant));
                Ok(())
            }
            (b"member", [Expr::List(_), value]) if !matches!(value, Expr::List(_)) => {
                swapped("the list comes second")
            }
            (b"sum" | b"avg" | b"min" | b"max", [argument]) => self.check_list_function(name, argument),
            _ => Ok(()),
        }
    }

    /// `sum`, `avg`, `min` and `max` are also functions of one record's list, and errors for anything else.
    fn check_list_function(&mut self, name: &Name, argument: &Expr) -> Result<()> {
        let aggregate =
            format!("{}({})", if name.matches(b"avg") { "mean" } else { name.as_str() }, shown(argument));
        if self.scope.rows.is_some() && !matches!(argument, Expr::List(_)) {
            return Err(refusal("avg() is the mean of one record's list", aggregate));
        }
        let error = misplaced_aggregate(&aggregate);
        match (self.scope.type_of(argument), argument.as_attr()) {
            (Type::Unknown | Type::TimeField(_), Some(field)) if self.scope.is_field(field) => {
                self.doubt(
                    Expr::binary(BinaryOp::Or, is_number(field), call("isString", argument.clone())),
                    error,
                );
                Ok(())
            }
            (Type::Unknown, _) => Ok(()),
            _ if argument.references().is_empty() => Ok(()),
            _ => Err(error),
        }
    }
}

pub(super) fn is_number(field: &Name) -> Expr {
    let [whole, real] = ["isInteger", "isReal"].map(|test| call(test, Expr::Attr(field.clone())));
    Expr::binary(BinaryOp::Or, whole, real)
}

fn misplaced_aggregate(call: &str) -> Error {
    let places = "it belongs in --agg or --having (agg(), or where() after it), and not inside another";
    refusal(format!("{call} is an aggregate: {places}"), format!("--agg '{call}'"))
}

/// A pattern that is no regular expression is nearly always one of the shell's.
fn check_pattern(pattern: &Expr, subject: &Expr) -> Result<()> {
    let trial = Expr::call(Name::new("regexp"), vec![pattern.clone(), Expr::constant(Value::Str(b""))]);
    let why = format!("{} is not a regular expression", shown(pattern));
    match text(pattern).filter(|_| trial.optimized().as_literal().is_some_and(Value::is_error)) {
        Some(glob) if glob.contains('*') => {
            Err(refusal(why, format!("regexp({}, {})", aliases::glob(glob), shown(subject))))
        }
        Some(_) => Err(Error::Query(why)),
        None => Ok(()),
    }
}

fn check_count(argument: &Expr) -> Result<()> {
    let is_defined = |branch: &Expr| branch.as_literal().is_some_and(|value| !value.is_undefined());
    let condition = match argument.without_parens() {
        Expr::Conditional(parts) if parts[1..].iter().all(is_defined) => &parts[0],
        other if is_condition(other) => other,
        _ => return Ok(()),
    };
    Err(refusal(
        "count(x) counts every defined value, false and 0 too",
        format!("count_if({})", shown(condition)),
    ))
}
