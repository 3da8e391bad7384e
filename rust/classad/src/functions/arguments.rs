//! Argument and environment strings, in the two quoting styles of submit files.

use std::collections::BTreeMap;

use super::strings::around;
use super::{Returned, Stop, integer, string};
use crate::Value;
use crate::eval::{Evaluator, Items};

enum Style {
    /// Version 1: split on blanks, with no quoting.
    Plain,
    /// Version 2: single quotes group, and `''` inside them is a quote.
    Quoted,
}

fn style(args: &[Value<'_>]) -> Result<Style, Stop> {
    match args.get(1).map_or(Ok(2), |&version| integer(version))? {
        1 => Ok(Style::Plain),
        2 => Ok(Style::Quoted),
        _ => Err(Stop::Error),
    }
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

pub(super) fn args_to_list<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let text = string(args[0])?;
    match style(args)? {
        Style::Plain => ev.list(text.split(is_blank).filter(|word| !word.is_empty()).map(Value::Str)),
        Style::Quoted => {
            let words = split_quoted(ev, text)?;
            ev.list(words.into_iter().map(Value::Str))
        }
    }
}

pub(super) fn list_to_args<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let (items, style) = (Items::of(args[0]).ok_or(Stop::Error)?, style(args)?);
    let text = ev.build(|ev, out| {
        for index in 0..items.len() {
            let word = string(ev.item(items, index)?)?;
            ev.append(if out.is_empty() { b"" } else { b" " }, out)?;
            match style {
                Style::Plain if word.iter().any(is_blank) => return Err(Stop::Error),
                Style::Plain => ev.append(word, out)?,
                Style::Quoted => append_quoted(ev, word, out)?,
            }
        }
        Ok(())
    });
    text.map(Value::Str)
}

pub(super) fn env_v1_to_v2<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let settings = string(args[0])?.split(|byte| matches!(byte, b';' | b'\n')).map(<[u8]>::trim_ascii_start);
    environment(ev, settings.filter(|setting| !setting.is_empty()))
}

pub(super) fn merge_environment<'a>(ev: &mut Evaluator<'a>, args: &[Value<'a>]) -> Returned<'a> {
    let mut settings = Vec::new();
    for &arg in args.iter().filter(|arg| !arg.is_undefined()) {
        settings.append(&mut split_quoted(ev, string(arg)?)?);
    }
    environment(ev, settings.into_iter())
}

/// The last `NAME=value` for each name, sorted and quoted.
fn environment<'a>(ev: &mut Evaluator<'a>, settings: impl Iterator<Item = &'a [u8]>) -> Returned<'a> {
    let mut by_name = BTreeMap::new();
    for setting in settings {
        ev.spend(8)?;
        match around(b'=', setting) {
            Some([name @ [_, ..], _]) => by_name.insert(name, setting),
            _ => return Err(Stop::Error),
        };
    }
    let text = ev.build(|ev, out| {
        by_name.into_values().try_for_each(|setting| {
            ev.append(if out.is_empty() { b"" } else { b" " }, out)?;
            append_quoted(ev, setting, out)
        })
    });
    text.map(Value::Str)
}

fn split_quoted<'a>(ev: &mut Evaluator<'a>, mut rest: &[u8]) -> Result<Vec<&'a [u8]>, Stop> {
    let mut words = Vec::new();
    while let Some(start) = rest.iter().position(|byte| !is_blank(byte)) {
        rest = &rest[start..];
        ev.spend(2)?;
        ev.afford::<&[u8]>(1)?;
        words.push(ev.build(|_, word| {
            let mut quoted = false;
            loop {
                rest = match rest {
                    [] if quoted => return Err(Stop::Error),
                    [b'\'', b'\'', tail @ ..] if quoted => {
                        word.push(b'\'');
                        tail
                    }
                    [b'\'', tail @ ..] => {
                        quoted = !quoted;
                        tail
                    }
                    [byte, tail @ ..] if quoted || !is_blank(byte) => {
                        word.push(*byte);
                        tail
                    }
                    _ => return Ok(()),
                };
            }
        })?);
    }
    Ok(words)
}

/// Quotes only the runs of blanks and quotes, as HTCondor does: `two' 'words`.
fn append_quoted(ev: &Evaluator<'_>, word: &[u8], out: &mut Vec<u8>) -> Result<(), Stop> {
    let is_special = |byte: &u8| is_blank(byte) || *byte == b'\'';
    if word.is_empty() {
        return ev.append(b"''", out);
    }
    for run in word.chunk_by(|a, b| is_special(a) == is_special(b)) {
        let quote: &[u8] = if is_special(&run[0]) { b"'" } else { b"" };
        ev.append(quote, out)?;
        for part in run.split_inclusive(|&byte| byte == b'\'') {
            ev.append(part, out)?;
            ev.append(if part.ends_with(b"'") { b"'" } else { b"" }, out)?;
        }
        ev.append(quote, out)?;
    }
    Ok(())
}
