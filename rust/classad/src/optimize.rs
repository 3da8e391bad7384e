//! Constant folding and regex compilation, done once instead of for every record.

use crate::eval::Evaluator;
use crate::functions::{Body, Inputs};
use crate::pattern::Pattern;
use crate::{Ad, Arena, Call, Expr, MAX_BYTES, Scope};

impl Expr {
    /// An expression with the same value that is quicker to evaluate, and not meant for printing.
    pub fn optimized(&self) -> Expr {
        Optimizer { arena: Arena::default(), steps: FOLDING_STEPS, pattern_bytes: 0 }.optimize(self)
    }

    /// The estimated size of the compiled regular expressions within.
    pub(crate) fn pattern_bytes(&self) -> usize {
        let mut bytes = 0;
        self.walk(&mut |expr| {
            if let Expr::Call(call) = expr {
                bytes += call.pattern.as_deref().map_or(0, Pattern::estimated_bytes);
            }
        });
        bytes
    }
}

/// All the folding in one expression shares this much work; the rest is left to evaluation and its limits.
const FOLDING_STEPS: usize = 100_000;

struct Optimizer {
    arena: Arena,
    steps: usize,
    pattern_bytes: usize,
}

impl Optimizer {
    fn optimize(&mut self, expr: &Expr) -> Expr {
        let expr = match expr.without_parens() {
            // The members of a list or an ad are part of its value: `string({1 + 1})` shows them.
            expr @ (Expr::List(_) | Expr::Ad(_)) => return expr.clone(),
            Expr::Call(call) => self.call(call),
            expr => expr.map_children(&mut |child| self.optimize(child)),
        };
        self.fold(&expr).unwrap_or(expr)
    }

    fn call(&mut self, call: &Call) -> Expr {
        if let (b"ifthenelse", Ok(parts)) = (call.name.lower(), <&[Expr; 3]>::try_from(&call.args[..])) {
            return Expr::Conditional(Box::new(parts.each_ref().map(|part| self.optimize(part))));
        }
        let as_written =
            usize::from(call.function.is_some_and(|function| matches!(function.body, Body::Lazy(_))));
        let args = call.args.iter().enumerate();
        let args =
            args.map(|(at, arg)| if at < as_written { arg.clone() } else { self.optimize(arg) }).collect();
        let mut call =
            Box::new(Call { name: call.name.clone(), args, function: call.function, pattern: None });
        self.compile_pattern(&mut call);
        Expr::Call(call)
    }

    #[inline(never)]
    fn compile_pattern(&mut self, call: &mut Call) {
        if self.pattern_bytes < MAX_BYTES {
            call.pattern = call.constant_pattern().map(Box::new);
            self.pattern_bytes += call.pattern.as_deref().map_or(0, Pattern::estimated_bytes);
        }
    }

    /// The value of an operator or function whose operands are all literals.
    #[inline(never)]
    fn fold(&mut self, expr: &Expr) -> Option<Expr> {
        let mut constant = match expr {
            Expr::Unary(..) | Expr::Binary(..) | Expr::Conditional(_) => true,
            Expr::Call(call) => call.inputs() == Some(Inputs::Arguments),
            _ => false,
        };
        expr.for_each_child(&mut |child| constant &= matches!(child, Expr::Literal(_)));
        if !constant {
            return None;
        }
        self.arena.reset();
        let ad = Ad::default();
        let mut evaluator = Evaluator::new(&self.arena);
        evaluator.steps = std::mem::take(&mut self.steps);
        let value = evaluator.eval(expr, &Scope::of(&ad)).ok()?;
        evaluator.read(&value).ok()?;
        self.steps = evaluator.steps;
        (!value.is_container()).then(|| Expr::constant(value))
    }
}
