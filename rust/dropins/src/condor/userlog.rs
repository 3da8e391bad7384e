//! `-userlog`: the job ads that an event log implies, in long form and in the order of their ids.

use std::io::Write;

use classad::{Abort, Name, Syntax, Value};
use fastlog_core::Result;
use fastlog_core::engine::{Row, Sink, Stream, Wait};
use fastlog_core::output::Blocks;
use fastlog_core::query::Query;
use hashbrown::HashMap;

use super::ads::on_one_line;
use super::job::{COMPLETED, HELD, IDLE, Job, REMOVED, RUNNING, SUSPENDED};
use crate::name;

const SUBMIT: i64 = 0;
const EXECUTE: i64 = 1;
const EVICT: i64 = 4;
const TERMINATE: i64 = 5;
const IMAGE_SIZE: i64 = 6;
const SHADOW_EXCEPTION: i64 = 7;
const ABORT: i64 = 9;
const SUSPEND: i64 = 10;
const UNSUSPEND: i64 = 11;
const HOLD: i64 = 12;
const RELEASE: i64 = 13;
const RECONNECT_FAILED: i64 = 24;
const AD_INFORMATION: i64 = 28;

/// The hold code of `condor_hold`.
const HELD_BY_USER: i64 = 1;

/// What an ad has until an event says otherwise. A log does not name its owner.
const DEFAULTS: &str = "MyType = \"Job\"\nTargetType = \"Machine\"\nCmd = \"???\"\nJobPrio = 0\nImageSize = 0\n\
    CompletionDate = 0\nLastSuspensionTime = 0\n\
    LocalUserCpu = 0.0\nLocalSysCpu = 0.0\nRemoteUserCpu = 0.0\nRemoteSysCpu = 0.0\n";

/// The fields of an information event that tell of the event it repeats, not of the job.
const OF_EVENTS: &str = "MyType Cluster Proc Subproc ClusterId ProcId EventTime timestamp EventTypeNumber \
    TriggerEventTypeNumber TriggerEventTypeName SubmitHost LogNotes UserNotes ExecuteHost ExecuteProps SlotName \
    Host Type QueueingDelay Size Reason Message Checkpointed TerminatedAndRequeued TerminatedNormally ReturnValue \
    TerminatedBySignal RunLocalUsage RunRemoteUsage TotalLocalUsage TotalRemoteUsage SentBytes ReceivedBytes \
    TotalSentBytes TotalReceivedBytes NumberOfPIDs Attribute Value PriorValue Daemon ErrorMsg";

/// The ads of a query that reads events.
pub fn ads(query: &Query) -> Box<dyn Blocks> {
    let stream = query.run(|| Events(Vec::new()));
    Box::new(Ads { stream: Some(stream), jobs: Vec::new(), now: jiff::Timestamp::now().as_second() })
}

type Id = [i64; 3];

struct Event {
    id: Id,
    code: i64,
    /// For an information event, the code of the event that it repeats.
    trigger: i64,
    time: i64,
    hold_code: i64,
    /// The attributes that the event sets whatever came before, as lines.
    attributes: Box<[u8]>,
    /// As a literal: the host of an execution, or the reason why one ended.
    detail: Box<[u8]>,
}

struct Events(Vec<Event>);

impl Sink for Events {
    type Batch = Vec<Event>;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        self.0.extend(Event::of(Job { fields: row.fields, arena: row.arena }, &row.origin.path));
        Ok(())
    }

    fn flush(&mut self) -> Option<Vec<Event>> {
        Some(std::mem::take(&mut self.0))
    }
}

/// Appends an attribute, unless it is undefined.
fn set(name: &str, value: Value<'_>, out: &mut Vec<u8>) {
    if !value.is_undefined() {
        _ = write!(out, "{name} = ");
        on_one_line(out, |out| value.write(Syntax::Old, out));
        out.push(b'\n');
    }
}

impl Event {
    /// `None` for an event that changes no ad.
    fn of(event: Job<'_>, path: &str) -> Option<Event> {
        let (code, time) = (event.int(name!("EventTypeNumber"))?, event.int(name!("timestamp"))?);
        let id = [event.int(name!("Cluster"))?, event.int(name!("Proc"))?, event.int(name!("Subproc"))?];
        let (mut lines, mut detail, mut trigger, mut hold_code) = (Vec::new(), Value::Undefined, 0, 0);
        let out = &mut lines;
        let or = |name: &Name, otherwise| Value::Int(event.int(name).unwrap_or(otherwise));
        match code {
            SUBMIT => {
                set("UserLog", Value::Str(path.as_bytes()), out);
                set("QDate", Value::Int(time), out);
                _ = writeln!(out, "GlobalJobId = \"localhost#{}.{}#{time}\"", id[0], id[1]);
                set("SubmitHost", event.value(name!("SubmitHost")), out);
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
                (detail, hold_code) =
                    (event.value(name!("HoldReason")), event.int(name!("HoldReasonCode")).unwrap_or(0));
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
        let mut literal = Vec::new();
        if !detail.is_undefined() {
            on_one_line(&mut literal, |out| detail.write(Syntax::Old, out));
        }
        Some(Event { id, code, trigger, time, hold_code, attributes: lines.into(), detail: literal.into() })
    }
}

fn termination(event: Job<'_>, time: i64, out: &mut Vec<u8>) {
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
            let numbers = numbers.filter_map(|digits| str::from_utf8(digits).ok()?.parse::<f64>().ok());
            let seconds = numbers.zip([86400.0, 3600.0, 60.0, 1.0]).map(|(count, unit)| count * unit);
            set(name, Value::Real(seconds.fold(0.0, |sum, part| sum + part)), out);
        }
    }
}

fn information(event: Job<'_>, out: &mut Vec<u8>) {
    for &(name, field) in event.fields.all(event.arena) {
        let is_plain = name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_plain && !OF_EVENTS.split(' ').any(|own| own.as_bytes().eq_ignore_ascii_case(name)) {
            out.extend([name, b" = "].into_iter().flatten());
            on_one_line(out, |out| field.to_expr(event.arena).write(Syntax::Old, out));
            out.push(b'\n');
        }
    }
}

#[derive(Default)]
struct State {
    id: Id,
    /// The attributes from the latest event of each code and trigger, oldest first.
    attributes: Vec<([i64; 2], Box<[u8]>)>,
    status: i64,
    last_status: i64,
    entered_status: i64,
    starts: i64,
    suspensions: i64,
    system_holds: i64,
    host: Box<[u8]>,
    running_since: Option<i64>,
    wall_time: i64,
    last_wall_time: Option<i64>,
    vacated: Option<i64>,
    vacate_reason: Box<[u8]>,
}

impl State {
    fn apply(&mut self, event: Event) {
        let Event { code, time, detail, .. } = event;
        if !event.attributes.is_empty() {
            self.attributes.retain(|(kind, _)| *kind != [code, event.trigger]);
            self.attributes.push(([code, event.trigger], event.attributes));
        }
        let status = match code {
            EXECUTE | UNSUSPEND => RUNNING,
            TERMINATE => COMPLETED,
            ABORT => REMOVED,
            SUSPEND => SUSPENDED,
            HOLD => HELD,
            IMAGE_SIZE | AD_INFORMATION => return,
            _ => IDLE,
        };
        let vacates = matches!(code, EVICT | RECONNECT_FAILED)
            || (matches!(code, HOLD | SHADOW_EXCEPTION) && self.status != IDLE);
        if vacates {
            self.vacated = Some(time);
        }
        // Every run counts, however it ended.
        if let Some(start) = self.running_since.take_if(|_| !matches!(code, SUSPEND | UNSUSPEND)) {
            let wall_time = time.saturating_sub(start).max(0);
            (self.wall_time, self.last_wall_time) =
                (self.wall_time.saturating_add(wall_time), Some(wall_time));
        }
        if code == EXECUTE {
            (self.starts, self.host, self.running_since) = (self.starts + 1, detail, Some(time));
        } else if !detail.is_empty() && (vacates || code == SHADOW_EXCEPTION) {
            self.vacate_reason = detail;
        }
        self.suspensions += i64::from(code == SUSPEND);
        self.system_holds += i64::from(code == HOLD && event.hold_code != HELD_BY_USER);
        (self.last_status, self.status, self.entered_status) = (self.status, status, time);
    }

    /// A later line overrides an earlier one of the same name.
    fn write(&self, now: i64, out: &mut Vec<u8>) {
        out.extend_from_slice(DEFAULTS.as_bytes());
        self.attributes.iter().for_each(|(_, lines)| out.extend_from_slice(lines));
        let real = |seconds: i64| Value::Real(seconds as f64);
        for (name, value) in [
            ("ClusterId", Value::Int(self.id[0])),
            ("ProcId", Value::Int(self.id[1])),
            ("ServerTime", Value::Int(now)),
            ("JobStatus", Value::Int(self.status)),
            ("LastJobStatus", Value::Int(self.last_status)),
            ("EnteredCurrentStatus", Value::Int(self.entered_status)),
            ("NumJobStarts", Value::Int(self.starts)),
            ("TotalSuspensions", Value::Int(self.suspensions)),
            ("NumSystemHolds", Value::Int(self.system_holds)),
            ("RemoteWallClockTime", real(self.wall_time)),
            ("LastRemoteWallClockTime", self.last_wall_time.map_or(Value::Undefined, real)),
            ("LastVacateTime", self.vacated.map_or(Value::Undefined, Value::Int)),
        ] {
            set(name, value, out);
        }
        let host = if self.status == COMPLETED { "LastRemoteHost" } else { "RemoteHost" };
        for (name, literal) in
            [("StartdIpAddr", &self.host), (host, &self.host), ("LastVacateReason", &self.vacate_reason)]
        {
            if !literal.is_empty() {
                out.extend([name.as_bytes(), b" = ", literal, b"\n"].into_iter().flatten());
            }
        }
        out.push(b'\n');
    }
}

struct Ads {
    stream: Option<Stream<Vec<Event>>>,
    /// Those still to be written, last first.
    jobs: Vec<State>,
    now: i64,
}

impl Blocks for Ads {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
        const ADS_IN_BLOCK: usize = 256;
        if let Some(stream) = self.stream.take() {
            let mut places = HashMap::new();
            stream.drain(wait, |events| {
                for event in events {
                    // An id that is submitted again is another job.
                    if event.code == SUBMIT {
                        places.insert(event.id, self.jobs.len());
                        self.jobs.push(State { id: event.id, ..State::default() });
                    }
                    if let Some(&place) = places.get(&event.id) {
                        self.jobs[place].apply(event);
                    }
                }
            })?;
            self.jobs.sort_by_key(|job| job.id);
            self.jobs.reverse();
        }
        let mut out = Vec::new();
        std::iter::from_fn(|| self.jobs.pop())
            .take(ADS_IN_BLOCK)
            .for_each(|job| job.write(self.now, &mut out));
        Ok((!out.is_empty()).then_some(out))
    }
}
