//! Views reshape the records of any format into rows with one schema.
//!
//! 1. [`extract`] boils each record down to the [`Facts`](facts::Facts) that the query needs, in parallel.
//! 2. [`fold`] takes those in file order and only sorts them by job, which is little work.
//! 3. Workers turn what was kept of each job into its rows, in parallel again.

mod cells;
mod columns;
mod extract;
mod facts;
mod fold;
mod gridengine;
mod htcondor;
mod job_id;
mod rows;

use std::sync::Arc;

use self::columns::Wanted;
pub use self::extract::Extract;
pub use self::fold::Supply;
use crate::Result;
use crate::engine::{Context, Stream};
use crate::query::{Demand, Relation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// The records as they are.
    #[default]
    Records,
    Jobs,
    /// The attempts to execute each job.
    Runs,
}

impl View {
    pub fn named(name: &str) -> Option<View> {
        match name {
            "records" => Some(View::Records),
            "jobs" => Some(View::Jobs),
            "runs" => Some(View::Runs),
            _ => None,
        }
    }

    pub fn has_column(self, name: &classad::Name) -> bool {
        self != View::Records && columns::Column::named(name, self).is_some()
    }

    /// What the view needs of the records, given what the query needs of the view.
    pub fn demand(self, of_view: &Demand) -> Demand {
        match self {
            View::Records => of_view.clone(),
            _ => Demand { names: extract::names(&Wanted::new(self, of_view)), ..Demand::default() },
        }
    }
}

pub fn apply(view: View, records: Relation, demand: &Demand) -> Relation {
    if view == View::Records {
        return records;
    }
    let (context, of_view) = (records.context.clone(), demand.clone());
    fold(view, context, demand, move || {
        Ok(extract_from(view, &records, &of_view, records.source_count() == 1))
    })
}

/// The first half of the jobs or runs view, which may run wherever the files are.
pub fn extract(view: View, records: &Relation, demand: &Demand) -> Stream<Extract> {
    extract_from(view, records, demand, false)
}

/// If the whole input is one file, no other can repeat its rows, and they need not be remembered.
fn extract_from(view: View, records: &Relation, demand: &Demand, has_one_source: bool) -> Stream<Extract> {
    let wanted = Wanted::new(view, demand);
    records.clone().naming(&wanted.own).run(move || extract::Extractor::new(&wanted, has_one_source))
}

/// The second half. For each pass over the rows, `supply` gives the extracts that were made with the same
/// `view` and `demand`, in file order.
pub fn fold<S: Supply>(
    view: View,
    context: Arc<Context>,
    demand: &Demand,
    supply: impl Fn() -> Result<S> + Send + Sync + 'static,
) -> Relation {
    let wanted = Wanted::new(view, demand);
    let headings = wanted.headings();
    let mut rows = Relation::of(context, fold::sources(wanted, supply));
    rows.headings = Some(headings);
    rows
}
