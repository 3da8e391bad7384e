//! Functions over lists.

use super::{Returned, Stop, defined, items, string};
use crate::eval::Evaluator;
use crate::operators::binary;
use crate::{BinaryOp, Value};

pub(super) fn size<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let size = match args[0] {
        Value::Str(text) => text.len(),
        Value::Map(entries) => entries.len(),
        Value::LazyAd(scope) => {
            let attributes = scope.ad.all(ev.arena);
            ev.reserve(size_of_val(attributes))?;
            attributes.len()
        }
        other => items(other)?.len(),
    };
    Ok(Value::Int(size as i64))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Summary {
    Sum,
    Avg,
    Min,
    Max,
}

/// A running sum, minimum or maximum, which is an integer until it meets a real.
pub(super) struct Tally {
    summary: Summary,
    pub(super) count: i64,
    pub(super) value: Value<'static>,
}

impl Tally {
    pub(super) fn new(summary: Summary) -> Tally {
        Tally { summary, count: 0, value: Value::Undefined }
    }

    pub(super) fn add(&mut self, item: Value<'_>) -> Result<(), Stop> {
        let item = match item {
            Value::Real(item) => Value::Real(item),
            _ => Value::Int(item.as_i64().ok_or(Stop::Error)?),
        };
        self.count += 1;
        self.value = match (self.summary, self.value, item) {
            (_, Value::Undefined, _) => item,
            (Summary::Sum | Summary::Avg, total, _) => defined(binary(BinaryOp::Add, &total, &item))?,
            (Summary::Min, Value::Int(best), Value::Int(item)) => Value::Int(best.min(item)),
            (Summary::Max, Value::Int(best), Value::Int(item)) => Value::Int(best.max(item)),
            (summary, best, _) => {
                let (best, item) = best.as_f64().zip(item.as_f64()).ok_or(Stop::Error)?;
                let better = if summary == Summary::Min { item < best } else { item > best };
                Value::Real(if better { item } else { best })
            }
        };
        Ok(())
    }

    pub(super) fn mean(&self) -> Value<'static> {
        binary(BinaryOp::Div, &self.value, &Value::Real(self.count as f64))
    }
}

pub(super) fn summarize<'a>(ev: &mut Evaluator<'a>, list: Value<'a>, summary: Summary) -> Returned<'a> {
    let items = items(list)?;
    let mut tally = Tally::new(summary);
    for index in 0..items.len() {
        match ev.item(items, index)? {
            Value::Undefined => {}
            item => tally.add(item)?,
        }
    }
    Ok(match summary {
        Summary::Sum if tally.count == 0 => Value::Int(0),
        Summary::Avg if items.len() == 0 => Value::Int(0),
        Summary::Avg => tally.mean(),
        _ => tally.value,
    })
}

pub(super) fn member<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>], equals: BinaryOp) -> Returned<'a> {
    let (wanted, items) = (args[0], items(args[1])?);
    if wanted.is_container() {
        return Err(Stop::Error);
    }
    for index in 0..items.len() {
        if binary(equals, &ev.item(items, index)?, &wanted).is_true() {
            return Ok(Value::Bool(true));
        }
    }
    Ok(Value::Bool(false))
}

/// `anyCompare` if `decisive` is true, and `allCompare` if it is false. Stops at the first comparison equal
/// to `decisive`.
pub(super) fn compare_each<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>], decisive: bool) -> Returned<'a> {
    let op = match string(defined(args[0])?)? {
        b"<" => BinaryOp::Lt,
        b"<=" => BinaryOp::Le,
        b"==" => BinaryOp::Eq,
        b"!=" => BinaryOp::Ne,
        b">=" => BinaryOp::Ge,
        b">" => BinaryOp::Gt,
        b"is" => BinaryOp::Is,
        b"isnt" => BinaryOp::Isnt,
        _ => return Err(Stop::Error),
    };
    let items = items(args[1])?;
    for index in 0..items.len() {
        match binary(op, &ev.item(items, index)?, &args[2]) {
            Value::Error => return Err(Stop::Error),
            result if result.is_true() == decisive => return Ok(Value::Bool(decisive)),
            _ => {}
        }
    }
    Ok(Value::Bool(!decisive))
}
