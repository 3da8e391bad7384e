//! The index: summaries of each stretch of a large plain file, by which a later query skips those that cannot match.
//!
//! A stretch is the chunk of one morsel. A file has an index for each set of fields that queries search it by, made
//! as the first such query reads it, so that no query decodes a field for the index alone.
//!
//! A summary is used only where its text is proved unchanged: by the file's [`Stamp`], or else by the text's hash.
//! A stamp cannot tell an append from an edit and an append, so a file that has grown is read again, but not parsed.

mod cache;
mod indexer;
mod stamp;
mod summary;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use classad::{Arena, Name, Syntax, Value};
use engine::WorkerContext;
use format::{Chunk, HEAD_BYTES, Kind, Visitor};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use record::{Bounds, Predicate, Statistics};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use self::cache::CacheFile;
use self::indexer::Indexer;
use self::stamp::Stamp;
use self::summary::Summary;
use super::lock;
use super::recognised::Recognised;
use super::storage::Storage;

/// A smaller file is read in about the time that it takes to save an index.
const MIN_STRETCHES: u64 = 32;

/// Any change to the stored types, or to how a format reads a text, needs another.
const VERSION: (&str, u32) = (env!("CARGO_PKG_VERSION"), 2);

pub struct Index {
    file: CacheFile,
    /// The query's conditions that the summaries can decide.
    predicate: Predicate,
    fields: Vec<Name>,
    /// How many of the fields are needed. The rest stand in where those are undefined.
    needed: usize,
    stamp: Option<Stamp>,
    keeps_hashes: bool,
    stretches: Vec<Mutex<Option<Stretch>>>,
    unvisited: AtomicUsize,
    has_news: AtomicBool,
    is_saved: AtomicBool,
    /// A format looked at the rest of the file, so a stretch's own text does not decide its values.
    was_reread: Arc<AtomicBool>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    stamp: Option<Stamp>,
    /// The file has been seen to change. Hashes would slow the scan of one that never does.
    keeps_hashes: bool,
    stretches: Vec<Option<Stretch>>,
}

#[derive(Serialize, Deserialize)]
struct Stretch {
    summaries: Vec<Summary>,
    hash: Option<u64>,
    /// The file had this text when it had the index's stamp.
    is_current: bool,
}

impl Index {
    /// The index that suits the worker's query, if one can help. The head of the file is in the worker's buffer.
    pub fn open(file: &Recognised, stored: &Storage, worker: &WorkerContext<'_>) -> Option<Index> {
        let (predicate, kind) = (file.prefilter.as_ref().unwrap_or(worker.predicate), file.origin.kind);
        let count = stored.len.div_ceil(file.chunk_bytes as u64);
        if count < MIN_STRETCHES || predicate.is_empty() || file.format.rereads() {
            return None;
        }
        let (predicate, mut fields) = predicate.on_keys(&indexed_fields(kind));
        let needed = fields.len();
        let mut fallbacks = predicate.fields();
        fallbacks.retain(|field| !fields.contains(field));
        fields.append(&mut fallbacks);
        let folder = cache::folder().filter(|_| !predicate.is_empty())?;
        let (identity, stamp) = stamp::identity_and_stamp(&stored.metadata()?, stored.len)?;

        // All that decides the summaries, besides each stretch's text. The head decides the format's dialect.
        let head = worker.buffer.bytes();
        let head = XxHash3_64::oneshot(&head[..head.len().min(HEAD_BYTES)]);
        let names = [&fields[..], predicate.prefilter_fields()]
            .map(|names| Vec::from_iter(names.iter().map(Name::lower)));
        let key =
            (VERSION, identity, head, kind.name, file.chunk_bytes, names, offsets(&worker.context.zone));
        let cache_file = CacheFile::new(folder, &postcard::to_stdvec(&key).ok()?);

        let old = cache_file.read().and_then(|contents| postcard::from_bytes::<Stored>(&contents).ok());
        let has_changed = stamp.is_none() || old.as_ref().is_some_and(|old| old.stamp != stamp);
        let keeps_hashes = has_changed || old.as_ref().is_some_and(|old| old.keeps_hashes);
        let mut stretches = old.map(|old| old.stretches).unwrap_or_default();
        stretches.resize_with(count as usize, || None);
        stretches.iter_mut().flatten().for_each(|stretch| stretch.is_current &= !has_changed);
        Some(Index {
            file: cache_file,
            predicate,
            fields,
            needed,
            stamp,
            keeps_hashes,
            unvisited: stretches.len().into(),
            stretches: stretches.into_iter().map(Mutex::new).collect(),
            has_news: false.into(),
            is_saved: false.into(),
            was_reread: file.was_reread.clone(),
        })
    }

    /// Whether the stretch can be skipped unread.
    pub fn rules_out(&self, number: usize, arena: &Arena) -> bool {
        lock(&self.stretches[number]).as_ref().is_some_and(|stretch| {
            let known = Known { fields: &self.fields, summaries: &stretch.summaries };
            // A field that has not been seen may be in this stretch, and so may the name to suggest for it.
            stretch.is_current
                && self.predicate.has_seen_all_fields()
                && !self.predicate.may_match(&known, arena)
        })
    }

    /// Passes the records of a stretch to `query`, unless its text shows that they can be skipped after all.
    pub fn read(
        &self,
        number: usize,
        file: &Recognised,
        chunk: &Chunk<'_>,
        zone: &TimeZone,
        query: &mut dyn Visitor,
    ) {
        let mut slot = lock(&self.stretches[number]);
        if slot.as_ref().is_some_and(|stretch| stretch.is_current) {
            drop(slot);
            return file.format.read(chunk, query);
        }
        let hash = self.keeps_hashes.then(|| XxHash3_64::oneshot_with_seed(chunk.offset, chunk.text));
        *slot = slot.take().filter(|stretch| hash.is_some() && stretch.hash == hash);
        let is_known = slot.as_mut().map(|stretch| stretch.is_current = true).is_some();
        drop(slot);
        if !is_known {
            let mut indexer =
                Indexer::new(query, file.origin.kind, &self.fields, self.needed, Arena::new(zone.clone()));
            file.format.read(chunk, &mut indexer);
            let Some(summaries) = indexer.finish() else { return };
            *lock(&self.stretches[number]) = Some(Stretch { summaries, hash, is_current: true });
        } else if !self.rules_out(number, query.arena()) {
            file.format.read(chunk, query);
        }
        self.has_news.store(true, Ordering::Release);
    }

    /// Counts a stretch as read or skipped, and saves the index after the last.
    pub fn count_visit(&self) {
        if self.unvisited.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.save();
        }
    }

    /// Ends the index's use: a worker that is still reading finds no summaries.
    pub fn save(&self) {
        if !self.has_news.load(Ordering::Acquire) || self.is_saved.swap(true, Ordering::AcqRel) {
            return;
        }
        let stretches = self.stretches.iter().map(|stretch| lock(stretch).take()).collect();
        let stored = Stored { stamp: self.stamp, keeps_hashes: self.keeps_hashes, stretches };
        if let (Ok(contents), false) = (postcard::to_stdvec(&stored), self.was_reread.load(Ordering::Acquire))
        {
            _ = self.file.write(&contents);
        }
    }
}

/// The fields that hold a record's job, its owner and its times.
fn indexed_fields(kind: Kind) -> Vec<Name> {
    let times = classad::parse(kind.time.as_bytes(), Syntax::Old).map(|time| time.references());
    // Where users name the fields, most records lack those that merely have the name of a time.
    let other_times = if kind.has_user_fields { &[] } else { kind.time_fields };
    kind.keys.iter().chain(other_times).map(Name::new).chain(times.unwrap_or_default()).collect()
}

/// A zone's offsets from 1970 on, each with when it begins. Local times in a text mean something else with others.
fn offsets(zone: &TimeZone) -> Vec<(i64, i32)> {
    let changes = zone.following(Timestamp::UNIX_EPOCH).take(256).map(|change| change.timestamp());
    let starts = [Timestamp::UNIX_EPOCH].into_iter().chain(changes);
    starts.map(|start| (start.as_second(), zone.to_offset(start).seconds())).collect()
}

struct Known<'a> {
    fields: &'a [Name],
    summaries: &'a [Summary],
}

impl Known<'_> {
    fn summary(&self, field: &Name) -> Option<&Summary> {
        self.summaries.get(self.fields.iter().position(|known| known == field)?)
    }
}

impl Statistics for Known<'_> {
    fn bounds(&self, field: &Name) -> Bounds<'_> {
        self.summary(field).map_or(Bounds::Unknown, |summary| summary.bounds())
    }

    fn may_equal(&self, field: &Name, value: Value<'_>) -> bool {
        self.summary(field).is_none_or(|summary| summary.may_equal(value))
    }

    fn is_always_defined(&self, field: &Name) -> bool {
        self.summary(field).is_some_and(Summary::is_always_defined)
    }

    fn is_always_integer(&self, field: &Name) -> bool {
        self.summary(field).is_some_and(Summary::is_always_integer)
    }
}
