//! Notices the fields that a query names and no record has, which are nearly always misspelt.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use classad::{BinaryOp, Expr, Name};
use hashbrown::HashSet;
use jobs::View;
use record::{Row, Rows, UnseenFields};

use super::plan::{self, Step};

/// Suggestions come from each worker's first records, and from the first record of each morsel.
const FIRST_SAMPLES: usize = 100;
const MAX_CANDIDATES: usize = 10_000;

pub struct MissingFields {
    pub missing: Arc<UnseenFields>,
    /// Names that records do have, to suggest.
    candidates: Mutex<HashSet<Vec<u8>>>,
    /// The names that stand alone after `==` or the like, where a word may have lost its quotes.
    compared: Vec<Name>,
}

/// What the search in another process found.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct SearchResult {
    missing: Vec<Vec<u8>>,
    candidates: Vec<Vec<u8>>,
}

impl MissingFields {
    pub fn new(steps: &[Step]) -> MissingFields {
        let mut missing =
            plan::references(plan::on_records(steps).iter().filter(|step| !matches!(step, Step::Guard(_))));
        missing.retain(|name| !is_built_in(name));
        let mut compared = Vec::new();
        for step in steps {
            if let Step::Filter(condition) = step {
                find_compared(condition, &mut compared);
            }
        }
        let missing_fields =
            MissingFields { missing: Arc::default(), candidates: Mutex::default(), compared };
        *missing_fields.missing.lock() = missing;
        missing_fields
    }

    pub fn notices(&self) -> Vec<String> {
        let seen = self.candidates();
        let candidates = || seen.iter().filter_map(|name| str::from_utf8(name).ok());
        let notice = |name: &Name| {
            let mut notice = format!("no record read has the field {name}");
            if self.compared.contains(name) {
                notice += &format!(" (as text it is written \"{name}\")");
            } else if View::Jobs.has_column(name) {
                notice += " (the jobs view has it)";
            }
            notice + &suggestion(name, candidates())
        };
        self.missing.lock().iter().filter(|_| !seen.is_empty()).map(notice).collect()
    }

    pub fn search_result(&self) -> SearchResult {
        let missing = self.missing.lock().iter().map(|name| name.as_bytes().to_vec()).collect();
        SearchResult { missing, candidates: self.candidates().iter().cloned().collect() }
    }

    pub fn add(&self, search_result: SearchResult) {
        self.missing.lock().retain(|name| search_result.missing.iter().any(|missing| name.matches(missing)));
        self.candidates().extend(search_result.candidates);
    }

    fn candidates(&self) -> MutexGuard<'_, HashSet<Vec<u8>>> {
        self.candidates.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One worker's side of a [`MissingFields`].
pub struct FieldSearch {
    missing_fields: Arc<MissingFields>,
    missing: Vec<Name>,
    samples_due: usize,
}

impl FieldSearch {
    pub fn new(missing_fields: Arc<MissingFields>) -> FieldSearch {
        let missing = missing_fields.missing.lock().clone();
        FieldSearch { missing_fields, missing, samples_due: FIRST_SAMPLES }
    }

    fn is_done(&self) -> bool {
        self.missing.is_empty()
    }

    pub fn saw_all(&mut self, rows: &Rows<'_>) -> bool {
        // The first record nearly always has them all.
        for rows in [rows.selecting(rows.selection.first(1)), *rows] {
            if !self.is_done() {
                rows.for_each(|row| self.look_at(row));
            }
        }
        self.is_done()
    }

    fn look_at(&mut self, row: &Row<'_>) {
        let before = self.missing.len();
        self.missing.retain(|name| row.fields.get(name, row.arena).is_none());
        if self.missing.len() < before {
            self.missing_fields.missing.lock().retain(|name| self.missing.contains(name));
        }
        if !self.is_done() && self.samples_due > 0 {
            self.samples_due -= 1;
            let fields = row.fields.all(row.arena);
            let candidates = &mut self.missing_fields.candidates();
            for (name, _) in fields.iter().take(MAX_CANDIDATES.saturating_sub(candidates.len())) {
                candidates.get_or_insert_with(*name, <[u8]>::to_vec);
            }
        }
    }

    pub fn next_morsel(&mut self) {
        self.missing.clone_from(&self.missing_fields.missing.lock());
        self.samples_due = self.samples_due.max(1);
    }
}

fn find_compared(expr: &Expr, found: &mut Vec<Name>) {
    if let Expr::Binary(_, rest) = expr
        && let [(BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Is | BinaryOp::Isnt, Expr::Attr(name))] = &rest[..]
    {
        found.push(name.clone());
    }
    expr.for_each_child(&mut |child| find_compared(child, found));
}

pub fn is_built_in(name: &Name) -> bool {
    name.matches(b"CurrentTime")
}

/// "; did you mean X?", or nothing if no candidate is near.
pub fn suggestion<'a>(name: &Name, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name.as_str(), candidates).map_or(String::new(), |nearest| format!("; did you mean {nearest}?"))
}

/// The candidate that `name` is a slip of the fingers for, or most of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.replace('_', "").to_ascii_lowercase();
    let wanted = plain(name);
    let distance = |candidate: &str| {
        let candidate = plain(candidate);
        let edits = strsim::osa_distance(&wanted, &candidate);
        let is_slip = edits <= (wanted.len().max(candidate.len()) / 4).min(3);
        let is_part = wanted.len() >= 4 && wanted.len() * 2 >= candidate.len() && candidate.contains(&wanted);
        (is_slip || is_part).then_some(edits)
    };
    let near = candidates.into_iter().filter_map(|candidate| Some((distance(candidate)?, candidate)));
    near.min().map(|(_, candidate)| candidate)
}
