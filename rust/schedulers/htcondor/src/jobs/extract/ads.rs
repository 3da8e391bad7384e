//! What a job ad says about its job, and about the job's latest run.

use jobs::facts::Fact::*;
use jobs::facts::{Facts, HOLD, State, set};
use jobs::{JobId, Updates};

use super::description::{HELD_BY_USER, describe, hold, machine};
use super::keys::Key;
use super::{Ad, resources, times};
use crate::jobs::update::{Update, UpdateKind};
use crate::jobs::{ALWAYS_KEPT, ROUTED_CLUSTER, assume_no_gpus, scale_by_nodes};

pub fn extract(ad: &Ad<'_>, out: &mut Updates) -> Option<()> {
    let global_id = ad.text(Key::GlobalJobId);
    let global_part = |part| global_id?.split(|&byte| byte == b'#').nth(part);
    let (id, kind) = identify(ad, global_part(1))?;
    let (mut job, mut run) = (ad.facts(), Facts::default());
    describe(ad, &mut job, ad.fields.arena.bump());
    assume_no_gpus(&mut job);
    job.set_text(Queue, global_part(0));
    job.set(Submit, ad.positive(Key::QDate).or_else(|| str::from_utf8(global_part(2)?).ok()?.parse().ok()));
    job.set_text(Host, ad.text(Key::RemoteHost).or_else(|| ad.text(Key::LastRemoteHost)).map(machine));
    job.set(Sent, ad.amount(Key::BytesSent));
    job.set(Received, ad.amount(Key::BytesRecvd));
    job.set(ROUTED_CLUSTER, ad.text(Key::RoutedToJobId).and_then(parse_id).map(|copy| f64::from(copy.job())));

    let time = times::read(ad, kind, &mut job, &mut run);
    let has_run = job.get(Run) > Some(0.0);
    resources::sizes(ad, job.get(Run).unwrap_or(0.0), kind == UpdateKind::JobAd, &mut job);
    resources::cpu(ad, &mut job, &mut run);
    let nodes = job.get(Multiplier);
    scale_by_nodes(&mut job, nodes);
    holds(ad, kind, &mut job, &mut run);
    reasons(ad, &mut job, &mut run);
    if kind == UpdateKind::StartdAd {
        // The execute point knows of its own run alone.
        job.forget(set(&[Wall, Wasted, Cpu, Sent, Received, Starts, Evictions]));
        job.set(Run, 1.0);
    }

    let kept = ad.wanted.facts | ALWAYS_KEPT;
    out.push(id, |bytes| {
        // The run is found after the job, which always has a `Run` and so never packs to nothing.
        Update::write(kind, time, bytes, |bytes| {
            job.pack(kept, bytes);
            if has_run {
                run.pack(kept, bytes);
            }
        })
    });
    let original = ad.text(Key::RoutedFromJobId).and_then(parse_id)?;
    let mut copy = Facts::default();
    copy.set(ROUTED_CLUSTER, f64::from(id.job()));
    out.push(original, |bytes| {
        Update::write(UpdateKind::RoutedCopy, job.get(Submit), bytes, |bytes| copy.pack(kept, bytes))
    });
    Some(())
}

/// The job that the ad is of, and who wrote it. Slots, daemons, clusters and transfers are of none.
fn identify(ad: &Ad<'_>, id_in_global_id: Option<&[u8]>) -> Option<(JobId, UpdateKind)> {
    let is_epoch = match ad.text(Key::record_type) {
        None | Some(b"JOB") => ad.positive(Key::EpochWriteDate).is_some(),
        Some(b"EPOCH") => true,
        Some(_) => return None,
    };
    let (cluster, proc) = (ad.integer(Key::ClusterId), ad.integer(Key::ProcId));
    let id = match cluster.zip(proc) {
        Some((cluster, proc)) => Some(JobId::new(cluster, proc)?),
        None => id_in_global_id.and_then(parse_id),
    };
    let is_job = match ad.text(Key::MyType) {
        Some(my_type) => my_type.eq_ignore_ascii_case(b"Job"),
        None => ad.integer(Key::JobStatus).is_some() || ((cluster.is_some() || id.is_some()) && !is_epoch),
    };
    let kind = if is_epoch {
        UpdateKind::EpochAd
    } else if ad.number(Key::BadputCausedByDraining).is_some() {
        UpdateKind::StartdAd
    } else {
        UpdateKind::JobAd
    };
    is_job.then_some((id.unwrap_or(JobId::UNKNOWN), kind))
}

/// From `41.0`.
fn parse_id(text: &[u8]) -> Option<JobId> {
    let (cluster, proc) = str::from_utf8(text).ok()?.split_once('.')?;
    JobId::new(cluster.parse().ok()?, proc.parse().ok()?)
}

fn holds<'a>(ad: &Ad<'a>, kind: UpdateKind, job: &mut Facts<'a>, run: &mut Facts<'a>) {
    let keys = [
        (Key::LastHoldReasonCode, Key::LastHoldReasonSubCode, Key::LastHoldReason),
        (Key::HoldReasonCode, Key::HoldReasonSubCode, Key::HoldReason),
    ];
    for (code, subcode, reason) in keys {
        let (code, reason) = (ad.amount(code), ad.text(reason));
        if code.is_some() || reason.is_some() {
            hold(code, ad.amount(subcode), reason, job);
        }
    }
    if run.outcome == Some(State::Held) {
        run.copy(job, HOLD | set(&[OutOfMemory]));
        run.set(Fault, (job.get(HoldCode) == Some(HELD_BY_USER)).then_some(0.0));
    }
    let is_held = job.status == Some(State::Held);
    // The ad of an evicted run does not say if the job was then held.
    let may_have_been_held =
        is_held || (job.status.is_none() && run.outcome == Some(State::Evicted)) || job.known() & HOLD != 0;
    let counted = ad.amount(Key::NumHolds);
    job.set(Holds, counted.or((!may_have_been_held).then_some(0.0)));
    // The hold that ends a run is counted after the run's ad is written.
    if is_held && kind == UpdateKind::EpochAd {
        job.set(Holds, counted.unwrap_or(0.0) + 1.0);
    }
    if is_held && kind == UpdateKind::JobAd {
        job.set_times(HeldSpans, ad.positive(Key::EnteredCurrentStatus).as_slice(), ad.fields.arena.bump());
    }
}

fn reasons<'a>(ad: &Ad<'a>, job: &mut Facts<'a>, run: &mut Facts<'a>) {
    let hold_reason = job.text(HoldReason);
    let reason = |state| match state {
        Some(State::Held) => hold_reason,
        Some(State::Removed) => ad.text(Key::RemoveReason),
        Some(State::Evicted) => ad.text(Key::VacateReason),
        _ => None,
    };
    run.set_text(Reason, reason(run.outcome));
    job.set_text(Reason, if job.status == Some(State::Idle) { run.text(Reason) } else { reason(job.status) });
}
