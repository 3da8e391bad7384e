//! One file of an archive: as it is, and as it is being written.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Cursor;
use std::sync::Arc;

use base::draft::{self, Readers};
use base::{Error, Result};
use engine::{Context, Stream, Wait};
use format::Formats;
use input::{ReadState, Storage};
use query::Query;

use super::folder::Folder;
use crate::{Encoder, Layout, ParquetFile, RowGroups, Writer};

const READ_STATE: &str = "fastlog.ledger";
const OTHERS: &str = "fastlog.others";

/// What the next run needs to know.
#[derive(Default)]
pub struct State {
    pub read: ReadState,
    /// See [`Layout::grow`].
    pub others: BTreeSet<String>,
}

pub struct Part {
    pub number: u32,
    pub file: Arc<ParquetFile>,
    pub layout: Layout,
}

impl Part {
    pub fn open(folder: &Folder, number: u32) -> Result<Part> {
        let path = folder.part(number);
        let open =
            || File::open(&path).and_then(|file| file.metadata().map(|facts| Storage::file(file, &facts)));
        let name = path.to_string_lossy();
        let file = ParquetFile::open(&name, open().map_err(Error::io(&name))?, None)?;
        let layout = file.layout.clone().ok_or_else(|| foreign(&file))?;
        Ok(Part { number, file: Arc::new(file), layout })
    }

    pub fn state(&self) -> Result<State> {
        let others = serde_json::from_slice(&attachment(&self.file, OTHERS)?);
        Ok(State {
            read: read_state(&self.file)?,
            others: others.map_err(|error| unusable(&self.file, error))?,
        })
    }

    /// How much of the file is not records.
    pub fn state_bytes(&self) -> Result<u64> {
        Ok(attachment(&self.file, READ_STATE)?.len() as u64)
    }
}

pub fn read_state(file: &ParquetFile) -> Result<ReadState> {
    ReadState::read_json(Cursor::new(attachment(file, READ_STATE)?)).map_err(|why| unusable(file, why))
}

fn attachment(file: &ParquetFile, key: &str) -> Result<bytes::Bytes> {
    file.attachment(key)?.ok_or_else(|| foreign(file))
}

fn unusable(file: &ParquetFile, why: impl std::fmt::Display) -> Error {
    Error::format(&file.path, format!("its record of what was read is unusable: {why}"))
}

fn foreign(file: &ParquetFile) -> Error {
    Error::format(&file.path, "not written by `fastlog archive`; move it away, or archive to another folder")
}

/// Nobody sees a draft until it is committed.
pub struct Draft<'a> {
    pub number: u32,
    pub writer: Writer<draft::Draft>,
    folder: &'a Folder,
    layout: &'a Layout,
    formats: Formats,
    context: Arc<Context>,
}

impl<'a> Draft<'a> {
    pub fn new(folder: &'a Folder, number: u32, layout: &'a Layout, query: &Query) -> Result<Draft<'a>> {
        let (formats, query) = (query.formats().clone(), query.context());
        let path = folder.part(number).to_string_lossy().into_owned();
        let writer = Writer::of_records(
            folder.draft(number).map_err(Error::io(&path))?,
            &path,
            layout,
            query.threads,
        )?;
        // Reading old parts is no part of the query's progress.
        let context = Context::new(Some(query.threads), query.zone.clone(), false);
        Ok(Draft { number, writer, folder, layout, formats, context })
    }

    /// Begins with the records of `old`. If more will follow, its last row group is opened up to take them.
    pub fn carry(&mut self, old: &Part, more_follow: bool, wait: Wait<'_>) -> Result<()> {
        let groups = old.file.row_groups();
        let has_room = more_follow && groups.last().is_some_and(|last| !self.writer.is_full(last));
        let copied = if self.writer.can_copy(&old.file) { groups.len() - usize::from(has_room) } else { 0 };
        for index in 0..copied {
            wait()?;
            self.writer.copy_group(&old.file, index)?;
        }
        let rest = RowGroups::whole(old.file.clone(), copied..groups.len(), &self.formats);
        let mut batches = crate::batches(Stream::new(&self.context, &rest, Encoder::maker(self.layout)));
        while let Some(batch) = batches.next(wait)? {
            self.writer.push(batch)?;
        }
        Ok(())
    }

    pub fn has_reached(&self, bytes: u64) -> bool {
        self.writer.is_between_groups() && self.writer.bytes_written() as u64 >= bytes
    }

    /// Tells how many bytes the state took.
    pub fn commit(mut self, state: &State, readers: Readers) -> Result<u64> {
        let read = state.read.to_json();
        self.writer.attach(READ_STATE, &read)?;
        self.writer.attach(OTHERS, &serde_json::to_vec(&state.others).unwrap_or_default())?;
        self.writer.finish()?;
        let path = self.folder.part(self.number);
        self.writer
            .output()
            .and_then(|file| file.publish_durably(readers))
            .map(|()| read.len() as u64)
            .map_err(Error::io(&path.to_string_lossy()))
    }
}
