//! ClassAds as JSON. An expression is the string `"\/Expr(text)\/"`, and undefined is `null`.

use classad::{Arena, Field, MAX_NESTING, Syntax, Value, write_name};
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{Fault, Member, Notation, unescaped, write_nested};

pub struct Json;

impl Notation for Json {
    fn opener(&self) -> &'static [u8] {
        b"{"
    }

    fn separator(&self, text: &[u8]) -> Option<usize> {
        matches!(text, [b'[' | b']' | b',', ..]).then_some(1)
    }

    fn split<'t>(&self, text: &'t [u8], members: &mut Vec<Member<'t>>) -> Result<usize, Fault> {
        // The parser lends a name only until its next call, so the name is found again in `text`.
        let place = |name: &[u8]| &text[name.as_ptr().addr() - text.as_ptr().addr()..][..name.len()];
        let mut parser = parser(text);
        let mut next = parser.next_object_bytes()?.map(place);
        while let Some(name) = next {
            let value = take_value(&mut parser, text);
            members.push((name, value.unwrap_or_default()));
            value?;
            next = parser.next_key_bytes()?.map(place);
        }
        Ok(parser.current_index())
    }

    fn decode<'a>(&self, value: &'a [u8], arena: &'a Arena) -> Field<'a> {
        let decoded = match value {
            [b'"', ..] => string(value, arena).map(|text| match text {
                [b'/', b'E', b'x', b'p', b'r', b'(', source @ .., b')', b'/'] => {
                    Field::Text(source.trim_ascii(), Syntax::New)
                }
                _ => Field::Value(Value::Str(text)),
            }),
            [b'[' | b'{', ..] => {
                let mut source = Vec::new();
                let written = write_value(&mut parser(value), value, arena, &mut source);
                written.ok().map(|()| Field::Text(arena.bump().alloc_slice_copy(&source), Syntax::New))
            }
            b"null" => Some(Field::Value(Value::Undefined)),
            b"true" | b"false" => Some(Field::Value(Value::Bool(value[0] == b't'))),
            _ => {
                let integer = str::from_utf8(value).ok().and_then(|digits| digits.parse().ok());
                integer
                    .map(Value::Int)
                    .or_else(|| fast_float2::parse(value).ok().map(Value::Real))
                    .map(Field::Value)
            }
        };
        decoded.unwrap_or(Field::Value(Value::Error))
    }
}

fn parser(text: &[u8]) -> Jiter<'_> {
    Jiter::new(text).with_allow_inf_nan()
}

impl From<JiterError> for Fault {
    fn from(error: JiterError) -> Fault {
        use JsonErrorType::*;
        match error.error_type {
            JiterErrorType::JsonError(
                EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue,
            ) => Fault::Cut,
            _ => Fault::Malformed(error.index),
        }
    }
}

/// The next value, as written.
#[inline]
fn take_value<'t>(parser: &mut Jiter<'_>, text: &'t [u8]) -> Result<&'t [u8], Fault> {
    let peek = parser.peek()?;
    let start = parser.current_index();
    skip(parser, peek, 0)?;
    Ok(&text[start..parser.current_index()])
}

#[inline]
fn skip(parser: &mut Jiter<'_>, peek: Peek, depth: usize) -> Result<(), Fault> {
    match peek {
        Peek::Array | Peek::Object => skip_container(parser, peek, depth),
        _ => Ok(parser.known_skip(peek)?),
    }
}

/// The parser's own way to skip one gives up at 200 levels.
fn skip_container(parser: &mut Jiter<'_>, peek: Peek, depth: usize) -> Result<(), Fault> {
    if depth == MAX_NESTING {
        return Err(Fault::TooDeep(parser.current_index()));
    }
    if peek == Peek::Array {
        let mut next = parser.known_array()?;
        while let Some(item) = next {
            skip(parser, item, depth + 1)?;
            next = parser.array_step()?;
        }
    } else {
        let mut has_member = parser.next_object_bytes()?.is_some();
        while has_member {
            let member = parser.peek()?;
            skip(parser, member, depth + 1)?;
            has_member = parser.next_key_bytes()?.is_some();
        }
    }
    Ok(())
}

fn string<'a>(quoted: &'a [u8], arena: &'a Arena) -> Option<&'a [u8]> {
    let inner = quoted.get(1..quoted.len() - 1)?;
    if memchr::memchr(b'\\', inner).is_none() {
        return Some(inner);
    }
    unescaped(inner, arena, |run, plain| {
        let quoted = ["\"", run, "\""].concat();
        plain.extend_from_slice_copy(parser(quoted.as_bytes()).next_str().ok()?.as_bytes());
        Some(())
    })
}

/// Rewrites a value in new syntax, so that expressions inside it are evaluated in their own ad. The recursion
/// is bounded by the limit on depth, which `split` has applied.
fn write_value(parser: &mut Jiter<'_>, text: &[u8], arena: &Arena, out: &mut Vec<u8>) -> Result<(), Fault> {
    match parser.peek()? {
        Peek::Array => {
            out.push(b'{');
            let mut next = parser.known_array()?;
            while next.is_some() {
                write_value(parser, text, arena, out)?;
                next = parser.array_step()?;
                out.extend(next.map(|_| b','));
            }
            out.push(b'}');
        }
        Peek::Object => {
            out.push(b'[');
            let mut next = parser.known_object()?;
            while let Some(name) = next {
                write_name(name.as_bytes(), Syntax::New, out);
                out.push(b'=');
                write_value(parser, text, arena, out)?;
                out.push(b';');
                next = parser.next_key()?;
            }
            out.push(b']');
        }
        _ => write_nested(Json.decode(take_value(parser, text)?, arena), arena, out),
    }
    Ok(())
}
