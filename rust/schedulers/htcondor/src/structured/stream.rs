//! Finds the ads in a file, and the next whole ad after damage.

use std::ops::Range;

use format::comment::is_comment;
use format::{Chunk, Edge, Format, Kind, Visitor};
use memchr::memmem;
use record::{Batch, Selection};

use super::ad::Ads;
use super::{Fault, Member, Notation};
use crate::ads::{ADS, is_anonymous};

/// After this many false starts, the search for an ad no longer goes back into text that failed.
const RETRIES: usize = 16;

pub struct AdStream {
    pub(super) notation: &'static dyn Notation,
    /// A newline, the indentation and the opener, if the layout sets whole ads apart from nested ones.
    pub(super) edge: Option<memmem::Finder<'static>>,
    /// The length of a prompt or title at the top of the file.
    pub(super) title: usize,
    /// What stands in place of a title is the end of an ad.
    pub(super) starts_inside_ad: bool,
    /// The name with which ads start, if they were dumped without any that [`is_whole_ad`] knows.
    pub(super) first_name: Option<Box<[u8]>>,
    pub(super) holds_events: bool,
}

enum Parsed<'p, 't> {
    Ad(Range<usize>, &'p [Member<'t>]),
    Damaged(usize, Fault),
    /// The text ends inside an ad.
    Cut(usize),
}

/// What follows an ad, or damage.
enum Next {
    Ad(Range<usize>),
    /// An ad starts here, and the text ends inside it.
    Cut(usize),
    Nothing,
}

impl Next {
    fn start(&self) -> Option<usize> {
        match *self {
            Next::Ad(Range { start, .. }) | Next::Cut(start) => Some(start),
            Next::Nothing => None,
        }
    }
}

/// What ends the text that is being scanned.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Boundary,
    File,
    /// Nothing: more is to be read.
    Buffer,
}

pub(super) fn has_any(members: &[Member<'_>], names: &[&str]) -> bool {
    members.iter().any(|(name, _)| names.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes())))
}

/// Whether the ad describes a job, a daemon or an event. Nested ads and other programs' output do not.
pub(super) fn is_whole_ad(members: &[Member<'_>]) -> bool {
    has_any(members, &["MyType", "ClusterId", "GlobalJobId", "EventTypeNumber"])
}

impl AdStream {
    pub fn holds_events(&self) -> bool {
        self.holds_events
    }

    /// Reports damage to the visitor, and passes each batch of ads to `each`.
    pub fn read_ads(
        &self,
        chunk: &Chunk<'_>,
        visitor: &mut dyn Visitor,
        mut each: impl FnMut(&mut dyn Visitor, &Ads<'_>),
    ) {
        let text = chunk.text;
        let mut start = self.after_title(text, chunk.offset);
        if self.starts_inside_ad && chunk.offset == 0 && !text.is_empty() {
            visitor.damaged(0, Fault::Cut.why());
        }
        let (mut members, mut ads) = (Vec::with_capacity(256), Ads::new(self.notation));
        while start < text.len() {
            let edge = self.edge.as_ref().and_then(|edge| edge.find(&text[start..]));
            let end = edge.map_or(text.len(), |newline| start + newline + 1);
            let ending = if chunk.last && end == text.len() { End::File } else { End::Boundary };
            self.scan(&text[..end], start, ending, &mut members, &mut |parsed| {
                if ads.is_full() || !matches!(parsed, Parsed::Ad(..)) {
                    each(visitor, &ads);
                    ads.clear();
                }
                match parsed {
                    Parsed::Ad(span, members) => ads.push(span, members),
                    Parsed::Damaged(at, fault) => visitor.damaged(at, fault.why()),
                    Parsed::Cut(at) => visitor.unfinished(at),
                }
            });
            start = end;
        }
        each(visitor, &ads);
    }

    /// Where to begin in a text that is `offset` bytes into the file.
    fn after_title(&self, text: &[u8], offset: u64) -> usize {
        (self.title as u64).saturating_sub(offset).min(text.len() as u64) as usize
    }

    fn scan<'t>(
        &self,
        text: &'t [u8],
        mut at: usize,
        end: End,
        members: &mut Vec<Member<'t>>,
        found: &mut dyn FnMut(Parsed<'_, 't>),
    ) {
        let opener = self.notation.opener();
        loop {
            let gap = at;
            at = self.notation.skip_separators(text, gap);
            let rest = &text[at..];
            members.clear();
            let outcome = match rest {
                [] => return,
                _ if rest.starts_with(opener) => self.notation.split(rest, members),
                _ if opener.starts_with(rest) => Err(Fault::Cut),
                _ => Err(Fault::Malformed(0)),
            };
            let next = match outcome {
                Ok(length) => Next::Ad(at..at + length),
                Err(Fault::Cut) if end == End::Buffer => return,
                // An ad that was torn off inside a list takes all the later ones for its elements.
                Err(Fault::Cut) if end == End::File => match self.recover(text, at + 1, false, members) {
                    ad @ Next::Ad(_) => {
                        found(Parsed::Damaged(at, Fault::Cut));
                        ad
                    }
                    _ => Next::Cut(at),
                },
                Err(fault) => {
                    let next = self.recover(text, at + 1, end != End::Boundary, members);
                    if !self.has_only_comments(&text[gap..next.start().unwrap_or(text.len())]) {
                        found(Parsed::Damaged(at, fault));
                    }
                    next
                }
            };
            let span = match next {
                Next::Ad(span) => span,
                Next::Cut(at) => return found(Parsed::Cut(at)),
                Next::Nothing => return,
            };
            at = span.end;
            found(Parsed::Ad(span, members));
        }
    }

    /// Finds the next ad that is not nested in the damaged one. After a torn write it starts in mid-line.
    #[cold]
    fn recover<'t>(
        &self,
        text: &'t [u8],
        mut at: usize,
        may_grow: bool,
        members: &mut Vec<Member<'t>>,
    ) -> Next {
        let (opener, mut failures) = (memmem::Finder::new(self.notation.opener()), 0);
        while let Some(start) = opener.find(&text[at..]).map(|distance| at + distance) {
            members.clear();
            let outcome = self.notation.split(&text[start..], members);
            let first_name = members.first().map(|(name, _)| *name);
            let is_ad =
                is_whole_ad(members) || (first_name.is_some() && first_name == self.first_name.as_deref());
            failures += usize::from(outcome.is_err());
            let advance = match outcome {
                Ok(length) if is_ad => return Next::Ad(start..start + length),
                Ok(length) => length,
                Err(Fault::Cut) if may_grow => return if is_ad { Next::Cut(start) } else { Next::Nothing },
                Err(_) if failures <= RETRIES => 1,
                Err(Fault::Malformed(offset) | Fault::TooDeep(offset)) => offset.max(1),
                Err(Fault::Cut) => break,
            };
            at = text.len().min(start + advance);
        }
        Next::Nothing
    }

    /// Whether what stands between two ads is no more than prompts and titles, as between two outputs.
    fn has_only_comments(&self, gap: &[u8]) -> bool {
        gap.split(|&byte| byte == b'\n').all(|line| {
            let rest = &line[self.notation.skip_separators(line, 0)..];
            rest.is_empty() || (is_comment(rest.trim_ascii_end()) && !rest.contains(&0))
        })
    }
}

impl Format for AdStream {
    fn kind(&self) -> Kind {
        ADS
    }

    fn is_anonymous(&self, text: &[u8]) -> bool {
        is_anonymous(text)
    }

    fn is_of_a_log(&self, _: &[u8]) -> bool {
        false
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        line.starts_with(&self.edge.as_ref()?.needle()[1..]).then_some(Edge::Before)
    }

    fn last_boundary(&self, text: &[u8], offset: u64) -> Option<usize> {
        if let Some(edge) = &self.edge {
            return memmem::rfind(text, edge.needle()).map(|newline| newline + 1);
        }
        let mut boundary = None;
        self.scan(text, self.after_title(text, offset), End::Buffer, &mut Vec::new(), &mut |parsed| {
            if let Parsed::Ad(span, _) = parsed {
                boundary = Some(span.end);
            }
        });
        boundary
    }

    fn has_edges(&self) -> bool {
        self.edge.is_some()
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        self.read_ads(chunk, visitor, |visitor, ads| visitor.batch(ads, Selection::all(ads.len())));
    }
}
