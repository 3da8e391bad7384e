//! Reads the fields of each kind of event from the text after its date.
//!
//! Lines are known by their words and not by their place or indentation, because versions add and drop lines.

use classad::Value;

use super::keys::Key;
use super::table::Table;
use super::text::{
    after, assignment, integer, integer_after, lines, range_in, raw_lines, split_line, split_once, trim,
    trim_end, trim_start,
};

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
type Label = (&'static str, Key);

const GRID: &[Label] = &[
    ("GridResource:", Key::GridResource),
    ("GridJobId:", Key::GridJobId),
    ("RM-Contact:", Key::RMContact),
    ("JM-Contact:", Key::JMContact),
    ("Can-Restart-JM:", Key::RestartableJM),
    ("Reason:", Key::Reason),
];
const RECONNECTED: &[Label] = &[
    ("Job reconnected to", Key::StartdName),
    ("startd address:", Key::StartdAddr),
    ("starter address:", Key::StarterAddr),
];
const TRANSFER: &[Label] =
    &[("Transferring to host:", Key::Host), ("Seconds spent in queue:", Key::QueueingDelay)];
const DATA_REUSE: &[Label] = &[
    ("Bytes reserved:", Key::ReservedSpace),
    ("Reservation Expiration:", Key::ExpirationTime),
    ("Reservation UUID:", Key::UUID),
    ("UUID:", Key::UUID),
    ("Tag:", Key::Tag),
    ("Bytes:", Key::Size),
    ("Checksum Value:", Key::Checksum),
    ("Checksum Type:", Key::ChecksumType),
];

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
    fn clear(&mut self) {
        (self.present, self.wrapped) = (0, 0);
        self.table.clear();
        self.attributes.clear();
    }

    /// Reads only the lines of a 005 event that say how the job exited.
    pub fn read_exit_status(&mut self, text: &'t [u8]) {
        self.clear();
        for line in lines(split_line(text).1).take_while(|line| line[0] == b'(') {
            self.flagged(line);
            if matches!(self.get(Key::TerminatedNormally), Some(Value::Bool(true))) {
                break;
            }
        }
    }

    /// `text` starts after the space that follows the date.
    pub fn read(&mut self, code: u16, text: &'t [u8]) {
        if code == 5 {
            self.read_exit_status(text);
            return lines(text).skip(1).for_each(|line| _ = line[0] == b'(' || self.usage(line));
        }
        self.clear();
        let (first_line, rest) = split_line(text);
        let head = trim(first_line);
        match code {
            0 | 35 => self.submitted(head, rest),
            1 | 14 => self.executing(head, rest),
            2 => self.natural(Key::ExecuteErrorType, integer_after(head, "(")),
            3 | 6 => {
                self.natural(Key::Size, integer_after(head, "Image size of job updated:"));
                lines(rest).for_each(|line| _ = self.usage(line));
            }
            4 => self.evicted(head, rest),
            7 => self.prose(Key::Message, rest, Self::usage),
            8 => self.text(Key::Info, first_line),
            9 | 46 => self.prose(Key::Reason, rest, Self::ending),
            10 => self.labelled(rest, &[("Number of processes actually suspended:", Key::NumberOfPIDs)]),
            11 => {}
            12 => self.prose(Key::HoldReason, rest, |body, line| {
                body.codes(line, Key::HoldReasonCode, Key::HoldReasonSubCode) || line == b"Reason unspecified"
            }),
            13 | 38 => self.prose(Key::Reason, rest, |_, _| false),
            15 => {
                self.natural(Key::Node, integer_after(head, "Node"));
                self.set(Key::ReturnValue, Value::Int(-1));
                self.set(Key::TerminatedBySignal, Value::Int(-1));
                lines(rest).for_each(|line| _ = self.flagged(line) || self.usage(line));
            }
            16 => {
                lines(rest).for_each(|line| _ = self.flagged(line));
                self.labelled(rest, &[("DAG Node:", Key::DAGNodeName)]);
            }
            17..=20 => {
                self.text(Key::EventHead, head);
                self.labelled(rest, GRID);
            }
            21 => self.remote_error(head, rest),
            22..=24 => self.connection(code, text),
            25..=27 => self.labelled(rest, GRID),
            28 => self.attributes.extend(lines(rest).filter_map(assignment)),
            33 => _ = self.attribute_update(head),
            34 => self.prose(Key::SkipEventLogNotes, rest, |_, _| false),
            36 => self.prose(Key::Notes, rest, |body, line| body.materialized(line).is_some()),
            37 => self.paused(rest),
            40 => self.transfer(head, rest),
            41..=45 => self.labelled(text, DATA_REUSE),
            47 => self.labelled(head, &[("Common files event:", Key::Type)]),
            _ => {
                self.text(Key::EventHead, head);
                self.attributes.extend(lines(rest).filter_map(assignment));
            }
        }
    }

    #[inline(always)]
    pub fn set(&mut self, key: Key, value: Value<'t>) {
        self.present |= 1 << key as u8;
        self.values[key as usize] = value;
    }

    #[inline]
    fn text(&mut self, key: Key, text: &'t [u8]) {
        if !text.is_empty() {
            self.set(key, Value::Str(text));
        }
    }

    /// HTCondor writes -1 for a number that it does not have.
    #[inline]
    fn natural(&mut self, key: Key, found: Option<(i64, &[u8])>) {
        if let Some((value @ 0.., _)) = found {
            self.set(key, Value::Int(value));
        }
    }

    fn labelled(&mut self, text: &'t [u8], labels: &[Label]) {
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
    fn prose(&mut self, key: Key, text: &'t [u8], take: impl Fn(&mut Self, &'t [u8]) -> bool) {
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
    fn codes(&mut self, text: &[u8], code_key: Key, subcode_key: Key) -> bool {
        let Some((code, rest)) = integer_after(text, "Code") else { return false };
        let Some((subcode, [])) = integer_after(rest, "Subcode") else { return false };
        self.set(code_key, Value::Int(code));
        self.set(subcode_key, Value::Int(subcode));
        true
    }

    /// A line that starts with a flag, such as `(1) Normal termination (return value 0)`.
    #[inline]
    fn flagged(&mut self, line: &'t [u8]) -> bool {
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

    /// A line that says what a run used, or who ended it.
    #[inline]
    fn usage(&mut self, line: &'t [u8]) -> bool {
        match line {
            [b'0'..=b'9' | b'-', ..] => self.amount(line).is_some(),
            [b'U', b's', b'r', b' ', ..] => self.cpu_time(line).is_some(),
            _ => self.ending(line) || (!line.starts_with(b"Reason:") && self.table.push(line)),
        }
    }

    /// `Usr 0 00:01:00, Sys 0 00:00:00  -  Run Remote Usage`
    #[inline]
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
    #[inline]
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
    fn ending(&mut self, line: &'t [u8]) -> bool {
        let is_ending = line.starts_with(b"Job terminated of its own accord at ")
            || (line.starts_with(b"Job terminated by ") && line.ends_with(b")."));
        if is_ending {
            self.text(Key::ToE, line);
        }
        is_ending
    }

    fn submitted(&mut self, head: &'t [u8], rest: &'t [u8]) {
        self.text(Key::SubmitHost, split_once(head, ":").unwrap_or_default().1);
        // A user's note keeps its place with a line of spaces when there is no note for the log.
        for (place, line) in raw_lines(rest).filter(|line| !line.is_empty()).map(trim).enumerate() {
            if line.starts_with(b"DAG Node: ") || matches!(line, [b'[', .., b']'] if line.contains(&b'=')) {
                self.text(Key::LogNotes, line);
                self.text(Key::StructuredNotes, line);
            } else if line.starts_with(b"WARNING: Committed job submission") {
                self.text(Key::Warnings, line);
            } else if let Some(&key) = [Key::LogNotes, Key::UserNotes].get(place) {
                self.text(key, line);
            }
        }
    }

    fn executing(&mut self, head: &'t [u8], rest: &'t [u8]) {
        self.natural(Key::Node, integer_after(head, "Node"));
        self.text(Key::ExecuteHost, split_once(head, ":").unwrap_or_default().1);
        let (line, after_line) = split_line(rest.trim_ascii_start());
        let slot = after(trim(line), "SlotName:");
        self.text(Key::SlotName, slot.unwrap_or_default());
        let properties = if slot.is_some() { after_line } else { rest };
        if memchr::memchr(b'=', properties).is_some() {
            self.text(Key::ExecuteProps, properties);
        }
    }

    fn evicted(&mut self, head: &'t [u8], rest: &'t [u8]) {
        for key in [Key::Checkpointed, Key::TerminatedAndRequeued, Key::TerminatedNormally] {
            self.set(key, Value::Bool(false));
        }
        self.codes(after(head, "Job was evicted.").unwrap_or_default(), Key::ReasonCode, Key::ReasonSubCode);
        self.prose(Key::Reason, rest, |body, line| body.flagged(line) || body.usage(line));
        if let Some(reason) = self.get(Key::Reason).and_then(|reason| after(reason.as_str()?, "Reason:")) {
            self.set(Key::Reason, Value::Str(reason));
        }
    }

    /// `Error from starter on slot1@node.example.org:`
    fn remote_error(&mut self, head: &'t [u8], rest: &'t [u8]) {
        let (severity, source) = split_once(head, " from ").unwrap_or_default();
        let (daemon, host) = split_once(source, " on ").unwrap_or_default();
        self.text(Key::Daemon, daemon);
        self.text(Key::ExecuteHost, host.strip_suffix(b":").unwrap_or(host));
        if severity == b"Warning" {
            self.set(Key::CriticalError, Value::Int(0));
        }
        self.prose(Key::ErrorMsg, rest, |body, line| {
            body.codes(line, Key::HoldReasonCode, Key::HoldReasonSubCode)
        });
    }

    fn connection(&mut self, code: u16, text: &'t [u8]) {
        let (description, reason): (&[u8], _) = match code {
            22 => (trim(split_line(text).0), Key::DisconnectReason),
            23 => {
                self.text(Key::EventDescription, b"Job reconnected");
                return self.labelled(text, RECONNECTED);
            }
            _ => (b"Job reconnect impossible: rescheduling job", Key::Reason),
        };
        self.text(Key::EventDescription, description);
        self.prose(reason, split_line(text).1, |body, line| {
            let target =
                after(line, "Trying to reconnect to").or_else(|| after(line, "Can not reconnect to"));
            let Some(target) = target else { return false };
            let (name, address) = split_once(target, " ").unwrap_or((target, b""));
            body.text(Key::StartdName, name.strip_suffix(b",").unwrap_or(name));
            body.text(Key::StartdAddr, if address.starts_with(b"<") { address } else { b"" });
            true
        });
    }

    /// `Setting job attribute A to V`, or `Changing job attribute A from V to W`
    fn attribute_update(&mut self, head: &'t [u8]) -> Option<()> {
        let (name, change) = split_once(split_once(head, " job attribute ")?.1, " ")?;
        self.text(Key::Attribute, name);
        let Some(both) = after(change, "from ") else {
            self.text(Key::Value, after(change, "to ")?);
            return Some(());
        };
        let mut is_quoted = false;
        let to = (0..both.len()).find(|&at| {
            is_quoted ^= both[at] == b'"' && !both[..at].ends_with(b"\\");
            !is_quoted && both[at..].starts_with(b" to ")
        })?;
        self.text(Key::PriorValue, &both[..to]);
        self.text(Key::Value, &both[to + " to ".len()..]);
        Some(())
    }

    /// `Materialized 15 jobs from 0 items.  Complete`
    fn materialized(&mut self, line: &[u8]) -> Option<()> {
        let (jobs, rest) = integer_after(line, "Materialized")?;
        let (items, rest) = integer_after(rest, "jobs from")?;
        let completion = match after(rest, "items.")? {
            b"Complete" => 1,
            b"Paused" => 2,
            state => integer_after(state, "Error").map_or(0, |(error, _)| error),
        };
        for (key, value) in [(Key::NextProcId, jobs), (Key::NextRow, items), (Key::Completion, completion)] {
            self.set(key, Value::Int(value));
        }
        Some(())
    }

    fn paused(&mut self, rest: &'t [u8]) {
        // The writer leaves out a code that is 0.
        const CODES: [Label; 2] = [("PauseCode", Key::PauseCode), ("HoldCode", Key::HoldCode)];
        CODES.iter().for_each(|&(_, key)| self.set(key, Value::Int(0)));
        self.prose(Key::Reason, rest, |body, line| {
            let code = CODES.iter().find_map(|&(label, key)| Some((key, integer_after(line, label)?.0)));
            code.map(|(key, code)| body.set(key, Value::Int(code))).is_some()
        });
    }

    fn transfer(&mut self, head: &[u8], rest: &'t [u8]) {
        let stage = match head {
            b"Entered queue to transfer input files" => 1,
            b"Started transferring input files" => 2,
            b"Finished transferring input files" => 3,
            b"Entered queue to transfer output files" => 4,
            b"Started transferring output files" => 5,
            b"Finished transferring output files" => 6,
            _ => 0,
        };
        self.set(Key::Type, Value::Int(stage));
        self.labelled(rest, TRANSFER);
    }
}
