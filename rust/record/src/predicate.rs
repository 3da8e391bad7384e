//! Rules out records from what is known of them before they are decoded: the statistics of a Parquet row
//! group or of an indexed stretch of text, the type of an event, or a line or two of an ad.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use classad::{Arena, Attribute, Attributes, BinaryOp, Expr, Field, Name, UnaryOp, Value};

/// What is known of one field in a set of records.
#[derive(Clone, Copy, Debug)]
pub enum Bounds<'a> {
    Unknown,
    /// It is undefined in all of them.
    Absent,
    /// Where it is neither undefined nor an error, it lies between these two numbers, or these two strings
    /// compared by their bytes.
    Range(Value<'a>, Value<'a>),
    /// It has one of these values in each of them.
    OneOf(&'a [Value<'a>]),
}

pub trait Statistics {
    fn bounds(&self, field: &Name) -> Bounds<'_>;

    /// False if no record's field equals this value, which lies within the field's [`Bounds::Range`].
    fn may_equal(&self, _field: &Name, _value: Value<'_>) -> bool {
        true
    }

    fn is_always_defined(&self, _field: &Name) -> bool {
        false
    }

    fn is_always_integer(&self, _field: &Name) -> bool {
        false
    }
}

/// The values of some fields of one record.
impl<const N: usize> Statistics for [(&Name, Option<Value<'_>>); N] {
    fn bounds(&self, field: &Name) -> Bounds<'_> {
        match self.iter().find(|(name, _)| name.key() == field.key()) {
            Some((_, Some(value))) => Bounds::OneOf(std::slice::from_ref(value)),
            _ => Bounds::Unknown,
        }
    }
}

/// The fields that a query names and that no record has had so far.
#[derive(Default)]
pub struct UnseenFields {
    names: Mutex<Vec<Name>>,
    /// Spares workers the lock, which they would otherwise take for each type of event in each small file.
    were_all_seen: AtomicBool,
}

impl UnseenFields {
    pub fn lock(&self) -> MutexGuard<'_, Vec<Name>> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Strikes off the fields that the statistics show, and says whether they tell of all the others too.
    fn are_covered_by(&self, known: &dyn Statistics) -> bool {
        if self.were_all_seen.load(Ordering::Relaxed) {
            return true;
        }
        let (mut names, mut is_covered) = (self.lock(), true);
        names.retain(|name| {
            let bounds = known.bounds(name);
            is_covered &= !matches!(bounds, Bounds::Unknown);
            matches!(bounds, Bounds::Unknown | Bounds::Absent)
        });
        self.were_all_seen.store(names.is_empty(), Ordering::Relaxed);
        is_covered
    }
}

/// Conditions that a record must all meet to be of any use. The default has none.
#[derive(Clone, Default)]
pub struct Predicate {
    tests: Vec<Test>,
    unseen: Option<Arc<UnseenFields>>,
    /// The fields that are looked at in each ad, if damage in the ads that they rule out may go unreported.
    prefilter_fields: Vec<Name>,
}

impl Predicate {
    pub fn new<'e>(conditions: impl IntoIterator<Item = &'e Expr>) -> Predicate {
        let conjuncts = conditions.into_iter().flat_map(Expr::conjuncts);
        Predicate { tests: conjuncts.map(|expr| Test::of(&expr.optimized())).collect(), ..Self::default() }
    }

    /// A predicate that also lets a format pass over text without checking it for damage.
    pub fn ignoring_damage(condition: &Expr) -> Predicate {
        Predicate { prefilter_fields: condition.references(), ..Predicate::new([condition]) }
    }

    /// Skips nothing that might hold one of these fields, which would then be reported as missing.
    pub fn searching_for(self, unseen: Option<Arc<UnseenFields>>) -> Predicate {
        Predicate { unseen, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    /// The fields that decide which text may go unchecked. There are none unless it is [`Self::ignoring_damage`].
    pub fn prefilter_fields(&self) -> &[Name] {
        &self.prefilter_fields
    }

    /// The leading conditions that statistics of the `keys` can decide, and the fields that they need statistics of.
    /// A key that follows another condition is of no use: that one might pass a limit, which must be reported.
    pub fn on_keys(&self, keys: &[Name]) -> (Predicate, Vec<Name>) {
        let is_decided = |test: &&Test| test.is_on(keys) && !matches!(test, Test::Evaluate(..));
        let tests: Vec<_> = self.tests.iter().take_while(is_decided).cloned().collect();
        let fields = fields_of(&tests, keys);
        (Predicate { tests, ..self.clone() }, fields)
    }

    /// All the fields whose statistics can help to rule records out.
    pub fn fields(&self) -> Vec<Name> {
        fields_of(&self.tests, &[])
    }

    /// Whether each field that the query names has been seen in some record.
    pub fn has_seen_all_fields(&self) -> bool {
        self.unseen.as_ref().is_none_or(|unseen| unseen.lock().is_empty())
    }

    /// False only if the records can be skipped: in each of them some condition is false or undefined.
    pub fn may_match(&self, known: &dyn Statistics, arena: &Arena) -> bool {
        self.tests.iter().all(|test| test.may_hold(known, arena))
            || self.unseen.as_ref().is_some_and(|unseen| !unseen.are_covered_by(known))
    }
}

#[derive(Clone)]
enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    /// One comparison for each operand of `a ?: b`, of which the first that is defined counts.
    First(Vec<Test>),
    /// `!isInteger(field)`.
    NotInteger(Name),
    /// A field, compared with a literal number or string.
    Compare(Name, BinaryOp, Expr),
    /// Any other condition, with its fields. It can be decided only where each has a single value.
    Evaluate(Expr, Vec<Name>),
    Unknown,
}

impl Test {
    fn of(condition: &Expr) -> Test {
        use BinaryOp::*;
        let is_bound =
            |expr: &Expr| matches!(expr.as_literal(), Some(Value::Int(_) | Value::Real(_) | Value::Str(_)));
        let mut test = None;
        if let Expr::Binary(first, rest) = condition {
            let operands = || [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand));
            test = match &rest[..] {
                [(Or, _), ..] => Some(Test::Any(operands().map(Test::of).collect())),
                [(And, _), ..] => Some(Test::All(operands().map(Test::of).collect())),
                [(op @ (Eq | Is | Lt | Le | Gt | Ge), second)] => match (is_bound(first), is_bound(second)) {
                    (_, true) => Test::comparison(first, *op, second),
                    (true, _) => Test::comparison(second, mirrored(*op), first),
                    _ => None,
                },
                _ => None,
            };
        }
        if let Expr::Unary(UnaryOp::Not, operand) = condition
            && let Some((function, [Expr::Attr(name)])) = operand.as_call()
            && function.matches(b"isInteger")
        {
            test = Some(Test::NotInteger(name.clone()));
        }
        test.unwrap_or_else(|| match condition.is_pure() && !condition.reads_zone() {
            true => Test::Evaluate(condition.clone(), condition.references()),
            false => Test::Unknown,
        })
    }

    /// A choice between fields, such as the time that `--since` goes by, has the value of one of them.
    fn comparison(subject: &Expr, op: BinaryOp, bound: &Expr) -> Option<Test> {
        let choices = match subject {
            Expr::Attr(name) if subject.is_pure() && !subject.references().is_empty() => {
                return Some(Test::Compare(name.clone(), op, bound.clone()));
            }
            Expr::Literal(_) => {
                return Some(Test::Evaluate(Expr::binary(op, subject.clone(), bound.clone()), Vec::new()));
            }
            Expr::Conditional(parts) => parts[1..].iter().collect::<Vec<_>>(),
            Expr::Binary(first, rest) if rest.iter().all(|(op, _)| *op == BinaryOp::Elvis) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, choice)| choice)).collect()
            }
            _ => return None,
        };
        choices
            .into_iter()
            .map(|choice| Test::comparison(choice, op, bound))
            .collect::<Option<_>>()
            .map(if matches!(subject, Expr::Conditional(_)) { Test::Any } else { Test::First })
    }

    fn is_on(&self, keys: &[Name]) -> bool {
        match self {
            Test::All(tests) | Test::Any(tests) => tests.iter().all(|test| test.is_on(keys)),
            Test::First(tests) => tests.iter().any(|test| test.is_on(keys)),
            Test::NotInteger(name) | Test::Compare(name, ..) => keys.contains(name),
            Test::Evaluate(_, names) => !names.is_empty() && names.iter().all(|name| keys.contains(name)),
            Test::Unknown => false,
        }
    }

    fn add_fields(&self, keys: &[Name], fields: &mut Vec<Name>) {
        match self {
            Test::All(tests) | Test::Any(tests) => {
                tests.iter().for_each(|test| test.add_fields(keys, fields))
            }
            // A key is nearly always defined, so the choices after it are not worth looking up. Statistics
            // cannot show the same of a choice that is a conditional.
            Test::First(tests) => {
                let is_key = |test: &Test| matches!(test, Test::Compare(..)) && test.is_on(keys);
                let count = tests.iter().position(is_key).map_or(tests.len(), |key| key + 1);
                tests[..count].iter().for_each(|test| test.add_fields(keys, fields));
            }
            Test::NotInteger(name) | Test::Compare(name, ..) => fields.push(name.clone()),
            Test::Evaluate(_, names) => fields.extend_from_slice(names),
            Test::Unknown => {}
        }
    }

    fn may_hold(&self, known: &dyn Statistics, arena: &Arena) -> bool {
        match self {
            Test::All(tests) => tests.iter().all(|test| test.may_hold(known, arena)),
            Test::Any(tests) => tests.iter().any(|test| test.may_hold(known, arena)),
            Test::First(tests) => {
                let is_last =
                    |test: &Test| matches!(test, Test::Compare(name, ..) if known.is_always_defined(name));
                let count = tests.iter().position(is_last).map_or(tests.len(), |last| last + 1);
                tests[..count].iter().any(|test| test.may_hold(known, arena))
            }
            Test::NotInteger(name) => !known.is_always_integer(name),
            Test::Compare(name, op, bound) => {
                let bound = bound.as_literal().unwrap_or(Value::Error);
                match known.bounds(name) {
                    Bounds::Unknown => true,
                    Bounds::Absent => false,
                    Bounds::Range(least, greatest) => {
                        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Is);
                        range_may_hold(least, greatest, *op, bound).is_none_or(|is_within| {
                            is_within && (!is_equality || known.may_equal(name, bound))
                        })
                    }
                    Bounds::OneOf(values) => values.iter().any(|&value| {
                        let mut result = [value];
                        op.apply_to_each(&mut result, &[bound]);
                        !rejects(result[0])
                    }),
                }
            }
            Test::Evaluate(condition, names) => {
                !names.iter().all(|name| matches!(known.bounds(name), Bounds::Absent | Bounds::OneOf([_])))
                    || !arena.eval(condition, &SingleValues(known)).is_ok_and(rejects)
            }
            Test::Unknown => true,
        }
    }
}

fn fields_of(tests: &[Test], keys: &[Name]) -> Vec<Name> {
    let mut fields = Vec::new();
    tests.iter().for_each(|test| test.add_fields(keys, &mut fields));
    fields.sort_by(|a, b| a.lower().cmp(b.lower()));
    fields.dedup();
    fields
}

/// An error does not count: the filter must see it, to tell the user.
fn rejects(verdict: Value<'_>) -> bool {
    verdict.is_undefined() || verdict.as_bool() == Some(false)
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Gt => BinaryOp::Lt,
        BinaryOp::Ge => BinaryOp::Le,
        same => same,
    }
}

/// `None` if the range does not tell.
fn range_may_hold(least: Value<'_>, greatest: Value<'_>, op: BinaryOp, bound: Value<'_>) -> Option<bool> {
    if let Value::Str(text) = bound {
        // Equality ignores case, and every spelling lies between the upper and the lower case.
        let (upper, lower) = (text.to_ascii_uppercase(), text.to_ascii_lowercase());
        let overlaps = least.as_str()? <= &lower[..] && &upper[..] <= greatest.as_str()?;
        return matches!(op, BinaryOp::Eq | BinaryOp::Is).then_some(overlaps);
    }
    // Rounding to reals keeps the order but can make numbers equal, so equality never rules a range out.
    let (least, greatest, bound) = (least.as_f64()?, greatest.as_f64()?, bound.as_f64()?);
    Some(!match op {
        BinaryOp::Lt | BinaryOp::Le => least > bound,
        BinaryOp::Gt | BinaryOp::Ge => greatest < bound,
        _ => least > bound || greatest < bound,
    })
}

/// The fields that have a single value, as a record.
struct SingleValues<'s>(&'s dyn Statistics);

impl Attributes for SingleValues<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        if let Bounds::OneOf(&[value]) = self.0.bounds(name) { Some(Field::Value(value)) } else { None }
    }

    fn all<'a>(&'a self, _: &'a Arena) -> &'a [Attribute<'a>] {
        &[]
    }
}
