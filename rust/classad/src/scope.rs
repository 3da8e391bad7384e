//! Where names are looked up.

use std::fmt;

use crate::{Ad, Arena, Attributes, Expr, Name, name_key};

/// An ad, and the ads that enclose it.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub(crate) ad: &'a dyn Attributes,
    pub(crate) parent: Option<&'a Scope<'a>>,
    /// The other side of a match, where bare names are sought last. Nested ads do not inherit it.
    pub(crate) target: Option<&'a dyn Attributes>,
}

/// A list's elements, with the scope in which they will be evaluated.
#[derive(Debug)]
pub struct LazyList<'a> {
    pub(crate) items: &'a [Expr],
    pub(crate) scope: Scope<'a>,
}

impl<'a> Scope<'a> {
    #[inline]
    pub(crate) fn of(ad: &'a dyn Attributes) -> Scope<'a> {
        Scope { ad, parent: None, target: None }
    }

    #[inline]
    pub(crate) fn root(&self) -> &Scope<'a> {
        let mut scope = self;
        while let Some(parent) = scope.parent {
            scope = parent;
        }
        scope
    }

    /// Whether there is no other ad to look in.
    #[inline]
    pub(crate) fn is_alone(&self) -> bool {
        self.parent.is_none() && self.target.is_none()
    }

    /// The same match, seen from its other side.
    pub(crate) fn opposite(&self) -> Option<Scope<'a>> {
        self.target.map(|ad| Scope { ad, parent: None, target: Some(self.root().ad) })
    }

    /// A copy of the ad, for callers that have no arena.
    pub(crate) fn to_ad(self) -> Ad {
        Ad::copy_of(self.ad, &Arena::default())
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_ad().fmt(f)
    }
}

/// The names that have a meaning even when no ad defines them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Builtin {
    My,
    Parent,
    Root,
    Target,
    CurrentTime,
}

impl Builtin {
    #[inline]
    pub(crate) fn named(name: &Name) -> Option<Builtin> {
        const fn entry(name: &'static [u8], builtin: Builtin) -> (u64, &'static [u8], Builtin) {
            (name_key(name), name, builtin)
        }
        const NAMES: [(u64, &[u8], Builtin); 8] = [
            entry(b"my", Builtin::My),
            entry(b"target", Builtin::Target),
            entry(b"self", Builtin::My),
            entry(b"other", Builtin::Target),
            entry(b"parent", Builtin::Parent),
            entry(b"root", Builtin::Root),
            entry(b"toplevel", Builtin::Root),
            entry(b"currenttime", Builtin::CurrentTime),
        ];
        let &(_, lower, builtin) = NAMES.iter().find(|(key, ..)| *key == name.key())?;
        (name.lower() == lower).then_some(builtin)
    }
}
