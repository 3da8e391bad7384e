//! Tells what a file holds, and chooses the source that reads it.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use base::{Error, Result};
use engine::{Context, Source, Wait, WorkerContext};
use format::{HEAD_BYTES, Hints, Kind, tail};
use record::{Origin, Predicate};

use super::decode::{self, Reader};
use super::entry::Entry;
use super::files::Files;
use super::ranged::Ranged;
use super::recognised::Recognised;
use super::rotation;
use super::sequential::{Reversed, Sequential};
use super::storage::{self, Storage};

pub const WHOLE: Range<u64> = 0..u64::MAX;

pub enum Content {
    Empty,
    /// With the likely cause, if the file shows one.
    Unrecognised(Option<&'static str>),
    Table(Storage),
    /// Text that can be read from any offset. Its head is in the worker's buffer.
    Plain {
        file: Recognised,
        stored: Storage,
    },
    /// Text that can only be read from the front. It still begins with `head`.
    Stream {
        file: Recognised,
        head: Arc<[u8]>,
        text: Reader,
    },
}

impl Content {
    /// `None` unless it is text of a known format.
    pub fn file(&self) -> Option<&Recognised> {
        match self {
            Content::Plain { file, .. } | Content::Stream { file, .. } => Some(file),
            _ => None,
        }
    }
}

impl Files {
    /// The kind of all the records, if the files are text, can be read twice, and are few enough to be open already.
    pub fn only_kind(self: &Arc<Self>, context: &Context, wait: Wait<'_>) -> Result<Option<Kind>> {
        if !self.entries.iter().all(|entry| entry.stored.get().is_some()) {
            return Ok(None);
        }
        // `None` for a file without records, and `Some(None)` for one whose kind this cannot tell.
        let files = self.clone();
        let kind_of = move |index: usize, worker: &mut WorkerContext<'_>| {
            let entry = &files.entries[index];
            Ok(match entry.stored.get().map(|stored| files.examine(entry, stored.clone(), worker)) {
                Some(Ok(Content::Empty | Content::Unrecognised(_))) => None,
                Some(Ok(content)) => Some(content.file().map(|file| file.origin.kind)),
                _ => Some(None),
            })
        };
        let context = Context::new(Some(context.threads), context.zone.clone(), false);
        let kinds = engine::each(&context, self.entries.len(), kind_of, wait)?;
        Ok(kinds.into_iter().flatten().reduce(|a, b| a.filter(|_| a == b)).flatten())
    }

    pub(super) fn examine(
        &self,
        entry: &Entry,
        stored: Storage,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Content> {
        worker.buffer.restart(0);
        let wanted = stored.len.min(HEAD_BYTES as u64) as usize;
        worker.buffer.fill(wanted, |at, space| stored.read_at(at, space)).map_err(|e| entry.failed(e))?;
        let head = worker.buffer.bytes();
        // A part of an archive whose first bytes are damaged must fail, and not be passed over.
        if head.starts_with(self.tables.magic()) || self.tables.part_number(&entry.path).is_some() {
            return Ok(Content::Table(stored));
        }
        if decode::is_plain(head) {
            let is_small = stored.len <= HEAD_BYTES.min(self.options.chunk_bytes) as u64;
            let mut found = self.recognise(entry, head, Some(&stored));
            let mut longer = self.longer_head(entry, head, HEAD_BYTES, &found);
            while let Some(wanted) = longer {
                let head =
                    stored.read_range(0..stored.len.min(wanted as u64)).map_err(|e| entry.failed(e))?;
                found = self.recognise(entry, &head, Some(&stored));
                longer = self.longer_head(entry, &head, wanted, &found);
            }
            match found {
                Ok(file) if is_small || file.format.has_edges() => {
                    return Ok(Content::Plain { file, stored });
                }
                Ok(_) => {}
                Err(nothing) => return Ok(*nothing),
            }
        }
        let text = decode::text(stored.reader_at(0), worker.context.bytes_read.clone());
        match text
            .map_err(|error| entry.failed(error))
            .and_then(|text| self.examine_text(entry, text, Some(&stored)))
        {
            Err(_) if !entry.named && self.is_plainly_no_log(entry, &stored) => {
                Ok(Content::Unrecognised(None))
            }
            content => content,
        }
    }

    /// Whether a file that cannot be decoded is a job's own output, by what can be decoded or else by its name.
    fn is_plainly_no_log(&self, entry: &Entry, stored: &Storage) -> bool {
        let mut head = Vec::new();
        if let Ok(text) = decode::text(stored.reader_at(0), Arc::default()) {
            _ = text.take(HEAD_BYTES as u64).read_to_end(&mut head);
        }
        if head.contains(&0) || !tail::is_just_begun(&head) {
            return self.recognise(entry, &head, Some(stored)).is_err();
        }
        let name = rotation::uncompressed(entry.path.as_os_str().as_encoded_bytes());
        let suffix = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        matches!(
            suffix,
            b"tar" | b"tgz" | b"tbz2" | b"txz" | b"csv" | b"tsv" | b"dat" | b"bin" | b"out" | b"err"
        )
    }

    pub(super) fn examine_text(
        &self,
        entry: &Entry,
        text: Reader,
        stored: Option<&Storage>,
    ) -> Result<Content> {
        let (head, mut text) = decode::peek(text, HEAD_BYTES).map_err(|error| entry.failed(error))?;
        let mut found = self.recognise(entry, &head, stored);
        let mut longer = self.longer_head(entry, &head, HEAD_BYTES, &found);
        while let Some(wanted) = longer {
            let head;
            (head, text) = decode::peek(text, wanted).map_err(|error| entry.failed(error))?;
            found = self.recognise(entry, &head, stored);
            longer = self.longer_head(entry, &head, wanted, &found);
        }
        Ok(match found {
            Ok(file) => Content::Stream { file, head, text },
            Err(nothing) => *nothing,
        })
    }

    /// How much to read next, if a head that has all the `wanted` bytes is too short to know the file by.
    fn longer_head(
        &self,
        entry: &Entry,
        head: &[u8],
        wanted: usize,
        found: &Result<Recognised, Box<Content>>,
    ) -> Option<usize> {
        let format = found.as_ref().ok().map(|file| &*file.format);
        (head.len() == wanted)
            .then(|| format::longer_head(&self.formats, head, format, &self.hints(entry, None)))?
    }

    /// The source of the records that `range` of the file has. What cannot be divided belongs to the range
    /// that starts at 0.
    pub(super) fn source(
        &self,
        entry: &Entry,
        content: Content,
        range: Range<u64>,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Option<Arc<dyn Source>>> {
        let backwards = self.options.backwards;
        Ok(Some(match content {
            // Each process would read all of a file that needs rereading.
            Content::Plain { file, stored }
                if file.format.has_edges() && !(entry.part.is_some() && file.format.rereads()) =>
            {
                Arc::new(Ranged::new(file, stored, range, backwards))
            }
            Content::Empty => return Ok(None),
            _ if range.start > 0 => return Ok(None),
            Content::Plain { file, stored } => Arc::new(Ranged::new(file, stored, WHOLE, backwards)),
            Content::Stream { file, text, .. } if backwards => Arc::new(Reversed::new(file, text, worker)?),
            Content::Stream { file, text, .. } => Arc::new(Sequential::new(file, text)),
            Content::Table(stored) => {
                let hints = self.hints(entry, Some(&stored));
                let source = self.tables.open(&entry.label(), stored, &hints, backwards, worker)?;
                entry.passed_over.store(source.is_none(), Ordering::Relaxed);
                return Ok(source);
            }
            Content::Unrecognised(cause) => return self.pass_over(entry, cause, worker).map(|()| None),
        }))
    }

    /// An error if the user named the file.
    pub(super) fn pass_over(
        &self,
        entry: &Entry,
        cause: Option<&str>,
        worker: &mut WorkerContext<'_>,
    ) -> Result<()> {
        if entry.named {
            let what = self.formats.unrecognised(self.options.kind);
            let parts: Vec<_> = [&what[..]].into_iter().chain(cause).collect();
            return Err(Error::format(&entry.label(), parts.join("; ")));
        }
        entry.passed_over.store(true, Ordering::Relaxed);
        worker.report().passed_over.add(1, || entry.label().into_owned());
        Ok(())
    }

    fn hints(&self, entry: &Entry, stored: Option<&Storage>) -> Hints {
        let modified = stored.map_or_else(storage::now, |stored| stored.modified);
        Hints { kind: self.options.kind, unnamed: !entry.named, year: self.options.year, modified }
    }

    fn recognise(
        &self,
        entry: &Entry,
        head: &[u8],
        stored: Option<&Storage>,
    ) -> Result<Recognised, Box<Content>> {
        if head.len() < HEAD_BYTES && head.trim_ascii_start().is_empty() {
            return Err(Content::Empty.into());
        }
        let format = self
            .formats
            .detect(head, &self.hints(entry, stored))
            .ok_or_else(|| Box::new(Content::Unrecognised(self.formats.likely_cause(head))))?;
        let prefilter = self.options.prefilter.as_ref().map(Predicate::ignoring_damage);
        let origin = Origin { path: entry.label().into(), kind: format.kind() };
        Ok(Recognised {
            origin,
            format,
            stored: stored.cloned(),
            chunk_bytes: self.options.chunk_bytes,
            prefilter,
            was_reread: Arc::default(),
        })
    }
}
