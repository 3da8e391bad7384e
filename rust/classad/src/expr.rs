//! The syntax tree. Chains of operators are stored flat, so only nesting makes a tree deep.

use crate::functions::{self, Function};
use crate::pattern::Pattern;
use crate::{Ad, Name, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Literal),
    /// A bare name.
    Attr(Name),
    /// `.name`: an attribute of the outermost ad.
    RootAttr(Name),
    Paren(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// `a + b - c`: operators of a single precedence, applied from the left.
    Binary(Box<Expr>, Vec<(BinaryOp, Expr)>),
    /// `condition ? then : otherwise`
    Conditional(Box<[Expr; 3]>),
    /// `base.name[index]`
    Path(Box<Expr>, Vec<Step>),
    Call(Box<Call>),
    List(Vec<Expr>),
    Ad(Box<Ad>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Undefined,
    Error,
    Bool(bool),
    Int(i64),
    Real(f64),
    Str(Box<[u8]>),
    AbsTime { seconds: i64, offset: i32 },
    RelTime(f64),
}

/// One link of an [`Expr::Path`].
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Select(Name),
    Index(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Not,
    BitNot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Eq,
    Ne,
    Is,
    Isnt,
    Lt,
    Le,
    Gt,
    Ge,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    /// `/` that keeps the fraction of integers too. The parser never makes it: fastlog's queries do.
    TrueDiv,
    /// `%` that takes reals too. The parser never makes it either.
    RealRem,
    /// `?:`, which binds tighter even than the unary operators.
    Elvis,
}

/// A function call, with the function already looked up.
#[derive(Clone, Debug)]
pub struct Call {
    pub(crate) name: Name,
    pub(crate) args: Vec<Expr>,
    pub(crate) function: Option<&'static Function>,
    /// The function's regular expression, once [`Expr::optimized`] has compiled it.
    pub(crate) pattern: Option<Box<Pattern>>,
}

impl Expr {
    /// The expression that stands for `value`.
    pub fn constant(value: Value<'_>) -> Expr {
        Expr::Literal(match value {
            Value::Undefined => Literal::Undefined,
            Value::Error => Literal::Error,
            Value::Bool(value) => Literal::Bool(value),
            Value::Int(value) => Literal::Int(value),
            Value::Real(value) => Literal::Real(value),
            Value::Str(text) => Literal::Str(text.into()),
            Value::AbsTime { seconds, offset } => Literal::AbsTime { seconds, offset },
            Value::RelTime(seconds) => Literal::RelTime(seconds),
            Value::List(items) => return Expr::List(items.iter().copied().map(Expr::constant).collect()),
            Value::Map(entries) => {
                let entries = entries.iter().map(|&(name, value)| (Name::new(name), Expr::constant(value)));
                return Expr::Ad(Box::new(entries.collect()));
            }
            Value::LazyList(list) => return Expr::List(list.items.to_vec()),
            Value::LazyAd(scope) => return Expr::Ad(Box::new(scope.to_ad())),
        })
    }

    /// `left op right`. A `left` that is a chain of the same precedence is extended, not nested.
    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        match left {
            Expr::Binary(first, mut rest) if chain_precedence(&rest) == op.precedence() => {
                rest.push((op, right));
                Expr::Binary(first, rest)
            }
            left => Expr::Binary(Box::new(left), vec![(op, right)]),
        }
    }

    pub fn call(name: Name, args: Vec<Expr>) -> Expr {
        Expr::Call(Box::new(Call { function: functions::find(&name), name, args, pattern: None }))
    }

    /// Like [`Expr::call`], with the functions that only fastlog's queries have.
    pub fn question_call(name: Name, args: Vec<Expr>) -> Expr {
        let function = functions::find_for_questions(&name);
        Expr::Call(Box::new(Call { function, name, args, pattern: None }))
    }

    /// The expression inside any enclosing parentheses.
    pub fn without_parens(&self) -> &Expr {
        let mut expr = self;
        while let Expr::Paren(inner) = expr {
            expr = inner;
        }
        expr
    }

    /// The name, if this is a bare name, perhaps in parentheses.
    pub fn as_attr(&self) -> Option<&Name> {
        match self.without_parens() {
            Expr::Attr(name) => Some(name),
            _ => None,
        }
    }

    /// The name and arguments, if this is a call, perhaps in parentheses. The function may be unknown.
    pub fn as_call(&self) -> Option<(&Name, &[Expr])> {
        match self.without_parens() {
            Expr::Call(call) => Some((&call.name, &call.args)),
            _ => None,
        }
    }

    /// The value, if this is a literal, perhaps in parentheses.
    pub fn as_literal(&self) -> Option<Value<'_>> {
        match self.without_parens() {
            Expr::Literal(literal) => Some(literal.value()),
            _ => None,
        }
    }

    /// Visits the direct subexpressions in source order.
    pub fn for_each_child<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        match self {
            Expr::Literal(_) | Expr::Attr(_) | Expr::RootAttr(_) => {}
            Expr::Paren(inner) | Expr::Unary(_, inner) => visit(inner),
            Expr::Binary(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            Expr::Conditional(parts) => parts.iter().for_each(visit),
            Expr::Path(base, steps) => {
                visit(base);
                for step in steps {
                    if let Step::Index(index) = step {
                        visit(index);
                    }
                }
            }
            Expr::Call(call) => call.args.iter().for_each(visit),
            Expr::List(items) => items.iter().for_each(visit),
            Expr::Ad(ad) => ad.iter().for_each(|(_, expr)| visit(expr)),
        }
    }

    /// A copy with each direct subexpression replaced by what `map` makes of it.
    pub fn map_children(&self, map: &mut dyn FnMut(&Expr) -> Expr) -> Expr {
        match self {
            Expr::Literal(_) | Expr::Attr(_) | Expr::RootAttr(_) => self.clone(),
            Expr::Paren(inner) => Expr::Paren(Box::new(map(inner))),
            Expr::Unary(op, inner) => Expr::Unary(*op, Box::new(map(inner))),
            Expr::Binary(first, rest) => Expr::Binary(
                Box::new(map(first)),
                rest.iter().map(|(op, operand)| (*op, map(operand))).collect(),
            ),
            Expr::Conditional(parts) => Expr::Conditional(Box::new(parts.each_ref().map(map))),
            Expr::Path(base, steps) => {
                let base = Box::new(map(base));
                let steps = steps.iter().map(|step| match step {
                    Step::Select(_) => step.clone(),
                    Step::Index(index) => Step::Index(map(index)),
                });
                Expr::Path(base, steps.collect())
            }
            Expr::Call(call) => {
                let (name, args) = (call.name.clone(), call.args.iter().map(map).collect());
                Expr::Call(Box::new(Call { name, args, function: call.function, pattern: None }))
            }
            Expr::List(items) => Expr::List(items.iter().map(map).collect()),
            Expr::Ad(ad) => {
                Expr::Ad(Box::new(ad.iter().map(|(name, expr)| (name.clone(), map(expr))).collect()))
            }
        }
    }

    /// How tightly the expression holds together, on the scale of [`BinaryOp::precedence`].
    pub(crate) fn precedence(&self) -> u8 {
        match self {
            Expr::Conditional(_) => 0,
            Expr::Binary(_, rest) => chain_precedence(rest),
            Expr::Unary(..) => UNARY_PRECEDENCE,
            _ => PRIMARY_PRECEDENCE,
        }
    }
}

pub(crate) const UNARY_PRECEDENCE: u8 = 11;
pub(crate) const PRIMARY_PRECEDENCE: u8 = 13;

fn chain_precedence(chain: &[(BinaryOp, Expr)]) -> u8 {
    chain.first().map_or(0, |(op, _)| op.precedence())
}

impl Literal {
    #[inline]
    pub fn value(&self) -> Value<'_> {
        match *self {
            Literal::Undefined => Value::Undefined,
            Literal::Error => Value::Error,
            Literal::Bool(value) => Value::Bool(value),
            Literal::Int(value) => Value::Int(value),
            Literal::Real(value) => Value::Real(value),
            Literal::Str(ref text) => Value::Str(text),
            Literal::AbsTime { seconds, offset } => Value::AbsTime { seconds, offset },
            Literal::RelTime(seconds) => Value::RelTime(seconds),
        }
    }
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Plus => "+",
            UnaryOp::Minus => "-",
            UnaryOp::Not => "!",
            UnaryOp::BitNot => "~",
        }
    }
}

impl BinaryOp {
    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Or => 1,
            And => 2,
            BitOr => 3,
            BitXor => 4,
            BitAnd => 5,
            Eq | Ne | Is | Isnt => 6,
            Lt | Le | Gt | Ge => 7,
            ShiftLeft | ShiftRight | ShiftRightUnsigned => 8,
            Add | Sub => 9,
            Mul | Div | Rem | TrueDiv | RealRem => 10,
            Elvis => UNARY_PRECEDENCE + 1,
        }
    }

    pub fn symbol(self) -> &'static str {
        use BinaryOp::*;
        match self {
            Or => "||",
            And => "&&",
            BitOr => "|",
            BitXor => "^",
            BitAnd => "&",
            Eq => "==",
            Ne => "!=",
            Is => "=?=",
            Isnt => "=!=",
            Lt => "<",
            Le => "<=",
            Gt => ">",
            Ge => ">=",
            ShiftLeft => "<<",
            ShiftRight => ">>",
            ShiftRightUnsigned => ">>>",
            Add => "+",
            Sub => "-",
            Mul => "*",
            Div | TrueDiv => "/",
            Rem | RealRem => "%",
            Elvis => "?:",
        }
    }
}

impl Call {
    pub fn name(&self) -> &Name {
        &self.name
    }

    pub fn args(&self) -> &[Expr] {
        &self.args
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Call) -> bool {
        self.name == other.name && self.args == other.args
    }
}
