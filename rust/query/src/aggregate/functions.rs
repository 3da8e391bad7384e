//! The aggregate functions.

use std::cmp::Ordering;
use std::collections::HashSet;

use base::pack::{Unpacker, pack_value};
use classad::{Arena, Expr, Name, Value};
use jobs::ColumnType;
use record::Position;
use serde::{Deserialize, Serialize};

use super::distribution::Distribution;
use super::exact::ExactSum;
use super::quantile::Quantile;
use super::timeline::Timeline;
use super::{Aggregate, States, reports};
use crate::{ColumnInfo, key};

#[derive(Debug)]
pub struct Function {
    name: &'static str,
    pub usage: &'static str,
    /// The result of times is a time.
    keeps_unit: bool,
    pub(super) states: fn() -> Box<dyn States>,
}

const fn function<A: Aggregate>(name: &'static str, usage: &'static str, keeps_unit: bool) -> Function {
    Function { name, usage, keeps_unit, states: || Box::new(Vec::<A>::new()) }
}

static FUNCTIONS: [Function; 12] = [
    function::<Count>("count", "count() or count(x)", false),
    function::<CountIf>("count_if", "count_if(condition)", false),
    function::<Sum>("sum", "sum(x)", false),
    function::<Mean>("mean", "mean(x)", true),
    function::<Extreme<false>>("min", "min(x)", true),
    function::<Extreme<true>>("max", "max(x)", true),
    function::<StandardDeviation>("stddev", "stddev(x)", false),
    function::<Quantile>("median", "median(x)", true),
    function::<Quantile>("quantile", "quantile(x, q) with q from 0 to 1", true),
    function::<CountDistinct>("count_distinct", "count_distinct(x)", false),
    function::<Outermost<false>>("first", "first(x)", true),
    function::<Outermost<true>>("last", "last(x)", true),
];

/// These serve `summary` and `plot`. Users are not told of them.
static FOR_REPORTS: [Function; 7] = [
    function::<Distribution>("distribution", "distribution(x)", false),
    function::<Timeline>("timeline", "timeline({weight, {from, to, ...}})", false),
    function::<reports::Causes>("by_cause", "by_cause({message, job_id, is_current})", false),
    function::<reports::Programs>("by_program", "by_program({owner, command, ...})", false),
    function::<reports::Requests>("by_request", "by_request({requested, used})", false),
    function::<reports::Collect>("collect", "collect(x)", false),
    function::<reports::Examples>("first_sorted", "first_sorted({x, ...})", false),
];

pub fn find(name: &Name) -> Option<&'static Function> {
    FUNCTIONS.iter().chain(&FOR_REPORTS).find(|function| name.matches(function.name.as_bytes()))
}

pub fn is_function(name: &Name) -> bool {
    find(name).is_some()
}

pub fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.name)
}

pub fn usages() -> String {
    FUNCTIONS.iter().map(|function| function.usage).collect::<Vec<_>>().join(", ")
}

impl Function {
    /// The column of the results, given that of the values.
    pub fn column_info(&self, of_values: ColumnInfo) -> ColumnInfo {
        use ColumnType::{Int, Real};
        let fixed_type = match (self.name, of_values.fixed_type) {
            ("min" | "max" | "first" | "last", same) | ("sum", same @ Some(Int | Real)) => same,
            ("mean" | "median" | "quantile" | "stddev", Some(Int | Real)) => Some(Real),
            _ => None,
        };
        ColumnInfo { is_time: self.keeps_unit && of_values.is_time, fixed_type, ..of_values }
    }

    /// The expression to aggregate and the parameter, if these are the right arguments.
    pub fn arguments(&self, arguments: &[Expr]) -> Option<(Expr, f64)> {
        match (self.name, arguments) {
            ("count", []) => Some((Expr::constant(Value::Bool(true)), 0.0)),
            ("quantile", [value, fraction]) => {
                let fraction = Arena::default().eval(fraction, &classad::Ad::default()).ok()?.as_f64()?;
                (0.0..=1.0).contains(&fraction).then(|| (value.clone(), fraction))
            }
            ("quantile", _) => None,
            (_, [value]) => Some((value.clone(), 0.5)),
            _ => None,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Count(i64);

impl Aggregate for Count {
    fn update(&mut self, _: Value<'_>, _: Position) -> bool {
        self.0 += 1;
        true
    }

    fn merge(&mut self, other: Self) {
        self.0 += other.0;
    }

    fn result(&self, _: f64, _: &Arena) -> Value<'_> {
        Value::Int(self.0)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct CountIf(i64);

impl Aggregate for CountIf {
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        self.0 += i64::from(value.is_true());
        value.as_bool().is_some()
    }

    fn merge(&mut self, other: Self) {
        self.0 += other.0;
    }

    fn result(&self, _: f64, _: &Arena) -> Value<'_> {
        Value::Int(self.0)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Sum {
    total: ExactSum,
    count: u64,
}

impl Aggregate for Sum {
    #[inline]
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        match value {
            Value::Int(value) => self.total.add_integer(value.into()),
            Value::Bool(value) => self.total.add_integer(value.into()),
            Value::Real(value) if !value.is_nan() => self.total.add_real(value),
            _ => return false,
        }
        self.count += 1;
        true
    }

    fn merge(&mut self, other: Self) {
        self.total.merge(&other.total);
        self.count += other.count;
    }

    fn result(&self, _: f64, _: &Arena) -> Value<'_> {
        match self.count {
            0 => Value::Undefined,
            _ => self.total.as_integer().map_or_else(|| Value::Real(self.total.as_real()), Value::Int),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Mean(Sum);

impl Aggregate for Mean {
    fn update(&mut self, value: Value<'_>, position: Position) -> bool {
        self.0.update(value, position)
    }

    fn merge(&mut self, other: Self) {
        self.0.merge(other.0);
    }

    fn result(&self, _: f64, _: &Arena) -> Value<'_> {
        let Sum { total, count } = &self.0;
        if *count == 0 { Value::Undefined } else { Value::Real(total.as_real() / *count as f64) }
    }
}

/// Of a sample. The sums are exact, so the textbook formula loses nothing to cancellation.
#[derive(Default, Serialize, Deserialize)]
struct StandardDeviation {
    values: Sum,
    squares: ExactSum,
}

impl Aggregate for StandardDeviation {
    fn update(&mut self, value: Value<'_>, position: Position) -> bool {
        let usable = self.values.update(value, position);
        match (value, value.as_f64()) {
            (Value::Int(value), _) => self.squares.add_integer(i128::from(value).pow(2)),
            (_, Some(value)) if usable => self.squares.add_product(value, value),
            _ => {}
        }
        usable
    }

    fn merge(&mut self, other: Self) {
        self.values.merge(other.values);
        self.squares.merge(&other.squares);
    }

    fn result(&self, _: f64, _: &Arena) -> Value<'_> {
        if self.values.count < 2 {
            return Value::Undefined;
        }
        let (count, total, mut spread) =
            (self.values.count as f64, self.values.total.parts(), ExactSum::default());
        self.squares.parts().into_iter().for_each(|part| spread.add_product(count, part));
        total.iter().for_each(|a| total.iter().for_each(|b| spread.add_product(-a, *b)));
        Value::Real((spread.as_real() / (count * (count - 1.0))).sqrt())
    }
}

/// The least or greatest of numbers or text. Where both occur, numbers come before text, as in a sort.
#[derive(Default, Serialize, Deserialize)]
enum Extreme<const GREATEST: bool> {
    #[default]
    Empty,
    Bool(bool),
    Int(i64),
    Real(f64),
    Text(Box<[u8]>),
}

impl<const GREATEST: bool> Extreme<GREATEST> {
    fn value(&self) -> Value<'_> {
        match self {
            Self::Empty => Value::Undefined,
            Self::Bool(value) => Value::Bool(*value),
            Self::Int(value) => Value::Int(*value),
            Self::Real(value) => Value::Real(*value),
            Self::Text(text) => Value::Str(text),
        }
    }

    #[inline(never)]
    fn consider(&mut self, value: Value<'_>) -> bool {
        if value.as_str().is_none() && value.as_f64().is_none_or(f64::is_nan) {
            return false;
        }
        let better = if GREATEST { Ordering::Greater } else { Ordering::Less };
        if matches!(self, Self::Empty) || compare(value, self.value()) == better {
            *self = match value {
                Value::Bool(value) => Self::Bool(value),
                Value::Int(value) => Self::Int(value),
                Value::Real(value) => Self::Real(value),
                _ => Self::Text(value.as_str().unwrap_or_default().into()),
            };
        }
        true
    }
}

/// A total order: of equal numbers the integer comes first, so that no tie depends on who saw which.
#[inline]
fn compare(a: Value<'_>, b: Value<'_>) -> Ordering {
    let mixed = |integer: i64, real: f64| {
        (integer as f64).total_cmp(&real).then(integer.cmp(&(real as i64))).then(Ordering::Less)
    };
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(&b),
        (Value::Real(a), Value::Real(b)) => a.total_cmp(&b),
        (Value::Int(a), Value::Real(b)) => mixed(a, b),
        (Value::Real(a), Value::Int(b)) => mixed(b, a).reverse(),
        (Value::Str(a), Value::Str(b)) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(&b),
        (Value::Bool(_), _) | (_, Value::Str(_)) => Ordering::Less,
        _ => Ordering::Greater,
    }
}

impl<const GREATEST: bool> Aggregate for Extreme<GREATEST> {
    #[inline]
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        match (&mut *self, value) {
            (Self::Int(best), Value::Int(value)) => {
                *best = if GREATEST { value.max(*best) } else { value.min(*best) }
            }
            (Self::Real(best), Value::Real(value))
                if (if GREATEST { value < *best } else { value > *best }) => {}
            _ => return self.consider(value),
        }
        true
    }

    fn merge(&mut self, other: Self) {
        self.consider(other.value());
    }

    fn result(&self, _: f64, _: &Arena) -> Value<'_> {
        self.value()
    }
}

#[derive(Default, Serialize, Deserialize)]
struct CountDistinct {
    keys: HashSet<Box<[u8]>, foldhash::fast::RandomState>,
    #[serde(skip)]
    key: Vec<u8>,
}

impl Aggregate for CountDistinct {
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        self.key.clear();
        key::push(&value, &mut self.key);
        if !self.keys.contains(&self.key[..]) {
            self.keys.insert(self.key[..].into());
        }
        true
    }

    fn merge(&mut self, other: Self) {
        self.keys.extend(other.keys);
    }

    fn result(&self, _: f64, _: &Arena) -> Value<'_> {
        Value::Int(self.keys.len() as i64)
    }
}

/// The first or last value in the input's order.
#[derive(Default, Serialize, Deserialize)]
struct Outermost<const LAST: bool> {
    position: Option<Position>,
    packed: Vec<u8>,
}

impl<const LAST: bool> Outermost<LAST> {
    fn yields_to(&self, other: Position) -> bool {
        self.position.is_none_or(|own| (other > own) == LAST)
    }
}

impl<const LAST: bool> Aggregate for Outermost<LAST> {
    const IS_POSITIONAL: bool = true;

    fn update(&mut self, value: Value<'_>, position: Position) -> bool {
        if self.yields_to(position) {
            self.position = Some(position);
            self.packed.clear();
            pack_value(value, &mut self.packed);
        }
        true
    }

    fn merge(&mut self, other: Self) {
        if other.position.is_some_and(|position| self.yields_to(position)) {
            *self = other;
        }
    }

    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        Unpacker::new(&self.packed, arena).value()
    }
}
