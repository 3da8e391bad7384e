//! What has been read, in the form that is stored. `docs/checkpoints.md` describes it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::Watched;
use crate::input::fingerprint::{Fingerprint, Head};

const FORMAT: &str = "fastlog-ledger";
const VERSION: u32 = 1;

/// Marks are found by the fingerprint of one of these lengths.
const OPENINGS: [u64; 5] = [0, 64, 256, 1024, 4096];

/// Only this many files, the last written, keep their trail.
pub const TRAILS_KEPT: usize = 64;
/// A file that is gone may come back. It is forgotten once this many have gone after it, and a week has passed.
pub const GONE_KEPT: usize = 1000;
pub const GONE_SECONDS: i64 = 7 * 24 * 3600;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub(super) files: Vec<Mark>,
    /// See [`Watched`].
    #[serde(default)]
    pub(super) watched: BTreeMap<String, u64>,
}

/// How far one file has been read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Where it was last seen. This only tells when to forget it, and that a file was replaced.
    pub path: String,
    pub opening: Fingerprint,
    /// The decoded text that has been read.
    pub read: Fingerprint,
    /// The file as stored, if it is compressed and has no more: it need not be decoded again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored: Option<Fingerprint>,
    /// Shorter prefixes, by which a copy that was taken earlier or a file that was cut back is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trail: Vec<Fingerprint>,
    pub modified: i64,
    /// When the text was first found to be in none of the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gone: Option<i64>,
}

impl Mark {
    pub fn new(path: &str, head: &Head, read: Fingerprint, trail: Vec<Fingerprint>, modified: i64) -> Mark {
        let shortest = trail.iter().fold(read.len, |shortest, prefix| shortest.min(prefix.len));
        let opening = openings(head).take_while(|opening| opening.len <= shortest).last().unwrap_or_default();
        Mark { path: path.into(), opening, read, stored: None, trail, modified, gone: None }
    }
}

pub fn openings(head: &Head) -> impl Iterator<Item = Fingerprint> {
    OPENINGS.into_iter().filter_map(|len| head.within(len))
}

/// A file of the input.
pub struct Sighting<'a> {
    pub path: &'a str,
    /// The old mark whose text it has.
    pub known: Option<usize>,
    /// `None` if nothing more of it has been delivered.
    pub mark: Option<Mark>,
}

#[derive(Serialize, Deserialize)]
struct Stored<L> {
    format: String,
    version: u32,
    #[serde(flatten)]
    ledger: L,
}

impl Ledger {
    pub fn to_json(&self) -> String {
        let stored = Stored { format: FORMAT.into(), version: VERSION, ledger: self };
        serde_json::to_string(&stored).expect("a ledger is plain data")
    }

    /// The error says what is wrong with the text.
    pub fn from_json(text: &[u8]) -> Result<Ledger, String> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u32,
        }
        match serde_json::from_slice(text) {
            Ok(Label { format, version: VERSION }) if format == FORMAT => serde_json::from_slice(text)
                .map_err(|error| format!("the record of what was read is damaged: {error}")),
            Ok(Label { format, version }) if format == FORMAT => {
                Err(format!("written in format version {version}; this fastlog reads version {VERSION}"))
            }
            _ => Err("not fastlog's record of what was read, or a damaged one".into()),
        }
    }

    /// The ledger that follows this one.
    pub(super) fn after(&self, sightings: Vec<Sighting<'_>>, watched: &Watched, now: i64) -> Ledger {
        let paths: HashSet<&str> = sightings.iter().map(|sighting| sighting.path).collect();
        let (mut present, mut superseded) = (HashSet::new(), HashSet::new());
        for sighting in &sightings {
            let Some(known) = sighting.known else { continue };
            let old = &self.files[known];
            present.insert(known);
            // The original of a copy may be the input of another run.
            let replaces = |new: &Mark| new.read == old.read || paths.contains(&*old.path) || !exists(old);
            if sighting.mark.as_ref().is_some_and(replaces) {
                superseded.insert(known);
            }
        }
        // A file that has not been reached still needs its old mark.
        for sighting in sightings.iter().filter(|sighting| sighting.mark.is_none()) {
            sighting.known.map(|known| superseded.remove(&known));
        }
        let mut files: Vec<Mark> = sightings.into_iter().filter_map(|sighting| sighting.mark).collect();
        let recorded: HashSet<_> = files.iter().map(|mark| mark.read).collect();
        let mut gone = Vec::new();
        for (index, old) in self.files.iter().enumerate() {
            if superseded.contains(&index) || recorded.contains(&old.read) {
                continue;
            }
            if present.contains(&index) || (old.gone.is_none() && !paths.contains(&*old.path) && exists(old))
            {
                files.push(old.clone());
            } else {
                gone.push(Mark { gone: old.gone.or(Some(now)), ..old.clone() });
            }
        }
        gone.sort_by_key(|mark| Reverse(mark.gone));
        let is_kept =
            |(rank, mark): &(usize, Mark)| *rank < GONE_KEPT || mark.gone > Some(now - GONE_SECONDS);
        files.extend(gone.into_iter().enumerate().filter(is_kept).map(|(_, mark)| mark));

        let mut with_trails: Vec<_> = files.iter_mut().filter(|mark| !mark.trail.is_empty()).collect();
        with_trails.sort_by_key(|mark| Reverse(mark.modified));
        with_trails.into_iter().skip(TRAILS_KEPT).for_each(|mark| mark.trail = Vec::new());

        let watched = watched.merged_with(&self.watched, &files);
        Ledger { files, watched }
    }
}

fn exists(mark: &Mark) -> bool {
    Path::new(&mark.path).is_file()
}

/// Finds the fingerprints that a text could begin with, without trying them all.
pub struct Index<T> {
    lengths: HashMap<Fingerprint, HashSet<u64>>,
    values: HashMap<Fingerprint, T>,
}

impl<T: Copy> Index<T> {
    pub fn new() -> Self {
        Index { lengths: HashMap::new(), values: HashMap::new() }
    }

    /// The first value that a prefix is given stays.
    pub fn insert(&mut self, opening: Fingerprint, prefix: Fingerprint, value: T) {
        self.lengths.entry(opening).or_default().insert(prefix.len);
        self.values.entry(prefix).or_insert(value);
    }

    pub fn get(&self, prefix: Fingerprint) -> Option<T> {
        self.values.get(&prefix).copied()
    }

    /// The lengths to try on a text with these openings, from the shortest.
    pub fn lengths(&self, openings: impl Iterator<Item = Fingerprint>) -> Vec<u64> {
        let mut lengths: Vec<_> =
            openings.filter_map(|opening| self.lengths.get(&opening)).flatten().copied().collect();
        lengths.sort_unstable();
        lengths.dedup();
        lengths
    }
}
