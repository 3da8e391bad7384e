//! Refusals that depend on what a field holds, which a look at the first records settles.

use std::sync::Arc;

use base::{Error, Result};
use classad::Expr;
use engine::Context;
use input::Files;

use crate::missing_fields::MissingFields;
use crate::{Plan, Query, Relation, Step};

const RECORDS_LOOKED_AT: u64 = 1000;

/// `end_time > 9` is a mistake in accounting, and sound where someone's own `end_time` is 47.
#[derive(Clone)]
pub struct Doubt {
    /// True of a record that shows the question to be a mistake.
    pub evidence: Expr,
    pub error: Error,
}

/// Fails if the first records bear out one of the plan's doubts.
pub(crate) fn settle(plan: &Plan, files: &Arc<Files>, missing_fields: &Arc<MissingFields>) -> Result<()> {
    for doubt in &plan.doubts {
        // A context of its own keeps this look out of the query's notices and progress.
        let records = Relation::of(Context::new(Some(1), plan.zone.clone(), false), files.clone());
        let steps = [Step::Limit(RECORDS_LOOKED_AT), Step::Guard(doubt.evidence.clone()), Step::Limit(1)];
        let (files, missing_fields) = (files.clone(), missing_fields.clone());
        let look =
            Query { files, result: records.then(&steps)?, missing_fields, resumption: None, tracked: None };
        // Input that cannot be read is for the query itself to report.
        if look.infer_schema(false, &mut || Ok(())).is_ok_and(|inferred| inferred.rows > 0) {
            return Err(doubt.error.clone());
        }
    }
    Ok(())
}
