//! What a job ad says about its job, and about the job's latest run.

use super::fields::Fields;
use super::keys::Key;
use super::record::Record;
use crate::view::View;
use crate::view::facts::Fact::*;
use crate::view::facts::{DESCRIPTION, EXIT, Facts, HOLD, PEAKS, SLOT, State, elapsed, ratio, set};
use crate::view::htcondor::{Happening, Notebook, SAME_MOMENT};
use crate::view::job_id::JobId;

pub fn extract(ad: &Record<'_, impl Fields>, notes: &mut Notebook) -> Option<()> {
    let (id, written) = identify(ad)?;
    let mut job = ad.facts();
    describe(ad, &mut job);
    job.assume_no_gpus();
    measure(ad, written, &mut job);
    let global_id = || ad.text(Key::GlobalJobId).into_iter().flat_map(|id| id.split(|&byte| byte == b'#'));
    job.set_text(Queue, global_id().next());
    job.set(
        Submit,
        ad.positive(Key::QDate).or_else(|| str::from_utf8(global_id().nth(2)?).ok()?.parse().ok()),
    );
    job.set(Start, ad.positive(Key::JobStartDate));
    job.set(Starts, ad.amount(Key::NumJobStarts));

    let mut run = Facts::default();
    run.set(Start, ad.positive(Key::JobCurrentStartDate));
    run.set(Run, ad.positive(Key::NumShadowStarts).or(job.get(Starts)));
    run.set(Cpu, sum(ad, Key::RemoteUserCpu, Key::RemoteSysCpu));
    let time = match written {
        Happening::JobAd => from_queue(ad, &mut job, &mut run),
        _ => from_run(ad, written, &mut job, &mut run),
    };
    job.set(Start, job.get(Start).or(run.get(Start).filter(|_| is_first(&run))));
    job.set(LastWall, run.get(Wall));
    cpu(ad, &mut job, &run);
    interruptions(ad, &mut job, &run);

    notes.write(id, written, time, |out| {
        let facts = ad.wanted.facts | set(&[Queue]);
        // The run is found after the job, which therefore must not pack to nothing.
        job.set(Run, 0.0);
        job.pack(facts, out);
        let has_run = run.has(Start) || run.get(Run) > Some(0.0) || job.get(Wall) > Some(0.0);
        if has_run && (ad.wanted.view == View::Runs || written == Happening::StartdAd) {
            share(&job, &mut run);
            run.pack(facts, out);
        }
    });
    Some(())
}

/// The job that the ad is of, and who wrote it. Slots, daemons, clusters and transfers are of none.
fn identify(ad: &Record<'_, impl Fields>) -> Option<(JobId, Happening)> {
    let is_epoch = match ad.text(Key::record_type) {
        None | Some(b"JOB") => ad.positive(Key::EpochWriteDate).is_some(),
        Some(b"EPOCH") => true,
        Some(_) => return None,
    };
    let (cluster, proc) = (ad.integer(Key::ClusterId), ad.integer(Key::ProcId));
    let is_job = match ad.text(Key::MyType) {
        Some(my_type) => my_type.eq_ignore_ascii_case(b"Job"),
        None => ad.integer(Key::JobStatus).is_some() || (cluster.is_some() && !is_epoch),
    };
    let id = cluster.zip(proc).map_or(Some(JobId::UNKNOWN), |(cluster, proc)| JobId::new(cluster, proc))?;
    let written = if is_epoch {
        Happening::EpochAd
    } else if ad.number(Key::BadputCausedByDraining).is_some() {
        Happening::StartdAd
    } else {
        Happening::JobAd
    };
    is_job.then_some((id, written))
}

pub fn describe<'a>(ad: &Record<'a, impl Fields>, job: &mut Facts<'a>) {
    job.set_text(Owner, ad.text(Key::Owner));
    job.set_text(Group, ad.text(Key::AcctGroup).or_else(|| ad.text(Key::AccountingGroup)));
    job.set_text(Project, ad.text(Key::ProjectName).or_else(|| ad.text(Key::Project)));
    job.set_text(JobName, ad.text(Key::DAGNodeName).or_else(|| ad.text(Key::JobBatchName)));
    requests(ad, Key::CpusProvisioned, job);
}

pub fn requests(record: &Record<'_, impl Fields>, cpus_given: Key, facts: &mut Facts<'_>) {
    facts.set(Cpus, record.amount(Key::RequestCpus).or_else(|| record.amount(cpus_given)));
    facts.set(Gpus, record.amount(Key::RequestGPUs));
    facts.set(MemoryRequested, record.amount(Key::RequestMemory));
    facts.set(DiskRequested, record.kib(Key::RequestDisk));
}

/// The machine in `slot1_2@node.example.org`.
pub fn machine(slot: &[u8]) -> &[u8] {
    memchr::memrchr(b'@', slot).map_or(slot, |at| &slot[at + 1..])
}

fn measure<'a>(ad: &Record<'a, impl Fields>, written: Happening, job: &mut Facts<'a>) {
    job.set_text(Host, ad.text(Key::RemoteHost).or_else(|| ad.text(Key::LastRemoteHost)).map(machine));
    job.set(MemoryUsed, ad.amount(Key::MemoryUsage).or_else(|| ad.kib(Key::ResidentSetSize)));
    job.set(MemoryAllocated, ad.amount(Key::MemoryProvisioned));
    job.set(DiskAllocated, ad.kib(Key::DiskProvisioned));
    // The schedd rounds the usage up and keeps the exact one beside it, which is stale in a run's ad.
    let exact = ad.kib(Key::DiskUsage_RAW).filter(|_| written == Happening::JobAd);
    // Until a job has run, it is the size of the input.
    job.set(
        DiskUsed,
        exact.or_else(|| ad.kib(Key::DiskUsage)).filter(|_| ad.amount(Key::NumJobStarts) != Some(0.0)),
    );
    job.set(Sent, ad.amount(Key::BytesSent));
    job.set(Received, ad.amount(Key::BytesRecvd));
}

/// An ad from the queue or its history. Returns the latest time that it tells of.
fn from_queue<'a>(ad: &Record<'_, impl Fields>, job: &mut Facts<'a>, run: &mut Facts<'a>) -> Option<f64> {
    let (code, since) = (ad.integer(Key::JobStatus), ad.positive(Key::EnteredCurrentStatus));
    let completed = ad.positive(Key::CompletionDate);
    job.status = match code.or(completed.map(|_| 4)) {
        Some(1) => Some(State::Idle),
        Some(2 | 6) => Some(State::Running),
        Some(3) => Some(State::Removed),
        Some(4) => exit(ad, job),
        Some(5) => Some(State::Held),
        Some(7) => Some(State::Suspended),
        _ => None,
    };
    job.set(HeldSince, since.filter(|_| job.status == Some(State::Held)));
    if matches!(code, Some(3 | 4) | None) {
        job.set(End, completed.or(since.filter(|_| code.is_some())));
    }
    let (ended_runs, committed) = (ad.amount(Key::RemoteWallClockTime), ad.amount(Key::CommittedTime));
    let now = ad.positive(Key::ServerTime);
    if matches!(code, Some(2 | 6 | 7)) {
        run.outcome = Some(State::Running);
        run.set(Wall, elapsed(run.get(Start), now));
        job.set(Wall, ended_runs.filter(|&wall| wall > 0.0));
        job.combine(run, set(&[Wall]), |ended, current| ended + current);
        job.set(Wasted, lost(ended_runs, committed));
        return now.or(since);
    }
    let has_exited = code == Some(4) || job.status.is_some_and(State::is_exit);
    let last_wall = (ad.amount(Key::LastRemoteWallClockTime))
        .or(ended_runs.filter(|&wall| {
            is_first(run) && (run.has(Run) || committed.is_none_or(|kept| kept == 0.0 || kept >= wall))
        }))
        .or_else(|| elapsed(run.get(Start), job.get(End)).filter(|_| has_exited))
        .or(committed.filter(|_| has_exited));
    job.set(Wall, ended_runs);
    run.set(Wall, last_wall.filter(|&wall| wall > 0.0 || run.has(Start) || run.get(Run) > Some(0.0)));
    if has_exited {
        // Jobs that run on the access point commit nothing, even when they finish.
        job.set(Wasted, lost(ended_runs, greater(committed, last_wall)));
        run.set(Wasted, 0.0);
        run.set(End, job.get(End));
        run.outcome = job.status;
    } else {
        job.set(Wasted, lost(ended_runs, committed));
        run.set(Wasted, last_wall);
        run.set(End, run.get(Start).zip(last_wall).map(|(start, wall)| start + wall));
        let ended_by_status = run.get(End).zip(since).is_some_and(|(end, since)| since - end <= SAME_MOMENT);
        run.outcome = match job.status {
            Some(State::Idle) if ended_by_status => Some(State::Evicted),
            status => status.filter(|_| ended_by_status),
        };
    }
    job.get(End).or(now).or(since)
}

/// An ad that was written as a run ended, before the queue had taken that in. Returns when.
fn from_run<'a>(
    ad: &Record<'_, impl Fields>,
    written: Happening,
    job: &mut Facts<'a>,
    run: &mut Facts<'a>,
) -> Option<f64> {
    run.set(End, ad.positive(Key::EpochWriteDate).or_else(|| ad.positive(Key::CompletionDate)));
    run.set(Wall, run.between(Start, End));
    // The time stays in the ad for later runs, but the code does not.
    let vacated = ad.positive(Key::LastVacateTime).is_some_and(|time| {
        Some(time) > run.get(Start)
            || (Some(time) == run.get(End) && ad.number(Key::VacateReasonCode).is_some())
    });
    run.outcome = if ad.amount(Key::HoldReasonCode).is_some() {
        Some(State::Held)
    } else if ad.text(Key::RemoveReason).is_some() {
        Some(State::Removed)
    } else if vacated {
        Some(State::Evicted)
    } else {
        exit(ad, job)
    };
    // The ad of an evicted run does not say if the job was then held, removed or left idle.
    job.status = run.outcome.filter(|&outcome| outcome != State::Evicted);
    job.set(End, run.get(End).filter(|_| job.status.is_some_and(State::is_final)));
    run.set(Wasted, if run.outcome.is_some_and(State::is_exit) { Some(0.0) } else { run.get(Wall) });
    if written == Happening::EpochAd {
        job.set(Wall, ad.amount(Key::RemoteWallClockTime));
        job.set(Wasted, lost(job.get(Wall), ad.amount(Key::CommittedTime)));
        job.combine(run, set(&[Wall, Wasted]), |earlier, this| earlier + this);
    } else {
        // The execute point has these from before the run.
        job.forget(set(&[Starts, Sent, Received]));
    }
    run.get(End)
}

fn exit(ad: &Record<'_, impl Fields>, job: &mut Facts<'_>) -> Option<State> {
    if ad.is_true(Key::ExitBySignal) {
        job.set(Signal, ad.number(Key::ExitSignal));
        return Some(State::Failed);
    }
    let code = ad.number(Key::ExitCode)?;
    job.set(ExitCode, code);
    Some(if code == 0.0 { State::Succeeded } else { State::Failed })
}

/// CPU time over all runs goes with the wall time of all, and the last run's with its own.
fn cpu(ad: &Record<'_, impl Fields>, job: &mut Facts<'_>, run: &Facts<'_>) {
    let total = sum(ad, Key::CumulativeRemoteUserCpu, Key::CumulativeRemoteSysCpu);
    let total = total.filter(|&total| Some(total) >= run.get(Cpu));
    job.set(Cpu, total.or(run.get(Cpu)));
    job.set(Load, ratio(job.get(Cpu), if total.is_some() { job.get(Wall) } else { run.get(Wall) }));
}

fn interruptions<'a>(ad: &Record<'a, impl Fields>, job: &mut Facts<'a>, run: &Facts<'_>) {
    let undisturbed = job.has(Starts) && is_first(run) && ad.positive(Key::LastVacateTime).is_none();
    job.set(Evictions, ad.amount(Key::NumVacates).or(undisturbed.then_some(0.0)));
    let code = ad.amount(Key::HoldReasonCode);
    job.set(HoldCode, code.or_else(|| ad.amount(Key::LastHoldReasonCode)));
    job.set_text(HoldReason, ad.text(Key::HoldReason).or_else(|| ad.text(Key::LastHoldReason)));
    let is_held = job.status == Some(State::Held);
    let never_held = !(is_held
        || (job.status.is_none() && run.outcome == Some(State::Evicted))
        || job.has(HoldCode)
        || job.has(HoldReason));
    let counted = ad.amount(Key::NumHolds);
    // The hold that ends a run is counted after the run's ad is written.
    let is_uncounted = is_held && ad.positive(Key::EpochWriteDate).is_some();
    job.set(
        Holds,
        if is_uncounted { Some(counted.unwrap_or(0.0) + 1.0) } else { counted.or(never_held.then_some(0.0)) },
    );
}

/// Gives the run what the ad says only of the job.
fn share<'a>(job: &Facts<'a>, run: &mut Facts<'a>) {
    run.copy(job, DESCRIPTION | SLOT | PEAKS | EXIT);
    run.copy(job, if run.outcome == Some(State::Held) { HOLD } else { 0 });
    run.set(Start, run.get(Start).or(job.get(Start).filter(|_| is_first(run))));
    run.set(Starts, f64::from(job.get(Starts) != Some(0.0)));
    run.set(Evictions, run.outcome.map(|outcome| f64::from(outcome == State::Evicted)));
    run.set(TotalSent, job.get(Sent));
    run.set(TotalReceived, job.get(Received));
}

fn is_first(run: &Facts<'_>) -> bool {
    run.get(Run) <= Some(1.0)
}

fn sum(ad: &Record<'_, impl Fields>, user: Key, system: Key) -> Option<f64> {
    Some(ad.amount(user)? + ad.amount(system).unwrap_or(0.0))
}

fn lost(wall: Option<f64>, kept: Option<f64>) -> Option<f64> {
    Some((wall? - kept?).max(0.0))
}

fn greater(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    if a > b { a } else { b }
}
