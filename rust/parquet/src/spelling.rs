//! Source text, for the fields that their value does not tell in full.

use std::cell::RefCell;

use classad::{Arena, Expr, Field, Syntax, Value, write_name};
use output::text;
use query::ColumnInfo;
use query::schema::{Detail, microseconds};

use super::cells::seconds;

/// The detail of the schema that a [`Layout`](super::Layout) grows by.
pub const DETAIL: Detail = Detail::Marks(marks);

/// The field is not a number, string or boolean in its usual spelling.
pub const SPELLED: u8 = 1;
/// A column of the value's own type would change it.
pub const LOSSY: u8 = 2;

/// Text is in old syntax unless it starts with one of these: new syntax, or a character for each byte.
const NEW: &[u8] = b"/*new*/";
const BYTES: &[u8] = b"/*bytes*/";

#[inline(always)]
pub fn marks(field: Option<&Field<'_>>, value: &Value<'_>, info: &ColumnInfo, arena: &Arena) -> u8 {
    let is_kept = match *value {
        Value::Undefined | Value::Error | Value::List(_) | Value::Map(_) => return SPELLED,
        Value::Real(time) if info.is_time => survives_as_timestamp(time),
        Value::Bool(_) | Value::Int(_) | Value::Real(_) => true,
        Value::Str(text) => text.is_ascii() || str::from_utf8(text).is_ok(),
        _ => false,
    };
    let is_usual = match field {
        None | Some(Field::Value(_) | Field::Expr(Expr::Literal(_))) => true,
        Some(&Field::Text(text, Syntax::Old)) => is_printed_as(value, text),
        Some(&Field::Text(text, syntax)) => arena.literal(text, syntax).is_some(),
        Some(Field::Expr(_)) => false,
    };
    (if is_usual { 0 } else { SPELLED }) | (if is_kept { 0 } else { LOSSY })
}

fn survives_as_timestamp(time: f64) -> bool {
    microseconds(Value::Real(time))
        .is_none_or(|ticks| matches!(seconds(ticks, 1_000_000), Value::Real(read) if read == time))
}

#[inline(always)]
fn is_printed_as(value: &Value<'_>, text: &[u8]) -> bool {
    thread_local!(static PRINTED: RefCell<Vec<u8>> = RefCell::default());
    match (value, text) {
        (&Value::Bool(value), _) => text == if value { &b"true"[..] } else { b"false" },
        (Value::Int(_), [b'0']) => true,
        (Value::Int(_), [b'1'..=b'9', rest @ ..]) if rest.len() < 18 => rest.iter().all(u8::is_ascii_digit),
        // A whole real of up to 15 digits is printed with `.0`.
        (Value::Real(_), [b'0', b'.', b'0']) => true,
        (Value::Real(_), [b'1'..=b'9', rest @ .., b'.', b'0']) if rest.len() < 15 => {
            rest.iter().all(u8::is_ascii_digit)
        }
        (&Value::Str(value), [b'"', inner @ .., b'"']) if std::ptr::eq(value, inner) => true,
        // An expression in parentheses, which need not be printed to know it from a literal.
        (_, [b'(', ..]) => false,
        _ => PRINTED.with_borrow_mut(|printed| {
            printed.clear();
            value.write(Syntax::Old, printed);
            printed == text
        }),
    }
}

/// Appends UTF-8 from which [`field`] makes a field that evaluates and prints as this one does.
pub fn write_field(field: Field<'_>, arena: &Arena, out: &mut Vec<u8>) {
    match field {
        Field::Text(text, Syntax::Old) => write_bytes(text, out),
        Field::Value(Value::Int(value)) => text::integer(value, out),
        Field::Value(Value::Undefined) => out.extend_from_slice(b"undefined"),
        other => {
            out.extend_from_slice(NEW);
            match other {
                Field::Text(text, _) if str::from_utf8(text).is_ok() => out.extend_from_slice(text),
                Field::Value(value) => write_value(value, out),
                _ => write_expr(&other.to_expr(arena), out),
            }
        }
    }
}

/// HTCondor prints 16 digits of a real, which can be one too few.
fn write_value(value: Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::Real(real) if real.is_finite() => text::real(real, out),
        Value::List(items) => enclose(b"{,}", items, out, |&item, out| write_value(item, out)),
        Value::Map(members) => enclose(b"[;]", members, out, |&(name, member), out| {
            write_name(name, Syntax::New, out);
            out.push(b'=');
            write_value(member, out);
        }),
        _ => value.write(Syntax::New, out),
    }
}

fn write_expr(expr: &Expr, out: &mut Vec<u8>) {
    match expr {
        Expr::Literal(literal) => write_value(literal.value(), out),
        Expr::List(items) => enclose(b"{,}", items, out, write_expr),
        Expr::Ad(ad) => enclose(b"[;]", ad.iter(), out, |(name, member), out| {
            write_name(name.as_bytes(), Syntax::New, out);
            out.push(b'=');
            write_expr(member, out);
        }),
        _ => expr.write(Syntax::New, out),
    }
}

fn enclose<T>(
    [open, separator, close]: &[u8; 3],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.push(*open);
    for (place, item) in items.into_iter().enumerate() {
        out.extend((place > 0).then_some(separator));
        write(item, out);
    }
    out.push(*close);
}

/// Appends UTF-8 from which [`bytes`] makes `text` again.
pub fn write_bytes(text: &[u8], out: &mut Vec<u8>) {
    if str::from_utf8(text).is_ok() && !text.starts_with(b"/*") {
        return out.extend_from_slice(text);
    }
    out.extend_from_slice(BYTES);
    text.iter().for_each(|&byte| out.extend_from_slice(char::from(byte).encode_utf8(&mut [0; 2]).as_bytes()));
}

#[inline]
pub fn field<'a>(stored: &'a [u8], arena: &'a Arena) -> Field<'a> {
    match stored.strip_prefix(NEW) {
        Some(text) => Field::Text(text, Syntax::New),
        None => Field::Text(bytes(stored, arena), Syntax::Old),
    }
}

#[inline]
pub fn bytes<'a>(stored: &'a [u8], arena: &'a Arena) -> &'a [u8] {
    let Some(Ok(text)) = stored.strip_prefix(BYTES).map(str::from_utf8) else { return stored };
    bumpalo::collections::Vec::from_iter_in(text.chars().map(|byte| byte as u8), arena.bump())
        .into_bump_slice()
}
