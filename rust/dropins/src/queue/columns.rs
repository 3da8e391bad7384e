//! The built-in tables with a line for each job: its id, its owner, and then columns that differ by view.

use std::io::Write;

use classad::Value;
use fastlog_core::Result;

use super::Options;
use super::gather::{Entry, Jobs, Label};
use super::state::{State, server_time};
use super::text::{cut_line, trim_line, write_label};
use crate::condor::table::{Clauses, Renderer, Table};
use crate::text::fitted;
use crate::{Record, name};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Batches,
    Jobs,
    Dag,
    Held,
    Running,
    Idle,
}

/// What the time column shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    LastRun,
    AllRuns,
    Cpu,
}

impl Clock {
    pub(super) fn renderers(self, dag: bool) -> &'static [Renderer] {
        const fn with(time: for<'a> fn(Record<'a>, Value<'a>) -> Option<Value<'a>>) -> [Renderer; 2] {
            let owner =
                Renderer::computing("DAG_OWNER", None, |job, _| job.string(name!("Owner")).map(Value::Str));
            [Renderer::computing("CPU_TIME", Some("%T"), time), owner]
        }
        static RENDERERS: [[Renderer; 2]; 3] = [
            with(|job, _| Clock::LastRun.read(job)),
            with(|job, _| Clock::AllRuns.read(job)),
            with(|job, _| Clock::Cpu.read(job)),
        ];
        // Without `-dag`, `DAG_OWNER` is overridden so that it shows the owner rather than the node.
        &RENDERERS[self as usize][..if dag { 1 } else { 2 }]
    }

    fn read(self, job: Record<'_>) -> Option<Value<'static>> {
        let cpu = job.real(name!("RemoteUserCpu"))?;
        let Some(now) = server_time(job).filter(|_| self != Clock::Cpu) else {
            return Some(Value::Real(if self == Clock::Cpu { cpu } else { -1.0 }));
        };
        let state = State::of(job);
        let start =
            job.int(name!("ShadowBday")).filter(|&start| start != 0 && state.is_some_and(State::has_slot));
        let earlier = match (self, state) {
            (Clock::AllRuns, _) => job.real(name!("RemoteWallClockTime")),
            (_, Some(State::Idle | State::Held | State::Blocked)) => {
                job.real(name!("LastRemoteWallClockTime"))
            }
            _ => None,
        };
        Some(Value::Real(earlier.unwrap_or(0.0) + start.map_or(0, |start| now.saturating_sub(start)) as f64))
    }
}

const CLUSTER_WIDTH: usize = 4;
const PROC_WIDTH: usize = 3;
const OWNER_WIDTH: usize = 14;
const SIZE_WIDTH: usize = 4;
/// A node's name follows ` |-`.
const BRANCH_WIDTH: usize = 3;
/// The owner column grows into any screen width beyond this.
const NARROW_SCREEN: usize = 80;

pub struct Columns {
    view: View,
    nests: bool,
    /// The widths of the cluster id, the proc id and the owner.
    widths: [usize; 3],
    rest: Table,
    screen: Option<usize>,
}

impl Columns {
    /// The table that makes the cells after the owner.
    pub fn cells(options: &Options) -> Result<Table> {
        table(options, SIZE_WIDTH)
    }

    pub fn fitted(jobs: &Jobs, options: &Options) -> Result<Columns> {
        let (view, entries) = (options.view, &jobs.entries);
        let largest = |number: fn(&Entry) -> i64| entries.iter().map(number).fold(0, i64::max);
        let (cluster, proc) = (largest(|entry| entry.id.cluster), largest(|entry| entry.id.proc));
        let label_lens = entries.iter().enumerate().map(|(at, entry)| {
            let is_branch = entry.label == Label::Node || entry.depth > 1;
            let branch = if is_branch { BRANCH_WIDTH - 1 + entry.depth.max(1) } else { 0 };
            jobs.label(at).map_or(0, <[u8]>::len) + branch
        });
        let label_len = label_lens.fold(0, usize::max);

        let least = OWNER_WIDTH + if view == View::Dag { BRANCH_WIDTH } else { 0 };
        let most = OWNER_WIDTH + if options.dag { BRANCH_WIDTH } else { 0 };
        let screen = options.width.filter(|_| view != View::Held);
        let most = screen.map_or(0, |width| (most + width).saturating_sub(NARROW_SCREEN));
        let digits = |number: i64| number.to_string().len();
        let widths = [
            digits(cluster).max(CLUSTER_WIDTH),
            digits(proc).max(PROC_WIDTH),
            label_len.min(most).max(least),
        ];

        // `condor_q` widens the size only along with another column, and otherwise drops its last digits.
        let size = format!("{:.1}", entries.iter().map(|entry| entry.megabytes).fold(0.0, f64::max));
        let loses_digits = size.len() > SIZE_WIDTH + ".0".len();
        let widens = loses_digits || cluster >= 9999 || proc >= 999 || label_len > OWNER_WIDTH;
        let mut rest = table(options, if widens { size.len().max(SIZE_WIDTH) } else { SIZE_WIDTH })?;
        jobs.make_room_in(&mut rest);
        Ok(Columns { view, nests: options.dag, widths, rest, screen: options.width })
    }

    pub fn write_headings(&self, out: &mut Vec<u8>) {
        let (start, [cluster, proc, owner]) = (out.len(), self.widths);
        let heading = if self.view == View::Dag { "OWNER/NODENAME" } else { "OWNER" };
        _ = write!(out, "{:id$} ", " ID", id = cluster + 1 + proc);
        fitted(heading.as_bytes(), owner + 1, out);
        self.rest.headings(out);
        self.cut(start, out);
    }

    pub fn write_row(&mut self, jobs: &Jobs, at: usize, out: &mut Vec<u8>) {
        let (start, [cluster, proc, owner], entry) = (out.len(), self.widths, &jobs.entries[at]);
        _ = write!(out, "{:>cluster$}.{:<proc$} ", entry.id.cluster, entry.id.proc);
        let end = out.len() + owner;
        if self.nests && entry.dag.is_some() {
            out.resize(out.len() + entry.depth.min(owner), b' ');
            out.extend_from_slice(b"|-");
        }
        match jobs.label(at) {
            None if self.view == View::Dag => {}
            label => write_label(label, owner, out),
        }
        out.resize(end, b' ');
        out.push(b' ');
        self.rest.line(jobs.text(at), out);
        self.cut(start, out);
        if self.screen.is_none() {
            trim_line(start, out);
        }
    }

    fn cut(&self, start: usize, out: &mut Vec<u8>) {
        cut_line(start, self.screen.filter(|_| self.view != View::Held), out);
    }
}

fn table(options: &Options, size_width: usize) -> Result<Table> {
    let time = if options.clock == Clock::Cpu { "CPU_TIME" } else { "RUN_TIME" };
    let times = |filler| {
        format!(
            "QDate AS '  SUBMITTED' PRINTAS QDATE {filler}
             RemoteUserCpu AS '    {time}' PRINTAS CPU_TIME {filler}"
        )
    };
    let columns = match options.view {
        View::Batches | View::Jobs | View::Dag => format!(
            "{}
             JobStatus AS ST PRINTAS JOB_STATUS
             JobPrio AS PRI
             ImageSize AS SIZE PRINTAS MEMORY_USAGE WIDTH {size_width}
             Cmd AS CMD PRINTAS JOB_DESCRIPTION WIDTH 0",
            times("")
        ),
        View::Running => format!("{}\nRemoteHost AS HOST(S) PRINTAS REMOTE_HOST WIDTH 0", times("OR ??")),
        View::Held => "EnteredCurrentStatus AS 'HELD_SINCE ' PRINTAS QDATE OR ??
             HoldReasonCode AS CODE PRINTF %4d OR ?
             HoldReasonSubCode AS /SUB PRINTF /%-3d NOPREFIX
             HoldReason AS HOLD_REASON WIDTH 0"
            .into(),
        View::Idle => "JobUniverse AS 'UNIVERSE ' PRINTAS JOB_UNIVERSE
             RequestCpus AS CPUS PRINTF %4d
             RequestMemory AS MEMORY PRINTF %6d
             NumShadowStarts?:0 AS STARTS PRINTF %6d
             LastRemoteHost AS LAST_HOST WIDTH 0"
            .into(),
    };
    let mut table = Table::default();
    table.add_print_format(
        "",
        columns.as_bytes(),
        options.clock.renderers(options.dag),
        &mut Clauses::default(),
    )?;
    Ok(table)
}
