//! The types that the values of one field have.

use std::collections::BTreeMap;

use classad::Value;
use serde::{Deserialize, Serialize};

/// Lists and ads are looked into this deep, and ads while they have no more than this many names in all.
const MAX_DEPTH: usize = 4;
const MAX_MEMBERS: usize = 256;

/// A set of types, and of the reasons why numbers might not fit a column of another type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kinds(u8);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    pub const BOOL: Kinds = Kinds(1);
    pub const INT: Kinds = Kinds(2);
    pub const REAL: Kinds = Kinds(4);
    pub const TEXT: Kinds = Kinds(8);
    pub const LIST: Kinds = Kinds(16);
    pub const AD: Kinds = Kinds(32);
    pub const NUMBERS: Kinds = Kinds::INT.with(Kinds::REAL);
    /// An integer that no real is equal to.
    pub const NO_REAL: Kinds = Kinds(64);
    /// A number that is not the epoch seconds of a date.
    pub const NO_TIME: Kinds = Kinds(128);
    const NAMES: [&str; 6] = ["boolean", "integer", "real", "text", "list", "ad"];

    /// Undefined and errors have no type. Absolute and relative times count as their seconds.
    #[inline]
    pub fn of(value: &Value<'_>) -> Kinds {
        let unless = |fits: bool, reason: Kinds| if fits { Kinds::NONE } else { reason };
        match *value {
            Value::Undefined | Value::Error => Kinds::NONE,
            Value::Bool(_) => Kinds::BOOL,
            Value::Int(number) | Value::AbsTime { seconds: number, .. } if is_date(number) => Kinds::INT,
            Value::Int(number) | Value::AbsTime { seconds: number, .. } => {
                let is_real = number as f64 as i128 == i128::from(number);
                Kinds::INT.with(Kinds::NO_TIME).with(unless(is_real, Kinds::NO_REAL))
            }
            Value::Real(number) | Value::RelTime(number) => {
                Kinds::REAL.with(unless(is_date(number as i64) && !number.is_nan(), Kinds::NO_TIME))
            }
            Value::Str(_) => Kinds::TEXT,
            Value::List(_) | Value::LazyList(_) => Kinds::LIST,
            Value::Map(_) | Value::LazyAd(_) => Kinds::AD,
        }
    }

    pub const fn with(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    pub const fn has(self, any: Kinds) -> bool {
        self.0 & any.0 != 0
    }

    /// Only the types.
    pub const fn bare(self) -> Kinds {
        Kinds(self.0 & !Kinds::NO_REAL.with(Kinds::NO_TIME).0)
    }
}

/// From the year 1 to 9999, in any zone, which is what Python's `datetime` holds.
#[inline]
pub fn is_date(seconds: i64) -> bool {
    (-62_135_500_000..253_402_200_000).contains(&seconds)
}

/// Epoch seconds as a timestamp, if they are a date.
#[inline]
pub fn microseconds(seconds: Value<'_>) -> Option<i64> {
    match seconds {
        Value::Int(seconds) | Value::AbsTime { seconds, .. } => is_date(seconds).then(|| seconds * 1_000_000),
        Value::Real(seconds) | Value::RelTime(seconds) if is_date(seconds as i64) && !seconds.is_nan() => {
            Some(seconds as i64 * 1_000_000 + (seconds.fract() * 1e6).round() as i64)
        }
        _ => None,
    }
}

/// The kinds of a field's values, and of what is inside them.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub kinds: Kinds,
    /// The elements of its lists, unless they lie too deep.
    pub items: Option<Box<Types>>,
    /// The attributes of its ads, each with its first spelling in byte order, by their names in lower case.
    members: BTreeMap<Spelling, (Spelling, Types)>,
}

type Spelling = Box<[u8]>;

impl Types {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let Kinds(bits) = self.kinds;
        Kinds::NAMES
            .into_iter()
            .enumerate()
            .filter(move |(bit, _)| bits >> bit & 1 == 1)
            .map(|(_, name)| name)
    }

    /// The attributes of its ads, unless there are none, or too many, or they lie too deep.
    pub fn members(&self) -> Option<impl Iterator<Item = (&[u8], &Types)>> {
        let members = self.members.values().map(|(name, types)| (&name[..], types));
        (1..=MAX_MEMBERS).contains(&self.members.len()).then_some(members)
    }

    /// Takes a value whose lists and ads are evaluated, and tells its own kinds.
    #[inline]
    pub fn add(&mut self, plain: &Value<'_>) -> Kinds {
        let kinds = Kinds::of(plain);
        self.kinds = self.kinds.with(kinds);
        if kinds.has(Kinds::LIST.with(Kinds::AD)) {
            self.add_at(plain, 0);
        }
        kinds
    }

    fn add_at(&mut self, plain: &Value<'_>, depth: usize) {
        self.kinds = self.kinds.with(Kinds::of(plain));
        match *plain {
            Value::List(items) if depth < MAX_DEPTH => {
                let types = self.items.get_or_insert_default();
                items.iter().for_each(|item| types.add_at(item, depth + 1));
            }
            Value::Map(members) if depth < MAX_DEPTH => {
                for (name, value) in members {
                    self.with_member(name, |types| types.add_at(value, depth + 1));
                }
            }
            _ => {}
        }
    }

    pub fn merge(&mut self, other: Types) {
        self.kinds = self.kinds.with(other.kinds);
        if let Some(items) = other.items {
            self.items.get_or_insert_default().merge(*items);
        }
        for (name, member) in other.members.into_values() {
            self.with_member(&name, |types| types.merge(member));
        }
    }

    fn with_member(&mut self, name: &[u8], change: impl FnOnce(&mut Types)) {
        if self.members.len() > MAX_MEMBERS {
            return;
        }
        // Ads have few names, and this allocates nothing for one that is known.
        let known = self.members.values_mut().find(|(spelling, _)| spelling.eq_ignore_ascii_case(name));
        let (spelling, types) = match known {
            Some(member) => member,
            None => self
                .members
                .entry(name.to_ascii_lowercase().into())
                .or_insert((name.into(), Types::default())),
        };
        if name < &spelling[..] {
            *spelling = name.into();
        }
        change(types);
    }
}
