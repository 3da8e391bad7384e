//! Typed text to a syntax tree: the ClassAd language, and dates without quotes.

use base::{Error, Result};
use classad::{Expr, Syntax, UnaryOp};

use super::scope::Scope;
use super::tokens::{Kind, Token, tokens};
use super::translate::{self, translated};
use crate::plan::syntax_error;

/// A bare date is parsed as `+"2026-10-15"`, which means nothing else in the language.
pub fn bare_date(expr: &Expr) -> Option<&[u8]> {
    let Expr::Unary(UnaryOp::Plus, text) = expr.without_parens() else { return None };
    text.as_literal()?.as_str()
}

pub fn parse(text: &[u8], scope: &Scope) -> Result<Expr> {
    let tokens = tokens(text, true);
    let translation = || translated(text, scope).filter(|text| parse_with_dates(text.as_bytes()).is_ok());
    match parse_with_dates(text) {
        Err(error) => {
            let advice = translation().map(|meant| format!("did you mean: {meant}"));
            let advice = advice.or_else(|| translate::advice(&tokens).map(str::to_owned));
            Err(Error::Query(advice.map_or_else(|| error.to_string(), |advice| format!("{error}\n{advice}"))))
        }
        Ok(expr) => match misleading(&tokens).and_then(|why| Some((why, translation()?))) {
            Some((why, meant)) => Err(Error::Query(format!("{why}\ndid you mean: {meant}"))),
            None => Ok(expr),
        },
    }
}

fn parse_with_dates(text: &[u8]) -> Result<Expr> {
    const ADDED: usize = "+\"\"".len();
    let dates: Vec<_> = tokens(text, true).into_iter().filter(|token| token.kind == Kind::Date).collect();
    let (mut marked, mut done) = (Vec::new(), 0);
    for date in &dates {
        marked.extend([&text[done..date.span.start], b"+\"", date.text, b"\""].concat());
        done = date.span.end;
    }
    marked.extend_from_slice(&text[done..]);
    classad::parse(&marked, Syntax::Old).map_err(|mut error| {
        for date in &dates {
            if error.offset > date.span.start {
                error.offset = error.offset.saturating_sub(ADDED).max(date.span.start);
            }
        }
        syntax_error(text, &error)
    })
}

/// Why text that parses does not mean what it does in other languages.
fn misleading(tokens: &[Token<'_>]) -> Option<&'static str> {
    tokens.iter().enumerate().find_map(|(at, token)| match (token.kind, token.text) {
        (Kind::Symbol, b"//") if at > 0 => Some("// starts a comment; for a comment here, write /* ... */"),
        (Kind::Symbol, b"^") => Some("^ is not a power"),
        (Kind::Date, date) if date.contains(&b'/') => {
            Some("a date is written with hyphens; to divide, put spaces around /")
        }
        (Kind::SingleQuoted, _) if translate::stands_for_text(tokens, at) => {
            Some("single quotes make a name, not text; a field with an odd name is MY.'odd name' here")
        }
        _ => None,
    })
}
