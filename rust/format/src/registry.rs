//! The formats that a query may meet, and how a file is told to be of one.

use std::sync::Arc;

use super::{Format, Hints, Kind};

/// Gives the reader for a file with this head, if it is of the format.
pub type Detector = fn(&[u8], &Hints) -> Option<Box<dyn Format>>;

#[derive(Clone, Copy, Debug)]
pub struct FormatInfo {
    pub kind: Kind,
    pub detect: Detector,
    /// Formats are tried from the lowest number up, so one whose detector accepts much should have a high one.
    pub order: u8,
    /// For a file that no format recognises: what keeps it from being this one, if it nearly is.
    pub near_miss: fn(&[u8]) -> Option<&'static str>,
}

#[derive(Clone, Debug, Default)]
pub struct Formats(Arc<[FormatInfo]>);

impl FromIterator<FormatInfo> for Formats {
    fn from_iter<I: IntoIterator<Item = FormatInfo>>(formats: I) -> Formats {
        let mut formats = Vec::from_iter(formats);
        formats.sort_by_key(|format| format.order);
        Formats(formats.into())
    }
}

impl Formats {
    /// Each kind once.
    pub fn kinds(&self) -> Vec<Kind> {
        let mut kinds: Vec<_> = self.0.iter().map(|format| format.kind).collect();
        kinds.sort_by_key(|kind| kind.name);
        kinds.dedup();
        kinds
    }

    pub fn kind_named(&self, name: &[u8]) -> Option<Kind> {
        self.0.iter().map(|format| format.kind).find(|kind| kind.name.as_bytes() == name)
    }

    /// Whether a field of this name holds times in any kind of record.
    pub fn is_time_field(&self, name: &[u8]) -> bool {
        self.0.iter().any(|format| format.kind.is_time_field(name))
    }

    /// What the rows of a table are taken for, when it does not say: the kind that may have any fields.
    pub fn kind_of_tables(&self) -> Kind {
        self.0.iter().map(|format| format.kind).find(|kind| kind.has_user_fields).unwrap_or_default()
    }

    /// Recognises a file from its head: about [`HEAD_BYTES`](super::HEAD_BYTES), which may end in mid-line.
    pub fn detect(&self, head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
        let first = |wanted: Option<Kind>, hints: &Hints| {
            let mut allowed =
                self.0.iter().filter(|format| wanted.is_none_or(|wanted| wanted == format.kind));
            allowed.find_map(|format| (format.detect)(head, hints))
        };
        if has_only_carriage_returns(head) {
            return None;
        }
        let unprompted = Hints { kind: None, ..*hints };
        // `--type` relaxes detection only for a file that was given by name and that no format recognises.
        let may_relax = || hints.kind.is_some() && !hints.unnamed && first(None, &unprompted).is_none();
        first(hints.kind, &unprompted).or_else(|| may_relax().then(|| first(hints.kind, hints))?)
    }

    /// Why a file is not recognised, if it shows a cause such as what an editor or a web page does.
    pub fn likely_cause(&self, head: &[u8]) -> Option<&'static str> {
        if head.contains(&0) {
            Some("it holds NUL bytes, so it is binary or UTF-16 without a byte-order mark")
        } else if has_only_carriage_returns(head) {
            Some("its lines end in CR alone, which `tr '\\r' '\\n'` mends")
        } else if memchr::memmem::find(head, "\u{a0}".as_bytes()).is_some() {
            Some("it holds no-break spaces, as if pasted from a page")
        } else {
            self.0.iter().find_map(|format| (format.near_miss)(head))
        }
    }

    /// "not A, B or C", or only the `wanted` one.
    pub fn unrecognised(&self, wanted: Option<Kind>) -> String {
        let kinds = wanted.map_or_else(|| self.kinds(), |kind| vec![kind]);
        format!("not {}", one_of(&kinds.iter().map(|kind| kind.description).collect::<Vec<_>>()))
    }
}

/// "a, b or c".
pub fn one_of(words: &[&str]) -> String {
    match words {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        _ => words.concat(),
    }
}

fn has_only_carriage_returns(head: &[u8]) -> bool {
    memchr::memchr(b'\n', head).is_none() && head.trim_ascii_end().contains(&b'\r')
}
