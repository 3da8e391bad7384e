//! Doing once what would be the same for every record.

use crate::functions::Inputs;
use crate::{Ad, Arena, Expr};

impl Expr {
    /// An expression with the same value that is quicker to evaluate, and not meant for printing.
    pub fn optimized(&self) -> Expr {
        Optimizer::default().optimize(self)
    }
}

#[derive(Default)]
struct Optimizer {
    arena: Arena,
}

impl Optimizer {
    fn optimize(&mut self, expr: &Expr) -> Expr {
        match expr.without_parens() {
            // The members of a list or an ad are part of its value: `string({1 + 1})` shows them.
            expr @ (Expr::List(_) | Expr::Ad(_)) => expr.clone(),
            expr => {
                let expr = expr.map_children(&mut |child| self.optimize(child));
                self.fold(&expr).unwrap_or(expr)
            }
        }
    }

    /// The value of an operator or function whose operands are all literals.
    fn fold(&mut self, expr: &Expr) -> Option<Expr> {
        let mut constant = match expr {
            Expr::Unary(..) | Expr::Binary(..) | Expr::Conditional(_) => true,
            Expr::Call(call) => call.function.is_some_and(|function| function.inputs == Inputs::Arguments),
            _ => false,
        };
        expr.for_each_child(&mut |child| constant &= matches!(child, Expr::Literal(_)));
        if !constant {
            return None;
        }
        self.arena.reset();
        let ad = Ad::default();
        let value = self.arena.eval(expr, &ad).ok()?;
        (!value.is_container()).then(|| Expr::constant(value))
    }
}
