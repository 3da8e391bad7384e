//! The tree walk, with its scoping rules and its budget.

use bumpalo::collections::Vec as BumpVec;

use crate::limits::BYTES_PER_STEP;
use crate::scope::Builtin;
use crate::{
    Abort, Arena, BinaryOp, Expr, Field, LazyList, MAX_BYTES, MAX_DEPTH, MAX_NESTING, MAX_STEPS, Name, Scope,
    Step, Syntax, Value, operators, time,
};

pub(crate) type Outcome<'a> = Result<Value<'a>, Abort>;

/// The addresses of a definition under evaluation and of its outermost ad. Meeting them again is a cycle.
pub(crate) type Activation = (usize, usize);

/// One evaluation, and what is left of its limits.
pub(crate) struct Evaluator<'a> {
    pub(crate) arena: &'a Arena,
    pub(crate) steps: usize,
    bytes: usize,
    depth: usize,
}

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
    #[inline]
    pub(crate) fn new(arena: &'a Arena) -> Evaluator<'a> {
        Evaluator { arena, steps: MAX_STEPS, bytes: MAX_BYTES, depth: MAX_DEPTH }
    }

    /// Leaves are handled in the caller's frame; only an operator or a call costs a level of recursion.
    #[inline(always)]
    pub(crate) fn eval(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        match expr {
            Expr::Literal(literal) => Ok(literal.value()),
            Expr::Attr(name) => self.attribute(name, scope),
            _ => self.compound(expr, scope),
        }
    }

    pub(crate) fn compound(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        self.descend(|this| match expr {
            Expr::Binary(first, rest) => this.chain(first, rest, scope),
            // A call takes about twice the stack of an operator, so it counts as two levels.
Expr::Call(call) => this.descend(|this| this.call(call, scope)),
            Expr::Conditional(parts) => this.choose(parts, scope),
            Expr::Unary(op, operand) => Ok(operators::unary(*op, this.eval(operand, scope)?)),
            Expr::Paren(inner) => this.eval(inner, scope),
            Expr::Path(base, steps) => this.path(base, steps, scope),
            Expr::Literal(literal) => Ok(literal.value()),
            Expr::Attr(name) => this.attribute(name, scope),
            // The outermost ad of a match is the match itself, which has no attributes.
            Expr::RootAttr(_) if scope.root().target.is_some() => Ok(Value::Undefined),
            Expr::RootAttr(name) => this.attribute(name, scope.root()),
            Expr::List(items) => Ok(Value::LazyList(this.keep(LazyList { items, scope: *scope })?)),
            Expr::Ad(ad) => {
                let parent = Some(this.keep(*scope)?);
                Ok(Value::LazyAd(this.keep(Scope { ad: &**ad, parent, target: None })?))
            }
        })
    }

    #[inline(always)]
    fn descend(&mut self, work: impl FnOnce(&mut Self) -> Outcome<'a>) -> Outcome<'a> {
        self.spend(1)?;
        self.depth = self.depth.checked_sub(1).ok_or(Abort::Depth)?;
        let outcome = work(self);
        self.depth += 1;
        outcome
    }

    #[inline(always)]
    fn chain(&mut self, first: &'a Expr, rest: &'a [(BinaryOp, Expr)], scope: &Scope<'a>) -> Outcome<'a> {
        self.spend(rest.len())?;
        let mut left = self.eval(first, scope)?;
        for (op, operand) in rest {
            left = match op {
                BinaryOp::And => return self.logic(false, left, rest, scope),
                BinaryOp::Or => return self.logic(true, left, rest, scope),
                BinaryOp::Elvis if !left.is_undefined() => break,
                BinaryOp::Elvis => self.eval(operand, scope)?,
                _ => {
                    let right = self.eval(operand, scope)?;
                    self.read(right)?;
                    operators::binary(*op, &left, &right)
                }
            };
        }
        Ok(left)
    }

    /// A chain of `&&` or of `||`, which the first operand that is `decisive` ends.
    #[inline(always)]
    fn logic(
        &mut self,
        decisive: bool,
        mut operand: Value<'a>,
        rest: &'a [(BinaryOp, Expr)],
        scope: &Scope<'a>,
    ) -> Outcome<'a> {
        let mut undefined = false;
        let mut rest = rest.iter();
        loop {
            match operand.as_bool() {
                Some(value) if value == decisive => return Ok(Value::Bool(decisive)),
                Some(_) => {}
                None if operand.is_undefined() => undefined = true,
                None => return Ok(Value::Error),
            }
            match rest.next() {
                Some((_, next)) => operand = self.eval(next, scope)?,
                None if undefined => return Ok(Value::Undefined),
                None => return Ok(Value::Bool(!decisive)),
            }
        }
    }

    #[inline]
    pub(crate) fn choose(&mut self, parts: &'a [Expr; 3], scope: &Scope<'a>) -> Outcome<'a> {
        let [condition, then, otherwise] = parts;
        let condition = self.eval(condition, scope)?;
        match condition.as_bool() {
            Some(value) => self.eval(if value { then } else { otherwise }, scope),
            None => Ok(condition.rejected()),
        }
    }

    fn attribute(&mut self, name: &Name, scope: &Scope<'a>) -> Outcome<'a> {
        match scope.ad.get(name, self.arena) {
            Some(field) => self.field(field, scope),
            None => self.beyond(name, scope, scope.opposite()),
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
    fn member(&mut self, name: &Name, scope: &Scope<'a>) -> Outcome<'a> {
        scope.ad.get(name, self.arena).map_or(Ok(Value::Undefined), |field| self.field(field, scope))
    }

    #[inline(always)]
    pub(crate) fn field(&mut self, field: Field<'a>, scope: &Scope<'a>) -> Outcome<'a> {
        match field {
            Field::Value(value) => Ok(value),
            Field::Expr(expr) => self.definition(expr, scope),
            Field::Text(text, syntax) => {
                self.spend(text.len() / BYTES_PER_STEP)?;
                match self.arena.literal(text, syntax) {
                    Some(value) => Ok(value),
                    None => self.source(text, syntax, scope),
                }
            }
        }
    }

    #[inline(never)]
    pub(crate) fn source(&mut self, text: &[u8], syntax: Syntax, scope: &Scope<'a>) -> Outcome<'a> {
        self.arena.compile(text, syntax).map_or(Ok(Value::Error), |expr| self.definition(expr, scope))
    }

    /// Evaluates an attribute's expression. The reference that closes a cycle is undefined.
    #[inline(never)]
    pub(crate) fn definition(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        if let Expr::Literal(literal) = expr {
            return Ok(literal.value());
        }
        let activation = (std::ptr::from_ref(expr).addr(), std::ptr::from_ref(scope.root().ad).addr());
        let active = &self.arena.active;
        self.spend(active.borrow().len() / 8)?;
        if active.borrow().contains(&activation) {
            return Ok(Value::Undefined);
        }
        active.borrow_mut().push(activation);
        let outcome = self.compound(expr, scope);
        active.borrow_mut().pop();
        outcome
    }

    #[inline(never)]
    pub(crate) fn path(&mut self, base: &'a Expr, steps: &'a [Step], scope: &Scope<'a>) -> Outcome<'a> {
        self.spend(steps.len())?;
        let mut value = self.eval(base, scope)?;
        for step in steps {
            value = match step {
                Step::Select(name) => self.select(value, name, scope)?,
                Step::Index(index) => {
                    let index = self.eval(index, scope)?;
                    self.index(value, index)?
                }
            };
        }
        Ok(value)
    }

    /// `value.name`, which searches outward from an ad and maps over a list.
    #[inline(never)]
    fn select(&mut self, value: Value<'a>, name: &Name, scope: &Scope<'a>) -> Outcome<'a> {
        match value {
            Value::LazyAd(ad) => match ad.ad.get(name, self.arena) {
                Some(field) => self.field(field, ad),
                None => self.beyond(name, ad, None),
            },
            // A map has no scope of its own, and stands where it is used.
            Value::Map(entries) => {
                self.entry(entries, name.as_bytes())?.map_or_else(|| self.attribute(name, scope), Ok)
            }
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
        self.read(item)?;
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
            // Borrowed strings count too: whoever prints the result pays for every repeat.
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

    #[inline(always)]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Abort> {
        self.steps = self.steps.checked_sub(steps).ok_or(Abort::Steps)?;
        Ok(())
    }

    /// Pays for one pass over `value`, if it is a string.
    #[inline(always)]
    pub(crate) fn read(&mut self, value: Value<'_>) -> Result<(), Abort> {
        value.as_str().map_or(Ok(()), |text| self.spend(text.len() / BYTES_PER_STEP))
    }

    #[inline]
    pub(crate) fn reserve(&mut self, bytes: usize) -> Result<(), Abort> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(Abort::Bytes)?;
        Ok(())
    }

    /// Reserves the bytes of `count` values of `T`, and returns `count`.
    pub(crate) fn afford<T>(&mut self, count: usize) -> Result<usize, Abort> {
        self.reserve(count.saturating_mul(size_of::<T>())).map(|()| count)
    }

    /// The bytes that may still be reserved.
    pub(crate) fn room(&self) -> usize {
        self.bytes
    }

    pub(crate) fn keep<T>(&mut self, value: T) -> Result<&'a T, Abort> {
        self.reserve(size_of::<T>())?;
        Ok(self.arena.bump().alloc(value))
    }

    pub(crate) fn vector<T>(&mut self, capacity: usize) -> Result<BumpVec<'a, T>, Abort> {
        Ok(BumpVec::with_capacity_in(self.afford::<T>(capacity)?, self.arena.bump()))
    }
}
