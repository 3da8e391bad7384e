//! Follows a file that was named by itself into the files that it is rotated to.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Error, Result};
use engine::Context;
use format::Formats;
use hashbrown::{HashMap, HashSet};

use super::siblings::{Sibling, Siblings};
use super::state::{Mark, ReadState};
use crate::listing::{self, Listed};

/// Up to this many named files are each read to see whether they were rotated. For further ones, the same
/// length and time will do.
const ALWAYS_CHECKED: usize = 64;

#[derive(Default)]
pub struct Watched {
    /// For each named file, when the newest of its rotations had been written as it was first read, in
    /// nanoseconds. Those that are written later hold records that were in the file, and so are input too.
    since: BTreeMap<String, u64>,
    /// For each named file, the rotations that were found by their content.
    rotated: BTreeMap<String, Vec<String>>,
    /// Named files that have been rotated away and not yet made anew.
    pub(super) missing: Vec<String>,
    /// Named files that cannot be found, and have left no rotation.
    failures: Vec<Error>,
    /// A named file, and a log beside it that may be a rotation which no run has seen.
    doubts: Vec<(String, PathBuf)>,
}

/// Expands the paths of one run.
pub struct Watcher<'a> {
    state: &'a ReadState,
    formats: &'a Formats,
    /// Take the rotations from before the first read too.
    takes_all: bool,
    has_other_paths: bool,
    marks: Option<HashMap<&'a str, Vec<&'a Mark>>>,
    folders: HashMap<PathBuf, Siblings>,
    pub watched: Watched,
}

impl<'a> Watcher<'a> {
    pub fn new(state: &'a ReadState, formats: &'a Formats, takes_all: bool, has_other_paths: bool) -> Self {
        let (marks, folders, watched) = Default::default();
        Watcher { state, formats, takes_all, has_other_paths, marks, folders, watched }
    }

    /// Like [`listing::expand`], with a named file's rotations before it.
    pub fn expand(&mut self, path: &Path, found: &mut Vec<Listed>) -> Result<()> {
        let missing = match listing::expand(path, found) {
            Ok(()) if matches!(found[..], [Listed { named: true, is_pipe: false, .. }]) => None,
            Ok(()) => return Ok(()),
            Err(error) if listing::is_missing(&error) => Some(error),
            Err(error) => return self.defer(error),
        };
        let (key, names) = (absolute(path), names_through_links(path));
        for folder in names.iter().filter_map(|name| name.parent()) {
            self.folders.entry_ref(folder).or_insert_with(|| Siblings::of(folder, self.formats));
        }
        let known_since = self.state.watched.get(&key).copied();
        let (kept, moved) = self.check_marks(&key);
        let beside = names.iter().filter_map(|name| Some((self.folders.get(name.parent()?)?, name)));
        let mut rotations: Vec<_> =
            beside.clone().flat_map(|(folder, name)| folder.rotations_of(name)).collect();
        let has_named_rotations = !rotations.is_empty();
        let newest = || rotations.iter().map(|file| file.modified()).max().unwrap_or(0);
        let since = if self.takes_all { 0 } else { known_since.unwrap_or_else(newest) };
        rotations.retain(|file| self.takes_all || file.modified() > since);

        let mut adopted: Vec<&Sibling> = Vec::new();
        for mark in moved.into_iter().filter(|mark| !rotations.iter().any(|file| file.begins_with(mark))) {
            let holders: Vec<_> =
                beside.clone().flat_map(|(folder, _)| folder.beginning_with(mark)).collect();
            adopted.extend(holders.iter().filter(|file| !names.contains(&file.path)));
            if let Some(holder) = holders.first().filter(|_| *mark.path == key) {
                let mut later =
                    beside.clone().flat_map(|(folder, _)| folder.logs_begun_after(holder, &names));
                let was_seen = |(_, first)| {
                    self.state.files.iter().any(|mark| mark.ends.is_some_and(|ends| ends.first.hash == first))
                };
                let unknown = later.find(|file| {
                    !rotations.iter().any(|known| known.path == file.path)
                        && !file.first().is_some_and(was_seen)
                });
                self.watched.doubts.extend(unknown.map(|file| (key.clone(), file.path.clone())));
            }
        }
        let mut by_content = kept;
        by_content.extend(adopted.iter().map(|file| absolute(&file.path)));
        by_content.sort_unstable();
        by_content.dedup();
        let is_kept = |file: &&Sibling| by_content.contains(&absolute(&file.path));
        if !by_content.is_empty() {
            let folders = beside.map(|(folder, _)| folder);
            rotations.extend(folders.flat_map(|folder| folder.named_in(&by_content)).filter(is_kept));
        }
        rotations.sort_by_key(|file| file.modified());
        let rotations: Vec<_> = rotations.into_iter().filter_map(Sibling::listed).collect();

        if let Some(error) = missing {
            let has_rotations = has_named_rotations || !by_content.is_empty();
            if known_since.is_none() && !(self.takes_all && has_rotations) {
                return self.defer(error);
            } else if has_rotations || is_dropped_rotation(path) {
                self.watched.missing.push(key.clone());
            } else {
                let why = "no such file, and no rotation of it is beside it, so records may be lost";
                self.watched.failures.push(Error::format(&path.to_string_lossy(), why));
            }
        }
        found.splice(0..0, rotations);
        self.watched.since.insert(key.clone(), since);
        self.watched.rotated.insert(key, by_content);
        Ok(())
    }

    /// A path that cannot be listed must not keep the others from being read.
    fn defer(&mut self, error: Error) -> Result<()> {
        if !self.has_other_paths {
            return Err(error);
        }
        self.watched.failures.push(error);
        Ok(())
    }

    /// Of the rotations that were found by content before, those that are still in place; and the marks, of
    /// them or of the named file, whose text has left its path.
    fn check_marks(&mut self, key: &str) -> (Vec<String>, Vec<&'a Mark>) {
        let state = self.state;
        let marks = self.marks.get_or_insert_with(|| {
            let mut marks = HashMap::<_, Vec<_>>::new();
            for mark in
                state.files.iter().filter(|mark| mark.gone.is_none() && mark.has_records() && !mark.anonymous)
            {
                marks.entry(&*mark.path).or_default().push(&**mark);
            }
            marks
        });
        let trusts_times = self.watched.since.len() >= ALWAYS_CHECKED;
        let (mut kept, mut moved) = (Vec::new(), Vec::new());
        for path in state.rotated.get(key).into_iter().flatten().map(String::as_str).chain([key]) {
            let here = marks.get(path).map_or(&[][..], Vec::as_slice);
            let is_in_place =
                |mark: &Mark| (trusts_times && looks_unchanged(mark)) || mark.begins(path.as_ref());
            let before = moved.len();
            moved.extend(here.iter().filter(|mark| !is_in_place(mark)));
            let has_own_text = here.is_empty() || moved.len() - before < here.len();
            if path != key && has_own_text && Path::new(path).is_file() {
                kept.push(path.to_owned());
            }
        }
        (kept, moved)
    }
}

impl Watched {
    pub(super) fn report(&self, context: &Context) -> Result<()> {
        for failure in &self.failures {
            let mut result = Err(failure.clone());
            if !context.strict {
                result = Ok(());
                context.report.update(|report| result = report.fail(failure.clone()));
            }
            result?;
        }
        for (named, other) in &self.doubts {
            let why = format!(
                "rotated to a name that does not show its order, so records may be missing: if {} is a rotation \
                 too, name it or the folder",
                other.display()
            );
            let doubt = Error::format(named, why);
            if context.strict {
                return Err(doubt);
            }
            context.report.update(|report| report.notify_once(doubt.to_string()));
        }
        Ok(())
    }

    /// The `watched` and `rotated` of the next state. Those of other runs' files stay for as long as something
    /// is known of them.
    pub(super) fn merged_with(
        &self,
        older: &ReadState,
        marks: &[Arc<Mark>],
    ) -> (BTreeMap<String, u64>, BTreeMap<String, Vec<String>>) {
        let (mut since, mut rotated) = (older.watched.clone(), older.rotated.clone());
        let mut marked: Option<HashSet<&str>> = None;
        since.retain(|path, _| {
            self.since.contains_key(path)
                || marked
                    .get_or_insert_with(|| marks.iter().map(|mark| &*mark.path).collect())
                    .contains(&**path)
                || Path::new(path).exists()
        });
        since.extend(self.since.clone());
        rotated.extend(self.rotated.clone());
        rotated.retain(|path, rotations| !rotations.is_empty() && since.contains_key(path));
        (since, rotated)
    }
}

fn looks_unchanged(mark: &Mark) -> bool {
    fs::metadata(&*mark.path).is_ok_and(|file| {
        let modified = file.modified().map(crate::storage::epoch_seconds);
        file.len() == mark.stored.unwrap_or(mark.read).len && modified.is_ok_and(|time| time == mark.modified)
    })
}

/// The oldest rotations are deleted in due course, even if they were named.
fn is_dropped_rotation(path: &Path) -> bool {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    crate::rotation::original(path.as_os_str().as_encoded_bytes()).is_some() && folder.is_dir()
}

/// `path`, and what each link on the way points to, even if that is missing.
fn names_through_links(path: &Path) -> Vec<PathBuf> {
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), target).take(8).collect()
}

pub fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}
