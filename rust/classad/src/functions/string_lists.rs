//! Functions over strings that hold delimited lists, such as `"a, b, c"`.

use hashbrown::HashSet;

use super::lists::{Summary, Tally};
use super::strings::recase;
use super::{Returned, Stop, errors_first, optional_string, string};
use crate::Value;
use crate::eval::Evaluator;
use crate::number::{leading_number, parse_integer};
use crate::pattern::Options;

const COMMA_AND_SPACE: &[u8] = b", ";
const COMMA_AND_BLANKS: &[u8] = b", \t\r\n";

#[derive(Clone, Copy)]
pub(super) enum Case {
    Matters,
    Ignored,
}

/// A set of bytes.
#[derive(Clone, Copy)]
pub(super) struct Delimiters([u64; 4]);

impl Delimiters {
    pub(super) fn new(bytes: &[u8]) -> Delimiters {
        let mut bits = [0; 4];
        bytes.iter().for_each(|byte| bits[usize::from(byte / 64)] |= 1 << (byte % 64));
        Delimiters(bits)
    }

    pub(super) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    fn untrimmed(self, list: &[u8]) -> impl Iterator<Item = &[u8]> {
        list.split(move |&byte| self.contains(byte)).filter(|item| !item.is_empty())
    }

    fn items(self, list: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.untrimmed(list).map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
    }
}

/// The items of `args[0]`, split on `args[1]`.
fn listed<'a>(args: &[Value<'a>]) -> Result<impl Iterator<Item = &'a [u8]> + use<'a>, Stop> {
    Ok(Delimiters::new(optional_string(args, 1, COMMA_AND_SPACE)?).items(string(args[0])?))
}

pub(super) fn size(args: &[Value<'_>]) -> Returned<'static> {
    Ok(Value::Int(listed(args)?.count() as i64))
}

pub(super) fn summarize(args: &[Value<'_>], summary: Summary) -> Returned<'static> {
    let mut tally = Tally::new(summary);
    for item in listed(args)? {
        let real = || leading_number(item)?.as_f64().map(Value::Real);
        tally.add(parse_integer(item).map(Value::Int).or_else(real).ok_or(Stop::Error)?)?;
    }
    Ok(match (summary, tally.value) {
        (Summary::Sum | Summary::Avg, Value::Undefined) => Value::Real(0.0),
        (Summary::Avg, Value::Int(sum)) if sum % tally.count == 0 => Value::Int(sum / tally.count),
        (Summary::Avg, _) => tally.mean(),
        (_, value) => value,
    })
}

/// The two strings and the delimiters of a membership test, where one undefined string counts as empty.
fn operands<'a>(args: &[Value<'a>]) -> Result<(&'a [u8], &'a [u8], Delimiters), Stop> {
    let or_default = |at: usize, default: &'a [u8]| match args.get(at) {
        None | Some(Value::Undefined) => Ok(default),
        Some(&arg) => string(arg),
    };
    let operands =
        (or_default(0, b"")?, or_default(1, b"")?, Delimiters::new(or_default(2, COMMA_AND_BLANKS)?));
    if args[0].is_undefined() && args[1].is_undefined() { Err(Stop::Undefined) } else { Ok(operands) }
}

pub(super) fn member(args: &[Value<'_>], case: Case) -> Returned<'static> {
    let (wanted, list, delimiters) = operands(args)?;
    Ok(Value::Bool(delimiters.items(list).any(|item| match case {
        Case::Matters => item == wanted,
        Case::Ignored => item.eq_ignore_ascii_case(wanted),
    })))
}

pub(super) fn subset<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>], case: Case) -> Returned<'a> {
    let (part, whole, delimiters) = operands(args)?;
    let mut set = |list| {
        let mut set = HashSet::new();
        for item in delimiters.items(list) {
            ev.spend(1)?;
            set.insert(match case {
                Case::Matters => item,
                Case::Ignored => string(recase(ev, Value::Str(item), <[u8]>::make_ascii_lowercase)?)?,
            });
        }
        Ok::<_, Stop>(set)
    };
    Ok(Value::Bool(set(part)?.is_subset(&set(whole)?)))
}

pub(super) fn intersect<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let delimiters =
        Some(optional_string(errors_first(args)?, 2, b"")?).filter(|delimiters| !delimiters.is_empty());
    let delimiters = Delimiters::new(delimiters.unwrap_or(COMMA_AND_SPACE));
    let (left, right) = (string(args[0])?, string(args[1])?);
    ev.spend((left.len() + right.len()) / 8)?;
    let left: HashSet<_> = delimiters.untrimmed(left).collect();
    Ok(Value::Bool(delimiters.untrimmed(right).any(|item| left.contains(item))))
}

pub(super) fn regexp_member<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let (source, mut items) = (string(args[0])?, listed(&args[1..])?.peekable());
    let options = Options::parse(optional_string(args, 3, b"")?.iter().map(u8::to_ascii_lowercase));
    items.peek().ok_or(Stop::Undefined)?;
    let pattern = ev.pattern(source, options)?;
    for item in items {
        if pattern.is_match(ev, item)? {
            return Ok(Value::Bool(true));
        }
    }
    Ok(Value::Bool(false))
}
