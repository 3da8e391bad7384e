//! The fields of accounting(5), in the order of the file, and how each is decoded.

use std::ops::Range;

use classad::{Arena, Attribute, Field, Name, Value};
use format::field_table::FieldTable;

use self::Type::*;
use super::number::{any_real, commonest_real, integer, usual_real};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Text,
    Int,
    Real,
    /// Epoch seconds, milliseconds or microseconds. Zero means that it never happened.
    Time,
    /// Text in which Univa writes the byte 0xFF for a colon.
    Escaped,
    /// The same, where an editor may have turned that byte into UTF-8. In a folder's name that is a letter.
    Command,
}

pub const FIELDS: [(&str, Type); 75] = [
    ("qname", Text),
    ("hostname", Text),
    ("group", Text),
    ("owner", Text),
    ("job_name", Text),
    ("job_number", Int),
    ("account", Text),
    ("priority", Int),
    ("submission_time", Time),
    ("start_time", Time),
    ("end_time", Time),
    ("failed", Int),
    ("exit_status", Int),
    ("ru_wallclock", Real),
    ("ru_utime", Real),
    ("ru_stime", Real),
    ("ru_maxrss", Real),
    ("ru_ixrss", Int),
    ("ru_ismrss", Int),
    ("ru_idrss", Int),
    ("ru_isrss", Int),
    ("ru_minflt", Int),
    ("ru_majflt", Int),
    ("ru_nswap", Int),
    ("ru_inblock", Int),
    ("ru_oublock", Int),
    ("ru_msgsnd", Int),
    ("ru_msgrcv", Int),
    ("ru_nsignals", Int),
    ("ru_nvcsw", Int),
    ("ru_nivcsw", Int),
    ("project", Text),
    ("department", Text),
    ("granted_pe", Text),
    ("slots", Int),
    ("task_number", Int),
    ("cpu", Real),
    ("mem", Real),
    ("io", Real),
    ("category", Text),
    ("iow", Real),
    ("pe_taskid", Text),
    ("maxvmem", Real),
    ("arid", Int),
    ("ar_submission_time", Time),
    // Univa and Altair from here on.
    ("job_class", Text),
    ("qdel_info", Text),
    ("maxrss", Real),
    ("maxpss", Real),
    ("submit_host", Text),
    ("cwd", Escaped),
    ("submit_cmd", Command),
    ("wallclock", Real),
    ("ioops", Int),
    ("bound_cores", Text),
    ("resource_map", Text),
    ("devices", Text),
    ("gpus", Text),
    ("gpu_usage", Text),
    ("failcnt", Int),
    ("memsw_failcnt", Int),
    ("max_usage_in_bytes", Real),
    ("memsw_max_usage_in_bytes", Real),
    ("max_cgroups_memory", Real),
    ("hold_jid", Text),
    ("field_66", Text),
    ("field_67", Text),
    ("field_68", Text),
    ("hard_resources", Escaped),
    ("soft_resources", Escaped),
    ("hard_queues", Text),
    ("soft_queues", Text),
    ("granted_req", Escaped),
    ("exec_host_list", Text),
    ("extra", Text),
];

pub const QNAME: usize = position("qname");
pub const JOB_NUMBER: usize = position("job_number");
pub const EXIT_STATUS: usize = position("exit_status");
pub const END_TIME: usize = position("end_time");
pub const CATEGORY: usize = position("category");
pub const IOW: usize = position("iow");
pub const PE_TASKID: usize = position("pe_taskid");
pub const MAXVMEM: usize = position("maxvmem");
pub const ARID: usize = position("arid");
pub const AR_SUBMISSION_TIME: usize = position("ar_submission_time");
/// The last field, which holds whatever follows the known ones.
pub const EXTRA: usize = position("extra");

pub const fn position(name: &str) -> usize {
    find_position(name).expect("a field of accounting(5)")
}

pub const fn find_position(name: &str) -> Option<usize> {
    let mut index = 0;
    while index < FIELDS.len() {
        if FIELDS[index].0.eq_ignore_ascii_case(name) {
            return Some(index);
        }
        index += 1;
    }
    None
}

pub static TABLE: FieldTable = {
    let (mut names, mut index) = ([""; FIELDS.len()], 0);
    while index < FIELDS.len() {
        names[index] = FIELDS[index].0;
        index += 1;
    }
    FieldTable::new(&names)
};

impl Type {
    /// The value in `text[cell]`.
    #[inline(always)]
    pub fn decode<'a>(self, text: &'a [u8], cell: Range<usize>, arena: &'a Arena) -> Value<'a> {
        match self {
            Text => Value::Str(&text[cell]),
            Int if cell.len() == 1 && text[cell.start].is_ascii_digit() => {
                Value::Int((text[cell.start] - b'0').into())
            }
            Int => match integer(text, cell.clone()) {
                Some(number) => Value::Int(number),
                None => unusual_number(&text[cell]),
            },
            Real => {
                if let Some(number) = commonest_real(text, &cell) {
                    Value::Real(number)
                } else if let Some(number) = usual_real(text, &cell) {
                    Value::Real(number)
                } else {
                    unusual_number(&text[cell])
                }
            }
            Time => time(text, cell),
            Escaped | Command => Value::Str(unescape(&text[cell], self == Command, arena)),
        }
    }

    /// Up to this many bytes, an integer is exact as a real and a time is a date.
    pub const fn usual_width(self) -> usize {
        match self {
            Int => f64::DIGITS as usize,
            Time => 17,
            _ => usize::MAX,
        }
    }

    pub const fn is_numeric(self) -> bool {
        matches!(self, Int | Real | Time)
    }
}

/// `nan` and `inf` are readings that the execution host failed to take.
#[inline(always)]
fn unusual_number(text: &[u8]) -> Value<'static> {
    any_real(text).map_or(Value::Error, |number| {
        if number.is_finite() { Value::Real(number) } else { Value::Undefined }
    })
}

/// The unit shows in the size: 10^11 is the year 5138 in seconds, and 1973 in milliseconds.
#[inline(always)]
fn time(text: &[u8], cell: Range<usize>) -> Value<'static> {
    let seconds = |ticks: i64, per_second: i64| match ticks % per_second {
        0 => Value::Int(ticks / per_second),
        _ => Value::Real(ticks as f64 / per_second as f64),
    };
    match integer(text, cell.clone()) {
        None => Value::Error,
        Some(0) => Value::Undefined,
        Some(ticks @ 100_000_000_000_000..) => seconds(ticks, 1_000_000),
        Some(ticks @ 100_000_000_000..) => seconds(ticks, 1_000),
        Some(whole) if cell.len() <= "1700000000".len() => Value::Int(whole),
        Some(whole) => any_real(&text[cell])
            .filter(|&exact| exact != whole as f64)
            .map_or(Value::Int(whole), Value::Real),
    }
}

#[inline(never)]
fn unescape<'a>(text: &'a [u8], also_utf8: bool, arena: &'a Arena) -> &'a [u8] {
    if text.is_ascii() {
        return text;
    }
    let mut plain = bumpalo::collections::Vec::with_capacity_in(text.len(), arena.bump());
    let mut rest = text;
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return plain.into_bump_slice(),
            [0xff, rest @ ..] => (b':', rest),
            [0xc3, 0xbf, rest @ ..] if also_utf8 => (b':', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        plain.push(byte);
    }
}

/// What a row of a `reporting` file has besides the accounting fields.
#[derive(Clone, Copy)]
pub struct Report {
    time: Value<'static>,
    /// The job was still running, and the row holds its usage since the previous one.
    interim: bool,
}

impl Report {
    pub fn new(text: &[u8], time_cell: Range<usize>, exit_status: &[u8]) -> Self {
        Self { time: time(text, time_cell), interim: matches!(exit_status, b"-1" | b"4294967295") }
    }

    pub fn all(self) -> [Attribute<'static>; 2] {
        [(b"report_time", Field::Value(self.time)), (b"interim", Field::Value(Value::Bool(self.interim)))]
    }

    pub fn get(self, name: &Name) -> Option<Field<'static>> {
        self.all().into_iter().find_map(|(key, field)| name.matches(key).then_some(field))
    }
}
