//! What each kind of event says after its date.

use classad::Value;

use super::body::{Body, Label};
use super::keys::Key;
use super::text::{
    after, assignment, integer, integer_after, lines, raw_lines, split_line, split_once, trim,
};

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
    /// Reads only the lines of a 005 event that say how the job exited, and gives the text after them.
    #[inline]
    pub fn read_exit_status(&mut self, text: &'t [u8]) -> &'t [u8] {
        self.clear();
        let usual = text.strip_prefix(b"Job terminated.\n\t(1) Normal termination (return value ");
        if let Some((value, [b')', b'\n', rest @ ..])) = usual.and_then(integer) {
            self.set(Key::TerminatedNormally, Value::Bool(true));
            self.set(Key::ReturnValue, Value::Int(value));
            return rest;
        }
        let mut rest = split_line(text).1;
        let mut later = lines(rest);
        while !matches!(self.get(Key::TerminatedNormally), Some(Value::Bool(true)))
            && let Some(line @ [b'(', ..]) = later.next()
        {
            self.flagged(line);
            rest = later.0;
        }
        rest
    }

    /// `text` starts after the space that follows the date.
    pub fn read(&mut self, code: usize, text: &'t [u8]) {
        if code == 5 {
            let rest = self.read_exit_status(text);
            return self.usages(rest);
        }
        self.clear();
        if let (6, Some((size, [b'\n', rest @ ..]))) =
            (code, text.strip_prefix(b"Image size of job updated: ").and_then(integer))
        {
            self.natural(Key::Size, Some((size, rest)));
            return self.usages(rest);
        }
        let (first_line, rest) = split_line(text);
        let head = trim(first_line);
        match code {
            0 | 35 => self.submitted(head, rest),
            1 | 14 => self.executing(head, rest),
            2 => self.natural(Key::ExecuteErrorType, integer_after(head, "(")),
            3 | 6 => {
                self.natural(Key::Size, integer_after(head, "Image size of job updated:"));
                self.usages(rest);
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
        self.skimmed_prose(Key::Reason, rest, Self::usual_usages, |body, line| {
            body.flagged(line) || body.usage(line)
        });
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

    fn connection(&mut self, code: usize, text: &'t [u8]) {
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
