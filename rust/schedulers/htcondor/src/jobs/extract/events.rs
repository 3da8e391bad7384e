//! What an event says about its job.

use bumpalo::Bump;
use jobs::facts::Fact::{self, *};
use jobs::facts::{Facts, State, set};
use jobs::{Fields, JobId, Record, Updates};
use memchr::{memchr, memchr_iter, memchr2, memchr3, memmem};

use super::description::{HELD_BY_USER, UniverseNumber, describe, hold, machine, set_universe};
use super::keys::Key;
use crate::events::cpu_seconds;
use crate::jobs::update::{Update, UpdateKind};
use crate::jobs::{ADDRESS, ALWAYS_KEPT, TOTAL_CPU, TOTAL_RECEIVED, TOTAL_SENT};

/// The values of a file transfer event's `Type`.
const INPUT_STARTED: i64 = 2;
const OUTPUT_FINISHED: i64 = 6;

const REMEMBERED: usize = 512;

/// Some of the jobs that have an update in this stretch of the log, and have not ended. For them, an event that
/// has no facts and changes no state can be dropped.
pub struct SeenJobs([JobId; REMEMBERED]);

impl Default for SeenJobs {
    fn default() -> SeenJobs {
        SeenJobs([JobId::UNKNOWN; REMEMBERED])
    }
}

#[inline(always)]
pub fn extract<'a>(
    event: &Record<'a, Key, impl Fields<Key>>,
    bump: &'a Bump,
    seen: &mut SeenJobs,
    out: &mut Updates,
) -> Option<()> {
    let code = event.integer(Key::EventTypeNumber)?;
    let transfer = if code == 40 { event.integer(Key::Type) } else { None };
    let kind = match code {
        0 => UpdateKind::Submit,
        1 => UpdateKind::Execute,
        2 | 4 | 7 | 24 => UpdateKind::Interrupt,
        3 => UpdateKind::Output,
        5 => UpdateKind::Terminate,
        9 => UpdateKind::Remove,
        10 => UpdateKind::Suspend,
        11 => UpdateKind::Resume,
        12 => UpdateKind::Hold,
        13 => UpdateKind::Release,
        16 => UpdateKind::PostScript,
        34 | 46 => UpdateKind::Skip,
        35 => UpdateKind::FactoryBegin,
        36 => UpdateKind::FactoryEnd,
        40 if transfer == Some(OUTPUT_FINISHED) && event.wanted.wants(1 << Wasted as u8) => {
            UpdateKind::Output
        }
        6 | 14 | 15 | 22 | 23 | 40 => UpdateKind::Activity,
        // The ids in an execute point's own log are those of slots.
        100.. => return None,
        _ => UpdateKind::Information,
    };
    let id = id(event, kind)?;
    let place = &mut seen.0[id.bucket(REMEMBERED)];
    let may_drop = kind.can_merge() && *place == id;
    // File transfers are nearly half of all events, and most say nothing.
    let says_nothing = code == 40 && transfer != Some(INPUT_STARTED) && !event.has_own();
    if says_nothing && may_drop {
        return None;
    }
    let mut server = None;
    out.push(id, |bytes| {
        let has_facts = Update::write(kind, event.number(Key::timestamp), bytes, |bytes| {
            if !says_nothing {
                let mut facts = event.facts();
                read(event, code, &mut facts, bump);
                facts.pack(event.wanted.facts | ALWAYS_KEPT, bytes);
                server = facts.text(Queue);
            }
        });
        has_facts || !may_drop
    });
    if out.server.is_none() && id.job() > 0 {
        out.server = server.map(Vec::from);
    }
    if kind != UpdateKind::Information {
        *place = if kind.ends_job() { JobId::UNKNOWN } else { id };
    }
    Some(())
}

/// A whole cluster has the last proc. What DAGMan logs of a node, and not of a job, has cluster 0.
#[inline(always)]
fn id(event: &Record<'_, Key, impl Fields<Key>>, kind: UpdateKind) -> Option<JobId> {
    let of_node = |number| event.wanted.view.has_nodes().then(|| JobId::new(0, number))?;
    match (kind, event.integer(Key::Cluster)) {
        (UpdateKind::PostScript, _) => of_node(u32::MAX.into()),
        (_, Some(0)) => of_node(event.integer(Key::Subproc)?),
        (UpdateKind::FactoryBegin | UpdateKind::FactoryEnd, cluster) => JobId::new(cluster?, u32::MAX.into()),
        (_, cluster) => JobId::new(cluster?, event.integer(Key::Proc)?),
    }
}

#[inline]
fn read<'a>(event: &Record<'a, Key, impl Fields<Key>>, code: i64, facts: &mut Facts<'a>, bump: &'a Bump) {
    match code {
        0 | 35 => {
            let address = event.text(Key::SubmitHost);
            facts.set_text(Queue, address.and_then(host_at));
            facts.set(ADDRESS, address.filter(|_| needs_slot(event)).and_then(plain_address));
            if let Some(notes) = event.text(Key::LogNotes) {
                name_from_notes(notes, facts, bump);
            }
        }
        1 if needs_slot(event) => execution(event, facts),
        2 | 7 | 24 => {
            bytes(event, facts);
            facts.set_text(Reason, event.text(if code == 7 { Key::Message } else { Key::Reason }));
            facts.set(Fault, 1.0);
        }
        4 => {
            usage(event, facts);
            facts.set(Evictions, 1.0);
            facts.set(Wasted, event.is_true(Key::Checkpointed).then_some(0.0));
            facts.set_text(Reason, event.text(Key::Reason));
            if event.is_true(Key::TerminatedAndRequeued) {
                exit(event, facts);
                facts.outcome = Some(State::Requeued);
            }
        }
        5 => {
            exit(event, facts);
            usage(event, facts);
            facts.set(TOTAL_CPU, event.text(Key::TotalRemoteUsage).and_then(cpu_seconds));
            facts.set(TOTAL_SENT, event.amount(Key::TotalSentBytes));
            facts.set(TOTAL_RECEIVED, event.amount(Key::TotalReceivedBytes));
        }
        6 => facts.set(MemoryUsed, event.amount(Key::MemoryUsage)),
        9 => facts.set_text(Reason, event.text(Key::Reason)),
        12 => {
            let (code, reason) = (event.amount(Key::HoldReasonCode), event.text(Key::HoldReason));
            hold(code, event.amount(Key::HoldReasonSubCode), reason, facts);
            facts.set_text(Reason, reason);
            facts.set(Fault, (code == Some(HELD_BY_USER)).then_some(0.0));
        }
        14 => {
            let node = event.amount(Key::Subproc).unwrap_or(0.0);
            facts.set(Multiplier, node + 1.0);
            if node == 0.0 && needs_slot(event) {
                execution(event, facts);
            }
        }
        16 => {
            exit(event, facts);
            facts.set_text(Node, event.text(Key::DAGNodeName));
        }
        21 => facts
            .set_text(Host, event.text(Key::ExecuteHost).map(|host| host_at(host).unwrap_or(machine(host)))),
        27 => set_universe(UniverseNumber::Grid as i64, facts),
        28 => {
            describe(event, facts, bump);
            facts.set(MemoryRequested, event.amount(Key::RequestMemory));
            facts.set(DiskRequested, event.kib(Key::RequestDisk));
        }
        34 => facts
            .set_text(Node, event.text(Key::SkipEventLogNotes).and_then(|notes| notes.strip_prefix(NODE))),
        40 => facts.set_text(Host, event.text(Key::Host).and_then(host_at)),
        _ => {}
    }
}

/// Whether to read where a run began. A CPU time is logged with the table of its run's cores, which is enough to
/// check it.
#[inline(always)]
fn needs_slot(event: &Record<'_, Key, impl Fields<Key>>) -> bool {
    let cores = if event.wanted.cores_only_check_cpu { 0 } else { set(&[Cpus]) };
    event.wanted.wants(cores | const { set(&[Host, Universe, Gpus, MemoryAllocated, DiskAllocated]) })
}

fn execution<'a>(event: &Record<'a, Key, impl Fields<Key>>, facts: &mut Facts<'a>) {
    // A run that is still going, or that ends in a hold, has no resource table.
    for &(name, value) in event.nested(Key::ExecuteProps) {
        match name {
            b"Cpus" => facts.set(Cpus, value.as_f64()),
            b"GPUs" | b"Gpus" => facts.set(Gpus, value.as_f64()),
            b"Memory" => facts.set(MemoryAllocated, value.as_f64()),
            b"Disk" => facts.set(DiskAllocated, value.as_f64().map(|kib| kib / 1024.0)),
            _ => {}
        }
    }
    if let Some(slot) = event.text(Key::SlotName) {
        return facts.set_text(Host, Some(machine(slot)));
    }
    let Some(address) = event.text(Key::ExecuteHost) else { return };
    facts.set_text(Host, host_at(address));
    facts.set(ADDRESS, plain_address(address));
    let has = |part: &[u8]| memmem::find(address, part).is_some();
    if has(b"sock=schedd") {
        set_universe(UniverseNumber::Scheduler as i64, facts);
    } else if has(b"sock=starter") {
        set_universe(UniverseNumber::Local as i64, facts);
    } else if address == b"MPI_job" {
        set_universe(UniverseNumber::Parallel as i64, facts);
    }
}

fn exit(event: &Record<'_, Key, impl Fields<Key>>, facts: &mut Facts<'_>) {
    if let Some(code) = event.number(Key::ReturnValue) {
        facts.set(ExitCode, code);
        facts.outcome = Some(if code == 0.0 { State::Succeeded } else { State::Failed });
    } else if let Some(signal) = event.number(Key::TerminatedBySignal) {
        facts.set(Signal, signal);
        facts.outcome = Some(State::Failed);
    }
}

fn usage(event: &Record<'_, Key, impl Fields<Key>>, facts: &mut Facts<'_>) {
    facts.set(Cpu, event.text(Key::RunRemoteUsage).and_then(cpu_seconds));
    bytes(event, facts);
    facts.set(Cpus, event.positive(Key::Cpus).or_else(|| event.positive(Key::RequestCpus)));
    facts.set(Gpus, event.amount(Key::RequestGPUs));
    let mut row = |facts_of_row: [Fact; 3], [used, requested, allocated]: [Option<f64>; 3]| {
        // A request that depends on usage is logged with its value after the run, and not the one that was matched.
        let follows_usage =
            allocated.is_some() && (requested > allocated || (requested == used && used.is_some()));
        let values = [used, if follows_usage { allocated } else { requested }, allocated];
        facts_of_row.into_iter().zip(values).for_each(|(fact, value)| facts.set(fact, value));
    };
    row(
        [MemoryUsed, MemoryRequested, MemoryAllocated],
        [event.amount(Key::MemoryUsage), event.amount(Key::RequestMemory), event.amount(Key::Memory)],
    );
    row(
        [DiskUsed, DiskRequested, DiskAllocated],
        [event.kib(Key::DiskUsage), event.kib(Key::RequestDisk), event.kib(Key::Disk)],
    );
}

fn bytes(event: &Record<'_, Key, impl Fields<Key>>, facts: &mut Facts<'_>) {
    facts.set(Sent, event.amount(Key::SentBytes));
    facts.set(Received, event.amount(Key::ReceivedBytes));
}

/// The name in `<192.0.2.1:9618?alias=ap.example.org&noUDP>`, or failing that the address.
fn host_at(address: &[u8]) -> Option<&[u8]> {
    let address = address.strip_prefix(b"<")?;
    if let Some(equals) = memchr_iter(b'=', address).find(|&at| address[..at].ends_with(b"alias")) {
        let name = &address[equals + 1..];
        return Some(&name[..memchr2(b'&', b'>', name).unwrap_or(name.len())]);
    }
    match address.strip_prefix(b"[") {
        Some(ipv6) => Some(&ipv6[..memchr(b']', ipv6)?]),
        None => Some(&address[..memchr3(b':', b'?', b'>', address)?]),
    }
}

/// A hash of the address of a daemon that has a port of its own. With a shared port, `sock=` names the daemon.
fn plain_address(address: &[u8]) -> Option<f64> {
    let is_shared = memchr::memrchr(b'=', address).is_some_and(|at| address[..at].ends_with(b"sock"));
    (!is_shared).then(|| f64::from(twox_hash::XxHash3_64::oneshot(address) as u32))
}

const NODE: &[u8] = b"DAG Node: ";

/// From `DAG Node: fit`, or `[ DAGNodeName = "fit"; JobBatchName = "flow.dag+52" ]`.
fn name_from_notes<'a>(notes: &'a [u8], facts: &mut Facts<'a>, bump: &'a Bump) {
    let quoted = |name: &[u8]| {
        let ad = notes.strip_prefix(b"[")?;
        ad[memmem::find(ad, name)?..].split(|&byte| byte == b'"').nth(1)
    };
    let (node, batch) =
        (notes.strip_prefix(NODE).or_else(|| quoted(b"DAGNodeName")), quoted(b"JobBatchName"));
    facts.set_text(Node, node);
    facts.set_text(JobName, node.or(batch));
    // DAGMan ends its default batch name with its own cluster.
    let cluster = batch
        .filter(|_| node.is_some())
        .and_then(|batch| str::from_utf8(&batch[memchr::memrchr(b'+', batch)? + 1..]).ok()?.parse().ok());
    facts.set_text(Dag, cluster.and_then(|cluster| Some(JobId::new(cluster, 0)?.dotted(bump))));
}
