//! A thread's working memory, and the entry points of evaluation.

use std::cell::{Cell, OnceCell, RefCell};

use bumpalo::Bump;
use elsa::FrozenMap;
use foldhash::fast::RandomState;
use jiff::tz::TimeZone;

use crate::eval::{Activation, Evaluator, Outcome, Stored, returning};
use crate::functions::Buckets;
use crate::lexer::{Token, keyword, short_literal, unquote};
use crate::number::scan_number;
use crate::parser::parse_in_zone;
use crate::pattern::{MIN_PATTERN_BYTES, Options, Pattern};
use crate::scope::Builtin;
use crate::{Abort, Attributes, Expr, Field, Name, ParseError, Scope, Syntax, Value};

/// The estimated bytes of cached expressions, and of spare working memory, that survive a reset.
const RETAINED_BYTES: usize = 4 << 20;

/// A generous estimate of the syntax tree's bytes per byte of source.
pub(crate) const TREE_BYTES: usize = 16;

type Cache<T> = FrozenMap<Box<[u8]>, Box<T>, RandomState>;

/// Holds the values that evaluation builds, and caches what it parses. Make one per thread.
pub struct Arena {
    bump: Bump,
    zone: TimeZone,
    /// By [`Syntax`], then by source text.
    sources: [Cache<Source>; 2],
    /// By source text, with the options as a last byte. `None` is a pattern that does not compile.
    patterns: Cache<Option<Pattern>>,
    cached_bytes: Cell<usize>,
    pub(crate) buckets: Buckets,
    scratch: Cell<Vec<u8>>,
    /// The definitions being evaluated, innermost last.
    pub(crate) active: RefCell<Vec<Activation>>,
}

struct Source {
    written: Result<Expr, ParseError>,
    optimized: OnceCell<Expr>,
}

/// An arena whose zone is UTC.
impl Default for Arena {
    fn default() -> Arena {
        Arena::new(TimeZone::UTC)
    }
}

impl Arena {
    /// `zone` is the local time of the time functions.
    pub fn new(zone: TimeZone) -> Arena {
        Arena {
            bump: Bump::new(),
            zone,
            sources: Default::default(),
            patterns: Cache::default(),
            cached_bytes: Cell::new(0),
            buckets: Buckets::default(),
            scratch: Cell::default(),
            active: RefCell::default(),
        }
    }

    /// Frees the values of past evaluations. Call it between records.
    #[inline]
    pub fn reset(&mut self) {
        if self.cached_bytes.get().max(self.bump.allocated_bytes()) > RETAINED_BYTES {
            self.release();
        }
        self.bump.reset();
    }

    #[cold]
    fn release(&mut self) {
        *self = Arena::new(self.zone.clone());
    }

    /// Memory that lasts until the next [`reset`](Arena::reset).
    #[inline]
    pub fn bump(&self) -> &Bump {
        &self.bump
    }

    #[inline]
    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// Parses each distinct text once. The tree is as written, so it can be printed.
    pub fn parse(&self, text: &[u8], syntax: Syntax) -> Result<&Expr, ParseError> {
        self.source(text, syntax).written.as_ref().map_err(ParseError::clone)
    }

    /// The form of `text` that is quickest to evaluate, if it parses.
    pub(crate) fn compile(&self, text: &[u8], syntax: Syntax) -> Option<&Expr> {
        let source = self.source(text, syntax);
        Some(match source.written.as_ref().ok()? {
            written @ (Expr::List(_) | Expr::Ad(_)) => written,
            written => source.optimized.get_or_init(|| {
                let optimized = written.optimized();
                self.cached_bytes.update(|bytes| bytes + optimized.pattern_bytes());
                optimized
            }),
        })
    }

    fn source(&self, text: &[u8], syntax: Syntax) -> &Source {
        let sources = &self.sources[syntax as usize];
        sources.get(text).unwrap_or_else(|| {
            self.cached_bytes.update(|bytes| bytes + size_of::<Source>() + text.len() * TREE_BYTES);
            let written = parse_in_zone(text, syntax, Some(&self.zone));
            sources.insert(text.into(), Box::new(Source { written, optimized: OnceCell::new() }))
        })
    }

    /// Compiles each distinct pattern once. For a new one, `pay` is called with its estimated bytes, and may
    /// refuse.
    pub(crate) fn pattern(
        &self,
        source: &[u8],
        options: Options,
        pay: impl FnOnce(usize) -> Result<(), Abort>,
    ) -> Result<Option<&Pattern>, Abort> {
        self.with_scratch(|key| {
            key.extend_from_slice(source);
            key.push(options.bits());
            if let Some(pattern) = self.patterns.get(&key[..]) {
                return Ok(pattern.as_ref());
            }
            let pattern = Pattern::new(source, options);
            let bytes = key.len() + pattern.as_ref().map_or(MIN_PATTERN_BYTES, Pattern::estimated_bytes);
            pay(bytes)?;
            self.cached_bytes.update(|cached| cached + bytes);
            Ok(self.patterns.insert(key[..].into(), Box::new(pattern)).as_ref())
        })
    }

    /// Decodes `text` without the parser, if it is a plain number, string or keyword.
    #[inline]
    pub fn literal<'a>(&'a self, text: &'a [u8], syntax: Syntax) -> Option<Value<'a>> {
        match short_literal(text, syntax) {
            Some(value) => Some(value),
            None => self.any_literal(text, syntax).as_ref().map(Value::reloaded),
        }
    }

    pub(crate) fn any_literal<'a>(&'a self, text: &'a [u8], syntax: Syntax) -> Option<Value<'a>> {
        match text {
            [b'0'..=b'9' | b'-' | b'.', ..] => {
                scan_number(text).and_then(|(value, len)| (len == text.len()).then_some(value))
            }
            [b'"', inner @ .., b'"'] if is_verbatim(inner, syntax) => Some(Value::Str(inner)),
            [b'"', ..] => self.with_scratch(|decoded| {
                let whole = unquote(text, syntax, decoded) == Ok(text.len());
                whole.then(|| Value::Str(self.bump.alloc_slice_copy(decoded)))
            }),
            _ => match keyword(text)? {
                Token::Scalar(value) => Some(value),
                _ => None,
            },
        }
    }

    /// Lends an empty buffer that keeps its capacity from one use to the next.
    pub(crate) fn with_scratch<T>(&self, work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let mut buffer = self.scratch.take();
        let result = work(&mut buffer);
        if buffer.capacity() <= RETAINED_BYTES {
            buffer.clear();
            self.scratch.set(buffer);
        }
        result
    }

    /// Evaluates `expr` in `ad`. Lists and ads in the result may still be lazy.
    #[inline]
    pub fn eval<'a>(&'a self, expr: &'a Expr, ad: &'a dyn Attributes) -> Result<Value<'a>, Abort> {
        match expr {
            Expr::Literal(literal) => Ok(literal.value()),
            Expr::Attr(name) => match ad.get(name, self) {
                Some(field) => self.field(field, ad),
                None if Builtin::named(name).is_none() => Ok(Value::Undefined),
                None => self.eval_in(expr, &Scope::of(ad)),
            },
            _ => self.eval_in(expr, &Scope::of(ad)),
        }
    }

    /// Like [`eval`](Arena::eval), with lists and ads evaluated throughout, to `List` and `Map`.
    #[inline]
    pub fn eval_plain<'a>(&'a self, expr: &'a Expr, ad: &'a dyn Attributes) -> Result<Value<'a>, Abort> {
        self.plain(self.eval(expr, ad)?)
    }

    /// Evaluates one of `ad`'s own fields. Lists and ads in the result may still be lazy.
    #[inline]
    pub fn field<'a>(&'a self, field: Field<'a>, ad: &'a dyn Attributes) -> Result<Value<'a>, Abort> {
        match field {
            Field::Value(ref value) => Ok(value.reloaded()),
            Field::Text(text, syntax) => match short_literal(text, syntax) {
                Some(value) => Ok(value),
                None => returning(|out| Evaluator::new(self).source(text, syntax, &Scope::of(ad), out)),
            },
            Field::Expr(expr) => returning(|out| Evaluator::new(self).definition(expr, &Scope::of(ad), out)),
        }
    }

    /// Like [`field`](Arena::field), with lists and ads evaluated throughout.
    #[inline]
    pub fn field_plain<'a>(&'a self, field: Field<'a>, ad: &'a dyn Attributes) -> Result<Value<'a>, Abort> {
        self.plain(self.field(field, ad)?)
    }

    /// [`field_plain`](Arena::field_plain) for loops over many fields. Returns a reference to the field's own
    /// value, or to `slot`, because moving a value that was just written stalls the processor for longer than
    /// decoding takes.
    #[inline(always)]
    pub fn lend_plain<'a, 'v>(
        &'a self,
        field: &'v Field<'a>,
        ad: &'a dyn Attributes,
        slot: &'v mut Value<'a>,
    ) -> Result<&'v Value<'a>, Abort> {
        match field {
            Field::Value(value) if !value.is_container() => return Ok(value),
            &Field::Text(text, syntax) => match short_literal(text, syntax) {
                Some(value) => *slot = value,
                None => self.store_field(field, ad, slot)?,
            },
            _ => self.store_field(field, ad, slot)?,
        }
        Ok(slot)
    }

    /// [`eval_plain`](Arena::eval_plain) into `out`, which avoids the cost of moving the result.
    #[inline]
    pub fn store_plain<'a>(
        &'a self,
        expr: &'a Expr,
        ad: &'a dyn Attributes,
        out: &mut Value<'a>,
    ) -> Result<(), Abort> {
        match expr {
            Expr::Attr(name) => match &ad.get(name, self) {
                Some(Field::Value(value)) if !value.is_container() => out.set(value),
                Some(field) => return self.store_field(field, ad, out),
                None if Builtin::named(name).is_none() => *out = Value::Undefined,
                None => return self.store_compound(expr, ad, out),
            },
            Expr::Literal(literal) => *out = literal.value(),
            _ => return self.store_compound(expr, ad, out),
        }
        Ok(())
    }

    #[inline(never)]
    fn store_compound<'a>(&'a self, expr: &'a Expr, ad: &'a dyn Attributes, out: &mut Value<'a>) -> Stored {
        Evaluator::new(self).compound(expr, &Scope::of(ad), out)?;
        self.make_plain(out)
    }

    #[inline(never)]
    fn store_field<'a>(&'a self, field: &Field<'a>, ad: &'a dyn Attributes, out: &mut Value<'a>) -> Stored {
        Evaluator::new(self).store_field(field, &Scope::of(ad), out)?;
        self.make_plain(out)
    }

    #[inline]
    fn make_plain<'a>(&'a self, value: &mut Value<'a>) -> Stored {
        if value.is_container() {
            *value = Evaluator::new(self).plain(*value, 0)?;
        }
        Ok(())
    }

    /// Evaluates whatever is still lazy in `value`.
    #[inline]
    pub fn plain<'a>(&'a self, value: Value<'a>) -> Result<Value<'a>, Abort> {
        if value.is_container() { Evaluator::new(self).plain(value, 0) } else { Ok(value) }
    }

    /// Evaluates `expr` in `my`, as one side of a match with `target`.
    pub fn eval_against<'a>(
        &'a self,
        expr: &'a Expr,
        my: &'a dyn Attributes,
        target: &'a dyn Attributes,
    ) -> Result<Value<'a>, Abort> {
        self.eval_in(expr, &Scope { ad: my, parent: None, target: Some(target) })
    }

    /// Whether each ad's `Requirements` is true against the other.
    pub fn matches(&self, a: &dyn Attributes, b: &dyn Attributes) -> bool {
        static REQUIREMENTS: std::sync::LazyLock<Name> =
            std::sync::LazyLock::new(|| Name::new("Requirements"));
        [(a, b), (b, a)].into_iter().all(|(ad, target)| {
            let scope = Scope { ad, parent: None, target: Some(target) };
            let requirements = ad.get(&REQUIREMENTS, self);
            requirements
                .is_some_and(|field| Evaluator::new(self).field(field, &scope).is_ok_and(Value::is_true))
        })
    }

    #[inline]
    fn eval_in<'a>(&'a self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        returning(|out| Evaluator::new(self).compound(expr, scope, out))
    }
}

/// Whether the text between a string's quotes needs no unescaping.
fn is_verbatim(inner: &[u8], syntax: Syntax) -> bool {
    match syntax {
        Syntax::Old => memchr::memchr(b'"', inner).is_none(),
        Syntax::New => memchr::memchr2(b'"', b'\\', inner).is_none(),
    }
}
