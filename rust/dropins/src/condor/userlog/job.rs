//! A job as its events so far describe it.

use std::io::Write;
use std::sync::Arc;

use classad::Value;

use super::event::*;
use super::settings::{Settings, write_line};
use crate::condor::job::{COMPLETED, HELD, IDLE, REMOVED, RUNNING, SUSPENDED};

/// Initial values, which events override. There is no `Owner`, because a log does not record it.
const DEFAULTS: &str = "MyType = \"Job\"\nTargetType = \"Machine\"\nCmd = \"???\"\nJobPrio = 0\nImageSize = 0\n\
    CompletionDate = 0\nLastSuspensionTime = 0\n\
    LocalUserCpu = 0.0\nLocalSysCpu = 0.0\nRemoteUserCpu = 0.0\nRemoteSysCpu = 0.0\n";

/// Text such as a host or a hold reason, shared between the jobs that have it.
pub type Detail = Option<Arc<[u8]>>;

#[derive(Default)]
pub struct Job {
    pub id: Id,
    submitted: i64,
    origin: Detail,
    settings: Settings,
    status: u8,
    last_status: u8,
    entered_status: i64,
    starts: u32,
    suspensions: u32,
    system_holds: u32,
    host: Detail,
    running_since: Option<i64>,
    wall_time: i64,
    last_wall_time: Option<i64>,
    vacated: Option<i64>,
    vacate_reason: Detail,
}

impl Job {
    pub fn apply(&mut self, event: &Event, settings: &[u8], detail: Detail) {
        let Event { code, time, .. } = *event;
        if !settings.is_empty() {
            self.settings.replace(event.topic, settings);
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
            || (matches!(code, HOLD | SHADOW_EXCEPTION) && i64::from(self.status) != IDLE);
        if vacates {
            self.vacated = Some(time);
        }
        // Every run counts, however it ended.
        if let Some(start) = self.running_since.take_if(|_| !matches!(code, SUSPEND | UNSUSPEND)) {
            let wall_time = time.saturating_sub(start).max(0);
            (self.wall_time, self.last_wall_time) =
                (self.wall_time.saturating_add(wall_time), Some(wall_time));
        }
        if code == SUBMIT {
            (self.id, self.submitted, self.origin) = (event.id, time, detail);
        } else if code == EXECUTE {
            (self.starts, self.host, self.running_since) = (self.starts + 1, detail, Some(time));
        } else if detail.is_some() && (vacates || code == SHADOW_EXCEPTION) {
            self.vacate_reason = detail;
        }
        self.suspensions += u32::from(code == SUSPEND);
        self.system_holds += u32::from(event.is_system_hold);
        (self.last_status, self.status, self.entered_status) = (self.status, status as u8, time);
    }

    /// Its ad in long form, where a later line overrides an earlier one of the same name.
    pub fn write(&self, now: i64, out: &mut Vec<u8>) {
        let Job { id: [cluster, proc, _], submitted, .. } = *self;
        out.extend_from_slice(DEFAULTS.as_bytes());
        out.extend_from_slice(self.origin.as_deref().unwrap_or_default());
        _ = writeln!(out, "QDate = {submitted}\nGlobalJobId = \"localhost#{cluster}.{proc}#{submitted}\"");
        self.settings.write(out);
        let real = |seconds: i64| Value::Real(seconds as f64);
        for (name, value) in [
            ("ClusterId", Value::Int(cluster)),
            ("ProcId", Value::Int(proc)),
            ("ServerTime", Value::Int(now)),
            ("JobStatus", Value::Int(self.status.into())),
            ("LastJobStatus", Value::Int(self.last_status.into())),
            ("EnteredCurrentStatus", Value::Int(self.entered_status)),
            ("NumJobStarts", Value::Int(self.starts.into())),
            ("TotalSuspensions", Value::Int(self.suspensions.into())),
            ("NumSystemHolds", Value::Int(self.system_holds.into())),
            ("RemoteWallClockTime", real(self.wall_time)),
            ("LastRemoteWallClockTime", self.last_wall_time.map_or(Value::Undefined, real)),
            ("LastVacateTime", self.vacated.map_or(Value::Undefined, Value::Int)),
        ] {
            write_line(name, value, out);
        }
        let host = if i64::from(self.status) == COMPLETED { "LastRemoteHost" } else { "RemoteHost" };
        for (name, literal) in
            [("StartdIpAddr", &self.host), (host, &self.host), ("LastVacateReason", &self.vacate_reason)]
        {
            if let Some(literal) = literal {
                [name.as_bytes(), b" = ", literal, b"\n"].iter().for_each(|part| out.extend_from_slice(part));
            }
        }
        out.push(b'\n');
    }
}
