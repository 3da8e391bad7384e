//! From the expressions that a person types to the steps of a plan.
//!
//! A question means what the person meant, or is refused with the way to ask it. Each expression is parsed
//! ([`syntax`]), checked ([`refusals`]) and rewritten ([`rewrite`]). Expressions stored in ads, the drop-ins and
//! `ClassAd.eval` do not come through here, and keep HTCondor's meaning.

mod aliases;
mod doubt;
mod groups;
mod refusals;
mod rewrite;
mod scope;
mod syntax;
mod tokens;
mod translate;

use base::{Error, Result};
use classad::{Expr, Name, Value};
pub use doubt::Doubt;
pub(super) use doubt::settle;
use format::Formats;
use groups::OpenGrouping;
use jiff::tz::TimeZone;
use jobs::View;
use refusals::{Checker, refusal, shown};
use scope::{Scope, Type};

use super::aggregate::{Grouping, Measure, Section};
use super::usage::Usage;
use super::{Column, SortKey, Step};

/// An expression's text, and the values bound to names in it.
#[derive(Clone, Copy)]
pub struct Typed<'a> {
    pub text: &'a [u8],
    pub values: &'a [(Name, Expr)],
}

impl Typed<'_> {
    /// By exact spelling, so that `Owner == owner` compares a field with a value.
    fn value_of(&self, name: &Name) -> Option<&Expr> {
        self.values.iter().find(|(bound, _)| bound.as_bytes() == name.as_bytes()).map(|(_, value)| value)
    }

    pub fn bind(&self, expr: &Expr) -> Expr {
        expr.substitute(&|name| self.value_of(name).cloned())
    }
}

/// Builds the steps of a plan, one after another.
pub struct Question {
    scope: Scope,
    steps: Vec<Step>,
    /// The last grouping, while only filters, sorts and limits have followed it.
    grouping: Option<OpenGrouping>,
    doubts: Vec<Doubt>,
}

impl Question {
    pub fn new(view: View, zone: TimeZone, formats: &Formats) -> Question {
        let scope = Scope::new(view, zone, formats.clone());
        Question { scope, steps: Vec::new(), grouping: None, doubts: Vec::new() }
    }

    /// Adds a step as it is, with HTCondor's meaning.
    pub fn step(&mut self, step: Step) -> Result<()> {
        self.close_grouping()?;
        self.steps.push(step);
        Ok(())
    }

    /// After a grouping, the condition may use aggregates.
    pub fn filter(&mut self, condition: Typed<'_>) -> Result<()> {
        let expr = self.meant(condition)?;
        let expr = self.over_groups(expr)?;
        self.push(Step::Filter(expr));
        Ok(())
    }

    pub fn select(&mut self, columns: &[(Name, Typed<'_>)]) -> Result<()> {
        self.close_grouping()?;
        let columns = self.columns(columns)?;
        self.name(&columns);
        self.step(Step::Select(columns))
    }

    pub fn extend(&mut self, columns: &[(Name, Typed<'_>)]) -> Result<()> {
        self.close_grouping()?;
        let columns = self.columns(columns)?;
        self.name(&columns);
        self.step(Step::Extend(columns))
    }

    pub fn usage(&mut self, keys: &[(Name, Typed<'_>)], mut usage: Usage) -> Result<()> {
        usage.keys = self.keys(keys)?;
        self.name(&usage.keys);
        self.scope.columns.push((Name::new("period"), Type::Text));
        self.step(Step::Usage(Box::new(usage)))
    }

    pub fn group(&mut self, keys: &[(Name, Typed<'_>)], aggregates: &[(Name, Typed<'_>)]) -> Result<()> {
        self.close_grouping()?;
        let names = keys.iter().chain(aggregates).map(|(name, _)| name.clone()).collect();
        let (keys, rows) = (self.keys(keys)?, self.scope.clone());
        self.scope = rows.grouped();
        self.name(&keys);
        let mut grouping = OpenGrouping::new(rows.grouped(), keys, names);
        for (name, typed) in aggregates {
            let column = Column { name: name.clone(), expr: self.meant(*typed)? };
            grouping.add_column(name.clone(), &column.expr)?;
            self.name(&[column]);
        }
        self.grouping = Some(grouping);
        Ok(())
    }

    /// Each key comes with whether it is descending.
    pub fn sort(&mut self, keys: &[(Typed<'_>, bool)]) -> Result<()> {
        let mut sort_keys = Vec::new();
        for &(typed, descending) in keys {
            // A column that was not given a name is called by its text, such as `count()`.
            let expr = match self.scope.columns.iter().find(|(name, _)| name.matches(typed.text)) {
                Some((name, _)) => Expr::Attr(name.clone()),
                None => self.meant(typed)?,
            };
            refuse_constant(&expr, "sort")?;
            sort_keys.push(SortKey { expr: self.over_groups(self.scope.sortable(expr))?, descending });
        }
        self.push(Step::Sort(sort_keys));
        Ok(())
    }

    pub fn limit(&mut self, rows: u64) {
        self.push(Step::Limit(rows));
    }

    /// One of several groupings of the rows so far. Each of its aggregates is a single call.
    pub fn section(
        &mut self,
        condition: Option<Typed<'_>>,
        keys: &[(Name, Typed<'_>)],
        aggregates: &[(Name, Typed<'_>)],
    ) -> Result<Section> {
        self.close_grouping()?;
        let (condition, keys) = (condition.map(|typed| self.meant(typed)).transpose()?, self.keys(keys)?);
        self.scope = self.scope.grouped();
        let calls = self.columns(aggregates);
        self.scope.rows = None;
        let measures = calls?.into_iter().map(|column| Measure::new(column.name, &column.expr));
        Ok(Section { condition, grouping: Grouping { keys, measures: measures.collect::<Result<_>>()? } })
    }

    pub fn finish(mut self) -> Result<(Vec<Step>, Vec<Doubt>)> {
        self.close_grouping()?;
        Ok((self.steps, self.doubts))
    }

    fn meant(&mut self, typed: Typed<'_>) -> Result<Expr> {
        let written = self.scope.with_whole_names(&syntax::parse(typed.text, &self.scope)?);
        let bound = typed.bind(&written);
        Checker { scope: &self.scope, typed, doubts: &mut self.doubts }.check(&written, &bound)?;
        Ok(self.scope.rewrite(&bound))
    }

    fn columns(&mut self, columns: &[(Name, Typed<'_>)]) -> Result<Vec<Column>> {
        columns
            .iter()
            .map(|(name, typed)| Ok(Column { name: name.clone(), expr: self.meant(*typed)? }))
            .collect()
    }

    fn keys(&mut self, typed: &[(Name, Typed<'_>)]) -> Result<Vec<Column>> {
        let keys = self.columns(typed)?;
        for (Column { name, expr }, (_, typed)) in keys.iter().zip(typed) {
            if name.as_bytes() == typed.text.trim_ascii() {
                refuse_constant(expr, "group")?;
            } else if expr.as_literal().is_some() && self.scope.view.has_column(name) {
                let why = format!("{name}={0} puts every row in one group and calls it {0}", shown(expr));
                return Err(refusal(why, format!("{name} == {}", shown(expr))));
            }
        }
        Ok(keys)
    }

    /// Makes the columns known to later steps.
    fn name(&mut self, columns: &[Column]) {
        let types: Vec<_> =
            columns.iter().map(|column| (column.name.clone(), self.scope.type_of(&column.expr))).collect();
        self.scope.columns.extend(types);
    }

    fn over_groups(&mut self, expr: Expr) -> Result<Expr> {
        match &mut self.grouping {
            Some(grouping) => grouping.over_groups(&expr),
            None => Ok(expr),
        }
    }

    fn push(&mut self, step: Step) {
        self.grouping.as_mut().map_or(&mut self.steps, |grouping| &mut grouping.steps).push(step);
    }

    fn close_grouping(&mut self) -> Result<()> {
        self.scope.rows = None;
        self.steps.extend(self.grouping.take().map(OpenGrouping::close).transpose()?.into_iter().flatten());
        Ok(())
    }
}

/// SQL's `ORDER BY 2` and `GROUP BY "owner"`.
fn refuse_constant(key: &Expr, verb: &str) -> Result<()> {
    let why = || format!("cannot {verb} by the constant {}", shown(key));
    match key.as_literal() {
        Some(Value::Int(1..)) => {
            Err(Error::Query(format!("{}; give the column's name, not its position", why())))
        }
        Some(Value::Str(name)) => Err(refusal(why(), String::from_utf8_lossy(name))),
        _ => Ok(()),
    }
}
