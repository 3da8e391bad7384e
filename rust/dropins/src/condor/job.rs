//! A job's attributes by type, and the forms in which HTCondor's tables show them.

use std::io::Write;

use classad::{Arena, Attributes, Name, Value};
use fastlog_core::output::text::integer;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// A `&'static Name`, made once.
#[macro_export]
macro_rules! name {
    ($spelling:literal) => {{
        static NAME: std::sync::LazyLock<classad::Name> =
            std::sync::LazyLock::new(|| classad::Name::new($spelling));
        &*NAME
    }};
}

pub const IDLE: i64 = 1;
pub const RUNNING: i64 = 2;
pub const REMOVED: i64 = 3;
pub const COMPLETED: i64 = 4;
pub const HELD: i64 = 5;
pub const TRANSFERRING_OUTPUT: i64 = 6;
pub const SUSPENDED: i64 = 7;

/// Values of `JobUniverse`.
pub mod universe {
    pub const VANILLA: i64 = 5;
    pub const SCHEDULER: i64 = 7;
    pub const MPI: i64 = 8;
    pub const GRID: i64 = 9;
    pub const JAVA: i64 = 10;
    pub const PARALLEL: i64 = 11;
    pub const LOCAL: i64 = 12;
    pub const VM: i64 = 13;

    pub fn of(job: super::Job<'_>) -> Option<i64> {
        job.int(crate::name!("JobUniverse"))
    }
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub fields: &'a dyn Attributes,
    pub arena: &'a Arena,
}

impl<'a> Job<'a> {
    pub fn has(self, name: &Name) -> bool {
        self.fields.get(name, self.arena).is_some()
    }

    pub fn value(self, name: &Name) -> Value<'a> {
        let field = self.fields.get(name, self.arena);
        field.map_or(Value::Undefined, |field| self.arena.field(field, self.fields).unwrap_or(Value::Error))
    }

    pub fn int(self, name: &Name) -> Option<i64> {
        self.value(name).as_i64()
    }

    pub fn real(self, name: &Name) -> Option<f64> {
        self.value(name).as_f64()
    }

    pub fn string(self, name: &Name) -> Option<&'a [u8]> {
        self.value(name).as_str()
    }

    pub fn is(self, name: &Name) -> bool {
        self.value(name).is_true()
    }

    /// The parts as one text, which lasts as long as the row.
    pub fn concat(self, parts: &[&[u8]]) -> &'a [u8] {
        self.written(|out| parts.iter().try_for_each(|part| out.write_all(part)))
    }

    /// What `write` writes, as a text that lasts as long as the row.
    pub fn written(self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> &'a [u8] {
        let mut text = InArena(bumpalo::collections::Vec::new_in(self.arena.bump()));
        _ = write(&mut text);
        text.0.into_bump_slice()
    }

    /// `41.0`
    pub fn id(self) -> Option<&'a [u8]> {
        let (mut cluster, mut proc) = (itoa::Buffer::new(), itoa::Buffer::new());
        let cluster = cluster.format(self.int(name!("ClusterId"))?);
        let proc = proc.format(self.int(name!("ProcId")).unwrap_or(0));
        Some(self.concat(&[cluster.as_bytes(), b".", proc.as_bytes()]))
    }

    /// The job's name in the DAG that submitted it.
    pub fn dag_node(self) -> Option<&'a [u8]> {
        self.string(name!("DAGNodeName")).filter(|_| self.has(name!("DAGManJobId")))
    }

    /// As measured, or else the size of its image.
    pub fn memory_mb(self) -> Option<f64> {
        let measured = self.int(name!("MemoryUsage")).map(|megabytes| megabytes as f64);
        measured.or_else(|| Some(self.int(name!("ImageSize"))? as f64 / 1024.0))
    }

    /// The `ST` column: a letter, or an arrow and perhaps a `q` while files are transferred or queued.
    pub fn status(self) -> Option<[u8; 2]> {
        let status = self.int(name!("JobStatus"))?;
        let queued = || if self.is(name!("TransferQueued")) { b'q' } else { b' ' };
        Some(if status == TRANSFERRING_OUTPUT || self.is(name!("TransferringOutput")) {
            [queued(), b'>']
        } else if self.is(name!("TransferringInput")) {
            [b'<', queued()]
        } else {
            [status_letter(status), b' ']
        })
    }

    /// The `CMD` column: the job's description in parentheses, or else its program and arguments.
    pub fn description(self) -> Option<&'a [u8]> {
        let path = self.string(name!("Cmd"))?;
        let either = |first, second| {
            self.string(first).or_else(|| self.string(second)).filter(|text| !text.is_empty())
        };
        if let Some(description) = either(name!("MATCH_EXP_JobDescription"), name!("JobDescription")) {
            return Some(self.concat(&[b"(", description, b")"]));
        }
        let program = &path[memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)..];
        let arguments = either(name!("Arguments"), name!("Args"));
        Some(arguments.map_or(program, |arguments| self.concat(&[program, b" ", arguments])))
    }
}

struct InArena<'a>(bumpalo::collections::Vec<'a, u8>);

impl Write for InArena<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.extend_from_slice_copy(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn status_letter(status: i64) -> u8 {
    usize::try_from(status).ok().and_then(|status| b" IRXCH>SFB".get(status)).copied().unwrap_or(b' ')
}

/// ` 1/1  23:10`
pub fn date(seconds: i64, zone: &TimeZone) -> [u8; 11] {
    let Some(time) = Timestamp::from_second(seconds).ok().filter(|_| seconds >= 0) else {
        return *b"    ???    ";
    };
    let time = zone.to_datetime(time);
    let [month, day, hour, minute] =
        [time.month(), time.day(), time.hour(), time.minute()].map(|part| two_digits(part.into()));
    let month = if month[0] == b'0' { [b' ', month[1]] } else { month };
    let day = if day[0] == b'0' { [day[1], b' '] } else { day };
    [month[0], month[1], b'/', day[0], day[1], b' ', hour[0], hour[1], b':', minute[0], minute[1]]
}

/// Appends `  0+00:01:26`.
pub fn duration(seconds: i64, out: &mut Vec<u8>) {
    if seconds < 0 {
        let (days, hours, minutes) = (seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60);
        _ = write!(out, "{days:3}+{hours:02}:{minutes:02}:{:02}", seconds % 60);
        return;
    }
    let days = seconds / 86400;
    out.extend_from_slice(&b"  "[days.checked_ilog10().unwrap_or(0).min(2) as usize..]);
    integer(days, out);
    for (mark, part) in [(b'+', seconds / 3600 % 24), (b':', seconds / 60 % 60), (b':', seconds % 60)] {
        out.push(mark);
        out.extend_from_slice(&two_digits(part));
    }
}

fn two_digits(number: i64) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}
