//! What was left out of a result, so that nothing is lost silently.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base::{Error, Result};
use serde::{Deserialize, Serialize};

/// How often something happened, and the first time that it did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub count: u64,
    pub first: String,
}

/// Empty strings are not compared. On some processors `memcmp` is very slow on their dangling pointers, which
/// was a tenth of the time to read many small files.
impl PartialEq for Tally {
    fn eq(&self, other: &Tally) -> bool {
        self.count == other.count && (self.count == 0 || self.first == other.first)
    }
}

impl Tally {
    pub fn add(&mut self, count: u64, first: impl FnOnce() -> String) {
        if self.count == 0 && count > 0 {
            self.first = first();
        }
        self.count += count;
    }

    fn notice(&self, one: &str, many: &str) -> Option<String> {
        match self.count {
            0 => None,
            1 => Some(format!("{one}: {}", self.first)),
            count => Some(format!("{}; the first is {}", many.replace("{}", &count.to_string()), self.first)),
        }
    }
}

/// A file that could not be read, in a form that can be sent between machines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    path: String,
    why: String,
    os_error: Option<i32>,
}

impl Failure {
    pub fn to_error(&self) -> Error {
        match self.os_error {
            Some(code) => Error::io(&self.path)(io::Error::from_raw_os_error(code)),
            None => Error::format(&self.path, &self.why),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub damaged: Tally,
    /// Records in which a value was past a limit, and was taken as undefined.
    pub past_limit: Tally,
    /// Files that end in a record still being written.
    pub unfinished: Tally,
    /// Files in folders that hold nothing that fastlog reads.
    pub passed_over: Tally,
    /// Files that a folder had when it was listed, and not when they were to be read.
    pub vanished: Tally,
    /// Files that were cut short in mid-read.
    pub truncated: Tally,
    /// Files that no longer hold what was read from them before.
    pub replaced: Tally,
    /// Jobs that have a value which cannot be, and so is null.
    pub impossible: Tally,
    /// Files with records that were read from another file or an archive.
    pub copies: Tally,
    /// The read went on without these files. They are errors, and so not among the notices.
    pub failures: Vec<Failure>,
    /// Whole sentences from later steps, such as values that an aggregate could not use.
    pub other_notices: Vec<String>,
}

impl Report {
    /// Adds the report of input that comes after this one's.
    pub fn append(&mut self, later: Report) {
        self.damaged.add(later.damaged.count, || later.damaged.first);
        self.past_limit.add(later.past_limit.count, || later.past_limit.first);
        self.unfinished.add(later.unfinished.count, || later.unfinished.first);
        self.passed_over.add(later.passed_over.count, || later.passed_over.first);
        self.vanished.add(later.vanished.count, || later.vanished.first);
        self.truncated.add(later.truncated.count, || later.truncated.first);
        self.replaced.add(later.replaced.count, || later.replaced.first);
        self.impossible.add(later.impossible.count, || later.impossible.first);
        self.copies.add(later.copies.count, || later.copies.first);
        later.failures.into_iter().for_each(|failure| self.fail_once(failure));
        later.other_notices.into_iter().for_each(|notice| self.notify_once(notice));
    }

    /// Notes an error that concerns one file alone, and returns any other.
    pub fn fail(&mut self, error: Error) -> Result<()> {
        let (path, why, os_error) = match error {
            Error::Io { path, source } => (path, source.to_string(), source.raw_os_error()),
            Error::Format { path, why } => (path, why, None),
            Error::Limit { place, why } => (place.to_string(), why, None),
            other => return Err(other),
        };
        self.fail_once(Failure { path, why, os_error });
        Ok(())
    }

    /// Each chunk of a file may meet the same error.
    fn fail_once(&mut self, failure: Failure) {
        if self.failures.last().is_none_or(|last| last.path != failure.path) {
            self.failures.push(failure);
        }
    }

    pub fn notify_once(&mut self, notice: String) {
        if !self.other_notices.contains(&notice) {
            self.other_notices.push(notice);
        }
    }

    /// For a series of reads: what happened in this one, and what the next is likely to find as well.
    pub fn by_duration(self) -> (Report, Report) {
        let Report { past_limit, vanished, truncated, replaced, copies, passed_over, other_notices, .. } =
            self;
        let this_read = Report { past_limit, vanished, truncated, replaced, copies, ..Report::default() };
        (this_read, Report { passed_over, other_notices, ..Report::default() })
    }

    pub fn damage_notice(&self) -> Option<String> {
        self.damaged.notice("skipped 1 damaged record", "skipped {} damaged records")
    }

    /// Everything but the damage.
    pub fn other_notices(&self) -> Vec<String> {
        let past_limit = self.past_limit.notice(
            "1 record has a value past a limit, which was taken as null",
            "{} records have values past a limit, which were taken as null",
        );
        let unfinished = self.unfinished.notice(
            "withheld 1 unfinished record at the end of a file",
            "withheld {} unfinished records at the ends of files",
        );
        let passed_over = self.passed_over.notice(
            "passed over 1 file that is not a log, ads or accounting",
            "passed over {} files that are not logs, ads or accounting",
        );
        let vanished = self.vanished.notice(
            "1 file was moved or removed before it could be read",
            "{} files were moved or removed before they could be read",
        );
        let truncated = self.truncated.notice(
            "1 file was truncated while it was being read",
            "{} files were truncated while they were being read",
        );
        let impossible = self.impossible.notice(
            "1 job has a value that cannot be, which was made null",
            "{} jobs have values that cannot be, which were made null",
        );
        let replaced = self.replaced.notice(
            "1 file was truncated or replaced since the last read, so records may be lost",
            "{} files were truncated or replaced since the last read, so records may be lost",
        );
        let copies = self
            .copies
            .notice("left out the repeated records of 1 file", "left out the repeated records of {} files");
        [past_limit, unfinished, passed_over, vanished, truncated, replaced, copies, impossible]
            .into_iter()
            .flatten()
            .chain(self.other_notices.iter().cloned())
            .collect()
    }
}

/// The report of a whole query.
#[derive(Default)]
pub struct SharedReport(Mutex<Passes>);

#[derive(Default)]
struct Passes {
    report: Report,
    is_closed: bool,
    /// That of the pass under way.
    past_limit: Tally,
}

impl SharedReport {
    pub fn update(&self, change: impl FnOnce(&mut Report)) {
        if let Passes { report, is_closed: false, .. } = &mut *self.lock() {
            change(report);
        }
    }

    /// Adds what a morsel found. A failure counts even if only a second pass meets it.
    pub(super) fn append(&self, later: Report) {
        match &mut *self.lock() {
            Passes { report, is_closed: false, .. } => report.append(later),
            Passes { report, .. } => {
                for failure in later.failures {
                    if report.failures.iter().all(|known| known.path != failure.path) {
                        report.failures.push(failure);
                    }
                }
            }
        }
    }

    /// A second pass may evaluate more than the first did, so the pass with the highest count is reported.
    pub(super) fn add_past_limit(&self, count: u64, first: impl FnOnce() -> String) {
        let Passes { report, past_limit, .. } = &mut *self.lock();
        past_limit.add(count, first);
        if past_limit.count > report.past_limit.count {
            report.past_limit = past_limit.clone();
        }
    }

    /// Ignores further updates: a second pass over the input would only repeat them.
    pub fn close(&self) {
        let mut passes = self.lock();
        (passes.is_closed, passes.past_limit) = (true, Tally::default());
    }

    pub fn get(&self) -> Report {
        self.lock().report.clone()
    }

    fn lock(&self) -> MutexGuard<'_, Passes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
