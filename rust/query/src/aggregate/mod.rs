//! Groups and their aggregates. Each worker has its own groups, which are merged at the end.
//!
//! Every aggregate gives the same bits however its input was divided.

mod distribution;
mod exact;
mod functions;
mod grouped;
mod groups;
mod quantile;
mod reports;
mod sections;
mod timeline;
mod twins;

use std::any::Any;
use std::sync::Arc;

use base::{Error, Result};
use classad::{Arena, Expr, Name, Value};
use engine::Sources;
pub use exact::ExactSum;
pub use functions::{function_names, is_function};
pub use grouped::Grouped;
pub use groups::Groups;
use record::{self, Position, Rows};
pub use sections::Section;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Column, ColumnInfo, Relation, table};

/// One group's state for one aggregate function. To add a function, implement this and list it in
/// `functions.rs`.
pub trait Aggregate: Default + Send + Sync + Serialize + DeserializeOwned + 'static {
    /// Whether `update` looks at its `position`.
    const IS_POSITIONAL: bool = false;

    /// Takes a plain value that is neither undefined nor an error. Returns false if it cannot be used.
    fn update(&mut self, value: Value<'_>, position: Position) -> bool;

    fn merge(&mut self, other: Self);

    /// `parameter` is the function's second argument, if it has one.
    fn result<'a>(&'a self, parameter: f64, arena: &'a Arena) -> Value<'a>;
}

/// The states of one aggregate for every group.
trait States: Any + Send + Sync {
    fn add_group(&mut self);
    /// Updates each row's group with its value, and tells how many values could not be used.
    fn update(&mut self, groups: &[usize], values: record::Column<'_>, rows: &Rows<'_>) -> u64;
    /// Renumbers the groups: these are their old numbers, in the new order.
    fn arrange(&mut self, order: &[u32]);
    /// Moves `other`'s state for the group `from` into `group`. Both are states of the same aggregate.
    fn merge(&mut self, group: usize, other: &mut dyn States, from: usize);
    fn result<'a>(&'a self, group: usize, parameter: f64, arena: &'a Arena) -> Value<'a>;
    fn save(&self) -> postcard::Result<Vec<u8>>;
    fn load(&mut self, bytes: &[u8]) -> postcard::Result<()>;
}

impl<A: Aggregate> States for Vec<A> {
    fn add_group(&mut self) {
        self.push(A::default());
    }

    fn update(&mut self, groups: &[usize], values: record::Column<'_>, rows: &Rows<'_>) -> u64 {
        let (states, mut unusable) = (&mut self[..], 0);
        values.for_each(
            groups.len(),
            #[inline]
            |index, value| {
                if !value.is_undefined() {
                    let position = if A::IS_POSITIONAL { rows.position(index) } else { Position::default() };
                    unusable +=
                        u64::from(value.is_error() || !states[groups[index]].update(*value, position));
                }
            },
        );
        unusable
    }

    fn arrange(&mut self, order: &[u32]) {
        *self = order.iter().map(|&group| std::mem::take(&mut self[group as usize])).collect();
    }

    fn merge(&mut self, group: usize, other: &mut dyn States, from: usize) {
        let other: &mut Self = (other as &mut dyn Any).downcast_mut().expect("states of the same aggregate");
        self[group].merge(std::mem::take(&mut other[from]));
    }

    fn result<'a>(&'a self, group: usize, parameter: f64, arena: &'a Arena) -> Value<'a> {
        self[group].result(parameter, arena)
    }

    fn save(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_stdvec(self)
    }

    fn load(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        postcard::from_bytes(bytes).map(|states| *self = states)
    }
}

/// An aggregate column, such as `hours=sum(wall_time / 3600)`.
#[derive(Clone, Debug)]
pub struct Measure {
    pub name: Name,
    function: &'static functions::Function,
    argument: Expr,
    parameter: f64,
}

impl Measure {
    pub fn new(name: Name, call: &Expr) -> Result<Measure> {
        let function = call.as_call().and_then(|(name, arguments)| Some((functions::find(name)?, arguments)));
        let (function, arguments) = function.ok_or_else(|| not_an_aggregate(&call.to_string()))?;
        let (argument, parameter) = function.arguments(arguments).ok_or_else(|| {
            Error::Query(format!("{call} has the wrong arguments; write it as {}", function.usage))
        })?;
        Ok(Measure { name, function, argument, parameter })
    }
}

pub fn not_an_aggregate(text: &str) -> Error {
    Error::Query(format!("{text} is not an aggregate; use one of {}", functions::usages()))
}

#[derive(Clone, Debug, Default)]
pub struct Grouping {
    /// Without keys there is exactly one group, even of no rows.
    pub keys: Vec<Column>,
    pub measures: Vec<Measure>,
}

impl Grouping {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.keys.iter().map(|key| &key.expr).chain(self.measures.iter().map(|measure| &measure.argument))
    }

    /// `info` gives the column that would hold an expression's values before grouping.
    pub fn column_infos(&self, info: &dyn Fn(&Name, &Expr) -> ColumnInfo) -> Vec<ColumnInfo> {
        let keys = self.keys.iter().map(|key| info(&key.name, &key.expr));
        let measures = self.measures.iter();
        keys.chain(
            measures.map(|measure| measure.function.column_info(info(&measure.name, &measure.argument))),
        )
        .collect()
    }
}

pub(super) fn grouped(input: Relation, grouping: &Grouping) -> Arc<dyn Sources> {
    let grouping = grouping.clone();
    table::deferred(move |worker| {
        let (mut parts, each) = (Vec::new(), grouping.clone());
        input.run(move || Groups::new(&each)).drain(&mut || worker.wait(), |part| parts.push(part))?;
        let grouped = Grouped::merge(&grouping, parts, worker.context, &mut || worker.wait())?;
        worker.report().other_notices.extend(grouped.notices());
        Ok(grouped)
    })
}
