//! The four values of a condition, and ClassAd logic over them.

use classad::{Arena, Attributes, Expr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    True,
    False,
    Undefined,
    Error,
}

impl Truth {
    #[inline]
    pub fn of(expr: &Expr, my: &dyn Attributes, target: &dyn Attributes, arena: &Arena) -> Truth {
        let Ok(value) = arena.eval_against(expr, my, target) else { return Truth::Error };
        match value.as_bool() {
            Some(true) => Truth::True,
            Some(false) => Truth::False,
            None if value.is_undefined() => Truth::Undefined,
            None => Truth::Error,
        }
    }

    #[inline]
    pub fn holds(self) -> bool {
        self == Truth::True
    }

    #[inline]
    pub fn and(self, right: Truth) -> Truth {
        match (self, right) {
            (Truth::False | Truth::Error, _) | (_, Truth::True) => self,
            _ => right,
        }
    }

    #[inline]
    fn or(self, right: Truth) -> Truth {
        self.negated().and(right.negated()).negated()
    }

    #[inline]
    fn negated(self) -> Truth {
        match self {
            Truth::True => Truth::False,
            Truth::False => Truth::True,
            other => other,
        }
    }
}

/// One condition, as an expression to evaluate or as a combination of earlier tests.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Test {
    pub form: Form,
    pub negated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// Evaluate the expression that has this number.
    Leaf(usize),
    And(usize, usize),
    Or(usize, usize),
}

/// Puts the value of each test in `truths`.
#[inline]
pub fn run(tests: &[Test], leaf: impl Fn(usize) -> Truth, truths: &mut Vec<Truth>) {
    truths.clear();
    for test in tests {
        let truth = match test.form {
            Form::Leaf(number) => leaf(number),
            Form::And(left, right) => truths[left].and(truths[right]),
            Form::Or(left, right) => truths[left].or(truths[right]),
        };
        truths.push(if test.negated { truth.negated() } else { truth });
    }
}

#[cfg(test)]
mod tests {
    use classad::{Ad, Syntax, parse};

    use super::*;

    #[test]
    fn combines_as_the_evaluator_does() {
        let truth = |text: &str| {
            let expr = parse(text.as_bytes(), Syntax::Old).unwrap();
            Truth::of(&expr, &Ad::default(), &Ad::default(), &Arena::default())
        };
        let operands = ["true", "false", "undefined", "error", "2", "0.0", "\"text\""];
        for a in operands {
            assert_eq!(truth(a).negated(), truth(&format!("!{a}")));
            for b in operands {
                assert_eq!(truth(a).and(truth(b)), truth(&format!("{a} && {b}")), "{a} && {b}");
                assert_eq!(truth(a).or(truth(b)), truth(&format!("{a} || {b}")), "{a} || {b}");
            }
        }
    }
}
