//! The functions that `PRINTAS` names.

use std::collections::BTreeSet;

use classad::{Expr, Syntax, Value};

use crate::condor::job::{RUNNING, SUSPENDED, TRANSFERRING_OUTPUT, universe};
use crate::text::list_items;
use crate::time::{date, duration};
use crate::{Record, name};

/// Takes the ad and the value of the column's expression. `None` is a missing value.
type Render = for<'a> fn(Record<'a>, Value<'a>) -> Option<Value<'a>>;

pub struct Renderer {
    name: &'static str,
    /// The default `PRINTF` for its result.
    pub(super) printf: Option<&'static str>,
    formats: bool,
    render: Render,
}

impl Renderer {
    /// A renderer whose result is printed as it is, ignoring `PRINTF`.
    pub const fn formatting(name: &'static str, render: Render) -> Renderer {
        Renderer { name, printf: None, formats: true, render }
    }

    /// A renderer whose result is then formatted by `PRINTF`.
    pub const fn computing(name: &'static str, printf: Option<&'static str>, render: Render) -> Renderer {
        Renderer { name, printf, formats: false, render }
    }

    pub(super) fn formats(&self) -> bool {
        self.formats
    }

    pub(super) fn render<'a>(&self, job: Record<'a>, value: Value<'a>) -> Option<Value<'a>> {
        (self.render)(job, value)
    }
}

pub(super) fn find(name: &[u8], first: &'static [Renderer]) -> Option<&'static Renderer> {
    first.iter().chain(RENDERERS).find(|renderer| renderer.name.as_bytes().eq_ignore_ascii_case(name))
}

static RENDERERS: &[Renderer] = &[
    Renderer::formatting("DATE", short_date),
    Renderer::formatting("QDATE", short_date),
    Renderer::formatting("RUNTIME", days_and_time),
    Renderer::formatting("TIME", days_and_time),
    Renderer::formatting("READABLE_BYTES", |job, value| readable(job, value, 0)),
    Renderer::formatting("READABLE_KB", |job, value| readable(job, value, 1)),
    Renderer::formatting("READABLE_MB", |job, value| readable(job, value, 2)),
    Renderer::formatting("LOAD_AVG", |job, value| {
        value.as_f64().map(|load| Value::Str(job.written(|out| write!(out, "{load:.3}"))))
    }),
    Renderer::formatting("JOB_STATUS_RAW", |_, value| {
        let names = "Idle   ,Running,Removed,Complet,Held   ,XFerOut,Suspend,Failed ,Blocked";
        Some(nth(names, value.as_i64()?, 1, "Unk    "))
    }),
    Renderer::formatting("JOB_UNIVERSE", |_, value| {
        let names = "Standard,Pipe,Linda,PVM,Vanilla,PVMD,Scheduler,MPI,Grid,Java,Parallel,Local,VM";
        Some(nth(names, value.as_i64()?, 1, "Unknown"))
    }),
    Renderer::formatting("JOB_FACTORY_MODE", |_, value| match value.as_i64() {
        Some(mode) => Some(nth("Errs,Norm,Held,Done,Gone", mode, -1, "Unk")),
        None => Some(Value::Str(if value.is_undefined() { b"" } else { b"????" })),
    }),
    Renderer::computing("JOB_ID", None, |job, _| job.id().map(Value::Str)),
    Renderer::computing("OWNER", None, |job, _| job.string(name!("Owner")).map(Value::Str)),
    Renderer::computing("DAG_OWNER", None, |job, _| {
        job.dag_node().or_else(|| job.string(name!("Owner"))).map(Value::Str)
    }),
    Renderer::computing("JOB_STATUS", None, |job, _| Some(Value::Str(job.concat(&[&job.status()?])))),
    Renderer::computing("JOB_DESCRIPTION", None, |job, _| job.description().map(Value::Str)),
    Renderer::computing("JOB_COMMAND", None, command),
    Renderer::computing("BATCH_NAME", None, |job, _| job.batch_name().map(Value::Str)),
    Renderer::computing("REMOTE_HOST", None, remote_host),
    Renderer::computing("BUFFER_IO_MISC", None, transfers),
    Renderer::computing("GRID_STATUS", None, grid_status),
    Renderer::computing("GRID_JOB_ID", None, grid_job_id),
    Renderer::computing("GRID_RESOURCE", None, grid_resource),
    Renderer::computing("MEMORY_USAGE", Some("%.1f"), |job, _| job.memory_mb().map(Value::Real)),
    Renderer::computing("CPU_UTIL", Some("%.1f"), |job, _| {
        percentage(job.real(name!("RemoteUserCpu"))?, job.int(name!("CommittedTime"))? as f64)
    }),
    Renderer::computing("STDU_GOODPUT", Some("%.1f"), |job, _| {
        job.int(name!("JobStatus"))?;
        percentage(job.int(name!("CommittedTime")).unwrap_or(0) as f64, saved_wall_time(job))
    }),
    Renderer::computing("STDU_MPBS", Some("%.2f"), |job, _| {
        let bytes = job.real(name!("BytesSent"))? + job.real(name!("BytesRecvd")).unwrap_or(0.0);
        (bytes > 0.0).then(|| Value::Real(bytes / f64::from(1 << 17) / saved_wall_time(job)))
    }),
    Renderer::computing("DUE_DATE", Some("%Y"), |job, value| {
        Some(Value::Int(job.int(name!("LastHeardFrom"))?.saturating_add(value.as_i64().unwrap_or(0))))
    }),
    Renderer::computing("ELAPSED_TIME", Some("%T"), |job, value| {
        Some(Value::Int(job.int(name!("LastHeardFrom"))?.saturating_sub(value.as_i64().unwrap_or(0))))
    }),
    Renderer::computing("ACTIVITY_TIME", Some("%T"), |job, value| {
        let now = job.int(name!("MyCurrentTime")).or_else(|| job.int(name!("LastHeardFrom")))?;
        Some(Value::Int(now.saturating_sub(value.as_i64().unwrap_or(0)).max(0)))
    }),
    Renderer::computing("MEMBER_COUNT", Some("%d"), |_, value| {
        Some(Value::Int(members(value)?.len() as i64))
    }),
    Renderer::computing("STRINGS_FROM_LIST", None, |job, value| {
        let items = members(value).filter(|_| value.as_str().is_none())?;
        let strings: Vec<_> = items.iter().filter_map(|item| item.as_literal()?.as_str()).collect();
        Some(Value::Str(job.concat(&[&strings.join(&b", "[..])])))
    }),
    Renderer::computing("UNIQUE", None, unique),
    Renderer::computing("CONDOR_VERSION", None, |_, value| second_word(value).map(Value::Str)),
    Renderer::computing("CONDOR_PLATFORM", None, platform),
];

/// Looks up `number` in the comma-separated `names`, which are numbered from `first`.
fn nth(names: &'static str, number: i64, first: i64, other: &'static str) -> Value<'static> {
    let name = names.split(',').zip(first..).find(|&(_, nth)| nth == number);
    Value::Str(name.map_or(other, |(name, _)| name).as_bytes())
}

fn short_date<'a>(job: Record<'a>, value: Value<'a>) -> Option<Value<'a>> {
    Some(Value::Str(job.concat(&[&date(value.as_i64()?, job.arena.zone())])))
}

fn days_and_time<'a>(job: Record<'a>, value: Value<'a>) -> Option<Value<'a>> {
    let mut text = Vec::new();
    duration(value.as_i64()?, &mut text);
    Some(Value::Str(job.concat(&[&text])))
}

/// A size with its unit. `value` counts units of 1024^`power` bytes.
fn readable<'a>(job: Record<'a>, value: Value<'a>, power: i32) -> Option<Value<'a>> {
    let Some(amount) = value.as_f64().filter(|_| !matches!(value, Value::Bool(_))) else {
        return Some(Value::Str(b"        "));
    };
    let (mut amount, mut unit) = (amount * 1024_f64.powi(power), "B ");
    for larger in ["KB", "MB", "GB", "TB"] {
        if amount > 1024.0 {
            (amount, unit) = (amount / 1024.0, larger);
        }
    }
    Some(Value::Str(job.written(|out| write!(out, "{amount:.1} {unit}"))))
}

fn command<'a>(job: Record<'a>, _: Value<'a>) -> Option<Value<'a>> {
    let path = job.string(name!("Cmd"))?;
    let arguments = job.string(name!("Args")).or_else(|| job.string(name!("Arguments")));
    Some(Value::Str(arguments.map_or(path, |arguments| job.concat(&[path, b" ", arguments]))))
}

/// An address is shown as it is, where the original would look up its name.
fn remote_host<'a>(job: Record<'a>, _: Value<'a>) -> Option<Value<'a>> {
    let host = if universe::of(job) == Some(universe::GRID) {
        job.string(name!("EC2RemoteVirtualMachineName")).or_else(|| job.string(name!("GridResource")))
    } else {
        job.string(name!("RemoteHost"))
    };
    host.map(Value::Str)
}

fn transfers<'a>(job: Record<'a>, _: Value<'a>) -> Option<Value<'a>> {
    let states = [
        (name!("TransferringInput"), "in"),
        (name!("TransferringOutput"), "out"),
        (name!("TransferQueued"), "queued"),
    ];
    let mut current = states.iter().filter(|(name, _)| job.is(name)).enumerate();
    Some(Value::Str(job.written(|out| {
        current.try_for_each(|(nth, (_, word))| {
            write!(out, "{}{word}", if nth == 0 { " transfer=" } else { "," })
        })
    })))
}

fn grid_status<'a>(job: Record<'a>, _: Value<'a>) -> Option<Value<'a>> {
    match job.value(name!("GridJobStatus")) {
        text @ Value::Str(_) => Some(text),
        Value::Int(status @ 1..=9) => {
            Some(nth("IDLE,RUNNING,REMOVED,COMPLETED,HELD,XFER_OUT,SUSPENDED,FAILED,BLOCKED", status, 1, ""))
        }
        other => other.as_i64().map(Value::Int),
    }
}

fn without_scheme(url: &[u8]) -> &[u8] {
    &url[memchr::memmem::find(url, b"://").map_or(0, |at| at + 3)..]
}

/// The last word of `GridJobId`, or only its path if it is a URL.
fn grid_job_id<'a>(job: Record<'a>, _: Value<'a>) -> Option<Value<'a>> {
    let id = without_scheme(job.string(name!("GridJobId"))?.rsplit(|&byte| byte == b' ').next()?);
    Some(Value::Str(&id[memchr::memchr(b'/', id).unwrap_or(0)..]))
}

/// `TYPE URL MANAGER` as `TYPE->MANAGER HOST`.
fn grid_resource<'a>(job: Record<'a>, _: Value<'a>) -> Option<Value<'a>> {
    let mut words = job.string(name!("GridResource"))?.split(|&byte| byte == b' ');
    let (kind, url) = (words.next()?, words.next().unwrap_or_default());
    let host = without_scheme(url).split(|byte| b":/".contains(byte)).next()?;
    let manager = words.collect::<Vec<_>>().join(&b'/');
    Some(Value::Str(match kind {
        b"ec2" => job.concat(&[b"ec2 ", job.string(name!("EC2RemoteVirtualMachineName")).unwrap_or(host)]),
        _ => job.concat(&[kind, b"->", if manager.is_empty() { b"[?]" } else { &manager }, b" ", host]),
    }))
}

fn percentage(part: f64, whole: f64) -> Option<Value<'static>> {
    (whole > 0.0 && part >= 0.0).then(|| Value::Real((part / whole * 100.0).min(100.0)))
}

/// The wall time of earlier runs, plus that of the current run up to its last checkpoint.
fn saved_wall_time(job: Record<'_>) -> f64 {
    let running = matches!(job.int(name!("JobStatus")), Some(RUNNING | TRANSFERRING_OUTPUT | SUSPENDED));
    let start = job.real(name!("ShadowBday")).filter(|&start| running && start != 0.0);
    let saved = start.zip(job.real(name!("LastCkptTime"))).map_or(0.0, |(start, end)| (end - start).max(0.0));
    job.real(name!("RemoteWallClockTime")).unwrap_or(0.0) + saved
}

/// The unevaluated members of a list, or the items of a string.
fn members(value: Value<'_>) -> Option<Vec<Expr>> {
    match (value, Expr::constant(value)) {
        (Value::Str(text), _) => Some(list_items(text).map(Value::Str).map(Expr::constant).collect()),
        (_, Expr::List(items)) => Some(items),
        _ => None,
    }
}

fn unique<'a>(job: Record<'a>, value: Value<'a>) -> Option<Value<'a>> {
    let text = |item: &Expr| {
        let mut text = Vec::new();
        match item.as_literal() {
            Some(Value::Str(string)) => text.extend_from_slice(string),
            _ => item.write(Syntax::Old, &mut text),
        }
        text
    };
    let sorted: BTreeSet<_> = members(value)?.iter().map(text).collect();
    Some(Value::Str(job.concat(&[&Vec::from_iter(sorted).join(&b", "[..])])))
}

/// The version in `$CondorVersion: 23.9.6 ...$`, or the platform in `$CondorPlatform: X86_64-Debian_13 $`.
fn second_word(value: Value<'_>) -> Option<&[u8]> {
    list_items(value.as_str()?).nth(1)
}

fn platform<'a>(job: Record<'a>, value: Value<'a>) -> Option<Value<'a>> {
    let name = second_word(value)?.split(|byte| b".$".contains(byte)).next()?;
    let len = memchr::memmem::find(name, b"WINDOWS").map_or(name.len(), |at| at + "WINDOWS".len());
    Some(Value::Str(job.arena.bump().alloc_slice_fill_with(len, |at| match name[at] {
        b'X' if at == 0 => b'x',
        b'-' => b'_',
        byte => byte,
    })))
}
