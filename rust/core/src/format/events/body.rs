//! The decoded fields of an event, and readers for the lines that several kinds of event share.
//!
//! Lines are known by their words and not by their place or indentation, because versions add and drop lines.

use classad::Value;

use super::keys::Key;
use super::table::Table;
use super::text::{after, each_line, integer, integer_after, lines, range_in, trim_end, trim_start};

/// The decoded fields of one event. Its memory serves every event of a chunk.
pub struct Body<'t> {
    text: &'t [u8],
    values: [Value<'t>; Key::ALL.len()],
    present: u128,
    /// The text fields that span several lines, and so still hold their indentation.
    wrapped: u128,
    pub table: Table<'t>,
    /// `Name = expression` lines.
    pub attributes: Vec<(&'t [u8], &'t [u8])>,
}

/// A line of `Label: text`, and its field.
pub type Label = (&'static str, Key);

impl<'t> Body<'t> {
    /// For the events of `text`, a chunk.
    pub fn new(text: &'t [u8]) -> Body<'t> {
        let (values, table) = ([Value::Undefined; Key::ALL.len()], Table::new(text));
        Body { text, values, present: 0, wrapped: 0, table, attributes: Vec::new() }
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&Value<'t>> {
        (self.present >> key as u8 & 1 == 1).then(|| &self.values[key as usize])
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let remaining = std::iter::successors(Some(self.present), |bits| Some(bits & bits.wrapping_sub(1)));
        remaining.map_while(|bits| Key::ALL.get(bits.trailing_zeros() as usize).copied())
    }

    #[inline]
    pub fn is_wrapped(&self, key: Key) -> bool {
        self.wrapped >> key as u8 & 1 == 1
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.present, self.wrapped) = (0, 0);
        self.table.clear();
        self.attributes.clear();
    }

    #[inline(always)]
    pub fn set(&mut self, key: Key, value: Value<'t>) {
        self.present |= 1 << key as u8;
        self.values[key as usize] = value;
    }

    #[inline]
    pub fn text(&mut self, key: Key, text: &'t [u8]) {
        if !text.is_empty() {
            self.set(key, Value::Str(text));
        }
    }

    /// HTCondor writes -1 for a number that it does not have.
    #[inline]
    pub fn natural(&mut self, key: Key, found: Option<(i64, &[u8])>) {
        if let Some((value @ 0.., _)) = found {
            self.set(key, Value::Int(value));
        }
    }

    pub fn labelled(&mut self, text: &'t [u8], labels: &[Label]) {
        use Key::{ExpirationTime, NumberOfPIDs, QueueingDelay, ReservedSpace, RestartableJM, Size};
        for line in lines(text) {
            match labels.iter().find_map(|&(label, key)| Some((key, after(line, label)?))) {
                Some((
                    key @ (NumberOfPIDs | QueueingDelay | ReservedSpace | ExpirationTime | Size),
                    word,
                )) => {
                    self.natural(key, integer(word));
                }
                Some((RestartableJM, word)) => self.set(RestartableJM, Value::Bool(word != b"0")),
                Some((key, text)) => self.text(key, text),
                None => {}
            }
        }
    }

    /// Offers each line to `take`. The first run of lines that it leaves is the free text of `key`.
    pub fn prose(&mut self, key: Key, text: &'t [u8], take: impl Fn(&mut Self, &'t [u8]) -> bool) {
        let mut is_complete = false;
        for line in lines(text) {
            if take(self, line) {
                is_complete = self.get(key).is_some();
            } else if !is_complete {
                let Some(&Value::Str(earlier)) = self.get(key) else {
                    self.text(key, line);
                    continue;
                };
                self.text(key, &self.text[range_in(self.text, earlier).start..range_in(self.text, line).end]);
                self.wrapped |= 1 << key as u8;
            }
        }
    }

    /// `Code 12 Subcode 2`
    pub fn codes(&mut self, text: &[u8], code_key: Key, subcode_key: Key) -> bool {
        let Some((code, rest)) = integer_after(text, "Code") else { return false };
        let Some((subcode, [])) = integer_after(rest, "Subcode") else { return false };
        self.set(code_key, Value::Int(code));
        self.set(subcode_key, Value::Int(subcode));
        true
    }

    /// A line that starts with a flag, such as `(1) Normal termination (return value 0)`.
    #[inline]
    pub fn flagged(&mut self, line: &'t [u8]) -> bool {
        let [b'(', flag @ (b'0' | b'1'), b')', b' ', text @ ..] = line else { return false };
        if let Some(value) = after(text, "Normal termination (return value") {
            self.set(Key::TerminatedNormally, Value::Bool(true));
            self.natural(Key::ReturnValue, integer(value));
        } else if let Some(signal) = after(text, "Abnormal termination (signal") {
            self.set(Key::TerminatedNormally, Value::Bool(false));
            self.natural(Key::TerminatedBySignal, integer(signal));
        } else if let Some(path) = after(text, "Corefile in:") {
            self.text(Key::CoreFile, path);
        } else if text.starts_with(b"Job terminated and was requeued") {
            self.set(Key::TerminatedAndRequeued, Value::Bool(true));
        } else if text.starts_with(b"Job was checkpointed") {
            self.set(Key::Checkpointed, Value::Bool(*flag == b'1'));
        }
        true
    }

    /// Reads each line of `text` as [`usage`](Body::usage), except those that start with a flag.
    pub fn usages(&mut self, text: &'t [u8]) {
        each_line(
            self.text,
            text,
            #[inline(always)]
            |line| _ = line[0] == b'(' || self.usage(line),
        );
    }

    /// A line that says what a run used, or who ended it.
    #[inline(always)]
    pub fn usage(&mut self, line: &'t [u8]) -> bool {
        match line {
            [b'0'..=b'9' | b'-', ..] => self.amount(line).is_some(),
            [b'U', b's', b'r', b' ', ..] => self.cpu_time(line).is_some(),
            _ => self.ending(line) || (!line.starts_with(b"Reason:") && self.table.push(line)),
        }
    }

    /// `Usr 0 00:01:00, Sys 0 00:00:00  -  Run Remote Usage`
    #[inline(always)]
    fn cpu_time(&mut self, line: &'t [u8]) -> Option<()> {
        let before = |label: &[u8], key| Some((line.strip_suffix(label)?, key));
        let (times, key) = before(b"Run Remote Usage", Key::RunRemoteUsage)
            .or_else(|| before(b"Run Local Usage", Key::RunLocalUsage))
            .or_else(|| before(b"Total Remote Usage", Key::TotalRemoteUsage))
            .or_else(|| before(b"Total Local Usage", Key::TotalLocalUsage))?;
        self.text(key, trim_end(trim_end(times).strip_suffix(b"-")?));
        Some(())
    }

    /// `848  -  Run Bytes Received By Job`
    #[inline(always)]
    fn amount(&mut self, line: &'t [u8]) -> Option<()> {
        let (amount, rest) = integer(line)?;
        let label = after(trim_start(rest), "-")?;
        let (key, is_bytes) = match label {
            _ if label.starts_with(b"Run Bytes Sent") => (Key::SentBytes, true),
            _ if label.starts_with(b"Run Bytes Received") => (Key::ReceivedBytes, true),
            _ if label.starts_with(b"Total Bytes Sent") => (Key::TotalSentBytes, true),
            _ if label.starts_with(b"Total Bytes Received") => (Key::TotalReceivedBytes, true),
            _ if label.starts_with(b"MemoryUsage") => (Key::MemoryUsage, false),
            _ if label.starts_with(b"ResidentSetSize") => (Key::ResidentSetSize, false),
            _ if label.starts_with(b"ProportionalSetSize") => (Key::ProportionalSetSize, false),
            _ => return None,
        };
        if is_bytes {
            self.set(key, Value::Real(amount as f64));
        } else {
            self.natural(key, Some((amount, rest)));
        }
        Some(())
    }

    #[inline]
    pub fn ending(&mut self, line: &'t [u8]) -> bool {
        let is_ending = line.starts_with(b"Job terminated of its own accord at ")
            || (line.starts_with(b"Job terminated by ") && line.ends_with(b")."));
        if is_ending {
            self.text(Key::ToE, line);
        }
        is_ending
    }
}
