//! A few rows out of many.

use std::collections::BTreeSet;

use classad::{Arena, Field, Value};
use record::Position;
use serde::{Deserialize, Serialize};

use super::list;
use crate::aggregate::Aggregate;
use crate::key;

const MOST_ROWS: usize = 20;

/// Takes lists of numbers and texts, and keeps those that sort first.
#[derive(Default, Serialize, Deserialize)]
pub struct Examples(BTreeSet<Vec<u8>>);

impl Examples {
    fn add(&mut self, row: Vec<u8>) {
        self.0.insert(row);
        if self.0.len() > MOST_ROWS {
            self.0.pop_last();
        }
    }
}

impl Aggregate for Examples {
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        let Value::List(items) = value else { return false };
        let mut row = Vec::new();
        items.iter().for_each(|item| key::push(item, &mut row));
        self.add(row);
        true
    }

    fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|row| self.add(row));
    }

    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        let unpacked = |mut row: &'a [u8]| {
            let next = || {
                (!row.is_empty()).then(|| match key::pop(&mut row, arena) {
                    Field::Value(value) => value,
                    _ => Value::Error,
                })
            };
            list(arena, std::iter::from_fn(next))
        };
        list(arena, self.0.iter().map(|row| unpacked(row)))
    }
}
