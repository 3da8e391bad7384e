//! Ads kept in memory: each distinct `Name = expression` is parsed and stored once, and shared.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use classad::{Arena, Attribute, Attributes, Expr, Field, Name, Step};
use fastlog_core::pack::{Unpacker, pack_field};
use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashSet, HashTable};

use crate::name;

pub struct Definition {
    pub name: Name,
    /// The packed form of the field, which identifies the definition.
    source: Box<[u8]>,
    pub written: Expr,
    /// `None` for a literal.
    pub compound: Option<Box<Compound>>,
}

pub struct Compound {
    optimized: Expr,
    mentions: Vec<Name>,
    pub conjuncts: Vec<Conjunct>,
}

/// An operand of a definition's top-level `&&`.
pub struct Conjunct {
    pub expr: Expr,
    /// The kinds of job, grouped so that this operand has one value for a whole group.
    pub alike: OnceLock<Arc<[Vec<usize>]>>,
}

impl Definition {
    fn new(name: &[u8], source: &[u8], written: Expr) -> Definition {
        let compound = written.as_literal().is_none().then(|| {
            let optimized = written.optimized();
            let conjunct = |expr: &Expr| Conjunct { expr: expr.clone(), alike: OnceLock::new() };
            let conjuncts = optimized.conjuncts().into_iter().map(conjunct).collect();
            Box::new(Compound { optimized, mentions: mentions(&written), conjuncts })
        });
        Definition { name: Name::new(name), source: source.into(), written, compound }
    }

    fn mentions(&self) -> &[Name] {
        self.compound.as_ref().map_or(&[], |compound| &compound.mentions)
    }

    fn field(&self) -> Field<'_> {
        match (&self.written, &self.compound) {
            (Expr::Literal(literal), _) => Field::Value(literal.value()),
            (Expr::List(_) | Expr::Ad(_), _) | (_, None) => Field::Expr(&self.written),
            (_, Some(compound)) => Field::Expr(&compound.optimized),
        }
    }
}

/// A wildcard for expressions such as `eval(...)`, which may read any attribute.
pub fn any_name() -> &'static Name {
    name!("*")
}

/// Every name that `expr` may read, from either ad of a match.
pub fn mentions(expr: &Expr) -> Vec<Name> {
    let mut names = HashSet::new();
    expr.walk(&mut |expr| match expr {
        Expr::Attr(name) | Expr::RootAttr(name) => _ = names.insert(name.clone()),
        Expr::Call(call) if call.name().matches(b"eval") => _ = names.insert(any_name().clone()),
        Expr::Path(_, steps) => names.extend(steps.iter().filter_map(|step| match step {
            Step::Select(name) => Some(name.clone()),
            Step::Index(index) => match index.as_literal() {
                Some(literal) => literal.as_str().map(Name::new),
                None => Some(any_name().clone()),
            },
        })),
        _ => {}
    });
    names.into_iter().collect()
}

/// For each name, the names that any of its definitions mentions.
#[derive(Default)]
pub struct Dependencies(HashMap<Name, HashSet<Name>>);

impl Dependencies {
    pub fn merge(&mut self, other: Dependencies) {
        other.0.into_iter().for_each(|(name, mentions)| self.0.entry(name).or_default().extend(mentions));
    }

    pub fn mentioned(&self) -> impl Iterator<Item = &Name> {
        self.0.values().flatten()
    }

    /// `names`, and all that their values can depend on.
    pub fn closure(&self, mut names: Vec<Name>) -> HashSet<Name> {
        let mut found = HashSet::new();
        while let Some(name) = names.pop() {
            if found.insert(name.clone()) {
                names.extend(self.0.get(&name).into_iter().flatten().cloned());
            }
        }
        found
    }
}

/// Stores each distinct definition once. Each worker has its own.
#[derive(Default)]
pub struct Interner {
    definitions: HashTable<Arc<Definition>>,
    hasher: RandomState,
    source: Vec<u8>,
    pub dependencies: Dependencies,
}

impl Interner {
    pub fn note_dependencies(&mut self, record: &dyn Attributes, arena: &Arena) {
        for &(name, field) in record.all(arena) {
            if !matches!(field, Field::Text(text, syntax) if arena.literal(text, syntax).is_some()) {
                self.define(name, field, arena);
            }
        }
    }

    /// The attributes of `record` that are `wanted`, with those that they mention in turn.
    pub fn part(&mut self, record: &dyn Attributes, wanted: &HashSet<Name>, arena: &Arena) -> Ad {
        let mut seen = HashSet::with_capacity(64);
        let mut kept: Vec<Arc<Definition>> = Vec::new();
        let mut keep = |name: &Name, kept: &mut Vec<_>| {
            kept.extend(record.get(name, arena).map(|field| self.define(name.as_bytes(), field, arena)));
        };
        wanted.iter().for_each(|name| keep(name, &mut kept));
        let mut next = 0;
        while let Some(definition) = kept.get(next).cloned() {
            let unseen = |name: &&Name| !wanted.contains(*name) && seen.insert(name.key());
            definition.mentions().iter().filter(unseen).for_each(|name| keep(name, &mut kept));
            next += 1;
        }
        if wanted.contains(any_name()) || seen.contains(&any_name().key()) {
            kept = record.all(arena).iter().map(|&(name, field)| self.define(name, field, arena)).collect();
        }
        Ad::new(kept)
    }

    fn define(&mut self, name: &[u8], field: Field<'_>, arena: &Arena) -> Arc<Definition> {
        let Interner { definitions, hasher, source, dependencies } = self;
        source.clear();
        pack_field(field, source);
        let entry = definitions.entry(
            hasher.hash_one((name, &source[..])),
            |known| known.name.as_bytes() == name && *known.source == **source,
            |known| hasher.hash_one((known.name.as_bytes(), &*known.source)),
        );
        let first = || {
            let definition = Definition::new(name, source, field.to_expr(arena));
            if let mentions @ [_, ..] = definition.mentions() {
                dependencies.0.entry(definition.name.clone()).or_default().extend(mentions.iter().cloned());
            }
            Arc::new(definition)
        };
        entry.or_insert_with(first).get().clone()
    }
}

/// Definitions in the order of their names' keys.
pub struct Ad(Box<[(u64, Arc<Definition>)]>);

impl Ad {
    pub fn new(definitions: impl IntoIterator<Item = Arc<Definition>>) -> Ad {
        let mut entries: Box<[_]> = definitions.into_iter().map(|each| (each.name.key(), each)).collect();
        entries.sort_unstable_by_key(|&(key, _)| key);
        Ad(entries)
    }

    #[inline]
    pub fn definition(&self, name: &Name) -> Option<&Definition> {
        let at = self.0.binary_search_by_key(&name.key(), |&(key, _)| key).ok()?;
        Some(&*self.0[at].1).filter(|definition| definition.name == *name)
    }

    pub fn written(&self, name: &Name) -> Option<&Expr> {
        self.definition(name).map(|definition| &definition.written)
    }

    /// An attribute in the form in which it was read.
    pub fn source<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        Unpacker::new(&self.definition(name)?.source, arena).field()
    }

    /// Equal for two ads of one [`Interner`] only if they define `names` alike.
    pub fn fingerprint(&self, names: &HashSet<Name>) -> Vec<usize> {
        let all = names.contains(any_name());
        let named = self.0.iter().filter(|(_, definition)| all || names.contains(&definition.name));
        named.map(|(_, definition)| Arc::as_ptr(definition).addr()).collect()
    }
}

impl Attributes for Ad {
    #[inline]
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        self.definition(name).map(Definition::field)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let attributes = self.0.iter().map(|(_, each)| (each.name.as_bytes(), each.field()));
        arena.bump().alloc_slice_fill_iter(attributes)
    }
}
