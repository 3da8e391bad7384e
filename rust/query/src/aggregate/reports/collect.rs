//! Whole rows, beside the other aggregates of the same pass.

use base::pack::{Unpacker, pack_value};
use classad::{Arena, Value};
use record::Position;
use serde::{Deserialize, Serialize};

use super::list;
use crate::aggregate::Aggregate;

/// Every value, in the order of the input. It grows with them, so it is for the few rows that a filter leaves.
#[derive(Default, Serialize, Deserialize)]
pub struct Collect(Vec<(Position, Vec<u8>)>);

impl Aggregate for Collect {
    const IS_POSITIONAL: bool = true;

    fn update(&mut self, value: Value<'_>, position: Position) -> bool {
        let mut packed = Vec::new();
        pack_value(value, &mut packed);
        self.0.push((position, packed));
        true
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        let mut values: Vec<_> = self.0.iter().collect();
        values.sort_by_key(|(position, _)| *position);
        list(arena, values.into_iter().map(|(_, packed)| Unpacker::new(packed, arena).value()))
    }
}
