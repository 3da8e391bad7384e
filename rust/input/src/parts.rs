//! Divides files among processes that share a file system.

use std::ffi::OsString;
use std::ops::Range;
use std::sync::Arc;

use base::{Error, Result};
use engine::{Context, Report, Wait, WorkerContext};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::files::Files;
use super::fingerprint::Fingerprint;
use super::storage::Storage;
use super::twins::LeftOut;

/// Opening a file costs about as much as reading this many bytes.
const OPENING_BYTES: u64 = 64 << 10;

/// The records that a range of a file has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// The file's place in the whole input.
    pub(super) number: u32,
    /// Absolute, since the reader has another working directory.
    pub(super) path: OsString,
    pub(super) label: String,
    pub(super) named: bool,
    pub(super) range: Range<u64>,
    /// The ranges of the decoded text to read, if another file has the rest.
    pub(super) unread: Option<Vec<Range<u64>>>,
    /// The records that a file of another sort has too.
    pub(super) left_out: LeftOut,
    /// All readers take the file to be as long and as old as it was when it was divided.
    len: u64,
    modified: i64,
    /// To notice that the name has gone to another file. It is not worth taking for each of many small ones.
    fingerprint: Option<Fingerprint>,
}

impl Part {
    /// The file as it was when it was divided.
    pub(super) fn fit(&self, mut stored: Storage) -> Result<Storage> {
        (stored.len, stored.modified) = (self.len, self.modified);
        let is_same = || Fingerprint::of(&stored).map(|found| found == self.fingerprint);
        if self.fingerprint.is_some() && !is_same().map_err(Error::io(&self.label))? {
            let why =
                "a worker found another file by this name; it was rotated in mid-query, or is not shared";
            return Err(Error::format(&self.label, why));
        }
        Ok(stored)
    }

    pub fn starts_file(&self) -> bool {
        self.range.start == 0
    }

    pub fn bytes(&self) -> u64 {
        self.range.end - self.range.start
    }
}

/// Each file as one part.
pub struct Measured(Vec<Part>);

impl Measured {
    /// The input in order, as shares that each take about as long as `size` bytes do to read.
    pub fn divide(self, size: u64) -> Vec<Vec<Part>> {
        let (mut shares, mut room) = (Vec::<Vec<Part>>::new(), 0u64);
        for file in self.0 {
            let step = file.len.div_ceil(file.len.div_ceil(size.max(1)));
            for start in (0..file.len).step_by(step as usize) {
                let part = Part { range: start..file.len.min(start + step), ..file.clone() };
                let cost = part.bytes() + OPENING_BYTES;
                match shares.last_mut() {
                    Some(share) if cost <= room && start == 0 => share.push(part),
                    _ => {
                        shares.push(vec![part]);
                        room = size;
                    }
                }
                room = room.saturating_sub(cost);
            }
        }
        shares
    }

    /// The work of reading it all, in bytes.
    pub fn cost(&self) -> u64 {
        self.0.iter().map(|file| file.len + OPENING_BYTES).sum()
    }
}

impl Files {
    pub fn measure(self: &Arc<Self>, strict: bool, report: &mut Report, wait: Wait<'_>) -> Result<Measured> {
        let (files, context) = (self.clone(), Context::new(None, TimeZone::UTC, strict));
        let work = move |index, worker: &mut WorkerContext<'_>| {
            let part = files.whole_part(index, worker);
            files.tolerate(part, worker)
        };
        let parts = engine::each(&context, self.entries.len(), work, wait)?;
        report.append(context.report.get());
        Ok(Measured(parts.into_iter().flatten().collect()))
    }

    /// `None` if there is nothing to read.
    fn whole_part(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Part>> {
        let entry = &self.entries[index];
        if entry.is_transient {
            let label = entry.label();
            return Err(Error::Query(format!(
                "a cluster reads files that its workers share, and not {label}"
            )));
        }
        let Some(stored) = self.storage(index, worker)?.filter(|stored| stored.len > 0) else {
            return Ok(None);
        };
        let (content, unread) = self.examine_for_copies(index, worker)?;
        if unread.as_ref().is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        let is_worth_knowing = entry.stored.get().is_some() || stored.len > 16 * OPENING_BYTES;
        let fingerprint = if is_worth_knowing { Fingerprint::of(&stored) } else { Ok(None) };
        Ok(Some(Part {
            number: index as u32,
            path: std::path::absolute(&entry.path).map_err(|error| entry.failed(error))?.into(),
            label: entry.label().into_owned(),
            named: entry.named,
            range: 0..stored.len,
            unread,
            left_out: self.left_out(index, &content, None, worker)?,
            len: stored.len,
            modified: stored.modified,
            fingerprint: fingerprint.map_err(|error| entry.failed(error))?,
        }))
    }
}
