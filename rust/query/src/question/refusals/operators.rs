//! Operators used as another language has them, and bound names that hide a field.

use base::{Error, Result};
use classad::{BinaryOp, Expr, Name, UnaryOp, Value};

use super::{refusal, shown};
use crate::question::scope::{comparison, is_comparison, is_condition, operands, text};
use crate::question::syntax::bare_date;
use crate::question::tokens::date_len;

pub fn check(expr: &Expr) -> Result<()> {
    let found = match expr {
        Expr::Unary(UnaryOp::BitNot, operand) if is_condition(operand) => {
            Some(refusal("~ works on the bits of an integer", format!("!{}", shown(operand))))
        }
        Expr::Binary(first, rest) => match rest[0].0 {
            BinaryOp::And | BinaryOp::Or => value_as_condition(first, rest).or_else(|| neither(first, rest)),
            BinaryOp::BitAnd | BinaryOp::BitOr => bits_of_conditions(first, rest),
            BinaryOp::Add => sum_of_texts(first, rest),
            op if is_comparison(op) => {
                chain(first, rest).or_else(|| alternatives(expr)).or_else(|| negated_side(expr))
            }
            _ => None,
        },
        _ => None,
    };
    found.map_or(Ok(()), Err)
}

/// `owner == owner`, where `owner` is bound to a value, is true of every row.
pub fn check_names(expr: &Expr, is_bound: &dyn Fn(&Name) -> bool) -> Result<()> {
    let (left, right) = match (comparison(expr), expr) {
        (Some((left, _, right)), _) => (left, right),
        (_, Expr::Call(call)) if is_condition(expr) && call.args().len() > 1 => {
            (&call.args()[0], &call.args()[1])
        }
        _ => return Ok(()),
    };
    // A name is bound as it is spelled, so `Owner` and `owner` are two names here.
    let names = |side: &Expr| {
        let mut names = Vec::new();
        side.walk(&mut |part| names.extend(part.as_attr().cloned()));
        names
    };
    let (on_left, on_right) = (names(left), names(right));
    if !on_left.iter().chain(&on_right).all(is_bound) {
        return Ok(());
    }
    let Some(name) = on_left.iter().find(|name| on_right.contains(name)) else { return Ok(()) };
    let wanted = |other: &Name| (other == name).then(|| Expr::Attr(Name::new("wanted")));
    // The value is the pattern of a regular expression, and otherwise comes second.
    let value = if expr.as_call().is_some_and(|(name, _)| name.lower().starts_with(b"regexp")) {
        left
    } else {
        right
    };
    let meant = expr.map_children(&mut |side| {
        if std::ptr::eq(side, value) { side.substitute(&wanted) } else { side.clone() }
    });
    Err(refusal(
        format!(
            "the value bound to {name} hides the field {name}, so `{}` is the same for every row",
            shown(expr)
        ),
        format!("where({:?}, wanted=...)", shown(&meant)),
    ))
}

fn is_value(expr: &Expr) -> bool {
    matches!(expr.as_literal(), Some(Value::Int(_) | Value::Real(_) | Value::Str(_)))
        || bare_date(expr).is_some()
}

/// `x == 2 || 4`
fn value_as_condition(first: &Expr, rest: &[(BinaryOp, Expr)]) -> Option<Error> {
    let (joint, all) = (rest[0].0, operands(first, rest));
    let value = all.clone().find(|operand| is_value(operand)).filter(|_| !all.clone().all(is_value))?;
    let meant = match all.clone().find_map(|operand| comparison(operand.without_parens())) {
        Some((subject, op, _)) => {
            // `x != 2 || 4` means neither.
            let joint = if op == BinaryOp::Ne { BinaryOp::And } else { joint };
            let (mut subject, mut op) = (subject, op);
            let spelled_out = all.map(|operand| {
                if let Some((left, latest, _)) = comparison(operand.without_parens()) {
                    (subject, op) = (left, latest);
                }
                match is_value(operand) {
                    true => format!("{} {} {}", shown(subject), op.symbol(), shown(operand)),
                    false => shown(operand),
                }
            });
            spelled_out.collect::<Vec<_>>().join(&format!(" {} ", joint.symbol()))
        }
        None if rest.len() > 1 && text(value).is_some() => strcat(first, rest),
        None if joint == BinaryOp::Or => all.map(shown).collect::<Vec<_>>().join(" ?: "),
        None => return None,
    };
    Some(refusal(format!("{} joins conditions, and {} is not one", joint.symbol(), shown(value)), meant))
}

/// `x != 1 || x != 2`
fn neither(first: &Expr, rest: &[(BinaryOp, Expr)]) -> Option<Error> {
    let (subject, _, value) = comparison(first.without_parens()).filter(|_| rest[0].0 == BinaryOp::Or)?;
    let excluded = |operand: &'_ Expr| {
        let (left, op, right) = comparison(operand.without_parens())?;
        (left == subject && op == BinaryOp::Ne && is_value(right)).then_some(right != value)
    };
    let differs: Vec<_> = operands(first, rest).map(excluded).collect::<Option<_>>()?;
    let meant = || operands(first, rest).map(shown).collect::<Vec<_>>().join(" && ");
    differs
        .contains(&true)
        .then(|| refusal(format!("every {} differs from one of these values", shown(subject)), meant()))
}

/// `(a > 1) & (b > 1)`, and `flags & 4 == 4`, in which `==` binds tighter.
fn bits_of_conditions(first: &Expr, rest: &[(BinaryOp, Expr)]) -> Option<Error> {
    let (symbol, all) = (rest[0].0.symbol(), operands(first, rest));
    all.clone().find(|operand| is_condition(operand))?;
    let meant = match (comparison(&rest[0].1), is_condition(first)) {
        (Some((mask, op, value)), false) if rest.len() == 1 && is_value(mask) => {
            format!("({} {symbol} {}) {} {}", shown(first), shown(mask), op.symbol(), shown(value))
        }
        _ => all.map(shown).collect::<Vec<_>>().join(&format!(" {symbol}{symbol} ")),
    };
    Some(refusal(format!("{symbol} works on the bits of integers, not on conditions"), meant))
}

/// `owner + "@" + host`
fn sum_of_texts(first: &Expr, rest: &[(BinaryOp, Expr)]) -> Option<Error> {
    let mut all = operands(first, rest);
    let has_text = all.clone().filter_map(text).any(|text| date_len(text.as_bytes()).is_none());
    (has_text && !all.all(is_value))
        .then(|| refusal("+ adds numbers, and does not join text", strcat(first, rest)))
}

fn strcat(first: &Expr, rest: &[(BinaryOp, Expr)]) -> String {
    format!("strcat({})", operands(first, rest).map(shown).collect::<Vec<_>>().join(", "))
}

/// `1 < x < 5`
fn chain(first: &Expr, rest: &[(BinaryOp, Expr)]) -> Option<Error> {
    // `x > 1 =?= true` and `x == 1 is undefined` do ask about a comparison's result.
    let is_verdict =
        |expr: &Expr| matches!(expr.as_literal(), Some(Value::Bool(_) | Value::Undefined | Value::Error));
    rest[1..].iter().find(|(_, operand)| !is_verdict(operand))?;
    let links = operands(first, rest).zip(rest);
    let links = links.map(|(left, (op, right))| format!("{} {} {}", shown(left), op.symbol(), shown(right)));
    Some(refusal("comparisons cannot be chained", links.collect::<Vec<_>>().join(" && ")))
}

/// `x == (2 || 4)`
fn alternatives(expr: &Expr) -> Option<Error> {
    let (subject, op, other) = comparison(expr)?;
    let values: Vec<_> = match other.without_parens() {
        Expr::Binary(first, rest) if rest[0].0 == BinaryOp::Or => operands(first, rest).collect(),
        Expr::List(items) => items.iter().collect(),
        _ => return None,
    };
    let not = match op {
        _ if !values.iter().all(|value| is_value(value)) => return None,
        BinaryOp::Eq => "",
        BinaryOp::Ne => "!",
        _ => return None,
    };
    let values = values.into_iter().map(shown).collect::<Vec<_>>().join(", ");
    Some(refusal(
        format!("{} compares with one value", op.symbol()),
        format!("{not}member({}, {{{values}}})", shown(subject)),
    ))
}

/// `!x > 5`
fn negated_side(expr: &Expr) -> Option<Error> {
    let (Expr::Unary(UnaryOp::Not, subject), op, value) = comparison(expr)? else { return None };
    let meant = || format!("!({} {} {})", shown(subject), op.symbol(), shown(value));
    is_value(value).then(|| refusal(format!("! applies to {} alone", shown(subject)), meant()))
}
