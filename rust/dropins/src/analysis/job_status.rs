//! The parts of a job's report that come from its own ad: its state, hold reason and last matches.

use std::io::Write;

use crate::condor::job::universe;
use crate::queue::state::{JobId, State, server_time};
use crate::time::ctime;
use crate::{Record, name};

pub struct JobStatus {
    /// Why the analysis may not apply to the job's universe.
    pub caveat: Option<&'static str>,
    /// The job's state and its last attempts at a match.
    pub closing: Vec<u8>,
}

impl JobStatus {
    pub fn of(job: Record<'_>) -> JobStatus {
        let mut closing = Vec::new();
        let (JobId { cluster, proc }, state) = (JobId::of(job), state(job));
        if !state.is_empty() {
            _ = write!(closing, "\n{cluster:03}.{proc:03}:  ");
            closing.extend([&state[..], b"\n\n"].concat());
        }
        write_last_matches(job, &mut closing);
        JobStatus { caveat: caveat(job), closing }
    }
}

fn caveat(job: Record<'_>) -> Option<&'static str> {
    use universe::*;
    let resource = || job.string(name!("GridResource")).unwrap_or_default();
    Some(match universe::of(job) {
        Some(VANILLA | JAVA | PARALLEL | VM) => return None,
        Some(GRID) if memchr::memmem::find(resource(), b"$$").is_some() => return None,
        Some(GRID) => "Analysis is only meaningful for Grid universe jobs using matchmaking.",
        Some(MPI) => "Analysis is meaningless for MPI universe jobs.",
        Some(SCHEDULER | LOCAL) => "Analysis is not complete for Scheduler or Local universe jobs.",
        _ => "Job universe unknown.  Analysis may not be meaningful.",
    })
}

fn state(job: Record<'_>) -> Vec<u8> {
    if job.string(name!("Owner")).is_none() {
        return b"Nothing here.".into();
    }
    let now = || server_time(job).unwrap_or_else(|| jiff::Timestamp::now().as_second());
    let mut paragraphs: Vec<Vec<u8>> = Vec::new();
    match State::of(job) {
        Some(state) if state.has_slot() => paragraphs.push(b"Job is running.".into()),
        Some(State::Removed) => paragraphs.push(b"Job is removed.".into()),
        Some(State::Completed) => paragraphs.push(b"Job is completed.".into()),
        Some(State::Idle) if job.int(name!("JobCoolDownExpiration")).is_some_and(|end| end > now()) => {
            paragraphs.push(b"Job is in cool down.".into());
        }
        Some(State::Held) => {
            paragraphs.push(b"Job is held.".into());
            let reason = job.string(name!("HoldReason")).filter(|reason| !reason.is_empty());
            paragraphs.extend(reason.map(|reason| [b"Hold reason: ", reason].concat()));
        }
        _ => {}
    }
    if let Some(universe::LOCAL | universe::SCHEDULER) = universe::of(job) {
        paragraphs.push(
            b"WARNING: A schedd ClassAd is needed to do analysis for scheduler or Local universe jobs.\n"
                .into(),
        );
    }
    paragraphs.join(&b"\n\n"[..])
}

fn write_last_matches(job: Record<'_>, out: &mut Vec<u8>) {
    let [matched, refused] =
        [name!("LastMatchTime"), name!("LastRejMatchTime")].map(|name| job.int(name).unwrap_or(0));
    if matched != 0 {
        out.extend_from_slice(b"Last successful match: ");
        ctime(matched, job.arena.zone(), out);
        out.push(b'\n');
    } else if refused != 0 {
        out.extend_from_slice(b"No successful match recorded.\n");
    }
    if refused > matched {
        out.extend_from_slice(b"Last failed match: ");
        ctime(refused, job.arena.zone(), out);
        if let Some(negotiator @ [_, ..]) = job.string(name!("LastRejMatchNegotiator")) {
            out.extend([b" from ", negotiator].concat());
        }
        if let Some(reason) = job.string(name!("LastRejMatchReason")) {
            out.extend([b"\nReason for last match failure: ", reason].concat());
        }
        out.push(b'\n');
    }
}
