//! Finds the records of a file that an archive in the same input has, by the archive's own state.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use base::Result;
use engine::WorkerContext;

use super::Files;
use super::content::WHOLE;
use super::copies::Repeat;
use super::fingerprint::Fingerprint;
use super::resume::{Lookup, Text, absolute, without};

pub struct Archive {
    /// The entry of its newest part.
    pub newest: usize,
    lacks_parts: bool,
    /// `None` if the part does not tell what was read. It is loaded only if the input has text too.
    lookup: OnceLock<Option<Lookup>>,
}

impl Files {
    pub(super) fn find_archives(&self) -> Vec<Archive> {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for (index, entry) in self.entries.iter().enumerate().filter(|(_, entry)| entry.part.is_none()) {
            if let Some(number) = self.tables.part_number(&entry.path) {
                folders.entry(entry.path.parent()).or_default().push((number, index));
            }
        }
        let archive = |parts: Vec<(u32, usize)>| {
            let &(number, newest) = parts.iter().max()?;
            Some(Archive { newest, lacks_parts: parts.len() < number as usize, lookup: OnceLock::new() })
        };
        folders.into_values().filter_map(archive).collect()
    }

    pub(super) fn archived(&self, index: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Repeat>> {
        let mut repeat: Option<Repeat> = None;
        for archive in &self.archives {
            let part = &self.entries[archive.newest];
            let load = || self.tables.read_state(&part.label(), part.stored.get()?.clone()).ok();
            let lookup = archive.lookup.get_or_init(|| load().map(|state| Lookup::new(Arc::new(state))));
            let Some(lookup) = lookup else { continue };
            let old = self.ranges_in(lookup, index, worker)?;
            if old.is_empty() {
                continue;
            }
            let folder = part.path.parent().filter(|folder| *folder != Path::new(""));
            let original = format!("the archive {}", folder.unwrap_or(Path::new(".")).display());
            if archive.lacks_parts {
                worker.report().notify_once(format!(
                    "{original} lacks some of its parts, and their records are missing from this result even \
                     where a log still has them; for those, read the logs without the archive"
                ));
            }
            let unread = repeat.map_or(vec![WHOLE], |repeat| repeat.unread);
            let unread = unread.into_iter().flat_map(|range| without(range, &old)).collect();
            repeat = Some(Repeat { unread, original });
        }
        Ok(repeat)
    }

    /// The ranges of a file's text that a state says were read.
    fn ranges_in(
        &self,
        lookup: &Lookup,
        index: usize,
        worker: &mut WorkerContext<'_>,
    ) -> Result<Vec<std::ops::Range<u64>>> {
        let entry = &self.entries[index];
        let Some(stored) = self.reopen(index)? else { return Ok(Vec::new()) };
        let path = absolute(&entry.path);
        let whole = Fingerprint::of(&stored).map_err(|error| entry.failed(error))?;
        if whole.and_then(|whole| lookup.finished(whole, &path)).is_some() {
            return Ok(vec![WHOLE]);
        }
        let Some(mut text) = Text::of(self.examine(entry, stored.clone(), worker)?, worker) else {
            return Ok(Vec::new());
        };
        let (prefix, known) = lookup.longest_prefix(&mut text, &path, worker)?;
        let start = prefix.map_or(0, |prefix| prefix.len);
        let mut old = Vec::from_iter(text.has_record_before(start).then_some(0..start));
        if lookup.was_replaced(&path, known)
            && let Some(text) = Text::of(self.examine(entry, stored, worker)?, worker)
        {
            let is_gone = |mark: usize| *lookup.state.files[mark].path == path;
            let overlaps = lookup.overlaps(text, &path, start, false, &is_gone, worker)?;
            old.extend(overlaps.into_iter().map(|overlap| overlap.range));
        }
        Ok(old)
    }
}
