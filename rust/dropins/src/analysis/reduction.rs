//! The table of conditions that decide a match: what is left of the clauses once those that make no
//! difference are hidden.

use std::io::Write;

use classad::Arena;

use super::ad::Ad;
use super::attributes::References;
use super::clauses::{Clause, Clauses, Connective};
use super::truth::Form;

/// On how many targets each clause is true.
pub struct Counts {
    /// What the targets are called.
    pub heading: &'static str,
    pub now: Vec<u64>,
    /// The same on slots that the job would fit once drained, if there are any.
    pub drained: Option<Vec<u64>>,
    /// Of both sorts together.
    pub targets: u64,
}

struct Step {
    clause: Clause,
    /// Its value, if no target can change it.
    fixed: Option<bool>,
    count: u64,
    /// The earlier step that it comes down to.
    same_as: Option<usize>,
    hidden: bool,
    /// Tell of fixed operands.
    marks: [&'static str; 2],
}

pub fn write(clauses: &Clauses, ad: &Ad, counts: &Counts, arena: &Arena, out: &mut Vec<u8>) {
    let mut steps = Steps::new(clauses, ad, arena);
    let all = 0..steps.0.len();
    all.clone().for_each(|at| steps.fold(at));
    all.clone().for_each(|at| steps.skip_to_equivalents(at));
    for at in all {
        if steps.0[at].is_shown() && steps.0[at].fixed.is_none() {
            steps.0[at].count = counts.now[at] + counts.drained.as_ref().map_or(0, |drained| drained[at]);
            steps.compare_counts(at, counts.targets);
        }
    }

    _ = match counts.drained {
        None => writeln!(
            out,
            "       {:>6}\nStep   Matched  Condition\n----- --------- ---------",
            counts.heading
        ),
        Some(_) => writeln!(
            out,
            "         Slots      If    \nStep   Matched   Drained  Condition\n----- --------- --------- ---------"
        ),
    };
    for (at, step) in steps.0.iter().enumerate().filter(|(_, step)| step.is_shown()) {
        _ = write!(out, "{:<5} ", format!("[{at}]"));
        _ = match (step.fixed, &counts.drained) {
            (Some(value), _) if step.clause.changes => {
                write!(out, "{:>9}  ", if value { "now" } else { "not now" })
            }
            (Some(value), _) => write!(out, "{:>9}  ", if value { "always" } else { "never" }),
            (None, Some(drained)) => write!(out, "{:>9} {:>9}  ", counts.now[at], drained[at]),
            (None, None) => write!(out, "{:>9}  ", counts.now[at]),
        };
        step.clause.write_caption(step.marks, out);
        out.push(b'\n');
    }
}

impl Step {
    fn is_shown(&self) -> bool {
        self.same_as.is_none() && !self.hidden
    }

    /// Its value is fixed only for as long as the clock lets it be.
    fn is_provisional(&self) -> bool {
        self.fixed.is_some() && self.clause.changes
    }

    fn mark(&self) -> &'static str {
        self.fixed.map_or("", |value| {
            [["F", "T"], ["f", "t"]][usize::from(self.clause.changes)][usize::from(value)]
        })
    }
}

struct Steps(Vec<Step>);

impl Steps {
    fn new(clauses: &Clauses, ad: &Ad, arena: &Arena) -> Steps {
        let alone = clauses.evaluate_alone(ad, arena);
        let mut steps: Vec<Step> = Vec::new();
        for ((clause, test), truth) in clauses.clauses.iter().zip(&clauses.tests).zip(alone) {
            let is_fixed = match test.form {
                Form::Leaf(leaf) => References::of(&clauses.leaves[leaf], ad).foreign.is_empty(),
                Form::And(a, b) | Form::Or(a, b) => steps[a].fixed.and(steps[b].fixed).is_some(),
            };
            let fixed = is_fixed.then_some(truth.holds());
            steps.push(Step {
                clause: clause.clone(),
                fixed,
                count: 0,
                same_as: None,
                hidden: false,
                marks: [""; 2],
            });
        }
        Steps(steps)
    }

    /// The value that settles a connective on its own, and the connective's operands.
    fn sides(&self, at: usize) -> Option<(bool, [usize; 2])> {
        let Clause { connective, operands: [left, right, _], .. } = self.0[at].clause;
        let settling = connective.filter(|&connective| connective != Connective::Not)? == Connective::Or;
        Some((settling, [left?, right?]))
    }

    /// Simplifies a connective that has a fixed operand.
    fn fold(&mut self, at: usize) {
        let operands = self.0[at].clause.operands;
        self.0[at].marks = [0, 1].map(|side| operands[side].map_or("", |operand| self.0[operand].mark()));
        let Some((settling, sides)) = self.sides(at) else { return };
        let fixed = sides.map(|side| self.0[side].fixed);
        let provisional = sides.map(|side| self.0[side].is_provisional());
        let find = |value: bool| fixed.iter().position(|&side| side == Some(value));
        let step = &mut self.0[at];
        let (kept, other_may_matter) = match (find(settling), find(!settling)) {
            (Some(side), _) => {
                step.fixed = Some(settling);
                step.clause.changes =
                    provisional.iter().filter(|&&each| each).count() > usize::from(settling);
                let other_is_never = fixed[1 - side] == Some(false) && !provisional[1 - side];
                (side, provisional[side] && !(settling && other_is_never))
            }
            (None, Some(_)) if fixed[0] == fixed[1] => {
                (step.fixed, step.clause.changes) = (fixed[0], provisional.contains(&true));
                return;
            }
            (None, Some(side)) => (1 - side, if settling { provisional[side] } else { step.clause.changes }),
            (None, None) => return,
        };
        self.equate(at, sides[kept]);
        if !other_may_matter {
            self.hide_all_of(sides[1 - kept]);
        }
    }

    /// Simplifies a connective that one side accounts for.
    fn compare_counts(&mut self, at: usize, targets: u64) {
        let [Some(_), Some(_), _] = self.0[at].clause.operands else { return };
        let Some((is_or, sides)) = self.sides(at) else { return self.skip_to_equivalents(at) };
        let (whole, counts) = (self.0[at].count, sides.map(|side| self.0[side].count));
        let find = |count: u64| counts.iter().position(|&side| side == count);
        if is_or {
            let only_match = find(0).filter(|_| counts != [0, 0]).map(|side| 1 - side);
            if let Some(kept) = find(targets).or(only_match) {
                self.hide_all_of(sides[1 - kept]);
                self.equate(at, sides[kept]);
            }
        } else if let Some(kept) = find(whole) {
            self.0[sides[1 - kept]].hidden |= counts[1 - kept] > whole;
            self.equate(at, sides[kept]);
            if whole == 0 {
                return;
            }
        }
        self.skip_to_equivalents(at);
    }

    fn equate(&mut self, at: usize, mut with: usize) {
        while let Some(earlier) = self.0[with].same_as {
            with = earlier;
        }
        self.0[at].same_as = Some(with);
    }

    /// Has a step refer to what its operands come down to.
    fn skip_to_equivalents(&mut self, at: usize) {
        let operands = self.0[at].clause.operands;
        let direct =
            operands.map(|operand| operand.map(|operand| self.0[operand].same_as.unwrap_or(operand)));
        if direct != operands {
            (self.0[at].clause.operands, self.0[at].marks) = (direct, [""; 2]);
        }
    }

    fn hide_all_of(&mut self, at: usize) {
        let mut pending = vec![at];
        while let Some(at) = pending.pop() {
            self.0[at].hidden = true;
            pending.extend(self.0[at].clause.operands.into_iter().flatten());
        }
    }
}
