//! Searching and replacing with regular expressions.

use super::{Returned, Stop, items, optional_string, string};
use crate::Value;
use crate::eval::Evaluator;
use crate::pattern::{Groups, Pattern};

pub(super) fn regexp<'a>(ev: &mut Evaluator<'a>, pattern: &Pattern, args: &[Value<'a>]) -> Returned<'a> {
    pattern.is_match(ev, string(args[1])?).map(Value::Bool)
}

pub(super) fn regexp_member<'a>(
    ev: &mut Evaluator<'a>,
    pattern: &Pattern,
    args: &[Value<'a>],
) -> Returned<'a> {
    let items = items(args[1])?;
    let mut result = Value::Bool(false);
    for index in 0..items.len() {
        match ev.item(items, index)? {
            Value::Undefined => result = Value::Undefined,
            item if pattern.is_match(ev, string(item)?)? => return Ok(Value::Bool(true)),
            _ => {}
        }
    }
    Ok(result)
}

/// `regexps`, with `implied` added to its options: `f` keeps the text around matches and `g` repeats.
pub(super) fn substitute<'a>(
    ev: &mut Evaluator<'a>,
    pattern: &Pattern,
    args: &[Value<'a>],
    implied: &[u8],
) -> Returned<'a> {
    let (subject, template, options) = (string(args[1])?, string(args[2])?, optional_string(args, 3, b"")?);
    let [keep, repeat] = [b'f', b'g'].map(|option| implied.contains(&option) || options.contains(&option));
    let result = ev.build(|ev, out| {
        let (mut copied, mut from) = (0, 0);
        while from <= subject.len()
            && let Some(groups) = pattern.find(ev, subject, from)?
        {
            let found = groups.whole();
            if keep {
                ev.append(subject.get(copied..found.start).unwrap_or_default(), out)?;
            }
            expand(ev, template, subject, &groups, out)?;
            copied = found.end;
            from = if found.is_empty() { pattern.next_position(subject, found.end) } else { found.end };
            if !repeat {
                break;
            }
        }
        ev.append(if keep { &subject[copied..] } else { b"" }, out)
    });
    result.map(Value::Str)
}

/// Appends `template` with `\0` to `\9` replaced by those groups.
fn expand(
    ev: &mut Evaluator<'_>,
    mut template: &[u8],
    subject: &[u8],
    groups: &Groups,
    out: &mut Vec<u8>,
) -> Result<(), Stop> {
    while let Some(at) = template.windows(2).position(|pair| matches!(pair, [b'\\', b'0'..=b'9'])) {
        ev.spend(1)?;
        let group = groups.get(usize::from(template[at + 1] - b'0')).ok_or(Stop::Error)?;
        ev.append(&template[..at], out)?;
        ev.append(subject.get(group).unwrap_or_default(), out)?;
        template = &template[at + 2..];
    }
    ev.append(template, out)
}
