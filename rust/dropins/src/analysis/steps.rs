//! Splits a `Requirements` expression into the numbered steps that `-better-analyze` lists.
//!
//! `condor_q` gives a number to each `&&`, `||`, `!` and comparison, to each operand of `&&` and `||`, and to
//! anything in parentheses. Operands come before their operator. The arguments of a call are not split.

use std::io::Write;

use classad::{BinaryOp, Expr, Name, Step as PathStep, Syntax, UnaryOp, Value};

use super::ad::Ad;
use super::pool::requirements;
use super::truth::{Form, Test};

#[derive(Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    /// How to evaluate the steps. The last test is the whole expression.
    pub tests: Vec<Test>,
    /// The expressions that [`Form::Leaf`] refers to.
    pub leaves: Vec<Expr>,
}

pub struct Step {
    pub kind: Kind,
    /// The step of each operand, left to right, where the operand has one.
    pub operands: Vec<Option<usize>>,
    /// A position in [`Steps::tests`].
    pub test: usize,
    pub reads_clock: bool,
}

pub enum Kind {
    And,
    Or,
    /// The `!` of a step whose first operand is also a step. It is shown as `! [n]`, naming that operand.
    Not,
    /// Any other step, shown as its text. A call or a literal has `in_table`, because its negation is
    /// `!(f(x))` in the list and `! f(x)` in the table.
    Text {
        in_list: Vec<u8>,
        in_table: Option<Vec<u8>>,
    },
}

impl Step {
    pub fn first_operand(&self) -> Option<usize> {
        self.operands.first().copied().flatten()
    }
}

impl Steps {
    /// The steps of an ad's `Requirements`. Attributes named in `expanded` are split as if written in place.
    pub fn of(ad: &Ad, expanded: &[&Name]) -> Steps {
        let mut splitter = Splitter { steps: Steps::default(), ad, expanded };
        if let Some(expr) = ad.written(requirements()) {
            let whole = splitter.split(expr, false).unwrap_or_else(|| splitter.add_leaf(expr, Vec::new()));
            splitter.test_of(expr, whole);
        }
        splitter.steps
    }

    pub fn write_list(&self, out: &mut Vec<u8>) {
        for (number, step) in self.steps.iter().enumerate() {
            _ = write!(out, "    {:<6} : ", format!("[{number}]"));
            let operand = |at: usize| step.operands.get(at).copied().flatten().unwrap_or_default();
            match &step.kind {
                Kind::And => _ = write!(out, "[{}] && [{}]", operand(0), operand(1)),
                Kind::Or => _ = write!(out, "[{}] || [{}]", operand(0), operand(1)),
                Kind::Not => _ = write!(out, " ! [{}]", operand(0)),
                Kind::Text { in_list, .. } => {
                    step.first_operand().inspect(|first| _ = write!(out, "[{first}] "));
                    out.extend_from_slice(in_list);
                }
            }
            out.push(b'\n');
        }
        out.push(b'\n');
    }
}

/// The step that is listed for a subexpression.
#[derive(Clone, Copy)]
struct Listed {
    step: usize,
    /// False for `-(a && b)` and `(a && b).c`, which are listed as just the step inside them.
    same_value: bool,
}

struct Splitter<'a> {
    steps: Steps,
    ad: &'a Ad,
    expanded: &'a [&'a Name],
}

impl Splitter<'_> {
    /// Adds the steps inside `expr`, and one for `expr` itself if it earns one or is `required`.
    fn split(&mut self, expr: &Expr, required: bool) -> Option<Listed> {
        let mut operands = Vec::new();
        let listed = match expr {
            Expr::Paren(inner) => self.split(inner, true),
            Expr::Attr(name) if self.expanded.contains(&name) => self.expand(name),
            Expr::Unary(UnaryOp::Not, operand) => Some(self.negate(expr, operand)),
            Expr::Unary(_, operand) => self.step_in(operand).map(|step| Listed { step, same_value: false }),
            Expr::Binary(first, rest) => match rest[0].0 {
                BinaryOp::And | BinaryOp::Or => Some(self.split_logic(first, rest)),
                op if is_comparison(op) => Some(self.split_comparisons(first, rest)),
                _ => {
                    operands.push(self.step_in(first));
                    for (_, operand) in rest {
                        let left = operands.pop().filter(|_| rest.len() == 1).flatten();
                        operands = vec![left, self.step_in(operand)];
                    }
                    None
                }
            },
            Expr::Conditional(parts) => {
                operands.extend(parts.iter().map(|part| self.step_in(part)));
                None
            }
            Expr::Path(base, path) => {
                let mut inner = self.step_in(base);
                for link in path {
                    operands = match link {
                        PathStep::Index(index) => vec![inner.take(), self.step_in(index)],
                        PathStep::Select(_) => Vec::new(),
                    };
                }
                inner.map(|step| Listed { step, same_value: false })
            }
            _ => None,
        };
        listed.or_else(|| required.then(|| self.add_leaf(expr, operands)))
    }

    fn split_required(&mut self, expr: &Expr) -> Listed {
        self.split(expr, true).expect("a required step is always added")
    }

    /// Splits an operand of arithmetic or of a comparison. It is not a condition, so a number there is no match.
    fn step_in(&mut self, operand: &Expr) -> Option<usize> {
        let step = self.split(operand, false)?.step;
        let Steps { steps, tests, leaves } = &mut self.steps;
        if let Test { form: Form::Leaf(leaf), negated: false } = tests[steps[step].test] {
            let value = Expr::Paren(Box::new(leaves[leaf].clone()));
            leaves[leaf] = Expr::binary(BinaryOp::Is, value, Expr::constant(Value::Bool(true)));
        }
        Some(step)
    }

    /// Splits an attribute's definition. Names inside it are not expanded again, so a cycle ends here.
    fn expand(&mut self, name: &Name) -> Option<Listed> {
        let definition = self.ad.written(name)?;
        let expanded = std::mem::take(&mut self.expanded);
        let listed = self.split(definition, false);
        self.expanded = expanded;
        listed
    }

    fn split_logic(&mut self, first: &Expr, rest: &[(BinaryOp, Expr)]) -> Listed {
        let (mut left, mut left_test) = self.logical_operand(first);
        for (op, operand) in rest {
            let (right, right_test) = self.logical_operand(operand);
            let (kind, form) = match op {
                BinaryOp::And => (Kind::And, Form::And(left_test, right_test)),
                _ => (Kind::Or, Form::Or(left_test, right_test)),
            };
            left_test = self.add_test(form);
            let reads_clock = self.steps.steps[left].reads_clock || self.steps.steps[right].reads_clock;
            left = self
                .add_step(Step {
                    kind,
                    operands: vec![Some(left), Some(right)],
                    test: left_test,
                    reads_clock,
                })
                .step;
        }
        Listed { step: left, same_value: true }
    }

    /// The step and the test of an operand of `&&` or `||`.
    fn logical_operand(&mut self, expr: &Expr) -> (usize, usize) {
        let listed = self.split_required(expr);
        (listed.step, self.test_of(expr, listed))
    }

    /// `a == b == c` has a step for `a == b` too.
    fn split_comparisons(&mut self, first: &Expr, rest: &[(BinaryOp, Expr)]) -> Listed {
        let mut left = self.step_in(first);
        for (at, (_, operand)) in rest.iter().enumerate() {
            let operands = vec![left, self.step_in(operand)];
            let so_far = Expr::Binary(Box::new(first.clone()), rest[..=at].to_vec());
            left = Some(self.add_leaf(&so_far, operands).step);
        }
        Listed { step: self.steps.steps.len() - 1, same_value: true }
    }

    /// A `!` gets no number of its own if its operand has one. It takes over the operand's.
    fn negate(&mut self, expr: &Expr, operand: &Expr) -> Listed {
        let listed = self.split_required(operand);
        let test = self.test_of(operand, listed);
        self.steps.tests[test].negated ^= true;
        let step = &mut self.steps.steps[listed.step];
        step.test = test;
        step.kind = match &step.kind {
            Kind::Text { in_table, .. } if step.first_operand().is_none() => Kind::Text {
                in_list: text(expr),
                in_table: in_table.as_ref().map(|it| [b"! ", &it[..]].concat()),
            },
            _ => Kind::Not,
        };
        Listed { same_value: true, ..listed }
    }

    /// Whether `time()` or `CurrentTime` is an operand. Like `condor_q`, this looks inside no call, and inside
    /// no attribute but the `expanded` ones.
    fn reads_clock(&self, expr: &Expr, expanded: &[&Name]) -> bool {
        match expr {
            Expr::Attr(name) if expanded.contains(&name) => {
                self.ad.written(name).is_some_and(|definition| self.reads_clock(definition, &[]))
            }
            Expr::Attr(name) => name.matches(b"CurrentTime"),
            Expr::Call(call) => call.name().matches(b"time") && call.args().is_empty(),
            Expr::List(_) | Expr::Ad(_) => false,
            _ => {
                let mut found = false;
                expr.for_each_child(&mut |child| found = found || self.reads_clock(child, expanded));
                found
            }
        }
    }

    fn test_of(&mut self, expr: &Expr, listed: Listed) -> usize {
        if listed.same_value { self.steps.steps[listed.step].test } else { self.add_leaf_test(expr) }
    }

    fn add_leaf(&mut self, expr: &Expr, operands: Vec<Option<usize>>) -> Listed {
        let test = self.add_leaf_test(expr);
        let in_table = matches!(expr, Expr::Call(_) | Expr::Literal(_)).then(|| text(expr));
        let kind = Kind::Text { in_list: text(expr), in_table };
        self.add_step(Step { kind, operands, test, reads_clock: self.reads_clock(expr, self.expanded) })
    }

    fn add_leaf_test(&mut self, expr: &Expr) -> usize {
        self.steps.leaves.push(expr.clone());
        self.add_test(Form::Leaf(self.steps.leaves.len() - 1))
    }

    fn add_test(&mut self, form: Form) -> usize {
        self.steps.tests.push(Test { form, negated: false });
        self.steps.tests.len() - 1
    }

    fn add_step(&mut self, step: Step) -> Listed {
        self.steps.steps.push(step);
        Listed { step: self.steps.steps.len() - 1, same_value: true }
    }
}

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Eq | Ne | Is | Isnt | Lt | Le | Gt | Ge)
}

pub fn text(expr: &Expr) -> Vec<u8> {
    let mut text = Vec::new();
    expr.write(Syntax::New, &mut text);
    text
}
