//! Narrows a selection to the rows that meet some conditions.

use classad::{Expr, Value};
use record::{Column, Expressions, Rows};

/// Each conjunct is evaluated only in the rows that those before it have left.
#[derive(Clone, Default)]
pub struct Filter {
    /// With what to tell the user if it is neither true nor false in a row.
    conjuncts: Vec<(Expressions, Option<String>)>,
    pub conditions: Vec<Expr>,
}

impl Filter {
    pub fn add(&mut self, condition: &Expr, is_users: bool) {
        let notice = is_users.then(|| invalid_notice(condition));
        let conjuncts = condition.conjuncts().into_iter();
        self.conjuncts.extend(conjuncts.map(|conjunct| (Expressions::new([conjunct]), notice.clone())));
        self.conditions.push(condition.clone());
    }

    /// The rows that pass, and a notice if one was left out only for an invalid value. A row that any conjunct
    /// rejects gives no notice, so it makes no difference whether a source has skipped it.
    pub fn apply<'a>(&'a self, rows: &Rows<'a>) -> (Rows<'a>, Option<&'a str>) {
        let (mut rows, mut invalid) = (*rows, Vec::new());
        for (conjunct, notice) in &self.conjuncts {
            let verdicts = match conjunct.evaluate(&rows)[0] {
                Column::Constant(Value::Bool(true)) => continue,
                Column::Constant(Value::Bool(false) | Value::Undefined) => {
                    return (rows.selecting(rows.selection.first(0)), None);
                }
                verdicts => verdicts.values(rows.len(), rows.arena),
            };
            rows.selection = rows.selection.filter(rows.arena, |index| match verdicts[index] {
                Value::Bool(truth) => truth,
                Value::Undefined => false,
                other => other.as_bool().unwrap_or_else(|| {
                    invalid.push((rows.selection.get(index), notice.as_deref()));
                    true
                }),
            });
            if rows.is_empty() {
                return (rows, None);
            }
        }
        let mut first_notice = None;
        if !invalid.is_empty() {
            invalid.sort_by_key(|&(row, _)| row);
            invalid.dedup_by_key(|&mut (row, _)| row);
            rows.selection = rows.selection.filter(rows.arena, |index| {
                let found = invalid.binary_search_by_key(&rows.selection.get(index), |&(row, _)| row);
                found.map(|at| first_notice = first_notice.or(invalid[at].1)).is_err()
            });
        }
        (rows, first_notice)
    }
}

fn invalid_notice(condition: &Expr) -> String {
    let text = condition.to_string();
    let shown = text.char_indices().nth(80).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]));
    format!(
        "left out rows for which `{shown}` is neither true nor false, as when text is compared with a number"
    )
}
