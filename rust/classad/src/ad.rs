//! What an expression is evaluated against: the [`Attributes`] of a record, or an owned [`Ad`].

use std::fmt;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::{Arena, Expr, Literal, Name, ParseError, Syntax, Value, name_key, parse};

/// An attribute's definition, in the form that is cheapest for its record to give.
#[derive(Clone, Copy, Debug)]
pub enum Field<'a> {
    Value(Value<'a>),
    /// Trimmed source text, not yet decoded. If it does not parse, its value is `error`.
    Text(&'a [u8], Syntax),
    Expr(&'a Expr),
}

pub type Attribute<'a> = (&'a [u8], Field<'a>);

/// A record of any format, seen as an ad.
pub trait Attributes {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>>;

    /// The attribute as it was written, where `get` may give a stored value of its expression.
    fn definition<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.get(name, arena)
    }

    /// Every attribute, in order and without duplicate names.
    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>];

    /// An id of the record's layout, if the format knows it. Records with equal ids have the same names in
    /// the same order, and each defined field has the same type. Their integers convert exactly to reals, and
    /// their times are valid dates, with or without a fraction.
    fn shape(&self) -> Option<u64> {
        None
    }
}

impl Field<'_> {
    /// The definition as an owned expression.
    pub fn to_expr(self, arena: &Arena) -> Expr {
        match self {
            Field::Value(value) => Expr::constant(value),
            Field::Expr(expr) => expr.clone(),
            Field::Text(text, syntax) => match arena.literal(text, syntax) {
                Some(value) => Expr::constant(value),
                None => arena.parse(text, syntax).cloned().unwrap_or(Expr::Literal(Literal::Error)),
            },
        }
    }
}

/// An owned ad, which keeps its attributes in the order of their first insertion.
#[derive(Clone, Default)]
pub struct Ad {
    entries: Vec<(Name, Expr)>,
    positions: HashTable<usize>,
}

impl Ad {
    pub fn copy_of(record: &dyn Attributes, arena: &Arena) -> Ad {
        record.all(arena).iter().map(|(name, field)| (Name::new(name), field.to_expr(arena))).collect()
    }

    /// Parses `Name = expression` lines in old syntax, passing over blank lines and `#` comments.
    pub fn parse_long(text: &[u8]) -> Result<Ad, ParseError> {
        let mut ad = Ad::default();
        let mut start = 0;
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            if !matches!(line.trim_ascii(), [] | [b'#', ..]) {
                let (name, expr) = parse_assignment(line).map_err(|error| error.shifted(start))?;
                ad.insert(name, expr);
            }
            start += line.len();
        }
        Ok(ad)
    }

    /// Sets an attribute. One that is already there keeps its place and its spelling.
    pub fn insert(&mut self, name: Name, expr: Expr) {
        let entries = &mut self.entries;
        match self.positions.entry(name.key(), |&at| entries[at].0 == name, |&at| entries[at].0.key()) {
            Entry::Occupied(position) => entries[*position.get()].1 = expr,
            Entry::Vacant(position) => {
                position.insert(entries.len());
                entries.push((name, expr));
            }
        }
    }

    /// The definition of an attribute.
    #[inline]
    pub fn expr(&self, name: &Name) -> Option<&Expr> {
        self.find(name.key(), name.as_bytes())
    }

    /// Like [`Ad::expr`], for a caller that has no [`Name`].
    pub fn expr_named(&self, name: &[u8]) -> Option<&Expr> {
        self.find(name_key(name), name)
    }

    #[inline]
    fn find(&self, key: u64, name: &[u8]) -> Option<&Expr> {
        self.positions.find(key, |&at| self.entries[at].0.matches(name)).map(|&at| &self.entries[at].1)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Name, &Expr)> {
        self.entries.iter().map(|(name, expr)| (name, expr))
    }
}

fn parse_assignment(line: &[u8]) -> Result<(Name, Expr), ParseError> {
    let malformed = || ParseError::new(0, "expected `Name = expression`");
    let equals = memchr::memchr(b'=', line).ok_or_else(malformed)?;
    let Ok(Expr::Attr(name)) = parse(&line[..equals], Syntax::Old) else { return Err(malformed()) };
    let expr = parse(line[equals + 1..].trim_ascii_end(), Syntax::Old);
    Ok((name, expr.map_err(|error| error.shifted(equals + 1))?))
}

impl Attributes for Ad {
    #[inline]
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        self.expr(name).map(Field::Expr)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        arena
            .bump()
            .alloc_slice_fill_iter(self.iter().map(|(name, expr)| (name.as_bytes(), Field::Expr(expr))))
    }
}

impl FromIterator<(Name, Expr)> for Ad {
    fn from_iter<I: IntoIterator<Item = (Name, Expr)>>(entries: I) -> Ad {
        let entries = entries.into_iter();
        let (capacity, _) = entries.size_hint();
        let mut ad =
            Ad { entries: Vec::with_capacity(capacity), positions: HashTable::with_capacity(capacity) };
        entries.for_each(|(name, expr)| ad.insert(name, expr));
        ad
    }
}

/// Ads are equal when they have the same definitions, in any order.
impl PartialEq for Ad {
    fn eq(&self, other: &Ad) -> bool {
        self.len() == other.len() && self.iter().all(|(name, expr)| other.expr(name) == Some(expr))
    }
}

impl fmt::Debug for Ad {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
