//! The file in which a tracker is saved. `docs/tracker.md` describes it.
//!
//! It holds records by the names of their fields, and nothing that a scheduler has made of them, so that the
//! views are free to change. The structs here are format version 1, and must stay as they are.

use std::io::{self, Cursor, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base::draft::{Draft, Readers};
use base::{Error, Result};
use classad::Arena;
use input::ReadState;
use query::Plan;
use record::Origin;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::extraction::scheduler_of;
use crate::fields::{Bytes, Decoded, Names};
use crate::files::{File, Files};
use crate::intake::Classifier;
use crate::store::{Record, Store};

const MAGIC: &[u8] = b"fastlog tracker\0";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    /// The JSON of a checkpoint.
    read: Bytes<'a>,
    #[serde(borrow)]
    names: Vec<Bytes<'a>>,
    files: Vec<SavedFile<'a>>,
    /// The file, the number and the fields of each, in the order of their numbers.
    records: Vec<(u32, u64, Bytes<'a>)>,
    count: u64,
    delivered: u64,
    forgotten: Vec<(u64, &'a str)>,
}

#[derive(Serialize, Deserialize)]
struct SavedFile<'a> {
    number: u32,
    first_path: &'a str,
    path: Option<&'a str>,
    log: Bytes<'a>,
    kind: &'a str,
    readers: SavedReaders,
    server: Option<Bytes<'a>>,
    last_time: Option<f64>,
    ambiguous_times: Vec<(u64, f64)>,
}

#[derive(Serialize, Deserialize)]
enum SavedReaders {
    Everyone,
    Group(u32),
    Owner,
}

impl<'a> SavedFile<'a> {
    fn new((&number, file): (&u32, &'a File)) -> SavedFile<'a> {
        SavedFile {
            number,
            first_path: &file.origin.path,
            path: file.path.as_deref(),
            log: Bytes(&file.log),
            kind: file.origin.kind.0.name,
            readers: match file.readers {
                Readers::Everyone => SavedReaders::Everyone,
                Readers::Group(group) => SavedReaders::Group(group),
                Readers::Owner => SavedReaders::Owner,
            },
            server: file.server.as_deref().map(Bytes),
            last_time: file.last_time,
            ambiguous_times: file.ambiguous_times.clone(),
        }
    }

    fn restore(self, plan: &Plan) -> Option<File> {
        let kind = plan.registry.formats.kind_named(self.kind.as_bytes())?;
        Some(File {
            origin: Origin { path: self.first_path.into(), kind },
            scheduler: scheduler_of(kind, plan.registry.schedulers)?,
            path: self.path.map(Into::into),
            log: self.log.0.into(),
            first_of_log: self.number,
            readers: match self.readers {
                SavedReaders::Everyone => Readers::Everyone,
                SavedReaders::Group(group) => Readers::Group(group),
                SavedReaders::Owner => Readers::Owner,
            },
            server: self.server.map(|server| server.0.into()),
            last_time: self.last_time,
            ambiguous_times: self.ambiguous_times,
        })
    }
}

pub fn write(path: &Path, read: &ReadState, store: &Store) -> io::Result<()> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    let (read, mut records) = (read.to_json(), store.records_of(store.records.keys()));
    records.sort_unstable_by_key(|record| record.number);
    let mut forgotten: Vec<_> = store.forgotten.iter().map(|(label, &number)| (number, &**label)).collect();
    forgotten.sort_unstable();
    let saved = Saved {
        read: Bytes(&read),
        names: store.names.list().iter().map(|name| Bytes(name.as_bytes())).collect(),
        files: store.files.by_number.iter().map(SavedFile::new).collect(),
        records: records.iter().map(|record| (record.file, record.number, Bytes(&record.fields))).collect(),
        count: store.count,
        delivered: store.delivered,
        forgotten,
    };
    let body = zstd::bulk::compress(&postcard::to_stdvec(&saved).map_err(io::Error::other)?, 1)?;
    let hidden =
        format!(".fastlog-tracker-{}-{}", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed));
    let mut draft = Draft::new(path, &hidden)?;
    draft.write_all(&[MAGIC, &VERSION.to_le_bytes(), &XxHash3_64::oneshot(&body).to_le_bytes()].concat())?;
    draft.write_all(&body)?;
    draft.publish_durably(store.files.readers(path))
}

/// `None` if the file is missing or empty.
pub fn read(path: &Path, plan: &Plan) -> Result<Option<(ReadState, Store)>> {
    let label = path.to_string_lossy();
    let bytes = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(file) if !file.is_file() => {
            return Err(Error::format(&label, "a tracker's state must be an ordinary file"));
        }
        _ => std::fs::read(path).map_err(Error::io(&label))?,
    };
    let refused = |why: &str| Err(Error::format(&label, why));
    let damaged =
        "the tracker's state is damaged; restore a copy, or delete it to read the logs from their start";
    let Some(rest) = bytes.strip_prefix(MAGIC) else {
        return match bytes.is_empty() {
            true => Ok(None),
            false => {
                refused("not a tracker's state, or a damaged one; name another file, or delete this one")
            }
        };
    };
    match rest.split_first_chunk().map(|(&version, rest)| (u32::from_le_bytes(version), rest)) {
        Some((VERSION, rest)) => {
            restore(rest, plan).map_or_else(|| refused(damaged), |state| Ok(Some(state)))
        }
        Some((version, _)) => refused(&format!(
            "a tracker's state in format version {version}; this fastlog reads version {VERSION}"
        )),
        None => refused(damaged),
    }
}

fn restore(bytes: &[u8], plan: &Plan) -> Option<(ReadState, Store)> {
    let (&checksum, body) = bytes.split_first_chunk()?;
    (XxHash3_64::oneshot(body) == u64::from_le_bytes(checksum)).then_some(())?;
    let body = zstd::decode_all(body).ok()?;
    let saved: Saved<'_> = postcard::from_bytes(&body).ok()?;
    let (mut names, mut files) = (Names::default(), Files::default());
    saved.names.iter().for_each(|name| _ = names.number(name.0));
    for file in saved.files {
        files.insert(file.number, file.restore(plan)?);
    }
    let schedulers = plan.registry.schedulers;
    let mut store = Store { count: saved.count, delivered: saved.delivered, ..Store::new(schedulers) };
    let (mut classifier, mut arena) =
        (Classifier::new(schedulers, &plan.zone), Arena::new(plan.zone.clone()));
    for (file, number, Bytes(fields)) in saved.records {
        let File { origin, scheduler, .. } = files.by_number.get(&file)?;
        let filing =
            classifier.classify(*scheduler, origin, &Decoded::new(fields, &origin.path, &names, &arena));
        store.insert(*scheduler, &filing.ids, &Record { file, number, fields: fields.into() });
        arena.reset();
    }
    store.forgotten = saved.forgotten.into_iter().map(|(number, label)| (label.to_owned(), number)).collect();
    (store.names, store.files) = (Arc::new(names), Arc::new(files));
    Some((ReadState::read_json(Cursor::new(saved.read.0)).ok()?, store))
}
