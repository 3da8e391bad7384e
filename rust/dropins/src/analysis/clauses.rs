//! An ad's requirements cut into numbered clauses, operands before their operators.

use std::io::Write;

use classad::{Arena, BinaryOp, Expr, Name, Syntax, UnaryOp, Value};

use super::ad::Ad;
use super::pool::requirements;
use super::truth::{self, Form, Test, Truth};

#[derive(Default)]
pub struct Clauses {
    pub clauses: Vec<Clause>,
    /// One for each clause. The last is the whole of the requirements.
    pub tests: Vec<Test>,
    pub leaves: Vec<Expr>,
}

#[derive(Clone)]
pub struct Clause {
    pub connective: Option<Connective>,
    /// The clauses directly inside it, by the place of the operand.
    pub operands: [Option<usize>; 3],
    /// It reads the clock.
    pub changes: bool,
    text: Vec<u8>,
    /// How a call or a literal is shown beside its count.
    caption: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Connective {
    And,
    Or,
    Not,
}

/// What a subexpression came to.
#[derive(Clone, Copy, Default)]
struct Part {
    clause: Option<usize>,
    changes: bool,
}

impl Clauses {
    /// The definitions of `inlined` are cut up in place of their names.
    pub fn of(ad: &Ad, inlined: &[&Name]) -> Clauses {
        let inlined = inlined.iter().filter_map(|&name| Some((name, ad.written(name)?)));
        let mut clauses = Clauses::default();
        if let Some(expr) = ad.written(requirements()) {
            clauses.cut(expr, true, &inlined.collect::<Vec<_>>());
        }
        clauses
    }

    /// Comparisons and connectives are always clauses. Anything else is one only as a `condition`.
    fn cut(&mut self, expr: &Expr, condition: bool, inlined: &[(&Name, &Expr)]) -> Part {
        let mut parts = [Part::default(); 3];
        match expr {
            Expr::Paren(inner) => return self.cut(inner, true, inlined),
            Expr::Binary(first, rest) => return self.cut_chain(first, rest, condition, inlined),
            Expr::Unary(UnaryOp::Not, inner) => {
                let part = self.cut(inner, true, inlined);
                self.negate_last(expr);
                return part;
            }
            Expr::Unary(_, inner) => parts[0] = self.cut(inner, false, inlined),
            Expr::Conditional(branches) => {
                parts = branches.each_ref().map(|each| self.cut(each, false, inlined))
            }
            Expr::Attr(name) => match inlined.iter().find(|(inline, _)| *inline == name) {
                Some((_, definition)) => match self.cut(definition, false, &[]) {
                    part @ Part { clause: Some(_), .. } => return part,
                    part => parts[0] = part,
                },
                None => parts[0].changes = name.matches(b"CurrentTime"),
            },
            Expr::Call(call) => parts[0].changes = call.name().matches(b"time"),
            _ => {}
        }
        self.leaf(condition.then(|| expr.clone()), parts)
    }

    fn cut_chain(
        &mut self,
        first: &Expr,
        rest: &[(BinaryOp, Expr)],
        condition: bool,
        inlined: &[(&Name, &Expr)],
    ) -> Part {
        use BinaryOp::*;
        let logical = matches!(rest, [(And | Or, _), ..]);
        let mut left = self.cut(first, logical, inlined);
        for (at, (op, operand)) in rest.iter().enumerate() {
            let parts = [left, self.cut(operand, logical, inlined), Part::default()];
            left = match (op, parts[0].clause, parts[1].clause) {
                (And, Some(a), Some(b)) => self.push(Form::And(a, b), Some(Connective::And), parts),
                (Or, Some(a), Some(b)) => self.push(Form::Or(a, b), Some(Connective::Or), parts),
                _ => {
                    let compares = matches!(op, Eq | Ne | Is | Isnt | Lt | Le | Gt | Ge);
                    let so_far = || Expr::Binary(Box::new(first.clone()), rest[..=at].to_vec());
                    self.leaf((compares || (condition && at + 1 == rest.len())).then(so_far), parts)
                }
            };
        }
        left
    }

    fn leaf(&mut self, expr: Option<Expr>, parts: [Part; 3]) -> Part {
        parts.iter().filter_map(|part| part.clause).for_each(|operand| self.take_as_value(operand));
        let Some(expr) = expr else {
            return Part { clause: None, changes: parts.iter().any(|part| part.changes) };
        };
        let number = self.clauses.len();
        let part = self.push(Form::Leaf(self.leaves.len()), None, parts);
        let clause = &mut self.clauses[number];
        expr.write(Syntax::New, &mut clause.text);
        clause.caption = matches!(expr, Expr::Call(_) | Expr::Literal(_)).then(|| clause.text.clone());
        self.leaves.push(expr);
        part
    }

    fn push(&mut self, form: Form, connective: Option<Connective>, parts: [Part; 3]) -> Part {
        let (operands, changes) = (parts.map(|part| part.clause), parts.iter().any(|part| part.changes));
        self.clauses.push(Clause { connective, operands, changes, text: Vec::new(), caption: None });
        self.tests.push(Test { form, negated: false });
        Part { clause: Some(self.clauses.len() - 1), changes }
    }

    /// A number is true as a condition, but not as the `(a + b)` of `(a + b) > c`.
    fn take_as_value(&mut self, clause: usize) {
        if let Test { form: Form::Leaf(leaf), negated: false } = self.tests[clause] {
            let value = Expr::Paren(Box::new(self.leaves[leaf].clone()));
            self.leaves[leaf] = Expr::binary(BinaryOp::Is, value, Expr::constant(Value::Bool(true)));
        }
    }

    /// A `!` gets no number of its own: it takes over its operand's.
    fn negate_last(&mut self, negation: &Expr) {
        let (Some(clause), Some(test)) = (self.clauses.last_mut(), self.tests.last_mut()) else { return };
        test.negated = !test.negated;
        clause.connective = Some(Connective::Not);
        clause.caption = clause.caption.take().map(|caption| [b"! ", &caption[..]].concat());
        clause.text.clear();
        negation.write(Syntax::New, &mut clause.text);
    }

    /// The value of each clause with no other side to match.
    pub fn evaluate_alone(&self, ad: &Ad, arena: &Arena) -> Vec<Truth> {
        let (nobody, mut truths) = (classad::Ad::default(), Vec::new());
        truth::run(&self.tests, |leaf| Truth::of(&self.leaves[leaf], ad, &nobody, arena), &mut truths);
        truths
    }

    pub fn write_numbered(&self, out: &mut Vec<u8>) {
        for (number, clause) in self.clauses.iter().enumerate() {
            _ = write!(out, "    {:<6} : ", format!("[{number}]"));
            if !clause.write_connective(["", ""], out) {
                clause.operands[0].inspect(|operand| _ = write!(out, "[{operand}] "));
                out.extend_from_slice(&clause.text);
            }
            out.push(b'\n');
        }
        out.push(b'\n');
    }
}

impl Clause {
    /// The clause as the table of counts shows it, with a mark after each operand.
    pub fn write_caption(&self, marks: [&str; 2], out: &mut Vec<u8>) {
        if !self.write_connective(marks, out) {
            out.extend_from_slice(self.caption.as_ref().unwrap_or(&self.text));
        }
    }

    fn write_connective(&self, [a, b]: [&str; 2], out: &mut Vec<u8>) -> bool {
        match (self.connective, self.operands) {
            (Some(Connective::And), [Some(left), Some(right), _]) => {
                write!(out, "[{left}]{a} && [{right}]{b}")
            }
            (Some(Connective::Or), [Some(left), Some(right), _]) => {
                write!(out, "[{left}]{a} || [{right}]{b}")
            }
            (Some(Connective::Not), [Some(left), ..]) => write!(out, " ! [{left}]{a}"),
            _ => return false,
        }
        .is_ok()
    }
}
