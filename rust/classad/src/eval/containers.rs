//! Reaching into lists and ads, whose members are evaluated only when they are used.

use super::{Evaluator, Outcome, Stored, returning};
use crate::{Abort, Expr, MAX_NESTING, Name, Scope, Step, Value};

/// The elements of either kind of list.
#[derive(Clone, Copy)]
pub(crate) enum Items<'a> {
    Plain(&'a [Value<'a>]),
    Lazy(&'a [Expr], &'a Scope<'a>),
}

impl<'a> Items<'a> {
    pub(crate) fn of(value: Value<'a>) -> Option<Items<'a>> {
        match value {
            Value::List(items) => Some(Items::Plain(items)),
            Value::LazyList(list) => Some(Items::Lazy(list.items, &list.scope)),
            _ => None,
        }
    }

    pub(crate) fn len(self) -> usize {
        match self {
            Items::Plain(items) => items.len(),
            Items::Lazy(items, _) => items.len(),
        }
    }
}

impl<'a> Evaluator<'a> {
    pub(crate) fn path(
        &mut self,
        base: &'a Expr,
        steps: &'a [Step],
        scope: &Scope<'a>,
        out: &mut Value<'a>,
    ) -> Stored {
        self.spend(steps.len())?;
        self.store(base, scope, out)?;
        for step in steps {
            match (step, &*out) {
                (Step::Select(name), &Value::LazyAd(ad)) => self.select_in(ad, name, out)?,
                (Step::Select(name), _) => out.set(&self.select(*out, name, scope)?),
                (Step::Index(index), _) => {
                    let index = self.eval(index, scope)?;
                    out.set(&self.index(*out, index)?);
                }
            }
        }
        Ok(())
    }

    /// `value.name`, which searches outward from an ad and maps over a list.
    #[inline(never)]
    fn select(&mut self, value: Value<'a>, name: &Name, scope: &Scope<'a>) -> Outcome<'a> {
        match value {
            Value::LazyAd(ad) => returning(|out| self.select_in(ad, name, out)),
            // A map has no enclosing scope, so a missing name is looked up in the current one.
            Value::Map(entries) => self
                .entry(entries, name.as_bytes())?
                .map_or_else(|| returning(|out| self.attribute(name, scope, out)), Ok),
            _ => match Items::of(value) {
                Some(items) => {
                    self.descend(|this| this.map(items, |this, item| this.select(item, name, scope)))
                }
                None => Ok(value.rejected()),
            },
        }
    }

    #[inline(never)]
    pub(crate) fn index(&mut self, value: Value<'a>, index: Value<'a>) -> Outcome<'a> {
        match (value, index) {
            (Value::Error, _) | (_, Value::Error) => Ok(Value::Error),
            (Value::Undefined, _) | (_, Value::Undefined) => Ok(Value::Undefined),
            (Value::LazyAd(ad), Value::Str(name)) => {
                self.spend(name.len())?;
                self.member(&Name::new(name), ad)
            }
            (Value::Map(entries), Value::Str(name)) => {
                Ok(self.entry(entries, name)?.unwrap_or(Value::Undefined))
            }
            (_, Value::Int(index)) => match (Items::of(value), usize::try_from(index)) {
                (Some(items), Ok(index)) if index < items.len() => self.item(items, index),
                _ => Ok(Value::Error),
            },
            _ => Ok(Value::Error),
        }
    }

    fn entry(&mut self, entries: &[(&[u8], Value<'a>)], name: &[u8]) -> Result<Option<Value<'a>>, Abort> {
        self.spend(entries.len())?;
        Ok(entries.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|&(_, value)| value))
    }

    pub(crate) fn item(&mut self, items: Items<'a>, index: usize) -> Outcome<'a> {
        self.spend(1)?;
        let item = match items {
            Items::Plain(items) => items[index],
            Items::Lazy(items, scope) => self.eval(&items[index], scope)?,
        };
        self.read(&item)?;
        Ok(item)
    }

    /// The list of what `map` makes of each element.
    pub(crate) fn map(
        &mut self,
        items: Items<'a>,
        mut map: impl FnMut(&mut Self, Value<'a>) -> Outcome<'a>,
    ) -> Outcome<'a> {
        let mut results = self.vector(items.len())?;
        for index in 0..items.len() {
            let item = self.item(items, index)?;
            results.push(map(self, item)?);
        }
        Ok(Value::List(results.into_bump_slice()))
    }

    /// Evaluates every list and ad within `value`, which lies `nesting` containers deep.
    pub(crate) fn plain(&mut self, value: Value<'a>, nesting: usize) -> Outcome<'a> {
        if value.is_container() && nesting == MAX_NESTING {
            return Err(Abort::Depth);
        }
        match value {
            // Borrowed strings count against the limit too, because printing the result copies each
            // occurrence.
            Value::Str(text) => self.reserve(text.len()).map(|()| value),
            Value::LazyAd(scope) => {
                let attributes = scope.ad.all(self.arena);
                self.reserve(size_of_val(attributes))?;
                let mut entries = self.vector(attributes.len())?;
                for &(name, field) in attributes {
                    self.reserve(name.len())?;
                    let value = self.field(field, scope)?;
                    entries.push((name, self.plain(value, nesting + 1)?));
                }
                Ok(Value::Map(entries.into_bump_slice()))
            }
            _ => match Items::of(value) {
                Some(items) => self.map(items, |this, item| this.plain(item, nesting + 1)),
                None => Ok(value),
            },
        }
    }
}
