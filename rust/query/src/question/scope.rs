//! What is known of an expression's type before any record is read.

use classad::{BinaryOp, Expr, Name, UnaryOp, Value};
use format::Formats;
use jiff::tz::TimeZone;
use jobs::{ColumnType, View};

use super::syntax::bare_date;
use crate::{aggregate, time};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Unknown,
    Number,
    Text,
    /// Text that is ordered by the numbers in it.
    Id,
    /// Text that is always one of these words.
    OneOf(&'static [&'static str]),
    Time,
    /// The start of an hour, a day or a longer period.
    Bucket,
    /// A record's field with the name of a time. In someone's own ads it may hold anything.
    TimeField(Name),
}

impl Type {
    pub fn is_time(&self) -> bool {
        matches!(self, Type::Time | Type::Bucket | Type::TimeField(_))
    }
}

const STATUSES: &[&str] = &["idle", "running", "held", "suspended", "succeeded", "failed", "removed"];
const OUTCOMES: &[&str] = &["succeeded", "failed", "evicted", "held", "removed", "requeued", "running"];

/// HTCondor's attributes that hold epoch seconds, besides those whose names end in `Date`.
const AD_TIMES: [&str; 6] = [
    "EnteredCurrentStatus",
    "ServerTime",
    "LastMatchTime",
    "LastVacateTime",
    "ShadowBday",
    "JobFinishedHookDone",
];

/// The names that an expression can use.
#[derive(Clone)]
pub struct Scope {
    pub view: View,
    pub zone: TimeZone,
    pub formats: Formats,
    /// The columns that earlier steps made, oldest first. They hide the view's columns and the records' fields.
    pub columns: Vec<(Name, Type)>,
    /// In an expression over groups: the names that the arguments of its aggregates can use.
    pub rows: Option<Box<Scope>>,
}

impl Scope {
    pub fn new(view: View, zone: TimeZone, formats: Formats) -> Scope {
        Scope { view, zone, formats, columns: Vec::new(), rows: None }
    }

    /// The names of the rows that `expr` aggregates, if it is an aggregate. `max({a, b})` is none.
    pub fn aggregated(&self, expr: &Expr) -> Option<&Scope> {
        let Expr::Call(call) = expr else { return None };
        let is_of_list =
            matches!((call.name().lower(), call.args()), (b"sum" | b"min" | b"max", [Expr::List(_)]));
        self.rows.as_deref().filter(|_| aggregate::is_function(call.name()) && !is_of_list)
    }

    /// The scope of expressions over groups of these rows.
    pub fn grouped(&self) -> Scope {
        Scope { rows: Some(Box::new(self.clone())), ..self.clone() }
    }

    /// Whether `name` is read straight from the records.
    pub fn is_field(&self, name: &Name) -> bool {
        !self.view.has_column(name) && !self.columns.iter().any(|(column, _)| column == name)
    }

    pub fn type_of(&self, expr: &Expr) -> Type {
        match expr.without_parens() {
            date if bare_date(date).is_some() => Type::Time,
            Expr::Attr(name) => self.type_of_name(name),
            Expr::Literal(literal) => match literal.value() {
                Value::Str(_) => Type::Text,
                Value::Int(_) | Value::Real(_) => Type::Number,
                _ => Type::Unknown,
            },
            Expr::Binary(first, rest) => match rest[0].0 {
                BinaryOp::Elvis => match self.type_of(first) {
                    // The default may be any word.
                    Type::OneOf(_) => Type::Text,
                    other => other,
                },
                BinaryOp::Add | BinaryOp::Sub if rest.iter().all(|(_, by)| number(by).is_some()) => {
                    match self.type_of(first) {
                        // Less a number of that size, a time is a duration.
                        _ if rest.iter().any(|(_, by)| number(by).is_some_and(time::is_plausible)) => {
                            Type::Number
                        }
                        Type::Time | Type::Bucket => Type::Time,
                        field @ Type::TimeField(_) => field,
                        _ => Type::Number,
                    }
                }
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::TrueDiv => {
                    Type::Number
                }
                _ => Type::Unknown,
            },
            Expr::Call(call) => match (call.name().lower(), call.args()) {
                _ if time::is_bucket(expr) => Type::Bucket,
                (b"time", []) => Type::Time,
                (
                    b"hour_of_day" | b"day_of_week" | b"count" | b"count_if" | b"count_distinct" | b"sum",
                    _,
                ) => Type::Number,
                (b"min" | b"max" | b"first" | b"last" | b"mean" | b"median" | b"quantile", [value, ..]) => {
                    self.aggregated(expr.without_parens()).unwrap_or(self).type_of(value)
                }
                _ => Type::Unknown,
            },
            _ => Type::Unknown,
        }
    }

    fn type_of_name(&self, name: &Name) -> Type {
        if let Some((_, known)) = self.columns.iter().rev().find(|(column, _)| column == name) {
            return known.clone();
        }
        let is_ad_time = name.as_bytes().ends_with(b"Date")
            || name.matches(b"QDate")
            || name.matches(b"CompletionDate")
            || AD_TIMES.iter().any(|time| name.matches(time.as_bytes()));
        match (name.lower(), self.view.column_type(name)) {
            (b"job_id" | b"globaljobid", _) | (b"dag", Some(_)) => Type::Id,
            (b"status", Some(_)) => Type::OneOf(STATUSES),
            (b"outcome", Some(_)) => Type::OneOf(OUTCOMES),
            (_, Some(ColumnType::Time)) | (b"currenttime", _) => Type::Time,
            (_, Some(ColumnType::Text)) => Type::Text,
            (_, Some(ColumnType::Int | ColumnType::Real)) => Type::Number,
            (lower, None) if is_ad_time || self.formats.is_time_field(lower) => Type::TimeField(name.clone()),
            _ => Type::Unknown,
        }
    }
}

/// The value of arithmetic on numbers alone.
pub fn number(expr: &Expr) -> Option<f64> {
    let mut is_constant = true;
    expr.walk(&mut |part| {
        is_constant &=
            !matches!(part, Expr::Attr(_) | Expr::Call(_)) && text(part).is_none() && !is_condition(part);
    });
    let exact =
        |expr: &Expr| Scope::new(View::Records, TimeZone::UTC, Formats::default()).rewrite(expr).optimized();
    match is_constant.then(|| exact(expr))?.as_literal()? {
        Value::Int(number) => Some(number as f64),
        Value::Real(number) => Some(number),
        _ => None,
    }
}

pub fn text(expr: &Expr) -> Option<&str> {
    str::from_utf8(expr.as_literal()?.as_str()?).ok()
}

pub fn is_comparison(op: BinaryOp) -> bool {
    is_equality(op) || matches!(op, BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge)
}

pub fn is_equality(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Is | BinaryOp::Isnt)
}

/// The sides and the operator of a single comparison.
pub fn comparison(expr: &Expr) -> Option<(&Expr, BinaryOp, &Expr)> {
    let Expr::Binary(left, rest) = expr else { return None };
    let [(op, right)] = &rest[..] else { return None };
    is_comparison(*op).then_some((left, *op, right))
}

/// Whether the way that it is written shows its value to be true or false.
pub fn is_condition(expr: &Expr) -> bool {
    match expr.without_parens() {
        Expr::Binary(_, rest) => {
            is_comparison(rest[0].0) || matches!(rest[0].0, BinaryOp::And | BinaryOp::Or)
        }
        Expr::Unary(op, _) => *op == UnaryOp::Not,
        Expr::Call(call) => match call.name().lower() {
            [b'i', b's', ..] | b"regexp" | b"anycompare" | b"allcompare" => true,
            name => name.ends_with(b"member"),
        },
        _ => false,
    }
}

pub fn operands<'e>(first: &'e Expr, rest: &'e [(BinaryOp, Expr)]) -> impl Iterator<Item = &'e Expr> + Clone {
    std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand))
}
