//! ClassAds in the notations that bracket each ad: JSON, XML and the new ClassAd syntax.
//!
//! A [`Notation`] splits one ad into names and undecoded values. [`AdStream`] finds the ads, whatever holds
//! them (arrays, lists, a root element or nothing), and recovers from damage.

mod ad;
mod detect;
mod json;
mod new_syntax;
mod stream;
#[cfg(test)]
mod tests;
mod xml;

use bumpalo::collections::Vec as BumpVec;
use classad::{Arena, Field};
use format::{Format, Hints};

pub use self::ad::Ads;
pub use self::stream::AdStream;

pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    AdStream::detect(head, hints).map(|stream| Box::new(stream) as Box<dyn Format>)
}

/// An attribute's name, and its value as written.
type Member<'t> = (&'t [u8], &'t [u8]);

/// Why an ad could not be split.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// The text ends first.
    Cut,
    /// The text stops making sense at this offset.
    Malformed(usize),
    /// A value passes [`classad::MAX_NESTING`] at this offset.
    TooDeep(usize),
}

impl Fault {
    fn why(self) -> &'static str {
        match self {
            Fault::TooDeep(_) => "a value is nested more than 1,000 levels deep",
            _ => "the ad is incomplete or malformed",
        }
    }
}

trait Notation: Send + Sync {
    /// The bytes with which an ad starts.
    fn opener(&self) -> &'static [u8];

    /// The length of the punctuation that starts `text`, if it may stand between ads.
    fn separator(&self, text: &[u8]) -> Option<usize>;

    /// Appends the members of the ad that starts `text`, and returns its length. After a fault, `members`
    /// holds the names that came before it.
    fn split<'t>(&self, text: &'t [u8], members: &mut Vec<Member<'t>>) -> Result<usize, Fault>;

    fn decode<'a>(&self, value: &'a [u8], arena: &'a Arena) -> Field<'a>;

    /// The offset of the first thing from `at` that is neither blank nor a separator.
    fn skip_separators(&self, text: &[u8], mut at: usize) -> usize {
        loop {
            at = text.len() - text[at..].trim_ascii_start().len();
            at += match &text[at..] {
                [0xef, 0xbb, 0xbf, ..] => 3,
                rest => match self.separator(rest) {
                    Some(length) => length,
                    None => return at,
                },
            };
        }
    }
}

/// The length of the comment that starts `text` and ends with `closer`. It is bounded so that a file of
/// unclosed comments takes linear time.
fn comment_length(text: &[u8], opener: &[u8], closer: &[u8]) -> Result<usize, Fault> {
    const LIMIT: usize = 16 << 10;
    match memchr::memmem::find(&text[opener.len()..text.len().min(LIMIT)], closer) {
        Some(length) => Ok(opener.len() + length + closer.len()),
        None if text.len() < LIMIT => Err(Fault::Cut),
        None => Err(Fault::Malformed(0)),
    }
}

/// Applies `unescape` to each run of UTF-8, which is all that libraries take. Other bytes stay as they are,
/// as they do in long form.
fn unescaped<'a>(
    text: &[u8],
    arena: &'a Arena,
    unescape: impl Fn(&str, &mut BumpVec<'a, u8>) -> Option<()>,
) -> Option<&'a [u8]> {
    let mut plain = BumpVec::with_capacity_in(text.len(), arena.bump());
    for run in text.utf8_chunks() {
        unescape(run.valid(), &mut plain)?;
        plain.extend_from_slice_copy(run.invalid());
    }
    Some(plain.into_bump_slice())
}

/// Appends a value that is inside a list or an ad, in new syntax. An expression that does not parse becomes
/// `error`, so that it cannot change the meaning of what surrounds it.
fn write_nested(field: Field<'_>, arena: &Arena, out: &mut Vec<u8>) {
    field.to_expr(arena).write(classad::Syntax::New, out);
}
