//! The memory, disk and CPU time that a job ad records.

use std::cell::Cell;

use classad::{Arena, Attribute, Attributes, Field, Name, name_key};
use jobs::ByName;
use jobs::facts::Fact::*;
use jobs::facts::Facts;

use super::Ad;
use super::keys::Key;
use crate::jobs::{rounded_up, rounding_step};

/// `runs` is how many the job has had. Only the schedd's ads have rounded sizes, and so `is_rounded`.
pub fn sizes(ad: &Ad<'_>, runs: f64, is_rounded: bool, job: &mut Facts<'_>) {
    let (memory, disk) = (ad.amount(Key::MemoryProvisioned), ad.amount(Key::DiskProvisioned));
    job.set(MemoryAllocated, memory);
    job.set(MemoryRequested, request(ad, Key::RequestMemory, runs, memory));
    job.set(MemoryUsed, memory_used(ad, is_rounded));
    job.set(DiskAllocated, disk.map(|kib| kib / 1024.0));
    job.set(DiskRequested, request(ad, Key::RequestDisk, runs, disk).map(|kib| kib / 1024.0));
    // Until a job has run, this is the size of its input.
    if ad.amount(Key::NumJobStarts) != Some(0.0) {
        job.set(
            DiskUsed,
            ad.kib(Key::DiskUsage_RAW).filter(|_| is_rounded).or_else(|| ad.kib(Key::DiskUsage)),
        );
    }
}

/// The request with which the last run was matched. If that depends on usage, the ad now gives another value, and
/// only what was `provisioned` tells.
fn request(ad: &Ad<'_>, key: Key, runs: f64, provisioned: Option<f64>) -> Option<f64> {
    if runs == 0.0 {
        return ad.amount(key);
    }
    let before = BeforeRunning { ad: ad.fields.attributes, hid_any: Cell::new(false) };
    let first_value = ByName::new(&before, ad.fields.arena).value(ad.name(key)?)?.as_f64();
    let first_value = first_value.filter(|value| (0.0..f64::INFINITY).contains(value));
    if before.hid_any.get() { provisioned.or(first_value.filter(|_| runs <= 1.0)) } else { first_value }
}

/// An ad without the attributes that running changes.
struct BeforeRunning<'a> {
    ad: &'a dyn Attributes,
    hid_any: Cell<bool>,
}

impl Attributes for BeforeRunning<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        const CHANGED: [u64; 10] = [
            name_key(b"MemoryUsage"),
            name_key(b"ResidentSetSize"),
            name_key(b"ResidentSetSize_RAW"),
            name_key(b"ProportionalSetSizeKb"),
            name_key(b"ImageSize"),
            name_key(b"DiskUsage"),
            name_key(b"DiskUsage_RAW"),
            name_key(b"MemoryProvisioned"),
            name_key(b"NumJobStarts"),
            name_key(b"NumShadowStarts"),
        ];
        let field = self.ad.definition(name, arena)?;
        let is_hidden = CHANGED.contains(&name.key());
        self.hid_any.set(self.hid_any.get() || is_hidden);
        (!is_hidden).then_some(field)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        self.ad.all(arena)
    }
}

/// The schedd rounds `ResidentSetSize` up, and keeps the exact size beside it. In an ad that a run wrote, the exact
/// size may be left from before.
fn memory_used(ad: &Ad<'_>, is_rounded: bool) -> Option<f64> {
    let (usage, resident) = (ad.amount(Key::MemoryUsage), ad.amount(Key::ResidentSetSize));
    let exact = ad.positive(Key::ResidentSetSize_RAW).filter(|&exact| {
        resident.is_none_or(|resident| match is_rounded {
            true => exact <= resident && resident <= exact + rounding_step(exact) + 1.0,
            false => resident == rounded_up(exact),
        })
    });
    let whole_mib = |kib: f64| (kib / 1024.0).ceil();
    match usage {
        Some(usage) if resident.map(whole_mib) == Some(usage) => exact.map(whole_mib).or(Some(usage)),
        Some(usage) => Some(usage),
        None => Some(exact.or(resident)? / 1024.0),
    }
}

/// Sets the CPU time of the last run, and that of all runs if the ad has it. Both need their other facts first.
pub fn cpu(ad: &Ad<'_>, job: &mut Facts<'_>, run: &mut Facts<'_>) {
    let sum = |user, system| Some(ad.number(user)? + ad.number(system).unwrap_or(0.0));
    let last = sum(Key::RemoteUserCpu, Key::RemoteSysCpu);
    let total =
        sum(Key::CumulativeRemoteUserCpu, Key::CumulativeRemoteSysCpu).filter(|&total| Some(total) >= last);
    // Some versions record only one node's CPU time, which would make all of the job's cores look idle.
    let one_node = job.get(Wall).zip(job.get(Cpus)).map(|(wall, cores)| wall * cores);
    if job.get(Multiplier) > Some(1.0) && total.or(last) <= one_node {
        return;
    }
    run.set(Cpu, last);
    job.set(Cpu, total);
}
