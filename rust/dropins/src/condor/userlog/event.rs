//! Extracts from each event the changes that it makes to its job's ad.

use classad::{Name, Syntax, Value};
use fastlog_core::engine::Sink;
use fastlog_core::pack::Slices;
use fastlog_core::record::Rows;

use super::settings::{Topic, write_line, write_short_line as set};
use crate::byte_stream::take_leaving_room;
use crate::condor::ads::on_one_line;
use crate::{Record, name};

pub const SUBMIT: i64 = 0;
pub const EXECUTE: i64 = 1;
pub const EVICT: i64 = 4;
pub const TERMINATE: i64 = 5;
pub const IMAGE_SIZE: i64 = 6;
pub const SHADOW_EXCEPTION: i64 = 7;
pub const ABORT: i64 = 9;
pub const SUSPEND: i64 = 10;
pub const UNSUSPEND: i64 = 11;
pub const HOLD: i64 = 12;
pub const RELEASE: i64 = 13;
pub const RECONNECT_FAILED: i64 = 24;
pub const AD_INFORMATION: i64 = 28;

/// The hold code of `condor_hold`.
const HELD_BY_USER: i64 = 1;

/// Fields of a job ad information event (28) that describe the event rather than the job.
const OF_EVENTS: &str = "MyType Cluster Proc Subproc ClusterId ProcId EventTime timestamp EventTypeNumber \
    TriggerEventTypeNumber TriggerEventTypeName SubmitHost LogNotes UserNotes ExecuteHost ExecuteProps SlotName \
    Host Type QueueingDelay Size Reason Message Checkpointed TerminatedAndRequeued TerminatedNormally ReturnValue \
    TerminatedBySignal RunLocalUsage RunRemoteUsage TotalLocalUsage TotalRemoteUsage SentBytes ReceivedBytes \
    TotalSentBytes TotalReceivedBytes NumberOfPIDs Attribute Value PriorValue Daemon ErrorMsg";

pub type Id = [i64; 3];

pub struct Event {
    pub id: Id,
    pub code: i64,
    pub time: i64,
    /// Its code, and for an information event the code of the event that it repeats.
    pub topic: Topic,
    pub is_system_hold: bool,
}

/// The events of one chunk, without those that change no ad.
#[derive(Default)]
pub struct Events {
    events: Vec<Event>,
    /// For each event, the `Name = value` lines that it sets regardless of earlier events.
    settings: Slices,
    /// For each event, text that is likely to repeat across jobs: a submission's `UserLog` and `SubmitHost`
    /// lines, or a string literal with the host of a run or the reason why it ended.
    details: Slices,
}

impl Events {
    /// Each event with its settings and its detail.
    pub fn iter(&self) -> impl Iterator<Item = (&Event, &[u8], &[u8])> {
        self.events.iter().enumerate().map(|(at, event)| (event, self.settings.get(at), self.details.get(at)))
    }

    fn add(&mut self, event: Record<'_>, path: &str) -> Option<()> {
        let (code, time) = (event.int(name!("EventTypeNumber"))?, event.int(name!("timestamp"))?);
        let id = [event.int(name!("Cluster"))?, event.int(name!("Proc"))?, event.int(name!("Subproc"))?];
        let (mut detail, mut trigger, mut is_system_hold) = (Value::Undefined, 0, false);
        let out = &mut self.settings.bytes;
        let or = |name: &Name, otherwise| Value::Int(event.int(name).unwrap_or(otherwise));
        match code {
            SUBMIT => {
                write_line("UserLog", Value::Str(path.as_bytes()), &mut self.details.bytes);
                write_line("SubmitHost", event.value(name!("SubmitHost")), &mut self.details.bytes);
            }
            EXECUTE => {
                set("JobCurrentStartDate", Value::Int(time), out);
                detail = event.value(name!("ExecuteHost"));
            }
            TERMINATE => termination(event, time, out),
            IMAGE_SIZE => {
                set("ImageSize", event.value(name!("Size")), out);
                set("ResidentSetSize", or(name!("ResidentSetSize"), 0), out);
                set("ProportionalSetSize", or(name!("ProportionalSetSize"), -1), out);
            }
            EVICT => detail = Value::Str(event.string(name!("Reason")).unwrap_or_default()),
            RECONNECT_FAILED => detail = event.value(name!("Reason")),
            SHADOW_EXCEPTION => detail = event.value(name!("Message")),
            ABORT => set("RemoveReason", event.value(name!("Reason")), out),
            RELEASE => set("ReleaseReason", event.value(name!("Reason")), out),
            SUSPEND => set("LastSuspensionTime", Value::Int(time), out),
            UNSUSPEND => {}
            HOLD => {
                let hold_code = event.int(name!("HoldReasonCode")).unwrap_or(0);
                (detail, is_system_hold) = (event.value(name!("HoldReason")), hold_code != HELD_BY_USER);
                set("HoldReason", detail, out);
                set("HoldReasonCode", Value::Int(hold_code), out);
                set("HoldReasonSubCode", or(name!("HoldReasonSubCode"), 0), out);
            }
            AD_INFORMATION => {
                trigger = event.int(name!("TriggerEventTypeNumber")).unwrap_or(0);
                information(event, out);
            }
            _ => return None,
        }
        if !detail.is_undefined() {
            on_one_line(&mut self.details.bytes, |out| detail.write(Syntax::Old, out));
        }
        self.settings.close();
        self.details.close();
        self.events.push(Event { id, code, time, topic: [code as u8, trigger as u8], is_system_hold });
        Some(())
    }
}

impl Sink for Events {
    type Output = Events;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            self.add(Record::of(row), &row.origin.path);
        });
    }

    fn flush(&mut self) -> Option<Events> {
        let (settings, details) = (self.settings.take()?, self.details.take()?);
        Some(Events { events: take_leaving_room(&mut self.events), settings, details })
    }
}

fn termination(event: Record<'_>, time: i64, out: &mut Vec<u8>) {
    set("CompletionDate", Value::Int(time), out);
    let normal = event.is(name!("TerminatedNormally"));
    set("ExitBySignal", Value::Bool(!normal), out);
    match normal {
        true => set("ExitCode", event.value(name!("ReturnValue")), out),
        false => set("ExitSignal", event.value(name!("TerminatedBySignal")), out),
    }
    for (usage, names) in [
        (name!("RunLocalUsage"), ["LastLocalUserCpu", "LastLocalSysCpu"]),
        (name!("RunRemoteUsage"), ["LastRemoteUserCpu", "LastRemoteSysCpu"]),
        (name!("TotalLocalUsage"), ["LocalUserCpu", "LocalSysCpu"]),
        (name!("TotalRemoteUsage"), ["RemoteUserCpu", "RemoteSysCpu"]),
    ] {
        // `Usr 0 00:01:00, Sys 0 00:00:02`
        let halves = event.string(usage).into_iter().flat_map(|text| text.split(|&byte| byte == b','));
        for (name, half) in names.into_iter().zip(halves) {
            let numbers = half.split(|byte| !byte.is_ascii_digit());
            let numbers = numbers.filter_map(|digits| str::from_utf8(digits).ok()?.parse::<u64>().ok());
            let seconds = numbers.zip([86400.0, 3600.0, 60.0, 1.0]).map(|(count, unit)| count as f64 * unit);
            set(name, Value::Real(seconds.fold(0.0, |sum, part| sum + part)), out);
        }
    }
}

fn information(event: Record<'_>, out: &mut Vec<u8>) {
    for &(name, field) in event.fields.all(event.arena) {
        let is_plain = name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_plain && !OF_EVENTS.split(' ').any(|own| own.as_bytes().eq_ignore_ascii_case(name)) {
            out.extend([name, b" = "].into_iter().flatten());
            on_one_line(out, |out| field.to_expr(event.arena).write(Syntax::Old, out));
            out.push(b'\n');
        }
    }
}
