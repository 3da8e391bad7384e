//! Which ads the user asked for. Names and ids enter the filter as constants, so they need no quoting.

use classad::{BinaryOp, Expr, Name, Syntax, Value};
use fastlog_core::{Error, Result};

#[derive(Clone, Debug)]
pub enum Selector {
    Cluster(i64),
    Job(i64, i64),
    Owner(Vec<u8>),
    Dag(i64),
    BatchId(Vec<u8>),
    BatchName(Vec<u8>),
}

/// An ad must match at least one selector, if there are any, and every constraint.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub selectors: Vec<Selector>,
    pub constraints: Vec<Expr>,
}

impl Selector {
    pub fn condition(&self) -> Expr {
        match self {
            Selector::Cluster(cluster) => equals("ClusterId", Value::Int(*cluster)),
            Selector::Job(cluster, proc) => Expr::binary(
                BinaryOp::And,
                Selector::Cluster(*cluster).condition(),
                equals("ProcId", Value::Int(*proc)),
            ),
            Selector::Owner(owner) => equals("Owner", Value::Str(owner)),
            Selector::Dag(cluster) => equals("DAGManJobId", Value::Int(*cluster)),
            Selector::BatchId(id) => equals("JobBatchId", Value::Str(id)),
            Selector::BatchName(name) => equals("JobBatchName", Value::Str(name)),
        }
    }
}

impl Selection {
    /// `None` selects every ad.
    pub fn filter(&self) -> Option<Expr> {
        let any = joined(BinaryOp::Or, self.selectors.iter().map(Selector::condition));
        joined(BinaryOp::And, any.into_iter().chain(self.constraints.iter().cloned()))
    }

    /// The filter as a `-constraint` for one of HTCondor's own tools.
    pub fn constraint_text(&self) -> Result<Option<Vec<u8>>> {
        let Some(filter) = self.filter() else { return Ok(None) };
        // Old syntax cannot end a string with a backslash: it would escape the closing quote.
        let mut ends_in_backslash = false;
        filter.walk(&mut |expr| {
            ends_in_backslash |= matches!(expr.as_literal(), Some(Value::Str([.., b'\\'])));
        });
        if ends_in_backslash {
            return Err(Error::Query("text that ends in a backslash cannot be sent to a pool".into()));
        }
        let mut text = Vec::new();
        filter.write(Syntax::Old, &mut text);
        Ok(Some(text))
    }
}

pub(crate) fn attribute(name: &str) -> Expr {
    Expr::Attr(Name::new(name))
}

pub(crate) fn equals(name: &str, value: Value<'_>) -> Expr {
    Expr::binary(BinaryOp::Eq, attribute(name), Expr::constant(value))
}

pub(crate) fn joined(op: BinaryOp, operands: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    operands.into_iter().reduce(|left, right| Expr::binary(op, left, right))
}
