//! PCRE2 patterns over bytes: matched in linear time when possible, and with bounded backtracking if not.

mod translate;

use std::borrow::Borrow;
use std::ops::Range;
use std::sync::OnceLock;

use fancy_regex::BytesMode;
use translate::{Ending, Translation, translate};

use crate::eval::Evaluator;
use crate::functions::Stop;
use crate::limits::BYTES_PER_STEP;

/// The memory of a small compiled pattern with its search caches.
pub(crate) const MIN_PATTERN_BYTES: usize = 16 << 10;

/// A search is retried with each of these backtracking limits in turn, so that the steps charged stay close
/// to those used.
const BACKTRACK_LIMITS: [usize; 4] = [1 << 8, 1 << 12, 1 << 16, 1 << 20];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    caseless: bool,
    multiline: bool,
    dot_all: bool,
    extended: bool,
}

impl Options {
    /// Reads the letters `i`, `m`, `s` and `x`, and ignores all others.
    pub(crate) fn parse(letters: impl IntoIterator<Item: Borrow<u8>>) -> Options {
        let mut options = Options::default();
        for letter in letters {
            options.set(*letter.borrow(), true);
        }
        options
    }

    /// Returns whether `letter` is an option.
    fn set(&mut self, letter: u8, on: bool) -> bool {
        match letter {
            b'i' => self.caseless = on,
            b'm' => self.multiline = on,
            b's' => self.dot_all = on,
            b'x' => self.extended = on,
            _ => return false,
        }
        true
    }

    pub(crate) fn bits(self) -> u8 {
        let flags = [self.caseless, self.multiline, self.dot_all, self.extended];
        flags.into_iter().fold(0, |bits, flag| bits << 1 | u8::from(flag))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    engine: Engine,
    /// `$` also matches before a final newline, which takes look-ahead. Only a subject that has one needs this.
    before_newline: Option<Box<Backtracker>>,
    size: usize,
    utf: bool,
}

#[derive(Clone, Debug)]
enum Engine {
    Linear(regex::bytes::Regex),
    Backtracking(Box<Backtracker>),
}

#[derive(Clone, Debug)]
struct Backtracker {
    source: String,
    utf: bool,
    /// Compiled on first use, for each of the [`BACKTRACK_LIMITS`].
    by_limit: [OnceLock<Option<fancy_regex::Regex>>; 4],
}

/// Where a match and its first nine groups lie.
#[derive(Default)]
pub(crate) struct Groups {
    ranges: [Range<usize>; 10],
    last_matched: usize,
}

impl Pattern {
    pub(crate) fn new(source: &[u8], options: Options) -> Option<Pattern> {
        let simple = translate(source, options, Ending::EndOfText)?;
        let before_newline = match simple.has_ending {
            true => Some(Backtracker::new(translate(source, options, Ending::OrFinalNewline)?)),
            false => None,
        };
        let (size, utf) = (simple.size, simple.utf);
        let engine = if simple.backtracks {
            let backtracker = Backtracker::new(simple);
            backtracker.with_limit(0)?;
            Engine::Backtracking(backtracker)
        } else {
            Engine::Linear(regex::bytes::RegexBuilder::new(&simple.source).unicode(utf).build().ok()?)
        };
        Some(Pattern { engine, before_newline, size, utf })
    }

    pub(crate) fn estimated_bytes(&self) -> usize {
        MIN_PATTERN_BYTES + self.size * 256
    }

    #[inline]
    pub(crate) fn is_match(&self, ev: &mut Evaluator<'_>, subject: &[u8]) -> Result<bool, Stop> {
        ev.spend(self.cost(subject))?;
        match (&self.before_newline, subject, &self.engine) {
            (Some(backtracker), [.., b'\n'], _) | (.., Engine::Backtracking(backtracker)) => {
                backtracker.search(ev, subject, |regex| regex.is_match(subject).ok())
            }
            (.., Engine::Linear(regex)) => Ok(regex.is_match(subject)),
        }
    }

    /// The first match that starts at `from` or later.
    pub(crate) fn find(
        &self,
        ev: &mut Evaluator<'_>,
        subject: &[u8],
        from: usize,
    ) -> Result<Option<Groups>, Stop> {
        ev.spend(if from == 0 { self.cost(subject) } else { 2 })?;
        match (&self.before_newline, subject, &self.engine) {
            (Some(backtracker), [.., b'\n'], _) | (.., Engine::Backtracking(backtracker)) => {
                let found =
                    backtracker.search(ev, subject, |regex| regex.captures_from_pos(subject, from).ok())?;
                Ok(found.map(|groups| groups.iter().map(|group| group.map(|group| group.range())).collect()))
            }
            (.., Engine::Linear(regex)) if regex.captures_len() == 1 => {
                Ok(regex.find_at(subject, from).map(|found| Groups::from_iter([Some(found.range())])))
            }
            (.., Engine::Linear(regex)) => {
                let found = regex.captures_at(subject, from);
                Ok(found.map(|groups| groups.iter().map(|group| group.map(|group| group.range())).collect()))
            }
        }
    }

    /// Where to search after an empty match at `at`.
    pub(crate) fn next_position(&self, subject: &[u8], at: usize) -> usize {
        let continuation = |byte: &&u8| self.utf && matches!(byte, 0x80..=0xbf);
        at + 1 + subject.iter().skip(at + 1).take_while(continuation).count()
    }

    /// The steps to charge. At worst, even a linear search takes the subject's length times the pattern's
    /// size.
    #[inline]
    fn cost(&self, subject: &[u8]) -> usize {
        1 + subject.len() * (1 + self.size / 8) / BYTES_PER_STEP
    }
}

impl Backtracker {
    fn new(translation: Translation) -> Box<Backtracker> {
        Box::new(Backtracker {
            source: translation.source,
            utf: translation.utf,
            by_limit: Default::default(),
        })
    }

    fn with_limit(&self, level: usize) -> Option<&fancy_regex::Regex> {
        let compile = || {
            fancy_regex::RegexBuilder::new(&self.source)
                .bytes_mode(if self.utf { BytesMode::UnicodeBytes } else { BytesMode::Ascii })
                .backtrack_limit(BACKTRACK_LIMITS[level])
                .build()
        };
        self.by_limit[level].get_or_init(|| compile().ok()).as_ref()
    }

    /// Runs `search` until it finishes within a limit. Passing the last is an `error`, as in PCRE2.
    #[inline(never)]
    fn search<T>(
        &self,
        ev: &mut Evaluator<'_>,
        subject: &[u8],
        search: impl Fn(&fancy_regex::Regex) -> Option<T>,
    ) -> Result<T, Stop> {
        for (level, limit) in BACKTRACK_LIMITS.into_iter().enumerate() {
            // A retry may read the subject again. Few do, so only part of that is charged.
            let reading = if level == 0 { 0 } else { subject.len() / 512 };
            ev.spend(limit + limit / 16 * reading)?;
            if let Some(result) = search(self.with_limit(level).ok_or(Stop::Error)?) {
                return Ok(result);
            }
        }
        Err(Stop::Error)
    }
}

impl Groups {
    pub(crate) fn whole(&self) -> Range<usize> {
        self.ranges[0].clone()
    }

    /// An unmatched group is empty if a later group matched, and `None` otherwise.
    pub(crate) fn get(&self, number: usize) -> Option<Range<usize>> {
        self.ranges.get(number).filter(|_| number <= self.last_matched).cloned()
    }
}

impl FromIterator<Option<Range<usize>>> for Groups {
    fn from_iter<I: IntoIterator<Item = Option<Range<usize>>>>(ranges: I) -> Groups {
        let mut groups = Groups::default();
        for (number, range) in ranges.into_iter().enumerate() {
            let Some(range) = range else { continue };
            groups.last_matched = number;
            if let Some(slot) = groups.ranges.get_mut(number) {
                *slot = range;
            }
        }
        groups
    }
}
