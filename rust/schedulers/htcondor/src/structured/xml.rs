//! ClassAds as XML: `<c><a n="Owner"><s>alice</s></a></c>`.
//!
//! The vocabulary is a dozen tags with no namespaces, and each attribute is three of them, so tags are read
//! here and only entities are left to a library.

use classad::{Arena, Field, MAX_NESTING, Syntax, Value, write_name};

use super::{Fault, Member, Notation, comment_length, unescaped, write_nested};

pub struct Xml;

impl Notation for Xml {
    fn opener(&self) -> &'static [u8] {
        b"<c>"
    }

    fn separator(&self, text: &[u8]) -> Option<usize> {
        const WRAPPERS: [&[u8]; 4] = [b"<?xml", b"<!DOCTYPE classads", b"<classads", b"</classads"];
        if text.starts_with(b"<!--") {
            return comment_length(text, b"<!--", b"-->").ok();
        }
        WRAPPERS.iter().find(|wrapper| text.starts_with(wrapper))?;
        memchr::memchr(b'>', text).map(|end| end + 1)
    }

    fn split<'t>(&self, text: &'t [u8], members: &mut Vec<Member<'t>>) -> Result<usize, Fault> {
        let mut reader = Reader { text, at: self.opener().len() };
        while let Some(name) = reader.attribute()? {
            let start = reader.at;
            let skipped = reader.skip_value(0);
            members.push((name, &text[start..reader.at]));
            skipped?;
            reader.expect(b"</a>")?;
        }
        Ok(reader.at)
    }

    fn decode<'a>(&self, value: &'a [u8], arena: &'a Arena) -> Field<'a> {
        let decoded = || match (Reader { text: value, at: 0 }).value()? {
            Start::Scalar(tag, content) => Ok(scalar(tag, content, arena)),
            Start::List | Start::Ad => {
                let mut source = Vec::new();
                Reader { text: value, at: 0 }.write_value(arena, &mut source)?;
                Ok::<_, Fault>(Some(Field::Text(arena.bump().alloc_slice_copy(&source), Syntax::New)))
            }
        };
        decoded().ok().flatten().unwrap_or(Field::Value(Value::Error))
    }
}

/// How a value starts.
enum Start<'t> {
    /// The whole of it: what is inside its tag's angle brackets, and its text.
    Scalar(&'t [u8], &'t [u8]),
    List,
    Ad,
}

struct Reader<'t> {
    text: &'t [u8],
    at: usize,
}

impl<'t> Reader<'t> {
    /// Passes over blanks, and then over `tag` if it is next.
    #[inline(always)]
    fn take<const N: usize>(&mut self, tag: &[u8; N]) -> bool {
        let rest = self.text[self.at..].trim_ascii_start();
        let is_next = rest.first_chunk() == Some(tag);
        self.at = self.text.len() - rest.len() + if is_next { N } else { 0 };
        is_next
    }

    #[inline(always)]
    fn expect<const N: usize>(&mut self, tag: &[u8; N]) -> Result<(), Fault> {
        if self.take(tag) { Ok(()) } else { Err(self.fault()) }
    }

    #[cold]
    fn fault(&self) -> Fault {
        match memchr::memchr2(b'>', 0, &self.text[self.at..]) {
            Some(_) => Fault::Malformed(self.at),
            None => Fault::Cut,
        }
    }

    /// The text up to `end`, which is left unread. It holds no tag.
    #[inline(always)]
    fn until(&mut self, end: u8) -> Result<&'t [u8], Fault> {
        let rest = &self.text[self.at..];
        let length = memchr::memchr3(end, b'<', 0, rest).ok_or(Fault::Cut)?;
        self.at += length;
        if rest[length] == end { Ok(&rest[..length]) } else { Err(Fault::Malformed(self.at)) }
    }

    /// The name in the next `<a n="Name">`, or `None` after `</c>`.
    #[inline(always)]
    fn attribute(&mut self) -> Result<Option<&'t [u8]>, Fault> {
        let quote = if self.take(b"<a n=\"") {
            b'"'
        } else if self.take(b"<a n='") {
            b'\''
        } else {
            return self.expect(b"</c>").map(|()| None);
        };
        let name = self.until(quote)?;
        self.at += 1;
        self.expect(b">").map(|()| Some(name))
    }

    #[inline(always)]
    fn value(&mut self) -> Result<Start<'t>, Fault> {
        self.expect(b"<")?;
        let tag = match &self.text[self.at..] {
            rest @ [_, b'>', ..] => {
                self.at += 1;
                &rest[..1]
            }
            _ => self.until(b'>')?,
        };
        self.at += 1;
        match tag {
            b"l" => Ok(Start::List),
            b"c" => Ok(Start::Ad),
            [.., b'/'] => Ok(Start::Scalar(tag, b"")),
            [b'/', ..] | [b'a', b' ', ..] | [] => Err(Fault::Malformed(self.at)),
            _ => {
                let content = self.until(b'<')?;
                let element = tag.split(|&byte| byte == b' ').next().unwrap_or(tag);
                match &self.text[self.at..] {
                    [b'<', b'/', name, b'>', ..] if element == [*name] => self.at += 4,
                    [b'<', b'/', first, second, b'>', ..] if element == [*first, *second] => self.at += 5,
                    _ => return Err(self.fault()),
                }
                Ok(Start::Scalar(tag, content))
            }
        }
    }

    fn skip_value(&mut self, depth: usize) -> Result<(), Fault> {
        match self.value()? {
            Start::Scalar(..) => {}
            _ if depth == MAX_NESTING => return Err(Fault::TooDeep(self.at)),
            Start::List => {
                while !self.take(b"</l>") {
                    self.skip_value(depth + 1)?;
                }
            }
            Start::Ad => {
                while self.attribute()?.is_some() {
                    self.skip_value(depth + 1)?;
                    self.expect(b"</a>")?;
                }
            }
        }
        Ok(())
    }

    /// Rewrites a value that `skip_value` accepted in new syntax, so that expressions inside it are evaluated
    /// in their own ad.
    fn write_value(&mut self, arena: &Arena, out: &mut Vec<u8>) -> Result<(), Fault> {
        match self.value()? {
            Start::Scalar(tag, content) => {
                write_nested(scalar(tag, content, arena).unwrap_or(Field::Value(Value::Error)), arena, out);
            }
            Start::List => {
                out.push(b'{');
                let start = out.len();
                while !self.take(b"</l>") {
                    out.extend((out.len() > start).then_some(b','));
                    self.write_value(arena, out)?;
                }
                out.push(b'}');
            }
            Start::Ad => {
                out.push(b'[');
                while let Some(name) = self.attribute()? {
                    write_name(without_entities(name, arena), Syntax::New, out);
                    out.push(b'=');
                    self.write_value(arena, out)?;
                    self.expect(b"</a>")?;
                    out.push(b';');
                }
                out.push(b']');
            }
        }
        Ok(())
    }
}

fn scalar<'a>(tag: &[u8], content: &'a [u8], arena: &'a Arena) -> Option<Field<'a>> {
    let element = tag.split(|byte| matches!(byte, b' ' | b'/')).next()?;
    let text = without_entities(content, arena);
    let call = |function: &[u8]| {
        let source = [function, b"(", &quoted(text.trim_ascii()), b")"].concat();
        Some(Field::Text(arena.bump().alloc_slice_copy(&source), Syntax::New))
    };
    Some(Field::Value(match element {
        b"s" if memchr::memchr(b'\\', text).is_none() => Value::Str(text),
        b"s" => arena.literal(arena.bump().alloc_slice_copy(&quoted(text)), Syntax::New)?,
        b"i" => Value::Int(str::from_utf8(text.trim_ascii()).ok()?.parse().ok()?),
        b"r" => Value::Real(fast_float2::parse(text.trim_ascii()).ok()?),
        b"b" => match tag.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)? {
            b"t" | b"true" => Value::Bool(true),
            b"f" | b"false" => Value::Bool(false),
            _ => return None,
        },
        b"un" => Value::Undefined,
        b"l" => Value::List(&[]),
        b"c" => Value::Map(&[]),
        b"e" => return Some(Field::Text(text.trim_ascii(), Syntax::New)),
        b"at" => return call(b"absTime"),
        b"rt" => return call(b"relTime"),
        _ => return None,
    }))
}

/// A string's text has the escapes of new syntax, except that quotes may be bare.
fn quoted(text: &[u8]) -> Vec<u8> {
    let (mut literal, mut is_escaped) = (vec![b'"'], false);
    for &byte in text {
        literal.extend((byte == b'"' && !is_escaped).then_some(b'\\'));
        literal.push(byte);
        is_escaped = byte == b'\\' && !is_escaped;
    }
    literal.extend(is_escaped.then_some(b'\\'));
    literal.push(b'"');
    literal
}

fn without_entities<'a>(text: &'a [u8], arena: &'a Arena) -> &'a [u8] {
    if memchr::memchr(b'&', text).is_none() {
        return text;
    }
    let decoded = unescaped(text, arena, |run, plain| {
        plain.extend_from_slice_copy(quick_xml::escape::unescape(run).ok()?.as_bytes());
        Some(())
    });
    decoded.unwrap_or(text)
}
