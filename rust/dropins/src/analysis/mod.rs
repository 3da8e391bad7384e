//! Why a job is not running: `condor_q -analyze` and `-better-analyze`.
//!
//! [`pool`] reads the jobs and slots, keeping what matching can depend on. [`matching`] compares every slot
//! with every kind of job, and [`clauses`] and [`reduction`] find the conditions that decide. The two
//! reports put that into words, from the job's side and from the slot's.

mod ad;
mod attributes;
mod clauses;
mod drain;
mod job_report;
mod matching;
mod pool;
mod reduction;
mod remarks;
mod settled;
mod slot_report;
mod tally;
mod truth;
mod wrap;

use std::sync::Arc;

use classad::{Abort, Arena, Attributes};
use fastlog_core::Result;
use fastlog_core::engine::{Context, Row, Sink, Stream, Wait};
use fastlog_core::output::{Blocks, Framed};
use fastlog_core::query::table::{self, Listed, Table};
use fastlog_core::query::{Query, Relation};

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
    let mut head = [b"\n\n-- ", source, b"\n"].concat();
    let body = match options.reverse {
        true => slot_report::report(pool, options, &mut head),
        false => job_report::report(pool, options, &mut head, wait)?,
    };
    Ok(Box::new(Framed::new(body).headed(head)))
}

/// Shares out the numbers below `count` among the engine's workers, as the offsets of empty rows.
fn numbers(context: &Arc<Context>, count: usize) -> Relation {
    struct Numbers(usize);

    impl Table for Numbers {
        fn rows(&self) -> usize {
            self.0
        }

        fn row(&self, _: usize, each: &mut dyn FnMut(&dyn Attributes) -> Result<()>) -> Result<()> {
            each(&Listed::new(&[]))
        }
    }

    Relation::of(context.clone(), table::deferred(move |_| Ok(Numbers(count))))
}

/// What `print` writes for each number below `count`, in order.
fn print_each(
    context: &Arc<Context>,
    count: usize,
    print: impl Fn(usize, &Arena, &mut Vec<u8>) + Send + Sync + 'static,
) -> Stream<Vec<u8>> {
    struct Printer<F>(Arc<F>, Vec<u8>);

    impl<F: Fn(usize, &Arena, &mut Vec<u8>)> Sink for Printer<F> {
        type Batch = Vec<u8>;

        fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
            (self.0)(row.position.offset as usize, row.arena, &mut self.1);
            Ok(())
        }

        fn flush(&mut self) -> Option<Vec<u8>> {
            Some(std::mem::take(&mut self.1))
        }
    }

    let print = Arc::new(print);
    numbers(context, count).run(move || Printer(print.clone(), Vec::new()))
}
