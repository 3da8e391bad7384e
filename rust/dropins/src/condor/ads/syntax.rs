//! The syntaxes in which HTCondor prints an ad.

use std::io::Write;

use classad::{Ad, Expr, Syntax, Value, write_name, write_real, write_string};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdSyntax {
    Long,
    /// `[ a = 1; b = 2 ]`
    New,
    Json,
    JsonLines,
    Xml,
}

/// The punctuation of an outermost ad.
pub(super) struct Marks {
    pub open: &'static [u8],
    pub between: &'static [u8],
    pub after_last: &'static [u8],
    pub close: &'static [u8],
}

impl AdSyntax {
    pub(super) fn marks(self) -> Marks {
        let [open, between, after_last, close] = match self {
            AdSyntax::Long => ["", "\n", "\n", ""],
            AdSyntax::New => ["[ ", "; ", "", " ]\n"],
            AdSyntax::Json => ["{", ",", "", "\n}\n"],
            AdSyntax::JsonLines => ["{", ",", "", "}\n"],
            AdSyntax::Xml => ["<c>", "</a>", "</a>", "\n</c>\n"],
        }
        .map(str::as_bytes);
        Marks { open, between, after_last, close }
    }

    /// Appends what comes before the value of an attribute that is `depth` ads deep.
    pub(super) fn write_key(self, name: &[u8], depth: usize, out: &mut Vec<u8>) {
        self.new_line(depth, out);
        match self {
            AdSyntax::Long => out.extend([name, b" = "].concat()),
            AdSyntax::New => {
                write_name(name, Syntax::New, out);
                out.extend_from_slice(b" = ");
            }
            AdSyntax::Json | AdSyntax::JsonLines => enclosed("\"", "\": ", out, |out| json_text(name, out)),
            AdSyntax::Xml => enclosed("<a n=\"", "\">", out, |out| xml_text(name, true, out)),
        }
    }

    /// Appends `text`, which is in old syntax, if it is a literal that needs no conversion.
    #[inline]
    pub(super) fn pass_through(self, text: &[u8], out: &mut Vec<u8>) -> bool {
        let tag = match text {
            [b'"', inner @ .., b'"'] if self.is_plain(inner) => Some((b's', inner)),
            [b'-', b'1'..=b'9', ..] if is_digits(&text[1..], 18) => Some((b'i', text)),
            [b'0'] | [b'1'..=b'9', ..] if is_digits(text, 18) => Some((b'i', text)),
            b"true" | b"false" if self != AdSyntax::Xml => None,
            [whole @ .., b'.', b'0']
                if matches!(whole, [b'0'] | [b'1'..=b'9', ..])
                    && is_digits(whole, 15)
                    && !matches!(self, AdSyntax::Xml | AdSyntax::New) =>
            {
                None
            }
            _ => return false,
        };
        match tag {
            Some((tag, inner)) if self == AdSyntax::Xml => {
                out.extend_from_slice(&[b'<', tag, b'>']);
                out.extend_from_slice(inner);
                out.extend_from_slice(&[b'<', b'/', tag, b'>']);
            }
            _ => out.extend_from_slice(text),
        }
        true
    }

    /// Whether a string has nothing to escape. The folds have no early exit, so they are vectorised.
    #[inline]
    fn is_plain(self, text: &[u8]) -> bool {
        let is_common = |byte: u8| (byte >= b' ') & (byte != b'"') & (byte != b'\\');
        match self {
            AdSyntax::Xml | AdSyntax::New => text.iter().fold(true, |plain, &byte| {
                plain & is_common(byte) & (byte <= b'~') & !matches!(byte, b'<' | b'>' | b'&')
            }),
            _ => text.iter().fold(true, |plain, &byte| plain & is_common(byte)),
        }
    }

    pub(super) fn write(self, expr: &Expr, depth: usize, out: &mut Vec<u8>) {
        match (self, expr) {
            (_, Expr::Literal(literal)) => self.write_value(literal.value(), depth, out),
            (AdSyntax::Long, _) => on_one_line(out, |out| expr.write(Syntax::Old, out)),
            (AdSyntax::New, _) => expr.write(Syntax::New, out),
            (_, Expr::Ad(ad)) => self.write_nested(ad, depth, out),
            (AdSyntax::Xml, Expr::List(items)) => {
                enclosed("<l>", "</l>", out, |out| {
                    items.iter().for_each(|item| self.write(item, depth, out))
                });
            }
            (_, Expr::List(items)) => enclosed("[", "]", out, |out| {
                for (index, item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    self.new_line(depth + 1, out);
                    self.write(item, depth + 1, out);
                }
                self.new_line(depth, out);
            }),
            _ => self.write_source(&made(|text| expr.write(Syntax::New, text)), out),
        }
    }

    pub(super) fn write_value(self, value: Value<'_>, depth: usize, out: &mut Vec<u8>) {
        let new_syntax = || made(|text| value.write(Syntax::New, text));
        match (self, value) {
            (AdSyntax::Long, _) => on_one_line(out, |out| value.write(Syntax::Old, out)),
            (AdSyntax::New, _) => value.write(Syntax::New, out),
            (_, Value::List(_) | Value::Map(_) | Value::LazyList(_) | Value::LazyAd(_)) => {
                self.write(&Expr::constant(value), depth, out);
            }
            (AdSyntax::Xml, _) => xml_scalar(value, out),
            (_, Value::Undefined) => out.extend_from_slice(b"null"),
            (_, Value::Str(text)) => enclosed("\"", "\"", out, |out| json_text(text, out)),
            (_, Value::Bool(_) | Value::Int(_)) => value.write(Syntax::Old, out),
            (_, Value::Real(real) | Value::RelTime(real)) if real.is_finite() => {
                write_real(real, Syntax::Old, out);
            }
            _ => self.write_source(&new_syntax(), out),
        }
    }

    /// Appends an expression's source text, wrapped as this syntax requires.
    pub(super) fn write_source(self, text: &[u8], out: &mut Vec<u8>) {
        match self {
            AdSyntax::Long | AdSyntax::New => out.extend_from_slice(text),
            AdSyntax::Xml => enclosed("<e>", "</e>", out, |out| xml_text(text, false, out)),
            _ => enclosed(r#""\/Expr("#, r#")\/""#, out, |out| json_text(text, out)),
        }
    }

    /// HTCondor sorts a nested ad's names by length, then alphabetically.
    fn write_nested(self, ad: &Ad, depth: usize, out: &mut Vec<u8>) {
        let mut attributes: Vec<_> = ad.iter().collect();
        attributes.sort_by_key(|(name, _)| (name.lower().len(), name.lower()));
        let marks = self.marks();
        out.extend_from_slice(marks.open);
        for (index, (name, expr)) in attributes.iter().enumerate() {
            self.write_key(name.as_bytes(), depth + 1, out);
            self.write(expr, depth + 1, out);
            out.extend_from_slice(if index + 1 < ad.len() { marks.between } else { marks.after_last });
        }
        self.new_line(depth, out);
        out.extend_from_slice(marks.close.trim_ascii());
    }

    fn new_line(self, depth: usize, out: &mut Vec<u8>) {
        let indent = match self {
            AdSyntax::Json => 2,
            AdSyntax::Xml => 4,
            _ => return,
        };
        out.push(b'\n');
        out.resize(out.len() + indent * depth, b' ');
    }
}

#[inline]
fn is_digits(text: &[u8], at_most: usize) -> bool {
    text.len() <= at_most && text.iter().all(u8::is_ascii_digit)
}

fn made(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut text = Vec::new();
    write(&mut text);
    text
}

fn enclosed(open: &str, close: &str, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.extend_from_slice(open.as_bytes());
    write(out);
    out.extend_from_slice(close.as_bytes());
}

/// Long form cannot hold a line break. HTCondor stores one as a backslash and an `n`.
pub(in crate::condor) fn on_one_line(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    write(out);
    if out[start..].contains(&b'\n') {
        let text = out.split_off(start);
        out.extend(text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\\n"[..]));
    }
}

/// Unlike a JSON library, HTCondor passes on bytes that are not UTF-8.
fn json_text(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            8..=10 | 12 | 13 => out.extend_from_slice(&[b'\\', b"btn fr"[usize::from(byte - 8)]]),
            ..b' ' => _ = write!(out, "\\u{byte:04X}"),
            _ => out.push(byte),
        }
    }
}

fn xml_text(text: &[u8], in_quotes: bool, out: &mut Vec<u8>) {
    for &byte in text {
        match byte {
            b'&' => out.extend_from_slice(b"&amp;"),
            b'<' => out.extend_from_slice(b"&lt;"),
            b'>' => out.extend_from_slice(b"&gt;"),
            b'"' if in_quotes => out.extend_from_slice(b"&quot;"),
            _ => out.push(byte),
        }
    }
}

fn xml_scalar(value: Value<'_>, out: &mut Vec<u8>) {
    // What is between the quotes of `"text"`, `real("INF")` or `absTime("...")`.
    let quoted = |open, close, out: &mut Vec<u8>| {
        let call = made(|text| value.write(Syntax::New, text));
        let inner = call.split(|&byte| byte == b'"').nth(1).unwrap_or_default();
        enclosed(open, close, out, |out| out.extend_from_slice(inner));
    };
    match value {
        Value::Undefined => out.extend_from_slice(b"<un/>"),
        Value::Bool(true) => out.extend_from_slice(b"<b v=\"t\"/>"),
        Value::Bool(false) => out.extend_from_slice(b"<b v=\"f\"/>"),
        Value::Int(_) => enclosed("<i>", "</i>", out, |out| value.write(Syntax::New, out)),
        Value::Real(real) | Value::RelTime(real) if real.is_finite() => {
            // Adding zero drops the sign of -0.0.
            enclosed("<r>", "</r>", out, |out| write_real(real + 0.0, Syntax::New, out));
        }
        Value::Real(_) => quoted("<r>", "</r>", out),
        Value::AbsTime { .. } => quoted("<at>", "</at>", out),
        // The escapes of new syntax, except for the quote.
        Value::Str(text) => enclosed("<s>", "</s>", out, |out| {
            let mut escaped = Vec::new();
            for (index, part) in text.split(|&byte| byte == b'"').enumerate() {
                out.extend((index > 0).then_some(b'"'));
                escaped.clear();
                write_string(part, Syntax::New, &mut escaped);
                xml_text(&escaped[1..escaped.len() - 1], false, out);
            }
        }),
        _ => out.extend_from_slice(b"<er/>"),
    }
}
