//! Matches one slot against every kind of job. Kinds differ in few attributes, so each condition is evaluated
//! once for all the kinds that agree on the attributes that it reads.

use std::sync::{Arc, Mutex, PoisonError};

use classad::{Arena, Expr, Name, Syntax};
use hashbrown::{HashMap, HashSet};

use super::ad::{Ad, Conjunct, any_name, mentions};
use super::pool::{Pool, requirements, within_limits};
use super::steps::Steps;
use super::truth::{self, Form, Test, Truth};

/// How many levels of attributes are split at `&&`: `Requirements` names `START`, which may name a site's own
/// macros.
const NESTED_DEFINITIONS: usize = 2;

type Alike = Arc<[Vec<usize>]>;

pub struct Matcher {
    pub pool: Pool,
    /// The distinct tests in all the jobs' requirements.
    tests: Vec<Test>,
    /// An expression, and a kind in which to evaluate it.
    leaves: Vec<(Arc<Expr>, usize)>,
    /// For each kind, where each of its [`Steps::tests`] is in `tests`.
    pub tests_of: Vec<Vec<usize>>,
    /// A cache of [`Matcher::alike_to`], keyed by the names that the expression reads.
    groupings: Mutex<HashMap<Vec<u64>, Alike>>,
}

/// The results of matching one slot.
#[derive(Default)]
pub struct MatchResults {
    /// By test.
    pub tests: Vec<Truth>,
    /// The slot's requirements, by kind.
    pub accepts: Vec<Truth>,
    /// The slot's resource limits, by kind. Filled by [`Matcher::check_limits`].
    pub fits: Vec<Truth>,
}

impl Matcher {
    pub fn new(pool: Pool) -> Matcher {
        let (mut tests, mut leaves, mut tests_of) = (Vec::new(), Vec::new(), Vec::new());
        let (mut test_numbers, mut leaf_numbers) = (HashMap::new(), HashMap::new());
        let mut compiled: HashMap<Vec<u8>, (usize, Arc<Expr>, HashSet<Name>)> = HashMap::new();
        for (number, kind) in pool.kinds.iter().enumerate() {
            let steps = Steps::of(&kind.ad, &[]);
            let mut own: Vec<usize> = Vec::new();
            for test in &steps.tests {
                let form = match test.form {
                    Form::And(left, right) => Form::And(own[left], own[right]),
                    Form::Or(left, right) => Form::Or(own[left], own[right]),
                    Form::Leaf(leaf) => {
                        let (leaf, mut text, next) = (&steps.leaves[leaf], Vec::new(), compiled.len());
                        leaf.write(Syntax::New, &mut text);
                        let (which, expr, reads) = compiled.entry(text).or_insert_with(|| {
                            (next, Arc::new(leaf.optimized()), pool.dependencies.closure(mentions(leaf)))
                        });
                        Form::Leaf(*leaf_numbers.entry((*which, kind.ad.fingerprint(reads))).or_insert_with(
                            || {
                                leaves.push((expr.clone(), number));
                                leaves.len() - 1
                            },
                        ))
                    }
                };
                let test = Test { form, ..*test };
                own.push(*test_numbers.entry(test).or_insert_with(|| {
                    tests.push(test);
                    tests.len() - 1
                }));
            }
            tests_of.push(own);
        }
        Matcher { pool, tests, leaves, tests_of, groupings: Mutex::default() }
    }

    pub fn test_count(&self) -> usize {
        self.tests.len()
    }

    pub fn compare(&self, slot: &Ad, arena: &Arena, results: &mut MatchResults) {
        let leaf = |leaf: usize| {
            let (expr, kind) = &self.leaves[leaf];
            Truth::of(expr, &self.pool.kinds[*kind].ad, slot, arena)
        };
        truth::run(&self.tests, leaf, &mut results.tests);
        self.for_each_kind(slot, requirements(), arena, &mut results.accepts);
    }

    pub fn check_limits(&self, slot: &Ad, arena: &Arena, results: &mut MatchResults) {
        self.for_each_kind(slot, within_limits(), arena, &mut results.fits);
    }

    /// Whether the slot meets the requirements of this kind of job.
    #[inline]
    pub fn is_wanted(&self, results: &MatchResults, kind: usize) -> bool {
        self.tests_of[kind].last().is_some_and(|&whole| results.tests[whole].holds())
    }

    /// Calls `each` with every kind's number and the values of the slot's own tests against that kind.
    pub fn evaluate_steps(
        &self,
        steps: &Steps,
        slot: &Ad,
        arena: &Arena,
        mut each: impl FnMut(usize, &[Truth]),
    ) {
        let (kinds, leaves) = (&self.pool.kinds, steps.leaves.len());
        let mut by_kind = vec![Truth::Undefined; kinds.len() * leaves];
        for (leaf, expr) in steps.leaves.iter().enumerate() {
            for alike in self.alike_to(expr).iter() {
                let truth = Truth::of(expr, slot, &kinds[alike[0]].ad, arena);
                alike.iter().for_each(|kind| by_kind[kind * leaves + leaf] = truth);
            }
        }
        let mut truths = Vec::new();
        for kind in 0..kinds.len() {
            truth::run(&steps.tests, |leaf| by_kind[kind * leaves + leaf], &mut truths);
            each(kind, &truths);
        }
    }

    /// The value of one of a slot's attributes against each kind.
    fn for_each_kind(&self, slot: &Ad, name: &Name, arena: &Arena, truths: &mut Vec<Truth>) {
        truths.clear();
        truths.resize(self.pool.kinds.len(), Truth::True);
        match slot.definition(name) {
            Some(definition) => match &definition.compound {
                Some(compound) => self.and_all(slot, &compound.conjuncts, NESTED_DEFINITIONS, arena, truths),
                None => truths.fill(Truth::of(&definition.written, slot, slot, arena)),
            },
            None => truths.fill(Truth::Undefined),
        }
    }

    fn and_all(&self, slot: &Ad, conjuncts: &[Conjunct], depth: usize, arena: &Arena, truths: &mut [Truth]) {
        for conjunct in conjuncts {
            let named = conjunct.expr.as_attr().filter(|_| depth > 0).and_then(|name| slot.definition(name));
            if let Some(compound) = named.and_then(|definition| definition.compound.as_ref()) {
                self.and_all(slot, &compound.conjuncts, depth - 1, arena, truths);
                continue;
            }
            for alike in conjunct.alike.get_or_init(|| self.alike_to(&conjunct.expr)).iter() {
                let is_open = |&kind: &usize| matches!(truths[kind], Truth::True | Truth::Undefined);
                if !alike.iter().any(is_open) {
                    continue;
                }
                let truth = Truth::of(&conjunct.expr, slot, &self.pool.kinds[alike[0]].ad, arena);
                if !truth.holds() {
                    alike.iter().for_each(|&kind| truths[kind] = truths[kind].and(truth));
                }
            }
        }
    }

    fn alike_to(&self, expr: &Expr) -> Alike {
        let reads = self.pool.dependencies.closure(mentions(expr));
        let mut keys: Vec<u64> = match reads.contains(any_name()) {
            true => vec![any_name().key()],
            false => reads.iter().map(Name::key).collect(),
        };
        keys.sort_unstable();
        let mut groupings = self.groupings.lock().unwrap_or_else(PoisonError::into_inner);
        let group = || {
            let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
            for (number, kind) in self.pool.kinds.iter().enumerate() {
                groups.entry(kind.ad.fingerprint(&reads)).or_default().push(number);
            }
            groups.into_values().collect()
        };
        groupings.entry(keys).or_insert_with(group).clone()
    }
}
