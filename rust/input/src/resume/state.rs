//! What has been read, in the form that is stored. `docs/checkpoints.md` describes it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::Watched;
use crate::Storage;
use crate::fingerprint::{Ends, Fingerprint, Head};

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
pub struct ReadState {
    /// The conditions of the query that a checkpoint belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) query: Option<String>,
    /// A file that has not changed shares its mark with the state before.
    pub(crate) files: Vec<Arc<Mark>>,
    /// See [`Watched`].
    #[serde(default)]
    pub(super) watched: BTreeMap<String, u64>,
    /// For a watched file, the rotations of it that were found by their content and not by their names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) rotated: BTreeMap<String, Vec<String>>,
}

/// How far one file has been read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Where it was last seen.
    pub path: Arc<str>,
    pub opening: Fingerprint,
    /// The decoded text that has been read.
    pub read: Fingerprint,
    /// The file as stored, if it is compressed and has no more: it need not be decoded again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored: Option<Fingerprint>,
    /// Shorter prefixes, by which a copy that was taken earlier or a file that was cut back is known.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub trail: Box<[Fingerprint]>,
    /// Absent if the text has no record, and in marks that the first release wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ends: Option<Ends>,
    /// Another job might write the very same text, so a file that has it need not be a copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub anonymous: bool,
    pub modified: i64,
    /// When the text was first found to be in none of the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gone: Option<i64>,
}

impl Mark {
    pub fn new(
        path: Arc<str>,
        head: &Head,
        read: Fingerprint,
        trail: Vec<Fingerprint>,
        modified: i64,
    ) -> Mark {
        let shortest = trail.iter().fold(read.len, |shortest, prefix| shortest.min(prefix.len));
        let opening = openings(head).take_while(|opening| opening.len <= shortest).last().unwrap_or_default();
        let (trail, (stored, ends, anonymous, gone)) = (trail.into(), Default::default());
        Mark { path, opening, read, stored, trail, ends, anonymous, modified, gone }
    }

    /// False for a text that is only a header, with which any number of other files begin.
    pub fn has_records(&self) -> bool {
        self.ends.is_some() || self.read.len > 512
    }

    /// Whether the file at `path` begins with the text that was read.
    pub fn begins(&self, path: &Path) -> bool {
        let check = || {
            let (stored, _) = Storage::open(path)?;
            let is_unchanged = self.stored.is_some() && Fingerprint::of(&stored)? == self.stored;
            io::Result::Ok(is_unchanged || Fingerprint::of_text(&stored, self.read.len)? == Some(self.read))
        };
        path.is_file() && check().unwrap_or(false)
    }

    pub fn exists(&self) -> bool {
        Path::new(&*self.path).is_file()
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
    pub mark: Option<Arc<Mark>>,
}

#[derive(Serialize)]
struct Stored<'a> {
    format: &'a str,
    version: u32,
    #[serde(flatten)]
    state: &'a ReadState,
}

impl ReadState {
    pub fn write_json(&self, output: impl Write) -> io::Result<()> {
        let mut output = BufWriter::with_capacity(64 << 10, output);
        serde_json::to_writer(&mut output, &Stored { format: FORMAT, version: VERSION, state: self })?;
        output.flush()
    }

    pub fn to_json(&self) -> Vec<u8> {
        let mut text = Vec::new();
        self.write_json(&mut text).expect("the state is plain data");
        text
    }

    /// The error says what is wrong with the text.
    pub fn read_json(mut text: impl Read + Seek) -> Result<ReadState, String> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u32,
        }
        match serde_json::from_reader(BufReader::new(&mut text)) {
            Ok(Label { format, version: VERSION }) if format == FORMAT => {
                text.rewind().map_err(|error| error.to_string())?;
                serde_json::from_reader(BufReader::new(text))
                    .map_err(|error| format!("the record of what was read is damaged: {error}"))
            }
            Ok(Label { format, version }) if format == FORMAT => {
                Err(format!("written in format version {version}; this fastlog reads version {VERSION}"))
            }
            _ => Err("not fastlog's record of what was read, or a damaged one".into()),
        }
    }

    /// The state that follows this one.
    pub(super) fn after(&self, sightings: Vec<Sighting<'_>>, watched: &Watched, now: i64) -> ReadState {
        let paths: HashSet<&str> = sightings.iter().map(|sighting| sighting.path).collect();
        let (mut present, mut superseded) = (vec![false; self.files.len()], vec![false; self.files.len()]);
        for sighting in &sightings {
            let Some(known) = sighting.known else { continue };
            let old = &self.files[known];
            present[known] = true;
            // The original of a copy may be the input of another run.
            let replaces = |new: &Mark| new.read == old.read || paths.contains(&*old.path) || !old.exists();
            superseded[known] |= sighting.mark.as_deref().is_some_and(replaces);
        }
        // A file that has not been reached still needs its old mark.
        for known in sightings.iter().filter(|sighting| sighting.mark.is_none()).filter_map(|s| s.known) {
            superseded[known] = false;
        }
        let mut files: Vec<_> = sightings.into_iter().filter_map(|sighting| sighting.mark).collect();
        let recorded: HashSet<_> =
            files.iter().filter(|mark| !mark.anonymous).map(|mark| &mark.read).collect();
        let (mut kept, mut gone) = (Vec::new(), Vec::new());
        for (index, old) in self.files.iter().enumerate() {
            if superseded[index] || recorded.contains(&old.read) {
                continue;
            }
            if present[index] || (old.gone.is_none() && !paths.contains(&*old.path) && old.exists()) {
                kept.push(old.clone());
            } else {
                gone.push(Arc::new(Mark { gone: old.gone.or(Some(now)), ..Mark::clone(old) }));
            }
        }
        drop(recorded);
        gone.sort_by_key(|mark| Reverse(mark.gone));
        let is_kept =
            |(rank, mark): &(usize, Arc<Mark>)| *rank < GONE_KEPT || mark.gone > Some(now - GONE_SECONDS);
        files.extend(kept);
        files.extend(gone.into_iter().enumerate().filter(is_kept).map(|(_, mark)| mark));

        let mut with_trails: Vec<_> = files.iter_mut().filter(|mark| !mark.trail.is_empty()).collect();
        with_trails.sort_by_key(|mark| Reverse(mark.modified));
        with_trails.into_iter().skip(TRAILS_KEPT).for_each(|mark| Arc::make_mut(mark).trail = Box::default());

        let (watched, rotated) = watched.merged_with(self, &files);
        ReadState { query: self.query.clone(), files, watched, rotated }
    }
}
