//! The aggregates that only `summary`, `plot` and `job` use. All but [`Collect`] take a list of a job's columns,
//! and give a result of bounded size, so that Python's work does not grow with the input.

mod bounded;
mod causes;
mod collect;
mod examples;
mod figures;
mod needs;
mod programs;
mod requests;

use classad::{Arena, Value};

pub use self::causes::Causes;
pub use self::collect::Collect;
pub use self::examples::Examples;
pub use self::programs::Programs;
pub use self::requests::Requests;

fn record<'a, const N: usize>(arena: &'a Arena, members: [(&'static str, Value<'a>); N]) -> Value<'a> {
    Value::Map(arena.bump().alloc(members.map(|(name, value)| (name.as_bytes(), value))))
}

fn list<'a>(arena: &'a Arena, items: impl Iterator<Item = Value<'a>>) -> Value<'a> {
    Value::List(bumpalo::collections::Vec::from_iter_in(items, arena.bump()).into_bump_slice())
}

fn count<'a>(count: u64) -> Value<'a> {
    Value::Int(count as i64)
}

/// A size or a duration, unless it is missing, zero or absurd.
#[inline]
fn amount(value: &Value<'_>) -> Option<f64> {
    value.as_f64().filter(|amount| *amount > 0.0 && *amount < 1e15)
}
