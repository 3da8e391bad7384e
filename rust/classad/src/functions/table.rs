//! Every function: its name, how many arguments it takes, and its body.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use super::Body::{self, Eager, Lazy, Matching, Strict};
use super::buckets::{Period, bucket};
use super::lists::Summary;
use super::string_lists::Case;
use super::time::Part;
use super::{
    Function, Inputs, arguments, context, definitions, lists, math, questions, regex, string_lists, strings,
    time, users, versions,
};
use crate::{BinaryOp, Name, Value};

/// The name of every function, as the documentation spells it.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.name)
}

pub(crate) fn find(name: &Name) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| name.matches(function.name.as_bytes()))
}

pub(crate) fn find_for_questions(name: &Name) -> Option<&'static Function> {
    FOR_QUESTIONS.iter().find(|function| name.matches(function.name.as_bytes())).or_else(|| find(name))
}

const fn pure(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arity, body, inputs: Inputs::Arguments }
}

const fn zoned(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arity, body, inputs: Inputs::Zone }
}

const fn impure(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arity, body, inputs: Inputs::World }
}

macro_rules! type_test {
    ($name:literal, $type:pat) => {
        pure($name, 1..=1, Eager(|_, args| Ok(Value::Bool(matches!(args[0], $type)))))
    };
}

const ANY: RangeInclusive<usize> = 0..=usize::MAX;

#[rustfmt::skip]
static FUNCTIONS: &[Function] = &[
    type_test!("isUndefined", Value::Undefined),
    type_test!("isError", Value::Error),
    type_test!("isString", Value::Str(_)),
    type_test!("isInteger", Value::Int(_)),
    type_test!("isReal", Value::Real(_)),
    type_test!("isBoolean", Value::Bool(_)),
    type_test!("isList", Value::List(_) | Value::LazyList(_)),
    type_test!("isClassAd", Value::Map(_) | Value::LazyAd(_)),
    type_test!("isAbsTime", Value::AbsTime { .. }),
    type_test!("isRelTime", Value::RelTime(_)),

    pure("ifThenElse", 3..=3, Lazy(context::if_then_else)),
    pure("debug", 1..=1, Eager(|_, args| Ok(args[0]))),
    impure("eval", 1..=1, Lazy(context::eval)),
    impure("unparse", 1..=1, Lazy(definitions::unparse)),
    impure("unresolved", 1..=2, Lazy(definitions::unresolved)),
    impure("evalInEachContext", 2..=2, Lazy(context::eval_in_each_context)),
    impure("countMatches", 2..=2, Lazy(context::count_matches)),
    pure("userHome", 1..=2, Eager(|_, args| users::user_home(args))),
    pure("userMap", 2..=4, Eager(|_, args| users::user_map(args))),

    pure("int", 1..=1, Strict(|_, args| math::whole(args[0], f64::trunc).map(Value::Int))),
    pure("real", 1..=1, Strict(|_, args| math::real(args[0]).map(Value::Real))),
    pure("bool", 1..=1, Strict(|_, args| math::boolean(args[0]))),
    pure("string", 1..=1, Strict(|ev, args| ev.text(args[0]).map(Value::Str))),
    pure("floor", 1..=1, Eager(|_, args| math::whole(args[0], f64::floor).map(Value::Int))),
    pure("ceil", 1..=1, Eager(|_, args| math::whole(args[0], f64::ceil).map(Value::Int))),
    pure("ceiling", 1..=1, Eager(|_, args| math::whole(args[0], f64::ceil).map(Value::Int))),
    pure("round", 1..=1, Eager(|_, args| math::whole(args[0], f64::round_ties_even).map(Value::Int))),
    pure("pow", 2..=2, Eager(|_, args| math::pow(args[0], args[1]))),
    pure("quantize", 2..=2, Eager(math::quantize)),
    impure("random", 0..=1, Eager(|_, args| math::random(args))),

    pure("size", 1..=1, Strict(lists::size)),
    pure("sum", 1..=1, Strict(|ev, args| lists::summarize(ev, args[0], Summary::Sum))),
    pure("avg", 1..=1, Strict(|ev, args| lists::summarize(ev, args[0], Summary::Avg))),
    pure("min", 1..=1, Strict(|ev, args| lists::summarize(ev, args[0], Summary::Min))),
    pure("max", 1..=1, Strict(|ev, args| lists::summarize(ev, args[0], Summary::Max))),
    pure("member", 2..=2, Strict(|ev, args| lists::member(ev, args, BinaryOp::Eq))),
    pure("identicalMember", 2..=2, Eager(|ev, args| lists::member(ev, args, BinaryOp::Is))),
    pure("anyCompare", 3..=3, Eager(|ev, args| lists::compare_each(ev, args, true))),
    pure("allCompare", 3..=3, Eager(|ev, args| lists::compare_each(ev, args, false))),

    pure("strcat", ANY, Eager(strings::strcat)),
    pure("join", ANY, Eager(strings::join)),
    pure("toUpper", 1..=1, Strict(|ev, args| strings::recase(ev, args[0], <[u8]>::make_ascii_uppercase))),
    pure("toLower", 1..=1, Strict(|ev, args| strings::recase(ev, args[0], <[u8]>::make_ascii_lowercase))),
    pure("strcmp", 2..=2, Strict(strings::strcmp)),
    pure("stricmp", 2..=2, Strict(strings::stricmp)),
    pure("substr", 2..=3, Strict(|_, args| strings::substr(args))),
    pure("split", 1..=2, Eager(strings::split)),
    pure("splitUserName", 1..=1, Eager(strings::split_user_name)),
    pure("splitSlotName", 1..=1, Eager(strings::split_slot_name)),

    pure("versioncmp", 2..=2, Strict(|ev, args| versions::difference(ev, args[0], args[1]).map(Value::Int))),
    pure("versionLT", 2..=2, Strict(|ev, args| versions::test(ev, args, Ordering::is_lt))),
    pure("versionLE", 2..=2, Strict(|ev, args| versions::test(ev, args, Ordering::is_le))),
    pure("versionEQ", 2..=2, Strict(|ev, args| versions::test(ev, args, Ordering::is_eq))),
    pure("versionGE", 2..=2, Strict(|ev, args| versions::test(ev, args, Ordering::is_ge))),
    pure("versionGT", 2..=2, Strict(|ev, args| versions::test(ev, args, Ordering::is_gt))),
    pure("version_in_range", 3..=3, Eager(versions::in_range)),

    pure("regexp", 2..=3, Matching(2, regex::regexp)),
    pure("regexpMember", 2..=3, Matching(2, regex::regexp_member)),
    pure("regexps", 3..=4, Matching(3, |ev, pattern, args| regex::substitute(ev, pattern, args, b""))),
    pure("replace", 3..=4, Matching(3, |ev, pattern, args| regex::substitute(ev, pattern, args, b"f"))),
    pure("replaceAll", 3..=4, Matching(3, |ev, pattern, args| regex::substitute(ev, pattern, args, b"fg"))),

    pure("stringListSize", 1..=2, Eager(|_, args| string_lists::size(args))),
    pure("stringListSum", 1..=2, Eager(|_, args| string_lists::summarize(args, Summary::Sum))),
    pure("stringListAvg", 1..=2, Eager(|_, args| string_lists::summarize(args, Summary::Avg))),
    pure("stringListMin", 1..=2, Eager(|_, args| string_lists::summarize(args, Summary::Min))),
    pure("stringListMax", 1..=2, Eager(|_, args| string_lists::summarize(args, Summary::Max))),
    pure("stringListMember", 2..=3, Eager(|_, args| string_lists::member(args, Case::Matters))),
    pure("stringListIMember", 2..=3, Eager(|_, args| string_lists::member(args, Case::Ignored))),
    pure("stringListSubsetMatch", 2..=3, Eager(|ev, args| string_lists::subset(ev, args, Case::Matters))),
    pure("stringListISubsetMatch", 2..=3, Eager(|ev, args| string_lists::subset(ev, args, Case::Ignored))),
    pure("stringListsIntersect", 2..=3, Eager(string_lists::intersect)),
    pure("stringList_regexpMember", 2..=4, Eager(string_lists::regexp_member)),

    pure("argsToList", 1..=2, Eager(arguments::args_to_list)),
    pure("listToArgs", 1..=2, Eager(arguments::list_to_args)),
    pure("envV1ToV2", 1..=1, Strict(arguments::env_v1_to_v2)),
    pure("mergeEnvironment", ANY, Eager(arguments::merge_environment)),

    impure("time", 0..=0, Eager(|_, _| Ok(Value::Int(crate::time::now())))),
    impure("currentTime", 0..=0, Eager(time::abs_time)),
    impure("dayTime", 0..=0, Eager(|ev, _| time::day_time(ev))),
    impure("timeZoneOffset", 0..=0, Eager(|ev, _| time::zone_offset(ev))),
    zoned("absTime", 0..=2, Eager(time::abs_time)),
    pure("relTime", 1..=1, Strict(|_, args| time::rel_time(args[0]))),
    zoned("splitTime", 1..=1, Strict(time::split_time)),
    zoned("formatTime", 0..=2, Eager(time::format_time)),
    pure("interval", 1..=1, Eager(time::interval)),
    zoned("getYear", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::Year))),
    zoned("getMonth", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::Month))),
    zoned("getDayOfYear", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::DayOfYear))),
    zoned("getDayOfMonth", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::DayOfMonth))),
    zoned("getDayOfWeek", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::DayOfWeek))),
    zoned("getDays", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::Days))),
    zoned("getHours", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::Hours))),
    zoned("getMinutes", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::Minutes))),
    zoned("getSeconds", 1..=1, Eager(|ev, args| time::part(ev, args[0], Part::Seconds))),

    // These four are not in HTCondor.
    zoned("hour", 1..=1, Strict(|ev, args| bucket(ev.arena, args[0], Period::Hour))),
    zoned("day", 1..=1, Strict(|ev, args| bucket(ev.arena, args[0], Period::Day))),
    zoned("week", 1..=1, Strict(|ev, args| bucket(ev.arena, args[0], Period::Week))),
    zoned("month", 1..=1, Strict(|ev, args| bucket(ev.arena, args[0], Period::Month))),
];

/// What fastlog's queries have besides, or instead. Expressions stored in ads never see these.
#[rustfmt::skip]
static FOR_QUESTIONS: &[Function] = &[
    zoned("year", 1..=1, Strict(|ev, args| bucket(ev.arena, args[0], Period::Year))),
    zoned("hour_of_day", 1..=1, Strict(|ev, args| questions::hour_of_day(ev.arena, args[0]))),
    zoned("day_of_week", 1..=1, Strict(|ev, args| questions::day_of_week(ev.arena, args[0]))),
    pure("abs", 1..=1, Strict(|_, args| questions::abs(args[0]))),
    pure("id_order", 1..=1, Strict(|ev, args| questions::id_order(ev, args[0]))),
    pure("id_of_order", 1..=1, Strict(|_, args| questions::id_of_order(args[0]))),

    // HTCondor's make an error of undefined.
    pure("round", 1..=2, Strict(|_, args| questions::round(args))),
    pure("floor", 1..=1, Strict(|_, args| math::whole(args[0], f64::floor).map(Value::Int))),
    pure("ceil", 1..=1, Strict(|_, args| math::whole(args[0], f64::ceil).map(Value::Int))),
    pure("ceiling", 1..=1, Strict(|_, args| math::whole(args[0], f64::ceil).map(Value::Int))),
    pure("pow", 2..=2, Strict(|_, args| math::pow(args[0], args[1]))),
];
