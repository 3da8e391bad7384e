//! From a name to its value: scopes, the built-in names, and cycles.

use super::{Evaluator, Outcome, Stored, returning};
use crate::flat::literal_ad;
use crate::lexer::short_literal;
use crate::limits::BYTES_PER_STEP;
use crate::scope::Builtin;
use crate::{Abort, Attributes, Expr, Field, Name, Scope, Syntax, Value, time};

/// Identifies a definition being evaluated, by its address and that of its outermost ad. A repeat means a
/// cycle.
pub(crate) type Activation = (usize, usize);

impl<'a> Evaluator<'a> {
    pub(super) fn attribute(&mut self, name: &Name, scope: &Scope<'a>, out: &mut Value<'a>) -> Stored {
        match &scope.ad.get(name, self.arena) {
            Some(field) => return self.store_field(field, scope, out),
            None if scope.is_alone() && Builtin::named(name).is_none() => *out = Value::Undefined,
            None => out.set(&self.beyond(name, scope, scope.opposite())?),
        }
        Ok(())
    }

    /// `ad.name`, which unlike a bare name never falls back on the other side of a match.
    pub(super) fn select_in(&mut self, ad: &Scope<'a>, name: &Name, out: &mut Value<'a>) -> Stored {
        match &ad.ad.get(name, self.arena) {
            Some(field) => self.store_field(field, ad, out),
            None => self.beyond(name, ad, None).map(|value| out.set(&value)),
        }
    }

    /// The value of a name that the ad of `scope` lacks.
    #[inline(never)]
    fn beyond(&mut self, name: &Name, scope: &Scope<'a>, fallback: Option<Scope<'a>>) -> Outcome<'a> {
        let builtin = Builtin::named(name);
        let ad = match builtin {
            Some(Builtin::CurrentTime) => return Ok(Value::Int(time::now())),
            Some(Builtin::My) => Some(*scope),
            Some(Builtin::Parent) => scope.parent.copied(),
            Some(Builtin::Root) => Some(*scope.root()),
            Some(Builtin::Target) | None => {
                if let Some((field, owner)) = self.find(name, scope.parent)? {
                    return self.field(field, owner);
                }
                if builtin.is_none() {
                    return fallback.map_or(Ok(Value::Undefined), |other| self.member(name, &other));
                }
                scope.root().opposite()
            }
        };
        ad.map_or(Ok(Value::Undefined), |ad| Ok(Value::LazyAd(self.keep(ad)?)))
    }

    /// The nearest definition of `name` from `scope` outward, and the scope that has it.
    pub(crate) fn find<'s>(
        &mut self,
        name: &Name,
        mut scope: Option<&'s Scope<'a>>,
    ) -> Result<Option<(Field<'a>, &'s Scope<'a>)>, Abort> {
        while let Some(current) = scope {
            self.spend(1)?;
            if let Some(field) = current.ad.get(name, self.arena) {
                return Ok(Some((field, current)));
            }
            scope = current.parent;
        }
        Ok(None)
    }

    /// An attribute of the ad of `scope` itself.
    pub(super) fn member(&mut self, name: &Name, scope: &Scope<'a>) -> Outcome<'a> {
        scope.ad.get(name, self.arena).map_or(Ok(Value::Undefined), |field| self.field(field, scope))
    }

    pub(crate) fn field(&mut self, field: Field<'a>, scope: &Scope<'a>) -> Outcome<'a> {
        returning(|out| self.store_field(&field, scope, out))
    }

    #[inline]
    pub(crate) fn store_field(
        &mut self,
        field: &Field<'a>,
        scope: &Scope<'a>,
        out: &mut Value<'a>,
    ) -> Stored {
        match *field {
            Field::Value(ref value) => out.set(value),
            Field::Expr(expr) => return self.definition(expr, scope, out),
            Field::Text(text, syntax) => match short_literal(text, syntax) {
                Some(value) => *out = value,
                None => return self.source(text, syntax, scope, out),
            },
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn source(
        &mut self,
        text: &'a [u8],
        syntax: Syntax,
        scope: &Scope<'a>,
        out: &mut Value<'a>,
    ) -> Stored {
        self.spend(text.len() / BYTES_PER_STEP)?;
        if let Some(ad) = literal_ad(text, syntax, self.arena) {
            self.reserve(size_of_val(ad.all(self.arena)))?;
            let (ad, parent) = (self.keep(ad)?, Some(self.keep(*scope)?));
            *out = Value::LazyAd(self.keep(Scope { ad, parent, target: None })?);
            return Ok(());
        }
        match &self.arena.any_literal(text, syntax) {
            Some(value) => out.set(value),
            None => match self.arena.compile(text, syntax) {
                Some(expr) => return self.definition(expr, scope, out),
                None if self.arena.parse(text, syntax).is_err_and(|error| error.is_too_deep) => {
                    return Err(Abort::Depth);
                }
                None => *out = Value::Error,
            },
        }
        Ok(())
    }

    /// Evaluates an attribute's expression. The reference that closes a cycle is undefined.
    #[inline(never)]
    pub(crate) fn definition(&mut self, expr: &'a Expr, scope: &Scope<'a>, out: &mut Value<'a>) -> Stored {
        if let Expr::Literal(literal) = expr {
            *out = literal.value();
            return Ok(());
        }
        let activation = (std::ptr::from_ref(expr).addr(), std::ptr::from_ref(scope.root().ad).addr());
        let active = &self.arena.active;
        self.spend(active.borrow().len() / 8)?;
        if active.borrow().contains(&activation) {
            *out = Value::Undefined;
            return Ok(());
        }
        active.borrow_mut().push(activation);
        let stored = self.compound(expr, scope, out);
        active.borrow_mut().pop();
        stored
    }
}
