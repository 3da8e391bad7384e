//! What a record describes, whichever syntax it was written in.

use std::fmt;

/// A scheduler declares one for each kind of record that it writes.
pub struct RecordType {
    /// What `--type` takes, and what archives store. It must never change.
    pub name: &'static str,
    /// Completes "this file is not ...".
    pub description: &'static str,
    /// An expression for the time by which `--since` and `--until` place a record.
    pub time: &'static str,
    /// The fields that hold epoch seconds. Results show them as times, and questions may compare them with dates.
    pub time_fields: &'static [&'static str],
    /// The fields that a table of whole records shows when there is no room for all, the most telling first.
    pub leading_fields: &'static [&'static str],
    /// The fields that hold a job's id and its owner. The index notes their values.
    pub keys: &'static [&'static str],
    /// What stands before the dot in names such as `Resource_List.mem`. A question may write those without quotes.
    pub field_groups: &'static [&'static str],
    /// The fields in which `a` and `A` mean different things, so that a question's `==` must mind the case.
    pub cased_fields: &'static [&'static str],
    /// Users choose some of the fields' names, so a name does not prove what a field holds.
    pub has_user_fields: bool,
    /// A job is told in many records, so a file that lacks its beginning may mislead.
    pub spreads_jobs: bool,
}

impl RecordType {
    pub fn is_time_field(&self, name: &[u8]) -> bool {
        self.time_fields.iter().any(|time| time.as_bytes().eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Copy)]
pub struct Kind(pub &'static RecordType);

impl std::ops::Deref for Kind {
    type Target = RecordType;

    fn deref(&self) -> &RecordType {
        self.0
    }
}

/// That of rows which a query has made.
impl Default for Kind {
    fn default() -> Kind {
        Kind(&RecordType {
            name: "",
            description: "",
            time: "",
            time_fields: &[],
            leading_fields: &[],
            keys: &[],
            field_groups: &[],
            cased_fields: &[],
            has_user_fields: true,
            spreads_jobs: false,
        })
    }
}

impl PartialEq for Kind {
    #[inline]
    fn eq(&self, other: &Kind) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
