//! Source text to tokens.

use std::borrow::Cow;

use crate::number::{scan_number, short_number};
use crate::{BinaryOp, Value};

/// The two dialects, which differ in string escapes and in how reals and `=?=` are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    /// History files and command lines: the only escape is `\"`.
    Old,
    /// Bracketed ads, `eval` and the Python bindings of HTCondor: C escapes.
    New,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    /// The byte offset of the error.
    pub offset: usize,
    pub message: String,
    /// The error is the nesting limit, so the syntax may be valid.
    pub is_too_deep: bool,
}

impl ParseError {
    pub(crate) fn new(offset: usize, message: impl Into<String>) -> ParseError {
        ParseError { offset, message: message.into(), is_too_deep: false }
    }

    pub(crate) fn too_deep(offset: usize, message: String) -> ParseError {
        ParseError { offset, message, is_too_deep: true }
    }

    pub(crate) fn shifted(self, by: usize) -> ParseError {
        ParseError { offset: self.offset + by, ..self }
    }
}

pub(crate) enum Token<'t> {
    /// A number or a keyword that stands for a value.
    Scalar(Value<'static>),
    Str(Vec<u8>),
    Name(Cow<'t, [u8]>),
    Operator(BinaryOp),
    /// Any other single byte.
    Symbol(u8),
    End,
}

pub(crate) struct Lexer<'t> {
    text: &'t [u8],
    syntax: Syntax,
    /// Where the last token starts.
    pub(crate) start: usize,
    /// Where the last token ends.
    pub(crate) end: usize,
}

impl<'t> Lexer<'t> {
    pub(crate) fn new(text: &'t [u8], syntax: Syntax) -> Lexer<'t> {
        Lexer { text, syntax, start: 0, end: 0 }
    }

    pub(crate) fn next(&mut self) -> Result<Token<'t>, ParseError> {
        use BinaryOp::*;
        self.start = self.skip_blanks(self.end)?;
        let rest = &self.text[self.start..];
        let (token, len) = match rest {
            [] => (Token::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return self.number().map(Token::Scalar),
            [b'"', ..] => return self.string().map(Token::Str),
            [b'\'', ..] => return self.quoted_name(),
            [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] => {
                let word = &rest[..rest.iter().take_while(|&&byte| is_name_byte(byte)).count()];
                (keyword(word).unwrap_or(Token::Name(word.into())), word.len())
            }
            [b'?', ..] => match self.skip_blanks(self.start + 1)? {
                at if self.text.get(at) == Some(&b':') => (Token::Operator(Elvis), at + 1 - self.start),
                _ => (Token::Symbol(b'?'), 1),
            },
            [first, ..] => match operator(rest) {
                Some(op) => (Token::Operator(op), op.symbol().len()),
                None => (Token::Symbol(*first), 1),
            },
        };
        self.end = self.start + len;
        Ok(token)
    }

    /// The text of the last token.
    pub(crate) fn spelling(&self) -> &'t [u8] {
        &self.text[self.start..self.end]
    }

    /// Whether the last token is a `-` directly followed by a number.
    pub(crate) fn at_negative_number(&self) -> bool {
        matches!(self.text[self.start..], [b'-', b'0'..=b'9', ..] | [b'-', b'.', b'0'..=b'9', ..])
    }

    /// Reads a number from where the last token starts.
    pub(crate) fn number(&mut self) -> Result<Value<'static>, ParseError> {
        let Some((value, len)) = scan_number(&self.text[self.start..]) else {
            let message = "malformed number: no leading zeros, and a digit after `.` and `e`";
            return Err(ParseError::new(self.start, message));
        };
        self.end = self.start + len;
        Ok(value)
    }

    fn string(&mut self) -> Result<Vec<u8>, ParseError> {
        let mut text = Vec::new();
        let mut at = self.start;
        loop {
            let len = unquote(&self.text[at..], self.syntax, &mut text);
            self.end = at + len.map_err(|message| ParseError::new(at, message))?;
            at = self.text.len() - self.text[self.end..].trim_ascii_start().len();
            if self.syntax == Syntax::Old || self.text.get(at) != Some(&b'"') {
                return Ok(text);
            }
        }
    }

    fn quoted_name(&mut self) -> Result<Token<'t>, ParseError> {
        let mut name = Vec::new();
        let len = unquote(&self.text[self.start..], self.syntax, &mut name);
        self.end = self.start + len.map_err(|message| ParseError::new(self.start, message))?;
        Ok(Token::Name(name.into()))
    }

    fn skip_blanks(&self, mut at: usize) -> Result<usize, ParseError> {
        loop {
            at += match &self.text[at..] {
                [byte, ..] if is_space(*byte) => 1,
                rest @ [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                    Some(len) => len + 4,
                    None => return Err(ParseError::new(at, "this comment has no closing `*/`")),
                },
                _ => return Ok(at),
            };
        }
    }
}

/// Decodes the commonest literals inline: short numbers, short strings with no escapes, and booleans.
#[inline(always)]
pub(crate) fn short_literal(text: &[u8], syntax: Syntax) -> Option<Value<'_>> {
    match text {
        [b'0'..=b'9', ..] => short_number(text),
        [b'"', inner @ .., b'"'] if inner.len() < 16 => {
            let is_plain = |&byte: &u8| byte != b'"' && (byte != b'\\' || syntax == Syntax::Old);
            inner.iter().all(is_plain).then_some(Value::Str(inner))
        }
        b"true" => Some(Value::Bool(true)),
        b"false" => Some(Value::Bool(false)),
        _ => None,
    }
}

/// C's `isspace`, which unlike Rust's includes the vertical tab.
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[inline]
pub(crate) fn keyword(word: &[u8]) -> Option<Token<'static>> {
    let is = |keyword: &[u8]| word.eq_ignore_ascii_case(keyword);
    Some(match word.len() {
        2 if is(b"is") => Token::Operator(BinaryOp::Is),
        4 if is(b"true") => Token::Scalar(Value::Bool(true)),
        4 if is(b"isnt") => Token::Operator(BinaryOp::Isnt),
        5 if is(b"false") => Token::Scalar(Value::Bool(false)),
        5 if is(b"error") => Token::Scalar(Value::Error),
        9 if is(b"undefined") => Token::Scalar(Value::Undefined),
        _ => return None,
    })
}

fn operator(text: &[u8]) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match text {
        [b'|', b'|', ..] => Or,
        [b'|', ..] => BitOr,
        [b'&', b'&', ..] => And,
        [b'&', ..] => BitAnd,
        [b'^', ..] => BitXor,
        [b'=', b'=', ..] => Eq,
        [b'!', b'=', ..] => Ne,
        [b'=', b'?', b'=', ..] => Is,
        [b'=', b'!', b'=', ..] => Isnt,
        [b'<', b'<', ..] => ShiftLeft,
        [b'<', b'=', ..] => Le,
        [b'<', ..] => Lt,
        [b'>', b'>', b'>', ..] => ShiftRightUnsigned,
        [b'>', b'>', ..] => ShiftRight,
        [b'>', b'=', ..] => Ge,
        [b'>', ..] => Gt,
        [b'+', ..] => Add,
        [b'-', ..] => Sub,
        [b'*', ..] => Mul,
        [b'/', ..] => Div,
        [b'%', ..] => Rem,
        _ => return None,
    })
}

/// Appends the content of the quoted text that starts `text`, and returns its length with the quotes.
pub(crate) fn unquote(text: &[u8], syntax: Syntax, out: &mut Vec<u8>) -> Result<usize, &'static str> {
    const UNCLOSED: &str = "this quote is never closed";
    let (&quote, mut rest) = text.split_first().ok_or(UNCLOSED)?;
    loop {
        let (plain, special) = rest.split_at(memchr::memchr2(quote, b'\\', rest).ok_or(UNCLOSED)?);
        out.extend_from_slice(plain);
        let (byte, len) = match (special, syntax) {
            ([b'\\', escape @ ..], Syntax::New) => match new_escape(escape).ok_or(UNCLOSED)? {
                (0, _) => return Err("a string cannot hold `\\0`"),
                (byte, len) => (byte, len + 1),
            },
            ([b'\\', next, after @ ..], Syntax::Old) if *next == quote && !ends_line(after) => (quote, 2),
            ([b'\\', ..], Syntax::Old) => (b'\\', 1),
            _ => return Ok(text.len() - special.len() + 1),
        };
        out.push(byte);
        rest = &special[len..];
    }
}

fn ends_line(text: &[u8]) -> bool {
    matches!(text.iter().find(|byte| !matches!(byte, b' ' | b'\t')), None | Some(b'\n' | b'\r'))
}

/// Decodes the escape that follows a backslash. Returns its byte and its length.
fn new_escape(text: &[u8]) -> Option<(u8, usize)> {
    let byte = match *text.first()? {
        b'a' => 0x07,
        b'b' => 0x08,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 0x0b,
        first @ b'0'..=b'7' => {
            let digits = text.iter().take(if first <= b'3' { 3 } else { 2 });
            let digits = digits.take_while(|digit| matches!(digit, b'0'..=b'7'));
            return Some(digits.fold((0, 0), |(byte, len), digit| (byte * 8 + (digit - b'0'), len + 1)));
        }
        other => other,
    };
    Some((byte, 1))
}
