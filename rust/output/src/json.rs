//! JSON. Undefined, errors and reals that are not finite are `null`; times are epoch seconds.

use std::io::Write;

use classad::Value;
use record::Row;

use super::{Print, text};

/// Prints each row as an object on one line.
pub(super) struct Objects {
    before: &'static [u8],
    after: &'static [u8],
}

impl Objects {
    pub fn new(before: &'static [u8], after: &'static [u8]) -> Objects {
        Objects { before, after }
    }
}

impl Print for Objects {
    fn print(&mut self, row: &Row<'_>, out: &mut Vec<u8>) {
        out.extend_from_slice(self.before);
        out.push(b'{');
        row.each_value(
            #[inline]
            |place, name, plain| member(place, name, plain, out),
        );
        out.push(b'}');
        out.extend_from_slice(self.after);
    }
}

#[inline]
fn member(place: usize, name: &[u8], member: &Value<'_>, out: &mut Vec<u8>) {
    if place > 0 {
        out.push(b',');
    }
    string(name, out);
    out.push(b':');
    write(member, out);
}

/// `plain` has its lists and ads evaluated.
pub fn value(plain: Value<'_>, out: &mut Vec<u8>) {
    write(&plain, out);
}

fn write(plain: &Value<'_>, out: &mut Vec<u8>) {
    match *plain {
        Value::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
        Value::Int(value) | Value::AbsTime { seconds: value, .. } => text::integer(value, out),
        Value::Real(value) | Value::RelTime(value) if value.is_finite() => text::real(value, out),
        Value::Str(text) => string(text, out),
        Value::List(items) => {
            out.push(b'[');
            for (place, item) in items.iter().enumerate() {
                out.extend((place > 0).then_some(b','));
                write(item, out);
            }
            out.push(b']');
        }
        Value::Map(members) => {
            out.push(b'{');
            members.iter().enumerate().for_each(|(place, (name, value))| member(place, name, value, out));
            out.push(b'}');
        }
        _ => out.extend_from_slice(b"null"),
    }
}

#[inline]
pub fn string(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    if text.iter().fold(true, |plain, &byte| plain & (byte as i8 >= 0x20) & (byte != b'"') & (byte != b'\\'))
    {
        out.extend_from_slice(text);
    } else {
        for &byte in String::from_utf8_lossy(text).as_bytes() {
            match byte {
                b'"' | b'\\' | b'\n' | b'\r' | b'\t' => out.extend(byte.escape_ascii()),
                ..0x20 => _ = write!(out, "\\u{byte:04x}"),
                _ => out.push(byte),
            }
        }
    }
    out.push(b'"');
}
