//! Joining, cutting and comparing strings.

use super::string_lists::Delimiters;
use super::{Returned, Stop, integer, items, optional_string, string};
use crate::Value;
use crate::eval::{Evaluator, Items};
use crate::lexer::is_space;
use crate::operators::compare_caseless;

pub(super) fn strcat<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    ev.build(|ev, out| args.iter().try_for_each(|&arg| ev.append_value(arg, out))).map(Value::Str)
}

pub(super) fn join<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let (separator, rest) = match args {
        [] => return Ok(Value::Str(b"")),
        [list] if list.is_list() => (&b""[..], args),
        [separator, rest @ ..] => (ev.text(*separator)?, rest),
    };
    let listed = if let [only] = rest { Items::of(*only) } else { None };
    let items = match listed {
        Some(items) => items,
        None => items(ev.list(rest.iter().copied())?)?,
    };
    let count = items.len();
    let joined = ev.build(|ev, out| {
        let mut written = 0;
        for index in 0..count {
            let item = ev.item(items, index)?;
            if !item.is_undefined() {
                ev.append(if written == 0 { b"" } else { separator }, out)?;
                ev.append_value(item, out)?;
                written += 1;
            }
        }
        if written == 0 && count > 0 { Err(Stop::Undefined) } else { Ok(()) }
    });
    joined.map(Value::Str)
}

pub(super) fn recase<'a>(ev: &mut Evaluator<'a>, value: Value<'a>, change: fn(&mut [u8])) -> Returned<'a> {
    ev.build(|ev, out| ev.append_value(value, out).map(|()| change(out))).map(Value::Str)
}

pub(super) fn strcmp<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    Ok(Value::Int(ev.text(args[0])?.cmp(ev.text(args[1])?) as i64))
}

pub(super) fn stricmp<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    Ok(Value::Int(compare_caseless(ev.text(args[0])?, ev.text(args[1])?) as i64))
}

pub(super) fn substr<'a>(args: &[Value<'a>]) -> Returned<'a> {
    /// A position in `text`, counted from the end if negative.
    fn position(text: &[u8], at: i64) -> usize {
        let len = text.len() as i64;
        (if at < 0 { len + at } else { at }).clamp(0, len) as usize
    }

    let text = string(args[0])?;
    let tail = &text[position(text, integer(args[1])?)..];
    let length = args.get(2).map_or(Ok(i64::MAX), |&length| integer(length))?;
    Ok(Value::Str(&tail[..position(tail, length)]))
}

pub(super) fn split<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let delimiters = Delimiters::new(optional_string(args, 1, b", \t")?);
    let mut previous = None;
    let pieces = string(args[0])?.split_inclusive(|&byte| delimiters.contains(byte));
    ev.list(pieces.filter_map(|piece| match *piece {
        [ref item @ .., delimiter] if delimiters.contains(delimiter) => {
            // An empty item is kept only between two equal delimiters that are not white space.
            let repeated = !is_space(delimiter) && previous.replace(delimiter) == Some(delimiter);
            (repeated || !item.is_empty()).then_some(Value::Str(item))
        }
        _ => Some(Value::Str(piece)),
    }))
}

pub(super) fn split_user_name<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let name = string(args[0])?;
    ev.list(around(b'@', name).unwrap_or([name, b""]).map(Value::Str))
}

pub(super) fn split_slot_name<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let name = string(args[0])?;
    ev.list(around(b'@', name).unwrap_or([b"", name]).map(Value::Str))
}

/// The text before and after the first `separator`.
pub(super) fn around(separator: u8, text: &[u8]) -> Option<[&[u8]; 2]> {
    memchr::memchr(separator, text).map(|at| [&text[..at], &text[at + 1..]])
}
