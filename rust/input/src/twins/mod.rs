//! Counts a record once when files of two sorts both have it, as a format's [`Overlap`] tells.
//!
//! The first file that may repeat others starts a survey, which reads the keys of all such files and settles
//! the byte ranges to leave out of each. Without such a file, nothing here runs.

mod pairing;
mod skipping;

use std::ops::Range;
use std::sync::Arc;

use base::{Error, Result};
use engine::{Context, Wait, WorkerContext};
use format::{Overlap, Reread};
use hashbrown::{HashMap, HashSet};

use self::pairing::Sighting;
use super::content::Content;
use super::decode;
use super::files::Files;
use super::recognised::Recognised;
use super::resume::Finding;

/// How many files are open at a time.
const FILES_AT_ONCE: usize = 32;

/// What to leave out of each file, by the file's index.
#[derive(Default)]
pub struct Repeats {
    ranges: HashMap<usize, LeftOut>,
    notice: Option<String>,
}

/// Ascending ranges of a file's text, each of whole records.
pub type LeftOut = Vec<Range<u64>>;

/// What a read with a state has yet to take of each file, by the file's index.
pub type Findings<'a> = &'a [Option<Finding>];

impl Files {
    /// The records of this file that another file gives.
    pub(super) fn left_out(
        &self,
        index: usize,
        content: &Content,
        findings: Option<Findings<'_>>,
        worker: &mut WorkerContext<'_>,
    ) -> Result<LeftOut> {
        if let Some(part) = &self.entries[index].part {
            return Ok(part.left_out.clone());
        }
        // With a state, either file may have given a record first, and then the other loses it.
        let overlap = content.file().and_then(|file| file.format.overlap());
        if !overlap.is_some_and(|overlap| overlap.repeats || findings.is_some()) {
            return Ok(LeftOut::new());
        }
        let survey = || self.find_repeats(findings, worker.context, &mut || worker.wait());
        let repeats = self.twins.get_or_init(survey).as_ref().map_err(Error::clone)?;
        repeats.notice.iter().for_each(|notice| worker.report().notify_once(notice.clone()));
        Ok(repeats.ranges.get(&index).cloned().unwrap_or_default())
    }

    fn find_repeats(
        &self,
        findings: Option<Findings<'_>>,
        context: &Arc<Context>,
        wait: Wait<'_>,
    ) -> Result<Repeats> {
        if self.entries.len() < 2 {
            return Ok(Repeats::default());
        }
        let (mut repeaters, mut originals) = (Vec::new(), Vec::new());
        for index in 0..self.entries.len() {
            wait()?;
            match self.overlapping(index) {
                Some((_, overlap)) if overlap.repeats => repeaters.push(index),
                Some(_) => originals.push(index),
                None => {}
            }
        }
        let mut repeats = Repeats::default();
        if let Some(pipe) = self.entries.iter().find(|entry| entry.is_transient)
            && (findings.is_none() || !repeaters.is_empty())
        {
            let label = pipe.label();
            repeats.notice = Some(format!(
                "a record that both {label} and another input have counts twice; name files to count it once"
            ));
        }
        if repeaters.is_empty() || originals.is_empty() {
            return Ok(repeats);
        }
        let mut sightings = self.sightings(&repeaters, None, context, wait)?;
        let subjects = sightings.iter().map(|sighting| sighting.key.subject).collect();
        sightings.extend(self.sightings(&originals, Some(Arc::new(subjects)), context, wait)?);
        if let Some(findings) = findings {
            sightings.retain_mut(|sighting| {
                let Some(Finding { rest, old, .. }) = &findings[sighting.file as usize] else { return false };
                let at = sighting.offset;
                sighting.was_read = at < rest.start || old.iter().any(|range| range.contains(&at));
                at < rest.end
            });
        }
        let left_out = pairing::surplus(sightings, findings.is_some());
        if let Some(first) = left_out.first() {
            let (count, label) = (left_out.len(), self.entries[first.file as usize].label());
            repeats.notice = Some(match count {
                1 => format!("left out 1 record that another file has too: it is in {label}"),
                _ => format!("left out {count} records that another file has too; the first is in {label}"),
            });
        }
        for in_file in left_out.chunk_by(|a, b| a.file == b.file) {
            let runs = in_file.chunk_by(|a, b| a.end() == b.offset);
            let ranges = runs.map(|run| run[0].offset..run[run.len() - 1].end());
            repeats.ranges.insert(in_file[0].file as usize, ranges.collect());
        }
        Ok(repeats)
    }

    /// `None` also for a pipe, which cannot be read twice, and on an error, which the main pass will report.
    fn overlapping(&self, index: usize) -> Option<(Recognised, Overlap)> {
        let entry = Some(&self.entries[index]).filter(|entry| !entry.is_transient)?;
        let stored = self.reopen(index).ok()??;
        let text = decode::text(stored.reader_at(0), Arc::default()).ok()?;
        let Content::Stream { file, .. } = self.examine_text(entry, text, Some(&stored)).ok()? else {
            return None;
        };
        file.format.overlap().map(|overlap| (file, overlap))
    }

    /// The records of these files, or only those with one of the `subjects`.
    fn sightings(
        &self,
        indices: &[usize],
        subjects: Option<Arc<HashSet<u64>>>,
        context: &Arc<Context>,
        wait: Wait<'_>,
    ) -> Result<Vec<Sighting>> {
        let (mut all, lanes) = (Vec::new(), context.threads);
        for indices in indices.chunks(FILES_AT_ONCE) {
            let files: Vec<_> =
                indices.iter().filter_map(|&index| Some((index, self.overlapping(index)?))).collect();
            let (count, subjects) = (files.len() * lanes, subjects.clone());
            // Each of a file's lanes takes every so many of its parts.
            let read_lane = move |job: usize, worker: &mut WorkerContext<'_>| {
                let ((index, (file, overlap)), mut found) = (&files[job / lanes], Vec::new());
                let mut note = |offset: u64, text: &[u8]| {
                    (overlap.keys)(text, &mut |span, key| {
                        if subjects.as_ref().is_none_or(|subjects| subjects.contains(&key.subject)) {
                            found.push(Sighting {
                                key,
                                file: *index as u32,
                                offset: offset + span.start as u64,
                                len: span.len() as u32,
                                repeats: overlap.repeats,
                                was_read: false,
                            });
                        }
                    })
                };
                let mut part = job % lanes;
                while file.reread_part(part, &mut note) {
                    worker.wait()?;
                    part += lanes;
                }
                Ok(found)
            };
            all.extend(engine::each(context, count, read_lane, wait)?.into_iter().flatten());
        }
        Ok(all)
    }
}
