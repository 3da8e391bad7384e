//! The part of a survey that looks at all files together: which of their unread text is not new after all,
//! and which text that was being read has disappeared.

use std::sync::Arc;

use base::{Error, Result};
use engine::WorkerContext;
use hashbrown::{HashMap, HashSet};

use super::overlap::Overlap;
use super::state::Mark;
use super::survey::{Finding, Surveyor};
use crate::compare::Likeness;
use crate::fingerprint::Fingerprint;
use crate::rotation;

type Findings = [Option<Finding>];

pub fn settle(
    surveyor: &Arc<Surveyor>,
    findings: &mut Findings,
    worker: &mut WorkerContext<'_>,
) -> Result<()> {
    let gone = Arc::new(gone_marks(&surveyor.lookup.state.files, findings));
    let overlaps = find_overlaps(surveyor, findings, &gone, worker)?;
    share_out_copies(surveyor, findings, worker)?;
    let found: HashSet<_> =
        overlaps.iter().flat_map(|(_, found)| found).map(|overlap| overlap.mark).collect();
    leave_out_overlaps(surveyor, findings, overlaps, worker)?;
    let marks = &surveyor.lookup.state.files;
    let lost = gone.iter().filter(|mark| !found.contains(*mark)).map(|&mark| &*marks[mark]);
    report_losses(surveyor, findings, lost.filter(|mark| mark.gone.is_none()), worker)
}

fn each(findings: &Findings) -> impl Iterator<Item = (usize, &Finding)> {
    findings.iter().enumerate().filter_map(|(index, finding)| Some((index, finding.as_ref()?)))
}

/// The marks that no file begins with. Those of files outside this run's input are not gone.
fn gone_marks(marks: &[Arc<Mark>], findings: &Findings) -> HashSet<usize> {
    let mut unseen = vec![true; marks.len()];
    each(findings).filter_map(|(_, finding)| finding.known).for_each(|known| unseen[known] = false);
    if !unseen.contains(&true) {
        return HashSet::new();
    }
    let present: HashSet<_> =
        each(findings).filter_map(|(_, found)| Some(&marks[found.known?].read)).collect();
    let paths: HashSet<&str> = each(findings).map(|(_, finding)| &*finding.path).collect();
    let is_gone = |mark: &Mark| {
        !present.contains(&mark.read)
            && (mark.gone.is_some() || paths.contains(&*mark.path) || !mark.exists())
    };
    (0..marks.len()).filter(|&index| unseen[index] && is_gone(&marks[index])).collect()
}

/// Searches the files that may have been trimmed or joined. One that has only grown is not searched, unless
/// another has disappeared since it was last written, as after `cat old >> log; rm old`.
fn find_overlaps(
    surveyor: &Arc<Surveyor>,
    findings: &Findings,
    gone: &Arc<HashSet<usize>>,
    worker: &mut WorkerContext<'_>,
) -> Result<Vec<(usize, Vec<Overlap>)>> {
    let marks = &surveyor.lookup.state.files;
    let last_gone = gone.iter().map(|&mark| marks[mark].gone.unwrap_or(i64::MAX)).max();
    let search = |(index, finding): (usize, &Finding)| {
        let own = finding.known.map(|known| &marks[known]);
        let own = own.filter(|mark| mark.path == finding.path && mark.has_records());
        let since = own.map(|mark| mark.modified);
        (finding.is_new() && !marks.is_empty() && since <= last_gone)
            .then(|| (index, finding.path.clone(), finding.rest.start, since))
    };
    let searches: Vec<_> = each(findings).filter_map(search).collect();
    let (count, surveyor, gone) = (searches.len(), surveyor.clone(), gone.clone());
    let work = move |number: usize, worker: &mut WorkerContext<'_>| {
        let (index, path, start, since) = &searches[number];
        let Some(text) = surveyor.text(*index, worker)? else { return Ok((*index, Vec::new())) };
        let went = |mark: usize| surveyor.lookup.state.files[mark].gone.unwrap_or(i64::MAX);
        let is_gone = |mark| gone.contains(&mark) && *since <= Some(went(mark));
        Ok((*index, surveyor.lookup.overlaps(text, path, *start, since.is_none(), &is_gone, worker)?))
    };
    let mut overlaps = engine::each(worker.context, count, work, &mut || worker.wait())?;
    overlaps.retain(|(_, found)| !found.is_empty());
    Ok(overlaps)
}

fn leave_out_overlaps(
    surveyor: &Surveyor,
    findings: &mut Findings,
    overlaps: Vec<(usize, Vec<Overlap>)>,
    worker: &WorkerContext<'_>,
) -> Result<()> {
    if overlaps.is_empty() {
        return Ok(());
    }
    let marks = &surveyor.lookup.state.files;
    let searched: HashSet<_> = overlaps.iter().map(|(index, _)| *index).collect();
    // For a mark, the longest file that goes on from it, and where that ends.
    let mut continued = HashMap::<Fingerprint, (u64, usize)>::new();
    for (index, finding) in each(findings).filter(|(index, _)| !searched.contains(index)) {
        if let Some(known) = finding.known.filter(|&known| finding.rest.end > marks[known].read.len) {
            let longest = continued.entry(marks[known].read).or_default();
            *longest = (finding.rest.end, index).max(*longest);
        }
    }
    let mut trimmed = HashMap::new();
    for (index, found) in overlaps {
        let Some(finding) = &mut findings[index] else { continue };
        let mut old = Vec::new();
        for Overlap { mut range, mark, is_trimmed } in found {
            let Mark { read, ends, .. } = *marks[mark];
            trimmed.extend(ends.filter(|_| is_trimmed).map(|ends| (ends.first.hash, read.len)));
            // What was appended before the trim is also in the backup that was taken for it.
            if let Some(&(end, other)) = continued.get(&read)
                && surveyor.files.compare((index, range.end), (other, read.len), worker)? != Likeness::Differs
            {
                range.end += end - read.len;
            }
            old.push(range);
        }
        finding.old = old.into();
    }
    // What was trimmed off the front may have been saved as a file of its own.
    for finding in findings.iter_mut().flatten() {
        let first = finding.mark.as_ref().and_then(|mark| mark.ends).map(|ends| ends.first.hash);
        if first.and_then(|first| trimmed.get(&first)).is_some_and(|&len| finding.rest.end <= len) {
            finding.rest.start = finding.rest.end;
        }
    }
    Ok(())
}

/// Where one file's text is the start of another's, as a copy's is, leaves each new record to the first
/// file that has it.
fn share_out_copies(
    surveyor: &Arc<Surveyor>,
    findings: &mut Findings,
    worker: &mut WorkerContext<'_>,
) -> Result<()> {
    let key = |(index, finding): (usize, &Finding)| {
        let mark = finding.mark.as_ref().filter(|mark| !mark.anonymous)?;
        Some((mark.ends?.first.hash, index))
    };
    let mut by_first_record: Vec<_> = each(findings).filter_map(key).collect();
    by_first_record.sort_unstable();
    // A file, how much of it is old, and the new files that may be its start.
    let mut tests = Vec::new();
    // A file, the file that it repeats, and up to where.
    let mut repeats = Vec::new();
    for alike in by_first_record.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        let members = || alike.iter().filter_map(|&(_, index)| Some((index, findings[index].as_ref()?)));
        let mut ends = HashMap::new();
        for (index, finding) in members().filter(|(_, finding)| finding.is_new()) {
            let Some(mark) = &finding.mark else { continue };
            let first = *ends.entry(mark.read).or_insert(index);
            repeats.extend((first != index).then_some((index, first, mark.read.len)));
        }
        let mut lengths: Vec<_> = ends.keys().map(|read| read.len).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let shorter = Arc::new((lengths, ends));
        let may_extend = |finding: &Finding| shorter.0.first().is_some_and(|&len| len < finding.rest.end);
        let longer = members().filter(|(_, finding)| may_extend(finding));
        tests.extend(longer.map(|(index, finding)| (index, finding.rest.clone(), shorter.clone())));
    }
    let (count, shared) = (tests.len(), surveyor.clone());
    let find_shorter = move |test: usize, worker: &mut WorkerContext<'_>| {
        let ((longer, rest, shorter), mut repeats) = (&tests[test], Vec::new());
        let (lengths, ends) = &**shorter;
        let Some(mut text) = shared.text(*longer, worker)? else { return Ok(repeats) };
        for &len in lengths.iter().take_while(|&&len| len < rest.end) {
            let Some(&shorter) = text.fingerprint(len, worker)?.and_then(|prefix| ends.get(&prefix)) else {
                continue;
            };
            let is_in_longer = len <= rest.start || *longer < shorter;
            repeats.push(if is_in_longer { (shorter, *longer, len) } else { (*longer, shorter, len) });
        }
        Ok(repeats)
    };
    repeats.extend(
        engine::each(worker.context, count, find_shorter, &mut || worker.wait())?.into_iter().flatten(),
    );
    repeats.sort_unstable();
    let label = |index: usize| surveyor.files.entries[index].label();
    for (index, original, len) in repeats {
        let Some(finding) = findings[index].as_mut().filter(|finding| finding.rest.start < len) else {
            continue;
        };
        let notice = || format!("{}, which repeats {}", label(index), label(original));
        worker.context.report.update(|report| report.copies.add(u64::from(!finding.repeats_another), notice));
        (finding.rest.start, finding.repeats_another) = (len, true);
    }
    Ok(())
}

/// Tells of the logs whose text is now in no file: whatever was appended to it after the last read went too.
fn report_losses<'a>(
    surveyor: &Surveyor,
    findings: &Findings,
    lost: impl Iterator<Item = &'a Mark>,
    worker: &WorkerContext<'_>,
) -> Result<()> {
    let (files, marks) = (&surveyor.files, &surveyor.lookup.state.files);
    // A rotation takes no more records, and the oldest of a set is meant to be dropped.
    let is_live = |mark: &&Mark| rotation::original(mark.path.as_bytes()).is_none();
    let paths: HashSet<&str> = lost.filter(is_live).map(|mark| &*mark.path).collect();
    let is_replaced = |(index, finding): &(usize, &Finding)| {
        !finding.known.is_some_and(|known| marks[known].has_records())
            && !files.entries[*index].is_transient
            && paths.contains(&*finding.path)
    };
    let replaced = each(findings).filter(is_replaced).map(|(index, _)| files.entries[index].label());
    let missing = files.watched.missing.iter().filter(|path| paths.contains(&***path));
    for label in replaced.chain(missing.map(Into::into)) {
        if worker.context.strict {
            let why = "truncated or replaced since the last read, so records may be lost";
            return Err(Error::format(&label, why));
        }
        worker.context.report.update(|report| report.replaced.add(1, || label.into_owned()));
    }
    Ok(())
}
