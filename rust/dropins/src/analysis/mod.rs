//! Why a job is not running: `condor_q -analyze` and `-better-analyze`.
//!
//! [`pool`] reads the jobs and slots, and groups jobs that match alike into kinds. [`steps`] splits each
//! `Requirements` into numbered conditions, [`matching`] evaluates them for every slot and kind, and
//! [`tally`] counts the results. [`job_report`] and [`slot_report`] print them, with the table from
//! [`conditions`].

mod ad;
mod attributes;
mod conditions;
mod drain;
mod folded;
mod job_report;
mod job_status;
mod line_breaks;
mod matching;
mod pool;
mod slot_report;
mod steps;
mod tally;
mod truth;

use fastlog_core::Result;
use fastlog_core::engine::Wait;
use fastlog_core::output::ByteStream;
use fastlog_core::query::Query;

use self::pool::Pool;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Explain a job's requirements even if every slot meets them.
    pub better: bool,
    /// One line for each autocluster, or for each slot.
    pub summary: bool,
    /// Explain the slots' requirements instead of the jobs'.
    pub reverse: bool,
    /// Name the first few slots behind each count.
    pub verbose: bool,
    /// The value of `-machine`, unless a slot constraint was given too.
    pub machine: Option<Vec<u8>>,
    /// The line width for expressions.
    pub width: usize,
}

/// The analysis of `jobs` against `slots`, under a title that names `source`.
pub fn analyze(
    jobs: &Query,
    slots: &Query,
    source: &[u8],
    options: &Options,
    wait: Wait<'_>,
) -> Result<Box<dyn ByteStream>> {
    let pool = Pool::read(jobs, slots, options.summary || options.reverse, wait)?;
    for (what, count) in [("jobs", pool.jobs.len()), ("slots", pool.slots.len())] {
        let notice = (count == 0).then(|| format!("no {what} were selected, so nothing was compared"));
        pool.context.report.update(|report| report.other_notices.extend(notice));
    }
    let mut head = [b"\n\n-- ", source, b"\n"].concat();
    let body = match options.reverse {
        true => slot_report::report(pool, options, &mut head),
        false => job_report::report(pool, options, &mut head, wait)?,
    };
    Ok(Box::new(body.headed(head)))
}
