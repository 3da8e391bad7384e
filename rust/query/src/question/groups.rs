//! Expressions over aggregates, as a grouping of plain aggregates and the steps that follow it.

use base::{Error, Result};
use classad::{Expr, Name};

use super::refusals::shown;
use super::rewrite::call;
use super::scope::{Scope, Type};
use crate::aggregate::{self, Grouping, Measure};
use crate::{Column, SortKey, Step, missing_fields};

/// A grouping to which filters and sorts can still add the aggregates that they need.
pub struct OpenGrouping {
    /// As it was before the groups had any columns.
    scope: Scope,
    keys: Vec<Column>,
    /// Each is a call of one aggregate function.
    aggregates: Vec<Column>,
    /// The result's columns, as expressions over the keys and aggregates.
    columns: Vec<Column>,
    /// Names that the result's columns have, and that the aggregates behind them must avoid.
    reserved: Vec<Name>,
    /// The filters, sorts and limits of the groups.
    pub steps: Vec<Step>,
}

impl OpenGrouping {
    pub fn new(scope: Scope, keys: Vec<Column>, reserved: Vec<Name>) -> OpenGrouping {
        let by_name = |key: &Column| Column { name: key.name.clone(), expr: Expr::Attr(key.name.clone()) };
        let columns: Vec<_> = keys.iter().map(by_name).collect();
        // Groups come in the order of their keys' bytes, which is not that of ids.
        let is_id = |key: &Column| scope.type_of(&key.expr) == Type::Id;
        let order = keys.iter().map(|key| {
            let column = by_name(key).expr;
            SortKey { expr: if is_id(key) { call("id_order", column) } else { column }, descending: false }
        });
        let steps = keys.iter().any(is_id).then(|| Step::Sort(order.collect())).into_iter().collect();
        OpenGrouping { scope, keys, aggregates: Vec::new(), columns, reserved, steps }
    }

    pub fn add_column(&mut self, name: Name, expr: &Expr) -> Result<()> {
        let is_earlier =
            |name: &Name| self.columns[self.keys.len()..].iter().any(|column| column.name == *name);
        let mut has_aggregate = expr.references().iter().any(is_earlier);
        expr.walk(&mut |part| has_aggregate |= self.is_aggregate(part));
        if !has_aggregate {
            return Err(aggregate::not_an_aggregate(&shown(expr)));
        }
        let expr = match self.is_aggregate(expr.without_parens()) && !self.is_of_ids(expr) {
            true => {
                self.aggregates.push(Column { name: name.clone(), expr: expr.without_parens().clone() });
                Expr::Attr(name.clone())
            }
            false => self.over_groups(expr)?,
        };
        self.columns.push(Column { name, expr });
        Ok(())
    }

    /// The same value, from the keys and aggregates of a group. Aggregates that are lacking are added.
    pub fn over_groups(&mut self, expr: &Expr) -> Result<Expr> {
        let mut failure = None;
        let expr = self.replace(expr, &mut failure);
        failure.map_or(Ok(expr), Err)
    }

    fn replace(&mut self, expr: &Expr, failure: &mut Option<Error>) -> Expr {
        match self.stand_in(expr) {
            Ok(Some(found)) => found,
            Ok(None) => expr.map_children(&mut |child| self.replace(child, failure)),
            Err(error) => {
                failure.get_or_insert(error);
                expr.clone()
            }
        }
    }

    #[inline(never)]
    fn stand_in(&mut self, expr: &Expr) -> Result<Option<Expr>> {
        if let Some(column) = self.columns.iter().find(|column| expr.as_attr() == Some(&column.name)) {
            return Ok(Some(column.expr.clone()));
        }
        if let Some(key) = self.keys.iter().find(|key| key.expr == *expr && expr.as_literal().is_none()) {
            return Ok(Some(Expr::Attr(key.name.clone())));
        }
        match expr {
            _ if self.is_of_ids(expr) && self.is_aggregate(expr) => {
                let of_orders = expr.map_children(&mut |id| call("id_order", id.clone()));
                Ok(Some(call("id_of_order", self.aggregate(&of_orders))))
            }
            _ if self.is_aggregate(expr) => Ok(Some(self.aggregate(expr))),
            Expr::Attr(name) if !expr.references().is_empty() && !missing_fields::is_built_in(name) => {
                let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
                let columns = if names.is_empty() {
                    String::new()
                } else {
                    format!("; the columns are {}", names.join(", "))
                };
                Err(Error::Query(format!(
                    "there is no column {name} at this point{columns}. Group by it, put it in an aggregate such as \
                     max({name}), or filter by it before grouping"
                )))
            }
            _ => Ok(None),
        }
    }

    fn is_of_ids(&self, expr: &Expr) -> bool {
        expr.as_call().is_some_and(|(name, _)| matches!(name.lower(), b"min" | b"max"))
            && self.scope.type_of(expr) == Type::Id
    }

    /// The column of an aggregate. A new one is named by its text, which notices about it show.
    fn aggregate(&mut self, call: &Expr) -> Expr {
        if let Some(known) = self.aggregates.iter().find(|known| known.expr == *call) {
            return Expr::Attr(known.name.clone());
        }
        let mut name = Name::new(shown(call));
        while self.reserved.contains(&name) {
            name = Name::new(format!("{name} "));
        }
        self.reserved.push(name.clone());
        self.aggregates.push(Column { name: name.clone(), expr: call.clone() });
        Expr::Attr(name)
    }

    fn is_aggregate(&self, expr: &Expr) -> bool {
        self.scope.aggregated(expr).is_some()
    }

    pub fn close(self) -> Result<Vec<Step>> {
        let made = self.keys.iter().chain(&self.aggregates).map(|column| Some(&column.name));
        let is_result = made
            .eq(self.columns.iter().map(|column| column.expr.as_attr().filter(|name| **name == column.name)));
        let measures = self.aggregates.into_iter().map(|column| Measure::new(column.name, &column.expr));
        let grouping = Grouping { keys: self.keys, measures: measures.collect::<Result<_>>()? };
        let selection = (!is_result).then_some(Step::Select(self.columns));
        Ok([Step::Group(grouping)].into_iter().chain(self.steps).chain(selection).collect())
    }
}
