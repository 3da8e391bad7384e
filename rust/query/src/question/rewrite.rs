//! Turns an expression into one that the evaluator reads as the person meant it.

use classad::{BinaryOp, Expr, Literal, Name, Step, Value};
use record::Kind;

use super::scope::{Scope, Type, comparison, is_equality, text};
use super::syntax::bare_date;
use super::tokens::date_len;
use crate::time;

pub fn call(name: &str, argument: Expr) -> Expr {
    Expr::question_call(Name::new(name), vec![argument])
}

impl Scope {
    pub fn rewrite(&self, expr: &Expr) -> Expr {
        let changed = self.rewrite_outermost(expr);
        let mut expr = match changed.as_ref().unwrap_or(expr) {
            whole @ Expr::Call(call) => {
                let scope = self.aggregated(whole).unwrap_or(self);
                Expr::question_call(
                    call.name().clone(),
                    call.args().iter().map(|arg| scope.rewrite(arg)).collect(),
                )
            }
            other => other.map_children(&mut |child| self.rewrite(child)),
        };
        if let Expr::Binary(_, rest) = &mut expr {
            for (op, _) in rest {
                *op = match *op {
                    BinaryOp::Div => BinaryOp::TrueDiv,
                    BinaryOp::Rem => BinaryOp::RealRem,
                    other => other,
                };
            }
        }
        expr
    }

    /// Reads `Resource_List.mem` as one field's name, and not as an attribute of a nested ad.
    pub fn with_whole_names(&self, expr: &Expr) -> Expr {
        if let Expr::Path(base, steps) = expr
            && let (Some(group), [Step::Select(member)]) = (base.as_attr(), &steps[..])
            && self.is_declared(group, |kind| kind.field_groups)
        {
            return Expr::Attr(Name::new([group.as_bytes(), member.as_bytes()].join(&b'.')));
        }
        expr.map_children(&mut |child| self.with_whole_names(child))
    }

    fn is_cased(&self, expr: &Expr) -> bool {
        expr.without_parens().as_attr().is_some_and(|name| self.is_declared(name, |kind| kind.cased_fields))
    }

    /// Whether any kind of record has the name in one of its lists.
    fn is_declared(&self, name: &Name, list: fn(Kind) -> &'static [&'static str]) -> bool {
        self.formats.kinds().into_iter().flat_map(list).any(|declared| name.matches(declared.as_bytes()))
    }

    /// What rows are sorted by, to sort them by `key`.
    pub fn sortable(&self, key: Expr) -> Expr {
        if self.type_of(&key) == Type::Id { call("id_order", key) } else { key }
    }

    // Out of line, to keep the frames of the recursion small.
    #[inline(never)]
    fn rewrite_outermost(&self, expr: &Expr) -> Option<Expr> {
        if let Some((left, op, right)) = comparison(expr) {
            return self.rewrite_comparison(left, op, right);
        }
        let dates_as_seconds = || {
            let (mut has_time, mut has_date) = (time::is_bucket(expr), false);
            expr.for_each_child(&mut |child| {
                has_time |= child.as_attr().is_some() && self.type_of(child).is_time()
            });
            let seconds =
                |child: &Expr| self.date(child).or_else(|| self.named_time(child).filter(|_| has_time));
            expr.for_each_child(&mut |child| has_date |= seconds(child).is_some());
            has_date.then(|| expr.map_children(&mut |child| seconds(child).unwrap_or_else(|| child.clone())))
        };
        match expr {
            Expr::Unary(..) => self.seconds(str::from_utf8(bare_date(expr)?).ok()?),
            Expr::Binary(_, rest) if matches!(rest[0].0, BinaryOp::Add | BinaryOp::Sub) => dates_as_seconds(),
            Expr::Call(function) => match (function.name().lower(), function.args()) {
                _ if time::is_bucket(expr) => dates_as_seconds(),
                (b"member", arguments @ [subject, _]) if self.is_cased(subject) => {
                    Some(Expr::call(Name::new("identicalMember"), arguments.to_vec()))
                }
                (b"member", [subject, list]) => {
                    let list = self.comparable(subject, list)?;
                    Some(Expr::call(function.name().clone(), vec![subject.clone(), list]))
                }
                // getHours() and similar functions take no epoch seconds, and give an error for undefined.
                ([b'g', b'e', b't', ..], [time]) if self.type_of(time).is_time() => {
                    let part = expr.map_children(&mut |time| call("absTime", time.clone()));
                    Some(Expr::Conditional(Box::new([call("isUndefined", time.clone()), time.clone(), part])))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn rewrite_comparison(&self, left: &Expr, op: BinaryOp, right: &Expr) -> Option<Expr> {
        let joined = |left, op, right| Some(Expr::Binary(Box::new(left), vec![(op, right)]));
        if let Some(subject) = [(left, right), (right, left)].iter().find(|(_, other)| is_null(other)) {
            let op = match op {
                BinaryOp::Eq | BinaryOp::Is => BinaryOp::Is,
                BinaryOp::Ne | BinaryOp::Isnt => BinaryOp::Isnt,
                _ => return None,
            };
            return joined(subject.0.clone(), op, Expr::Literal(Literal::Undefined));
        }
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne) && (self.is_cased(left) || self.is_cased(right)) {
            let op = if op == BinaryOp::Eq { BinaryOp::Is } else { BinaryOp::Isnt };
            return joined(left.clone(), op, right.clone());
        }
        if !is_equality(op) && [left, right].iter().any(|side| self.type_of(side) == Type::Id) {
            return joined(call("id_order", left.clone()), op, call("id_order", right.clone()));
        }
        // `is` asks about the type too.
        if matches!(op, BinaryOp::Is | BinaryOp::Isnt) && !self.type_of(left).is_time() {
            return None;
        }
        match self.comparable(left, right) {
            Some(right) => joined(left.clone(), op, right),
            None => joined(self.comparable(right, left)?, op, right.clone()),
        }
    }

    /// `other`, a constant or a list of them, in the type of the `subject` that it is compared with.
    fn comparable(&self, subject: &Expr, other: &Expr) -> Option<Expr> {
        let kind = self.type_of(subject);
        let each = |convert: &dyn Fn(&Expr) -> Option<Expr>| match other.without_parens() {
            Expr::List(items) => (items.iter().any(|item| convert(item).is_some())).then(|| {
                Expr::List(items.iter().map(|item| convert(item).unwrap_or_else(|| item.clone())).collect())
            }),
            single => convert(single),
        };
        let as_text = || each(&|item| Some(Expr::constant(Value::Str(bare_date(item)?))));
        let as_number = || each(&|item| self.as_number(item, kind.is_time()));
        match kind {
            Type::Text | Type::Id | Type::OneOf(_) => as_text(),
            Type::Number | Type::Time | Type::Bucket => as_number(),
            // The plain comparison is quicker, and lets whole row groups be skipped.
            Type::TimeField(_) if text(other).is_none() => as_number(),
            // Only the record can tell whether it holds text or a number.
            Type::Unknown | Type::TimeField(_) => {
                let number = as_number().filter(|_| is_simple(subject))?;
                let text = as_text().unwrap_or_else(|| other.clone());
                Some(Expr::Conditional(Box::new([call("isString", subject.clone()), text, number])))
            }
        }
    }

    /// The number that a date or a quoted number stands for. Compared with a time, it may be any WHEN.
    pub fn as_number(&self, constant: &Expr, is_time: bool) -> Option<Expr> {
        let is_absolute = matches!(constant.as_literal(), Some(Value::AbsTime { .. }))
            || constant.as_call().is_some_and(|(name, _)| name.matches(b"absTime"));
        match (constant.without_parens(), text(constant)) {
            _ if is_time && is_absolute => Some(call("int", constant.clone())),
            (Expr::Attr(_), _) if is_time => self.named_time(constant),
            (Expr::Binary(first, rest), _) if is_time => {
                Some(Expr::Binary(Box::new(self.named_time(first)?), rest.clone()))
            }
            (_, Some(text)) if is_time => self.seconds(text),
            (_, Some(text @ ("true" | "false" | "True" | "False"))) => {
                Some(Expr::constant(Value::Bool(text.eq_ignore_ascii_case("true"))))
            }
            (_, Some(text)) if text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-')) => {
                let whole = text.parse().map(Value::Int).ok();
                whole
                    .or_else(|| text.parse().map(Value::Real).ok())
                    .map(Expr::constant)
                    .or_else(|| self.date(constant))
            }
            _ => self.date(constant),
        }
    }

    /// The epoch seconds of a date, bare or in quotes.
    pub fn date(&self, constant: &Expr) -> Option<Expr> {
        let written = bare_date(constant).or_else(|| constant.as_literal()?.as_str())?;
        let is_month = matches!(written, [_, _, _, _, b'-', b'1', _]);
        self.seconds(
            str::from_utf8(written)
                .ok()
                .filter(|_| is_month || date_len(written).is_some() || is_iso(written))?,
        )
    }

    /// Beside a time, these names are times too.
    fn named_time(&self, word: &Expr) -> Option<Expr> {
        let name = word.as_attr().filter(|name| matches!(name.lower(), b"now" | b"today" | b"yesterday"))?;
        self.seconds(name.as_str()).filter(|_| self.is_field(name))
    }

    fn seconds(&self, when: &str) -> Option<Expr> {
        let seconds = time::instant(when, &self.zone).ok()?;
        Some(Expr::constant(if seconds.fract() == 0.0 {
            Value::Int(seconds as i64)
        } else {
            Value::Real(seconds)
        }))
    }
}

/// It starts with a whole date, whatever follows.
fn is_iso(text: &[u8]) -> bool {
    text.get(..10).is_some_and(|date| date_len(date) == Some(10))
}

fn is_null(expr: &Expr) -> bool {
    let is_word = |name: &Name| name.matches(b"null") || name.as_bytes() == b"None";
    expr.as_literal().is_some_and(Value::is_undefined) || expr.as_attr().is_some_and(is_word)
}

/// It holds no comparison, so that writing it twice cannot double an expression at every level.
fn is_simple(expr: &Expr) -> bool {
    let mut is_simple = true;
    expr.walk(&mut |part| {
        is_simple &=
            comparison(part).is_none() && !part.as_call().is_some_and(|(name, _)| name.matches(b"member"));
    });
    is_simple
}
