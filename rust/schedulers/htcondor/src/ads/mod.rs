//! ClassAds in long form: `Name = expression` lines, closed by a `***` banner (history) or a blank line
//! (dumps).

mod ad;
mod banner;
mod detect;
mod kind;
mod line;
mod line_table;
mod prefilter;
mod repair;
#[cfg(test)]
mod tests;

use std::ops::Range;

use ad::LongAd;
pub use detect::detect;
use format::tail::Tail;
use format::{Chunk, Edge, Format, Kind, Visitor};
pub use kind::{ADS, is_anonymous};
use line::Line;
use line_table::{Index, UNUSUAL};
use prefilter::Prefilter;
use record::{Batch, EachRecord, MAX_ROWS, Selection};

struct LongForm {
    /// Banners close the ads, so a blank line does not, and an ad without its banner is unfinished.
    has_banners: bool,
    /// The width of the terminal that broke the banners, if one did.
    wrapped_width: Option<usize>,
}

impl Format for LongForm {
    fn kind(&self) -> Kind {
        ADS
    }

    fn is_anonymous(&self, text: &[u8]) -> bool {
        is_anonymous(text)
    }

    /// A dump has no banners.
    fn is_of_a_log(&self, record: &[u8]) -> bool {
        let last_line = record.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        last_line.trim_ascii_start().starts_with(b"***")
    }

    fn doubtful_from(&self, tail: &Tail<'_>) -> Option<usize> {
        let has = |key: &[u8]| memchr::memmem::find(tail.open_line, key).is_some();
        let is_whole = match tail.open_line {
            // A first ad may be waiting for the banner that would show the file to be a history.
            [] => !tail.starts_file || tail.boundary > 0 || tail.writes_at_once,
            banner => banner.starts_with(b"***") && (has(b"CompletionDate") || has(b"CurrentTime")),
        };
        (!is_whole).then_some(tail.boundary)
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        let line = line::trim_start(line);
        (line::is_banner(line) || (line.is_empty() && !self.has_banners)).then_some(Edge::After)
    }

    fn edge_byte(&self) -> Option<u8> {
        self.has_banners.then_some(b'*')
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let prefilter = visitor.predicate().filter(|_| self.has_banners).and_then(Prefilter::new);
        let Some(prefilter) = prefilter else { return self.read_from(0, chunk, visitor) };
        for run in prefilter.survivors(chunk.text, visitor) {
            self.read_from(run.start, &Chunk { text: &chunk.text[..run.end], ..*chunk }, visitor);
        }
    }
}

impl LongForm {
    fn read_from(&self, start: usize, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let mut ads = Ads { text: chunk.text, index: Index::of(chunk.text, start), places: Vec::new() };
        let after_banner = |index: &Index, first: usize| {
            let rows = (first..index.tags.len()).map(|number| &chunk.text[index.span(number)]);
            first + self.wrapped_width.map_or(0, |width| banner::later_rows(rows, width))
        };
        let mut first = if chunk.offset == 0 && start == 0 { 0 } else { after_banner(&ads.index, 0) };
        let (mut next, mut tidy) = (first, true);
        while let Some(skipped) = memchr::memchr(UNUSUAL, &ads.index.tags[next..]) {
            let number = next + skipped;
            next = number + 1;
            let text = &chunk.text[ads.index.span(number)];
            if self.edge(text).is_some() {
                let banner = Some(line::trim_start(text)).filter(|text| !text.is_empty());
                ads.close(chunk, first..number, banner, tidy, visitor);
                next = after_banner(&ads.index, next);
                (first, tidy) = (next, true);
            } else {
                tidy = tidy && ads.index.admit(number, text, visitor.arena());
            }
        }
        let rest = first..ads.index.tags.len();
        if !self.has_banners {
            ads.close(chunk, rest.clone(), None, tidy, visitor);
        }
        ads.deliver(visitor);
        let mut lines = rest.map(|number| Line::of(&chunk.text[ads.index.span(number)]));
        if self.has_banners && lines.any(|line| !line.is_ignored()) {
            visitor.unfinished(ads.index.start(first));
        }
    }
}

/// The well-formed ads that have been found in a chunk and not yet delivered.
struct Ads<'t> {
    text: &'t [u8],
    index: Index,
    places: Vec<AdPlace<'t>>,
}

struct AdPlace<'t> {
    lines: Range<usize>,
    banner: Option<&'t [u8]>,
    span: Range<usize>,
}

impl<'t> Ads<'t> {
    /// Takes the ad made of `lines`, which are `tidy` if each is an attribute in its usual spacing.
    #[inline]
    fn close(
        &mut self,
        chunk: &Chunk<'_>,
        lines: Range<usize>,
        banner: Option<&'t [u8]>,
        tidy: bool,
        visitor: &mut dyn Visitor,
    ) {
        if lines.is_empty() {
            return;
        }
        let (text, index) = (self.text, &self.index);
        let body = index.start(lines.start)..index.start(lines.end).min(text.len());
        let end = if banner.is_some() { index.start(lines.end + 1).min(text.len()) } else { body.end };
        let ad = LongAd::new(text, index, lines.clone(), banner);
        if chunk.offset == 0 && body.start == 0 && ad.lost_its_start() {
            visitor.damaged(0, "the file begins in the middle of an ad");
        } else if tidy && !ad.may_run_together() {
            self.places.push(AdPlace { lines, banner, span: body.start..end });
            if self.places.len() == MAX_ROWS {
                self.deliver(visitor);
            }
        } else {
            self.deliver(visitor);
            repair::read(text, body, end, banner, visitor);
        }
    }

    fn deliver(&mut self, visitor: &mut dyn Visitor) {
        visitor.batch(self, Selection::all(self.len()));
        self.places.clear();
    }
}

impl Batch for Ads<'_> {
    fn len(&self) -> usize {
        self.places.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        for row in rows.iter() {
            let AdPlace { lines, banner, .. } = &self.places[row];
            each(row, &LongAd::new(self.text, &self.index, lines.clone(), *banner));
        }
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.places[row].span.clone()
    }
}
