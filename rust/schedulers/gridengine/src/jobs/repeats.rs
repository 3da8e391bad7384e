//! Knows the rows that an earlier file had, as `reporting` has those of `accounting`. Within one file, equal
//! rows are real retries.

use super::update::Update;

#[derive(Default)]
pub struct Repeats {
    path: String,
    current: File,
    earlier: Vec<File>,
    /// The span of the earlier files. Rotated files hardly overlap, so few rows are ever looked up.
    earlier_span: Span,
}

#[derive(Default)]
struct File {
    span: Span,
    fingerprints: Vec<u64>,
    is_sorted: bool,
    /// Those of the rows that have no time.
    timeless: hashbrown::HashSet<u64>,
}

#[derive(Clone, Copy)]
struct Span(f64, f64);

impl Default for Span {
    fn default() -> Span {
        Span(f64::INFINITY, f64::NEG_INFINITY)
    }
}

impl Span {
    #[inline]
    fn with(self, other: Span) -> Span {
        Span(if other.0 < self.0 { other.0 } else { self.0 }, if other.1 > self.1 { other.1 } else { self.1 })
    }

    #[inline]
    fn contains(self, time: f64) -> bool {
        self.0 <= time && time <= self.1
    }
}

impl Repeats {
    pub fn enter(&mut self, path: &str) {
        if self.path != path {
            path.clone_into(&mut self.path);
            self.earlier_span = self.earlier_span.with(self.current.span);
            self.earlier.push(std::mem::take(&mut self.current));
        }
    }

    #[inline]
    pub fn is_repeat(&mut self, &Update { time, fingerprint, .. }: &Update<'_>) -> bool {
        if time == 0.0 {
            self.current.timeless.insert(fingerprint);
            return self.earlier.iter().any(|file| file.timeless.contains(&fingerprint));
        }
        if self.earlier_span.contains(time)
            && self.earlier.iter_mut().rev().any(|file| file.span.contains(time) && file.has(fingerprint))
        {
            return true;
        }
        self.current.span = self.current.span.with(Span(time, time));
        self.current.fingerprints.push(fingerprint);
        false
    }
}

impl File {
    fn has(&mut self, fingerprint: u64) -> bool {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.fingerprints.sort_unstable();
        }
        self.fingerprints.binary_search(&fingerprint).is_ok()
    }
}
