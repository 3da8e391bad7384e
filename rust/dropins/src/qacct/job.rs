//! The record that `-j` prints for one row.

use std::io::Write;

use classad::{Name, Value};
use fastlog_core::gridengine::failure;
use fastlog_core::output::text::integer;
use fastlog_core::record::Row;
use jiff::tz::TimeZone;

use self::Style::*;
use super::{codes, value};
use crate::text::{decimal, padded};
use crate::time::ctime;

const LABEL_WIDTH: usize = 13;
const VALUE_WIDTH: usize = 20;
const KIB: f64 = 1024.0;
const GIB: f64 = KIB * KIB * KIB;

#[derive(Clone, Copy)]
enum Style {
    Text,
    Unpadded,
    Integer,
    /// An integer that prints as `undefined` when it is 0.
    Id,
    /// A date. Holds the text to print for time 0, if that is not 1970.
    Time(Option<&'static str>),
    Failure,
    ExitStatus,
    WholeSeconds,
    Seconds,
    /// An integer count of pages of this many bytes.
    Pages(f64),
    /// A size: the bytes in one unit of the field, and the text to print after `B`.
    Size(f64, &'static str),
}

/// Each line's label, field and style.
const LINES: [(&str, &str, Style); 44] = [
    ("qname", "qname", Text),
    ("hostname", "hostname", Text),
    ("group", "group", Text),
    ("owner", "owner", Text),
    ("project", "project", Text),
    ("department", "department", Text),
    ("jobname", "job_name", Text),
    ("jobnumber", "job_number", Integer),
    ("taskid", "task_number", Id),
    ("account", "account", Text),
    ("priority", "priority", Integer),
    ("qsub_time", "submission_time", Time(None)),
    ("start_time", "start_time", Time(Some("-/-"))),
    ("end_time", "end_time", Time(Some("-/-"))),
    ("granted_pe", "granted_pe", Text),
    ("slots", "slots", Integer),
    ("failed", "failed", Failure),
    ("exit_status", "exit_status", ExitStatus),
    ("ru_wallclock", "ru_wallclock", WholeSeconds),
    ("ru_utime", "ru_utime", Seconds),
    ("ru_stime", "ru_stime", Seconds),
    ("ru_maxrss", "ru_maxrss", Pages(KIB)),
    ("ru_ixrss", "ru_ixrss", Pages(1.0)),
    ("ru_ismrss", "ru_ismrss", Pages(1.0)),
    ("ru_idrss", "ru_idrss", Pages(1.0)),
    ("ru_isrss", "ru_isrss", Pages(1.0)),
    ("ru_minflt", "ru_minflt", Integer),
    ("ru_majflt", "ru_majflt", Integer),
    ("ru_nswap", "ru_nswap", Integer),
    ("ru_inblock", "ru_inblock", Integer),
    ("ru_oublock", "ru_oublock", Integer),
    ("ru_msgsnd", "ru_msgsnd", Integer),
    ("ru_msgrcv", "ru_msgrcv", Integer),
    ("ru_nsignals", "ru_nsignals", Integer),
    ("ru_nvcsw", "ru_nvcsw", Integer),
    ("ru_nivcsw", "ru_nivcsw", Integer),
    ("cpu", "cpu", Seconds),
    ("mem", "mem", Size(GIB, "s")),
    ("io", "io", Size(GIB, "")),
    ("iow", "iow", Seconds),
    ("maxvmem", "maxvmem", Size(1.0, "")),
    ("arid", "arid", Id),
    ("ar_sub_time", "ar_submission_time", Time(Some("undefined"))),
    ("category", "category", Unpadded),
];

pub struct JobPrinter {
    /// Each line's padded label, and its field.
    lines: [([u8; LABEL_WIDTH], Name); LINES.len()],
}

impl JobPrinter {
    pub fn new() -> Self {
        let padded = |label: &str| std::array::from_fn(|at| *label.as_bytes().get(at).unwrap_or(&b' '));
        Self { lines: LINES.map(|(label, field, _)| (padded(label), Name::from(field))) }
    }

    pub fn print(&self, row: &Row<'_>, out: &mut Vec<u8>) {
        out.extend_from_slice(&[b'='; 62]);
        out.push(b'\n');
        for ((label, field), (_, _, style)) in self.lines.iter().zip(&LINES) {
            out.extend_from_slice(label);
            style.print(value(row, field), row.arena.zone(), out);
            out.push(b'\n');
        }
    }
}

impl Style {
    fn print(self, value: Value<'_>, zone: &TimeZone, out: &mut Vec<u8>) {
        let text = value.as_str().unwrap_or_default();
        let (whole, real) = (value.as_i64().unwrap_or(0), value.as_f64().unwrap_or(0.0));
        match self {
            _ if value.is_error() => out.extend_from_slice(b"error"),
            Text => padded(text, VALUE_WIDTH, out),
            Unpadded => out.extend_from_slice(text),
            Id if whole == 0 => out.extend_from_slice(b"undefined"),
            Integer | Id => padded_integer(whole, out),
            Time(Some(never)) if whole == 0 => out.extend_from_slice(never.as_bytes()),
            Time(_) => ctime(whole, zone, out),
            Failure if whole == 0 => out.extend_from_slice(b"0    "),
            Failure => _ = write!(out, "{whole:<3} : {}", failure::text(whole)),
            ExitStatus => {
                padded_integer(whole, out);
                if !(0..128).contains(&whole) {
                    _ = write!(out, " ({})", codes::signal(whole.saturating_sub(128)));
                }
            }
            WholeSeconds => {
                integer(whole, out);
                out.push(b's');
            }
            Seconds => {
                decimal(real, 0, 3, out);
                out.push(b's');
            }
            Pages(unit) => size(real.trunc() * unit, "", out),
            Size(unit, suffix) => size(real * unit, suffix, out),
        }
    }
}

/// No integer is wider than the column, so the blanks can be written at once.
fn padded_integer(number: i64, out: &mut Vec<u8>) {
    let end = out.len() + VALUE_WIDTH;
    integer(number, out);
    out.extend_from_slice(&[b' '; VALUE_WIDTH]);
    out.truncate(end);
}

fn size(bytes: f64, suffix: &str, out: &mut Vec<u8>) {
    let units = [(GIB * KIB, "T"), (GIB, "G"), (KIB * KIB, "M"), (KIB, "K")];
    let (unit, prefix) = units.into_iter().find(|(unit, _)| bytes.abs() >= *unit).unwrap_or((1.0, ""));
    decimal(bytes / unit, 0, 3, out);
    out.extend(prefix.bytes().chain([b'B']).chain(suffix.bytes()));
}
