//! Finds what is unread in each file.

use std::io::ErrorKind;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hashbrown::{HashMap, HashSet};

use super::ledger::{self, Index, Ledger, Mark, TRAILS_KEPT};
use super::tail::{self, Writer};
use super::text::Text;
use super::watched::absolute;
use crate::engine::{self, Feed};
use crate::input::content::Content;
use crate::input::entry::Entry;
use crate::input::files::Files;
use crate::input::fingerprint::Fingerprint;
use crate::input::{Storage, decode};
use crate::{Error, Result, archive};

#[derive(Default)]
pub struct Finding {
    pub path: String,
    /// The file as stored, to know it again when it is read.
    pub stored: Fingerprint,
    /// The old mark whose text the file begins with.
    pub known: Option<usize>,
    /// The mark once the file has been read. `None` while it has no whole record.
    pub mark: Option<Mark>,
    /// In the decoded text.
    pub unread: Range<u64>,
    /// Some of its new text is left to an earlier file that has the same.
    pub repeats_another: bool,
    openings: Vec<Fingerprint>,
}

impl Finding {
    pub fn is_new(&self) -> bool {
        !self.unread.is_empty()
    }
}

struct Surveyor {
    files: Arc<Files>,
    ledger: Arc<Ledger>,
    /// Each prefix that has been read, and the mark that ends with it, if one does.
    read: Index<Option<usize>>,
    /// The files that have nothing new if they are stored just so, and their marks.
    finished: HashMap<Fingerprint, usize>,
}

/// A finding for each file, but for those that are gone or that another entry reads.
pub fn survey(files: &Arc<Files>, ledger: &Arc<Ledger>, feed: &mut Feed<'_>) -> Result<Vec<Option<Finding>>> {
    let (mut read, mut finished) = (Index::new(), HashMap::new());
    for (index, mark) in ledger.files.iter().enumerate() {
        read.insert(mark.opening, mark.read, Some(index));
        finished.insert(mark.stored.unwrap_or(mark.read), index);
    }
    for mark in &ledger.files {
        mark.trail.iter().for_each(|&prefix| read.insert(mark.opening, prefix, None));
    }
    let surveyor = Surveyor { files: files.clone(), ledger: ledger.clone(), read, finished };
    let work = move |index, feed: &mut Feed<'_>| surveyor.look_at(index, feed);
    let mut findings = engine::each(feed.context, files.entries.len(), work, &mut || feed.wait())?;
    share_out_copies(files, &mut findings, feed)?;
    feed.context.report.update(|report| {
        for entry in replaced(files, ledger, &findings) {
            report.replaced.add(1, || entry.label().into_owned());
        }
    });
    feed.context.bytes_read.store(0, Ordering::Relaxed);
    Ok(findings)
}

impl Surveyor {
    fn look_at(&self, index: usize, feed: &mut Feed<'_>) -> Result<Option<Finding>> {
        let entry = &self.files.entries[index];
        let Some(stored) = self.files.storage(index, feed)? else { return Ok(None) };
        let Some(whole) = Fingerprint::of(&stored).map_err(|error| entry.failed(error))? else {
            return Ok(None);
        };
        let path = if entry.is_transient { entry.label().into_owned() } else { absolute(&entry.path) };
        let mut finding = Finding { path, stored: whole, ..Finding::default() };
        if let Some(&known) = self.finished.get(&whole) {
            let old = &self.ledger.files[known];
            finding.known = Some(known);
            finding.mark = Some(Mark { path: finding.path.clone(), gone: None, ..old.clone() });
            finding.unread = old.read.len..old.read.len;
            finding.openings = vec![old.opening];
            return Ok(Some(finding));
        }
        let writer = Writer::of(entry, &stored);
        match self.measure(index, stored, writer, &mut finding, feed) {
            // A compressor is still at work on it.
            Err(Error::Io { source, .. })
                if writer.is_active && source.kind() == ErrorKind::UnexpectedEof =>
            {
                withhold(entry, feed);
                Ok(None)
            }
            result => result.map(|()| Some(finding)),
        }
    }

    fn measure(
        &self,
        index: usize,
        stored: Storage,
        writer: Writer,
        finding: &mut Finding,
        feed: &mut Feed<'_>,
    ) -> Result<()> {
        let (entry, modified) = (&self.files.entries[index], stored.modified);
        let content = self.files.examine(entry, stored, feed)?;
        let is_plain = decode::is_plain(feed.buffer.bytes());
        match content {
            Content::Parquet(_) if entry.named || archive::is_part(&entry.path) => {
                return Err(Error::Query(format!(
                    "{} is Parquet, whose rows cannot be told from those read before; use the logs it came from",
                    entry.label()
                )));
            }
            Content::Unrecognised(_) if writer.is_active && tail::is_just_begun(feed.buffer.bytes()) => {
                withhold(entry, feed);
                return Ok(());
            }
            Content::Unrecognised(cause) => return self.files.pass_over(entry, cause, feed),
            Content::Parquet(_) => return self.files.pass_over(entry, None, feed),
            _ => {}
        }
        let Some(mut text) = Text::of(content, feed) else { return Ok(()) };
        finding.openings = ledger::openings(text.head()).collect();
        let mut longest = None;
        for len in self.read.lengths(finding.openings.iter().copied()) {
            let Some(prefix) = text.fingerprint(len, feed)? else { break };
            if let Some(mark) = self.read.get(prefix) {
                (longest, finding.known) = (Some(prefix), mark.or(finding.known));
            }
        }
        let start = longest.map_or(0, |prefix| prefix.len);
        let (whole, len) = text.whole_records(writer, feed)?;
        let end = whole.max(start);
        if end < len {
            withhold(entry, feed);
        }
        let read = if end == start { longest } else { text.fingerprint(end, feed)? };
        let Some(read) = read else { return Ok(()) };
        let may_keep_trail = writer.is_active || index + TRAILS_KEPT >= self.files.entries.len();
        let trail = if may_keep_trail { text.trail(end, feed)? } else { Vec::new() };
        let mark = Mark::new(&finding.path, text.head(), read, trail, modified);
        let is_final = !is_plain && (end == len || !writer.is_active);
        finding.mark = Some(Mark { stored: is_final.then_some(finding.stored), ..mark });
        finding.unread = start..end;
        Ok(())
    }
}

fn withhold(entry: &Entry, feed: &mut Feed<'_>) {
    feed.report().unfinished.add(1, || entry.label().into_owned());
}

/// Where one file's text is the start of another's, as a copy's is, leaves each new record to the first
/// file that has it.
fn share_out_copies(files: &Arc<Files>, findings: &mut [Option<Finding>], feed: &mut Feed<'_>) -> Result<()> {
    let old_lens: Vec<_> =
        findings.iter().map(|found| found.as_ref().map_or(0, |found| found.unread.start)).collect();
    let (mut ends, mut first_with) = (Index::new(), HashMap::new());
    for (index, finding) in findings.iter_mut().enumerate() {
        let Some(finding) = finding.as_mut().filter(|finding| finding.is_new()) else { continue };
        let Some(Mark { opening, read, .. }) = finding.mark else { continue };
        if *first_with.entry(read).or_insert(index) == index {
            ends.insert(opening, read, index);
        } else {
            (finding.unread.start, finding.repeats_another) = (read.len, true);
        }
    }
    let lengths_within = |finding: &Option<Finding>| {
        let Some(finding) = finding else { return Vec::new() };
        let mut lengths = ends.lengths(finding.openings.iter().copied());
        lengths.retain(|&len| len < finding.unread.end);
        lengths
    };
    let tests: Vec<_> =
        findings.iter().map(lengths_within).enumerate().filter(|(_, lengths)| !lengths.is_empty()).collect();
    let (count, files) = (tests.len(), files.clone());
    let find_shorter = move |test: usize, feed: &mut Feed<'_>| {
        let ((longer, lengths), mut pairs) = (&tests[test], Vec::new());
        let Some(stored) = files.storage(*longer, feed)? else { return Ok(pairs) };
        let content = files.examine(&files.entries[*longer], stored, feed)?;
        let Some(mut text) = Text::of(content, feed) else { return Ok(pairs) };
        for &len in lengths {
            let shorter = text.fingerprint(len, feed)?.and_then(|prefix| ends.get(prefix));
            pairs.extend(shorter.map(|shorter| (shorter, *longer, len)));
        }
        Ok(pairs)
    };
    let pairs = engine::each(feed.context, count, find_shorter, &mut || feed.wait())?;
    for (shorter, longer, len) in pairs.into_iter().flatten() {
        let was_read = len <= old_lens[longer];
        let repeater = if was_read || longer < shorter { shorter } else { longer };
        if let Some(finding) = &mut findings[repeater] {
            (finding.unread.start, finding.repeats_another) = (finding.unread.start.max(len), true);
        }
    }
    Ok(())
}

/// The files that no longer have the text that was read under their name, when no other file has it either.
fn replaced<'a>(
    files: &'a Files,
    ledger: &'a Ledger,
    findings: &'a [Option<Finding>],
) -> impl Iterator<Item = &'a Entry> {
    let known = findings.iter().flatten().filter_map(|finding| finding.known);
    let present: HashSet<_> = known.map(|known| ledger.files[known].read).collect();
    let lost = ledger.files.iter().filter(|mark| mark.gone.is_none() && !present.contains(&mark.read));
    let paths: HashSet<&str> = lost.map(|mark| &*mark.path).collect();
    // In a rotated set the oldest file is replaced by the next, whose text is known.
    let is_replaced = move |finding: &Finding| finding.known.is_none() && paths.contains(&*finding.path);
    files
        .entries
        .iter()
        .zip(findings)
        .filter(move |(entry, finding)| !entry.is_transient && finding.as_ref().is_some_and(&is_replaced))
        .map(|(entry, _)| entry)
}
