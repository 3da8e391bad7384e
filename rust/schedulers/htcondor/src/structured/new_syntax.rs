//! ClassAds in their own bracketed syntax: `[ a = 1; b = "two" ]`, alone or in a list `{ [..], [..] }`.

use classad::{Arena, Field, MAX_NESTING, Syntax};

use super::{Fault, Member, Notation, comment_length};

pub struct NewSyntax;

impl Notation for NewSyntax {
    fn opener(&self) -> &'static [u8] {
        b"["
    }

    fn separator(&self, text: &[u8]) -> Option<usize> {
        match text {
            [b'{' | b'}' | b',', ..] => Some(1),
            _ => comment(text).ok()?,
        }
    }

    fn split<'t>(&self, text: &'t [u8], members: &mut Vec<Member<'t>>) -> Result<usize, Fault> {
        let mut at = 1;
        loop {
            at = skip_blanks(text, at)?;
            let (name, after_name) = match text[at] {
                b']' => {
                    return memchr::memchr(0, &text[..at])
                        .map_or(Ok(at + 1), |nul| Err(Fault::Malformed(nul)));
                }
                b';' => {
                    at += 1;
                    continue;
                }
                b'\'' => quoted_end(text, at).map(|end| (&text[at + 1..end - 1], end))?,
                b'A'..=b'Z' | b'a'..=b'z' | b'_' => {
                    let length =
                        text[at..].iter().take_while(|&&byte| CLASSES[usize::from(byte)] == Class::Name);
                    let end = at + length.count();
                    (&text[at..end], end)
                }
                _ => return Err(Fault::Malformed(at)),
            };
            at = skip_blanks(text, after_name)?;
            if text[at] != b'=' {
                return Err(Fault::Malformed(at));
            }
            let end = value_end(text, at + 1);
            let value = end.map_or(&[][..], |end| text[at + 1..end].trim_ascii());
            members.push((name, value));
            at = end?;
            if value.is_empty() {
                return Err(Fault::Malformed(at));
            }
        }
    }

    fn decode<'a>(&self, value: &'a [u8], _: &'a Arena) -> Field<'a> {
        Field::Text(value, Syntax::New)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Name,
    Plain,
    Special,
}

static CLASSES: [Class; 256] = {
    let mut classes = [Class::Plain; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' => Class::Name,
            b'"' | b'\'' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b';' | b',' | b'/' | b'=' | b'\\'
            | 0 => Class::Special,
            _ => Class::Plain,
        };
        byte += 1_u8;
    }
    classes
};

/// The offset of the `;` or `]` that ends the value at `at`. The value itself is parsed only if it is used.
#[inline]
fn value_end(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    let mut depth = 0;
    loop {
        at += text[at..]
            .iter()
            .position(|&byte| CLASSES[usize::from(byte)] == Class::Special)
            .ok_or(Fault::Cut)?;
        match text[at] {
            b'"' | b'\'' => at = quoted_end(text, at)? - 1,
            b';' | b']' if depth == 0 => return Ok(at),
            // One ad after another, which an ad that was torn off would otherwise swallow.
            b'[' if text[at - 1].is_ascii_whitespace() && text[..at].trim_ascii_end().ends_with(b"]") => {
                return Err(Fault::Malformed(at));
            }
            b'(' | b'[' | b'{' if depth == MAX_NESTING => return Err(Fault::TooDeep(at)),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth > 0 => depth -= 1,
            b';' | b',' | b'=' if depth > 0 => {}
            b'/' => at += comment(&text[at..])?.map_or(0, |length| length - 1),
            // An `=` that is no part of an operator shows that a `;` was lost.
            b'=' if b"=<>!?".contains(&text[at - 1])
                || b"=?!".contains(text.get(at + 1).ok_or(Fault::Cut)?) => {}
            _ => return Err(Fault::Malformed(at)),
        }
        at += 1;
    }
}

/// The offset after the string or quoted name that starts at `start`.
#[inline]
fn quoted_end(text: &[u8], start: usize) -> Result<usize, Fault> {
    let mut at = start + 1;
    loop {
        let rest = text.get(at..).ok_or(Fault::Cut)?;
        at += memchr::memchr3(text[start], b'\\', b'\n', rest).ok_or(Fault::Cut)?;
        match text[at] {
            b'\n' => return Err(Fault::Malformed(at)),
            b'\\' => at += 2,
            // A quote that runs into a word opens a string, so an earlier one was torn off.
            _ if text.get(at + 1).is_some_and(|&next| CLASSES[usize::from(next)] == Class::Name) => {
                return Err(Fault::Malformed(at));
            }
            _ => return Ok(at + 1),
        }
    }
}

/// The length of the comment that starts `text`, if one does.
fn comment(text: &[u8]) -> Result<Option<usize>, Fault> {
    Ok(match text {
        [b'/', b'/', ..] => Some(memchr::memchr(b'\n', text).unwrap_or(text.len())),
        [b'/', b'*', ..] => Some(comment_length(text, b"/*", b"*/")?),
        [b'/'] => return Err(Fault::Cut),
        _ => None,
    })
}

/// The offset of the next token.
#[inline]
fn skip_blanks(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    loop {
        at += match *text.get(at).ok_or(Fault::Cut)? {
            b' ' | b'\t'..=b'\r' => 1,
            b'/' => comment(&text[at..])?.ok_or(Fault::Malformed(at))?,
            _ => return Ok(at),
        };
    }
}
