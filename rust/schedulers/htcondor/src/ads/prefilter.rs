//! Passes over the ads of a history file that a condition on one or two attributes rules out, at a fifth
//! of the cost of indexing them. It goes by the ad's own lines, because a banner can be wrong.

use std::ops::Range;

use base::simd::{Kernel, Simd, dispatch, push_bits, push_masks, window};
use classad::{Name, Syntax};
use format::Visitor;
use record::Predicate;

use super::line::is_banner;

const MAX_NAMES: usize = 2;

pub struct Prefilter<'p> {
    predicate: &'p Predicate,
    names: &'p [Name],
}

impl<'p> Prefilter<'p> {
    pub fn new(predicate: &'p Predicate) -> Option<Self> {
        let names = predicate.prefilter_fields();
        (1..=MAX_NAMES).contains(&names.len()).then_some(Prefilter { predicate, names })
    }

    /// The runs of records in `text` that must be read.
    pub fn survivors(&self, text: &[u8], visitor: &dyn Visitor) -> Vec<Range<usize>> {
        let initial =
            |name: Option<&Name>| name.and_then(|name| name.lower().first()).map_or(0, |byte| byte | 32);
        let initials = [initial(self.names.first()), initial(self.names.last())];
        let (mut runs, mut run_start, mut record_start) = (Vec::new(), 0, 0);
        let (mut found, mut doubtful) = ([None; MAX_NAMES], false);
        for start in dispatch(Candidates { text, initials }) {
            let rest = &text[start as usize..];
            let line = || memchr::memchr(b'\n', rest).map(|len| &rest[..len]);
            if is_banner(rest) {
                let Some(banner) = line() else { break };
                let end = start as usize + banner.len() + 1;
                if !doubtful && self.rules_out(&found, visitor) {
                    runs.extend(Some(run_start..record_start).filter(|run| !run.is_empty()));
                    run_start = end;
                }
                (record_start, found, doubtful) = (end, [None; MAX_NAMES], false);
            }
            doubtful |= rest.first().is_some_and(|&first| first < b'*');
            for (name, value) in self.names.iter().zip(&mut found) {
                let len = name.as_bytes().len();
                if rest.get(len).is_some_and(|&after| after <= b' ' || after == b'=')
                    && name.matches(&rest[..len])
                {
                    let text = line().and_then(|line| line[len..].strip_prefix(b" = "));
                    let is_wrapped = line().is_some_and(|line| !starts_anew(&rest[line.len() + 1..]));
                    doubtful |= value.is_some() || text.is_none() || is_wrapped;
                    *value = text.map(<[u8]>::trim_ascii);
                }
            }
        }
        runs.push(run_start..text.len());
        runs
    }

    fn rules_out(&self, found: &[Option<&[u8]>; MAX_NAMES], visitor: &dyn Visitor) -> bool {
        let arena = visitor.arena();
        let known: [_; MAX_NAMES] = std::array::from_fn(|at| {
            let name = &self.names[at.min(self.names.len() - 1)];
            (name, found[at].and_then(|text| arena.literal(text, Syntax::Old)))
        });
        // An ad that lacks one of the lines may be damaged, and is then read.
        let is_ruled_out = known[..self.names.len()].iter().all(|(_, value)| value.is_some())
            && !self.predicate.may_match(&known, arena);
        is_ruled_out.then(|| visitor.prefiltered(&known)).is_some()
    }
}

/// Whether the line at the start of `text` cannot continue the value before it.
fn starts_anew(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_uppercase) || is_banner(text)
}

/// The starts of the lines that may be a banner, have one of the names, or be indented or blank.
struct Candidates<'a> {
    text: &'a [u8],
    initials: [u8; MAX_NAMES],
}

impl Kernel for Candidates<'_> {
    type Output = Vec<u32>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<u32> {
        let (mut starts, mut after_newline) = (Vec::with_capacity(self.text.len() / 64), 1);
        let (blocks, _) = self.text.as_chunks::<64>();
        push_masks::<1>(
            blocks,
            0,
            &mut starts,
            #[inline(always)]
            |block| self.mask(simd, block, &mut after_newline),
        );
        let rest = blocks.len() * 64;
        push_bits::<2>(
            self.mask(simd, &window(self.text, rest), &mut after_newline),
            rest as u32,
            &mut starts,
        );
        starts
    }
}

impl Candidates<'_> {
    #[inline(always)]
    fn mask<S: Simd>(&self, simd: S, block: &[u8; 64], after_newline: &mut u64) -> u64 {
        let mut marked = *block;
        for byte in &mut marked {
            let is_initial = (*byte | 32 == self.initials[0]) | (*byte | 32 == self.initials[1]);
            *byte = if is_initial | (*byte <= b'*') { u8::MAX } else { 0 };
        }
        let newlines = simd.equal(block, b'\n');
        (newlines << 1 | std::mem::replace(after_newline, newlines >> 63)) & simd.equal(&marked, u8::MAX)
    }
}
