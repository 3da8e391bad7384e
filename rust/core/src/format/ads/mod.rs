//! ClassAds in long form: `Name = expression` lines, closed by a `***` banner (history) or a blank line
//! (dumps).

mod detect;
mod index;
mod line;
mod record;
mod repair;
mod screen;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use detect::detect;
use index::{Index, UNUSUAL};
use line::Line;
use record::LongAd;
use screen::Screen;

use super::{Chunk, Edge, Format, Kind, Visitor};

struct LongForm {
    /// Banners close the ads, so a blank line does not, and an ad without its banner is unfinished.
    has_banners: bool,
    screen: Option<Screen>,
}

impl Format for LongForm {
    fn kind(&self) -> Kind {
        Kind::Ads
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        let line = line::trim_start(line);
        (line::is_banner(line) || (line.is_empty() && !self.has_banners)).then_some(Edge::After)
    }

    fn edge_byte(&self) -> Option<u8> {
        self.has_banners.then_some(b'*')
    }

    fn may_skip_unless(&mut self, condition: &classad::Expr) {
        self.screen = Screen::new(condition).filter(|_| self.has_banners);
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let Some(screen) = &self.screen else { return self.read_from(0, chunk, visitor) };
        for run in screen.survivors(chunk.text, visitor.arena()) {
            self.read_from(run.start, &Chunk { text: &chunk.text[..run.end], ..*chunk }, visitor);
        }
    }
}

impl LongForm {
    fn read_from(&self, start: usize, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let mut index = Index::of(chunk.text, start);
        let (mut first, mut next, mut tidy) = (0, 0, true);
        while let Some(skipped) = memchr::memchr(UNUSUAL, &index.tags[next..]) {
            let number = next + skipped;
            next = number + 1;
            let text = &chunk.text[index.span(number)];
            if self.edge(text).is_some() {
                let banner = Some(line::trim_start(text)).filter(|text| !text.is_empty());
                self.close(chunk, &index, first..number, banner, tidy, visitor);
                (first, tidy) = (next, true);
            } else {
                tidy = tidy && index.admit(number, text, visitor.arena());
            }
        }
        let rest = first..index.tags.len();
        if !self.has_banners {
            self.close(chunk, &index, rest, None, tidy, visitor);
        } else if rest.map(|number| Line::of(&chunk.text[index.span(number)])).any(|line| !line.is_ignored())
        {
            visitor.unfinished(index.start(first));
        }
    }

    /// Passes on the ad made of `lines`, which are `tidy` if each is an attribute in its usual spacing.
    #[inline]
    fn close(
        &self,
        chunk: &Chunk<'_>,
        index: &Index,
        lines: Range<usize>,
        banner: Option<&[u8]>,
        tidy: bool,
        visitor: &mut dyn Visitor,
    ) {
        if lines.is_empty() {
            return;
        }
        let body = index.start(lines.start)..index.start(lines.end).min(chunk.text.len());
        let end = if banner.is_some() { index.start(lines.end + 1).min(chunk.text.len()) } else { body.end };
        let ad = LongAd::new(chunk.text, index, lines, banner);
        if chunk.offset == 0 && body.start == 0 && ad.lost_its_start() {
            visitor.damaged(0, "the file begins in the middle of an ad");
        } else if tidy && !ad.may_run_together() {
            visitor.record(body.start..end, &ad);
        } else {
            repair::read(chunk.text, body, end, banner, visitor);
        }
    }
}
