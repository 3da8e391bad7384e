//! Why a job is not running: `condor_q -analyze` and `-better-analyze`.
//!
//! [`pool`] reads the jobs and slots, keeping what matching can depend on. [`matching`] compares every slot
//! with every kind of job, and [`steps`] and [`conditions`] find the conditions that decide. The two
//! reports put that into words, from the job's side and from the slot's.

mod ad;
mod attributes;
mod conditions;
mod drain;
mod job_report;
mod line_breaks;
mod matching;
mod pool;
mod remarks;
mod settled;
mod slot_report;
mod steps;
mod tally;
mod truth;

use fastlog_core::Result;
use fastlog_core::engine::Wait;
use fastlog_core::output::Blocks;
use fastlog_core::query::Query;

use self::pool::Pool;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Explain the requirements even of a job that no slot fails.
    pub better: bool,
    /// One line for each autocluster, or for each slot.
    pub summary: bool,
    /// Explain the slots' requirements instead of the jobs'.
    pub reverse: bool,
    /// Name the first few slots behind each count.
    pub verbose: bool,
    /// The machine or slot to which the slots were narrowed, if that is all that narrowed them.
    pub machine: Option<Vec<u8>>,
    /// Where expressions wrap.
    pub width: usize,
}

/// The analysis of `jobs` against `slots`, under a title that names `source`.
pub fn analyze(
    jobs: &Query,
    slots: &Query,
    source: &[u8],
    options: &Options,
    wait: Wait<'_>,
) -> Result<Box<dyn Blocks>> {
    let pool = Pool::read(jobs, slots, options.summary || options.reverse, wait)?;
    for (what, count) in [("jobs", pool.jobs.len()), ("slots", pool.slots.len())] {
        let remark = (count == 0).then(|| format!("no {what} were selected, so nothing was compared"));
        pool.context.report.update(|report| report.remarks.extend(remark));
    }
    let mut head = [b"\n\n-- ", source, b"\n"].concat();
    let body = match options.reverse {
        true => slot_report::report(pool, options, &mut head),
        false => job_report::report(pool, options, &mut head, wait)?,
    };
    Ok(Box::new(body.headed(head)))
}
