//! What an event says about its job.

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use super::ads::{describe, machine, requests};
use super::fields::Fields;
use super::keys::Key;
use super::record::Record;
use crate::format::events::cpu_seconds;
use crate::view::facts::Fact::*;
use crate::view::facts::{Facts, State, set};
use crate::view::htcondor::{Happening, Notebook};
use crate::view::job_id::JobId;

#[inline(always)]
pub fn extract(event: &Record<'_, impl Fields>, notes: &mut Notebook) -> Option<()> {
    let code = event.integer(Key::EventTypeNumber)?;
    let happening = match code {
        0 => Happening::Submit,
        1 => Happening::Execute,
        2 | 4 | 7 | 24 => Happening::Interrupt,
        5 => Happening::Terminate,
        9 => Happening::Remove,
        10 => Happening::Suspend,
        11 => Happening::Resume,
        12 => Happening::Hold,
        13 => Happening::Release,
        46 => Happening::Skip,
        3 | 6 | 14 | 15 | 22 | 23 | 40 => Happening::Activity,
        // The ids in an execute point's own log are those of slots.
        100.. => return None,
        _ => Happening::Remark,
    };
    // Events of a whole cluster have no proc, and DAGMan logs nodes that have no job under cluster 0.
    let id =
        JobId::new(event.integer(Key::Cluster).filter(|&cluster| cluster > 0)?, event.integer(Key::Proc)?)?;
    // File transfers are nearly half of all events.
    let says_nothing = code == 40 && !event.has_own();
    if says_nothing && notes.has_shown(id) {
        return None;
    }
    notes.write(id, happening, event.number(Key::timestamp), |out| {
        if !says_nothing {
            let mut facts = event.facts();
            read(event, code, &mut facts);
            facts.pack(event.wanted.facts | set(&[Queue]), out);
        }
    });
    Some(())
}

#[inline]
fn read<'a>(event: &Record<'a, impl Fields>, code: i64, facts: &mut Facts<'a>) {
    match code {
        0 => {
            facts.set_text(Queue, event.text(Key::SubmitHost).and_then(host_at));
            facts.set_text(JobName, event.text(Key::LogNotes).and_then(dag_node));
        }
        1 | 14 => {
            let slot = event.text(Key::SlotName).map(machine);
            facts.set_text(Host, slot.or_else(|| host_at(event.text(Key::ExecuteHost)?)));
            slot_size(event, facts);
        }
        4 => {
            usage(event, facts);
            facts.set(Evictions, 1.0);
            facts.set(Wasted, event.is_true(Key::Checkpointed).then_some(0.0));
            if event.is_true(Key::TerminatedAndRequeued) {
                exit(event, facts);
                facts.outcome = Some(State::Requeued);
            }
        }
        5 => {
            exit(event, facts);
            usage(event, facts);
            facts.set(TotalCpu, event.text(Key::TotalRemoteUsage).and_then(cpu_seconds));
            facts.set(TotalSent, event.amount(Key::TotalSentBytes));
            facts.set(TotalReceived, event.amount(Key::TotalReceivedBytes));
        }
        6 => facts.set(MemoryUsed, event.amount(Key::MemoryUsage)),
        7 => bytes(event, facts),
        12 => {
            facts.set(HoldCode, event.amount(Key::HoldReasonCode));
            facts.set_text(HoldReason, event.text(Key::HoldReason));
        }
        28 => describe(event, facts),
        _ => {}
    }
}

/// A run that is still going, or that ends in a hold, has no resource table.
fn slot_size(event: &Record<'_, impl Fields>, facts: &mut Facts<'_>) {
    for &(name, value) in event.nested(Key::ExecuteProps) {
        match name {
            b"Cpus" => facts.set(Cpus, value.as_f64()),
            b"GPUs" | b"Gpus" => facts.set(Gpus, value.as_f64()),
            b"Memory" => facts.set(MemoryAllocated, value.as_f64()),
            b"Disk" => facts.set(DiskAllocated, value.as_f64().map(|kib| kib / 1024.0)),
            _ => {}
        }
    }
}

fn exit(event: &Record<'_, impl Fields>, facts: &mut Facts<'_>) {
    if let Some(code) = event.number(Key::ReturnValue) {
        facts.set(ExitCode, code);
        facts.outcome = Some(if code == 0.0 { State::Succeeded } else { State::Failed });
    } else if let Some(signal) = event.number(Key::TerminatedBySignal) {
        facts.set(Signal, signal);
        facts.outcome = Some(State::Failed);
    }
}

fn usage(event: &Record<'_, impl Fields>, facts: &mut Facts<'_>) {
    facts.set(Cpu, event.text(Key::RunRemoteUsage).and_then(cpu_seconds));
    bytes(event, facts);
    requests(event, Key::Cpus, facts);
    facts.set(MemoryUsed, event.amount(Key::MemoryUsage));
    facts.set(MemoryAllocated, event.amount(Key::Memory));
    facts.set(DiskUsed, event.kib(Key::DiskUsage));
    facts.set(DiskAllocated, event.kib(Key::Disk));
}

fn bytes(event: &Record<'_, impl Fields>, facts: &mut Facts<'_>) {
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

/// From `DAG Node: fit` or `[ DAGNodeName = "fit" ]`.
fn dag_node(notes: &[u8]) -> Option<&[u8]> {
    const NAME: &[u8] = b"DAGNodeName";
    notes.strip_prefix(b"DAG Node: ").or_else(|| {
        notes[memchr::memmem::find(notes.strip_prefix(b"[")?, NAME)?..].split(|&byte| byte == b'"').nth(1)
    })
}
