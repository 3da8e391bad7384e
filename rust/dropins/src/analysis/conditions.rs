//! The table under "reduces to these conditions": the steps that affect the result, and what each matches.
//!
//! An `&&` or `||` that adds nothing to one of its operands is replaced by that operand. This is decided first
//! from the steps that are constant, and then from the counts. The rules reproduce `condor_q`'s tables,
//! including its uneven choice of which steps to hide.

use std::io::Write;

use classad::Arena;

use super::ad::Ad;
use super::attributes::References;
use super::steps::{Kind, Step, Steps};
use super::truth::{self, Form, Truth};

/// How many targets pass each of [`Steps::tests`].
pub enum Counts<'a> {
    Slots {
        matched: &'a [u64],
        total: u64,
    },
    /// `total` includes the drained slots.
    SlotsAndDrained {
        matched: &'a [u64],
        drained: &'a [u64],
        total: u64,
    },
    Autoclusters {
        matched: &'a [u64],
        total: u64,
    },
}

impl Counts<'_> {
    fn headings(&self) -> &'static str {
        match self {
            Counts::Slots { .. } => "        Slots\nStep   Matched  Condition\n----- --------- ---------\n",
            Counts::SlotsAndDrained { .. } => concat!(
                "         Slots      If    \n",
                "Step   Matched   Drained  Condition\n",
                "----- --------- --------- ---------\n"
            ),
            Counts::Autoclusters { .. } => {
                "       Clusters\nStep   Matched  Condition\n----- --------- ---------\n"
            }
        }
    }

    fn total(&self) -> u64 {
        let (Counts::Slots { total, .. }
        | Counts::SlotsAndDrained { total, .. }
        | Counts::Autoclusters { total, .. }) = self;
        *total
    }

    /// The matches of a test now, and on drained slots if there is a column for them.
    fn of(&self, test: usize) -> (u64, Option<u64>) {
        match self {
            Counts::Slots { matched, .. } | Counts::Autoclusters { matched, .. } => (matched[test], None),
            Counts::SlotsAndDrained { matched, drained, .. } => (matched[test], Some(drained[test])),
        }
    }
}

pub fn write_table(steps: &Steps, ad: &Ad, counts: &Counts<'_>, arena: &Arena, out: &mut Vec<u8>) {
    let mut table = Table::new(steps, ad, counts, arena);
    (0..table.rows.len()).for_each(|row| table.simplify_by_constants(row));
    (0..table.rows.len()).for_each(|row| table.skip_replaced_operands(row));
    (0..table.rows.len()).for_each(|row| table.simplify_by_counts(row, counts.total()));
    out.extend_from_slice(counts.headings().as_bytes());
    for (number, row) in table.rows.iter().enumerate() {
        if row.visibility == Visibility::Shown && row.replacement.is_none() {
            _ = write!(out, "{:<5} ", format!("[{number}]"));
            _ = match (row.constant, counts.of(row.step.test)) {
                (Some(constant), _) => write!(out, "{:>9}  ", constant.word()),
                (None, (matched, None)) => write!(out, "{matched:>9}  "),
                (None, (matched, Some(drained))) => write!(out, "{matched:>9} {drained:>9}  "),
            };
            table.write_condition(row, out);
            out.push(b'\n');
        }
    }
}

/// The value of a step that is the same for every target.
#[derive(Clone, Copy)]
struct Constant {
    holds: bool,
    /// It depends on the time, so it may change.
    for_now: bool,
}

impl Constant {
    fn word(self) -> &'static str {
        [["never", "always"], ["not now", "now"]][usize::from(self.for_now)][usize::from(self.holds)]
    }

    fn letter(self) -> &'static str {
        [["F", "T"], ["f", "t"]][usize::from(self.for_now)][usize::from(self.holds)]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Shown,
    Hidden,
    HiddenWithOperands,
}

struct Row<'a> {
    step: &'a Step,
    /// The step's operands, or the rows that have replaced them.
    operands: Vec<Option<usize>>,
    matches: u64,
    constant: Option<Constant>,
    /// The earlier row that is shown in place of this one.
    replacement: Option<usize>,
    visibility: Visibility,
}

struct Table<'a> {
    rows: Vec<Row<'a>>,
}

impl<'a> Table<'a> {
    fn new(steps: &'a Steps, ad: &Ad, counts: &Counts<'_>, arena: &Arena) -> Table<'a> {
        let mut reads_target: Vec<bool> = Vec::new();
        for test in &steps.tests {
            reads_target.push(match test.form {
                Form::Leaf(leaf) => !References::of(&steps.leaves[leaf], ad).foreign.is_empty(),
                Form::And(left, right) | Form::Or(left, right) => reads_target[left] || reads_target[right],
            });
        }
        let (no_target, mut truths) = (classad::Ad::default(), Vec::new());
        truth::run(&steps.tests, |leaf| Truth::of(&steps.leaves[leaf], ad, &no_target, arena), &mut truths);

        let row = |step: &'a Step| {
            let (matched, drained) = counts.of(step.test);
            let is_constant = !reads_target[step.test] && !matches!(step.kind, Kind::And | Kind::Or);
            Row {
                step,
                operands: step.operands.clone(),
                matches: matched + drained.unwrap_or(0),
                constant: is_constant
                    .then(|| Constant { holds: truths[step.test].holds(), for_now: step.reads_clock }),
                replacement: None,
                visibility: Visibility::Shown,
            }
        };
        Table { rows: steps.steps.iter().map(row).collect() }
    }

    /// For an `&&` or `||`: whether it is `||`, and its two operands.
    fn logic(&self, row: usize) -> Option<(bool, usize, usize)> {
        match (&self.rows[row].step.kind, &self.rows[row].operands[..]) {
            (Kind::And, &[Some(left), Some(right)]) => Some((false, left, right)),
            (Kind::Or, &[Some(left), Some(right)]) => Some((true, left, right)),
            _ => None,
        }
    }

    /// A constant operand either decides the result, as false does for `&&`, or has no effect on it.
    fn simplify_by_constants(&mut self, row: usize) {
        let Some((is_or, left, right)) = self.logic(row) else { return };
        let decides = |constant: Constant| constant.holds == is_or;
        let (kept, other) = match (self.rows[left].constant, self.rows[right].constant) {
            (None, None) => return,
            (Some(a), _) if decides(a) => (left, right),
            (_, Some(b)) if decides(b) => (right, left),
            (Some(a), Some(b)) => {
                self.rows[row].constant = Some(Constant { for_now: a.for_now || b.for_now, ..a });
                return;
            }
            (Some(_), None) => (right, left),
            (None, Some(_)) => (left, right),
        };
        let (decider, other_constant) = (self.rows[kept].constant, self.rows[other].constant);
        let other_for_now = other_constant.is_some_and(|constant| constant.for_now);
        // The other operand stays in the table if it may come to matter as time passes.
        let is_overruled = decider.is_some_and(|constant| !constant.for_now);
        let has_no_effect = other_constant.is_some_and(|constant| !decides(constant))
            && !(if is_or { other_for_now } else { self.rows[row].step.reads_clock });
        if is_overruled || has_no_effect {
            self.hide_with_operands(other);
        }
        self.rows[row].constant = decider.map(|Constant { holds, for_now }| Constant {
            holds,
            for_now: if is_or { for_now && other_for_now } else { for_now || other_for_now },
        });
        self.replace(row, kept);
    }

    /// `&&` is replaced by an operand that matches as few targets as it does. `||` is replaced by one that
    /// matches all `total` of them, or by the only one that matches any.
    fn simplify_by_counts(&mut self, row: usize, total: u64) {
        let Row { matches, constant, replacement, visibility, .. } = self.rows[row];
        let is_open = constant.is_none() && replacement.is_none() && visibility == Visibility::Shown;
        if let Some((is_or, left, right)) = self.logic(row).filter(|_| is_open) {
            let count = |row: usize| self.rows[row].matches;
            let suffices = |&(kept, other): &(usize, usize)| match is_or {
                true => count(kept) == total || (count(kept) > 0 && count(other) == 0),
                false => count(kept) == matches,
            };
            if let Some((kept, other)) = [(left, right), (right, left)].into_iter().find(suffices) {
                if is_or {
                    self.hide_with_operands(other);
                } else if count(other) > matches && self.rows[other].visibility == Visibility::Shown {
                    self.rows[other].visibility = Visibility::Hidden;
                }
                self.replace(row, kept);
                if !is_or && matches == 0 {
                    return;
                }
            }
        }
        if let [Some(_), Some(_), ..] = self.rows[row].operands[..] {
            self.skip_replaced_operands(row);
        }
    }

    fn replace(&mut self, row: usize, by: usize) {
        self.rows[row].replacement = Some(self.shown_for(by));
    }

    fn skip_replaced_operands(&mut self, row: usize) {
        let operands = self.rows[row].operands.iter().map(|operand| operand.map(|it| self.shown_for(it)));
        self.rows[row].operands = operands.collect();
    }

    /// The row that is shown in place of `row`, which may be itself.
    fn shown_for(&self, mut row: usize) -> usize {
        while let Some(replacement) = self.rows[row].replacement {
            row = replacement;
        }
        row
    }

    fn hide_with_operands(&mut self, row: usize) {
        let mut pending = vec![row];
        while let Some(row) = pending.pop() {
            let Row { visibility, operands, .. } = &mut self.rows[row];
            if std::mem::replace(visibility, Visibility::HiddenWithOperands) != Visibility::HiddenWithOperands
            {
                pending.extend(operands.iter().flatten());
            }
        }
    }

    fn write_condition(&self, row: &Row<'_>, out: &mut Vec<u8>) {
        // A constant operand is marked with its value, unless some operand was replaced.
        let operand = |at: usize| {
            let number = row.operands.get(at).copied().flatten().unwrap_or_default();
            let constant = self.rows[number].constant.filter(|_| row.operands == row.step.operands);
            format!("[{number}]{}", constant.map_or("", Constant::letter))
        };
        match &row.step.kind {
            Kind::And => _ = write!(out, "{} && {}", operand(0), operand(1)),
            Kind::Or => _ = write!(out, "{} || {}", operand(0), operand(1)),
            Kind::Not => _ = write!(out, " ! {}", operand(0)),
            Kind::Text { in_list, in_table } => out.extend_from_slice(in_table.as_ref().unwrap_or(in_list)),
        }
    }
}
