//! Tells from a row group's statistics that no row of it can meet a condition.

use arrow_schema::{DataType, TimeUnit};
use classad::{Arena, BinaryOp, Expr, Name, UnaryOp, Value};
use parquet::file::statistics::Statistics;

use super::cells::seconds;
use super::group::Group;
use super::layout;

/// False only if `condition` is true of no row.
pub fn may_hold(condition: &Expr, group: &Group, arena: &Arena) -> bool {
    use BinaryOp::*;
    let Expr::Binary(first, rest) = condition.without_parens() else { return true };
    let mut operands = std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand));
    let (op, subject, bound) = match &rest[..] {
        [(Or, _), ..] => return operands.any(|operand| may_hold(operand, group, arena)),
        [(And, _), ..] => return operands.all(|operand| may_hold(operand, group, arena)),
        [(op @ (Eq | Is | Lt | Le | Gt | Ge), second)] => match (constant(first), constant(second)) {
            (_, Some(bound)) => (*op, &**first, bound),
            (Some(bound), _) => (mirrored(*op), second, bound),
            _ => return true,
        },
        _ => return true,
    };
    Comparison { op, bound, group, arena }.may_hold(subject)
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Gt => BinaryOp::Lt,
        BinaryOp::Ge => BinaryOp::Le,
        same => same,
    }
}

/// A number or a string. Nothing that is undefined or an error is equal to, below or above one.
fn constant(expr: &Expr) -> Option<Value<'_>> {
    match expr.without_parens() {
        Expr::Unary(UnaryOp::Minus, operand) => match constant(operand)? {
            Value::Int(number) => number.checked_neg().map(Value::Int),
            Value::Real(number) => Some(Value::Real(-number)),
            _ => None,
        },
        other => {
            other.as_literal().filter(|value| matches!(value, Value::Int(_) | Value::Real(_) | Value::Str(_)))
        }
    }
}

struct Comparison<'a> {
    op: BinaryOp,
    bound: Value<'a>,
    group: &'a Group,
    arena: &'a Arena,
}

impl Comparison<'_> {
    /// A choice between fields, such as the time that `--since` goes by, has the value of one of them.
    fn may_hold(&self, subject: &Expr) -> bool {
        match subject.without_parens() {
            Expr::Attr(name) if subject.is_pure() && !subject.references().is_empty() => {
                self.for_field(name).unwrap_or(true)
            }
            Expr::Conditional(parts) => parts[1..].iter().any(|choice| self.may_hold(choice)),
            Expr::Binary(first, rest) if rest.iter().all(|(op, _)| *op == BinaryOp::Elvis) => {
                self.may_hold(first) || rest.iter().any(|(_, choice)| self.may_hold(choice))
            }
            _ => true,
        }
    }

    /// `None` if the statistics do not tell.
    fn for_field(&self, name: &Name) -> Option<bool> {
        let file = &self.group.file;
        let Some(&column) = file.columns.get(name) else {
            let has_others = file.layout.as_ref().is_some_and(|layout| layout.has_others);
            return Some(has_others || !layout::can_name_column(name));
        };
        let verdict = self.for_column(column)?;
        let are_values = match &file.layout {
            Some(layout) => layout.attributes[column].compares_alike(),
            None => file.columns.len() == file.schema.fields().len(),
        };
        Some(verdict || !are_values || !self.group.is_settled(column, self.arena))
    }

    fn for_column(&self, column: usize) -> Option<bool> {
        let file = &self.group.file;
        let statistics = file.statistics(self.group.index, column)?;
        if statistics.null_count_opt() == Some(file.rows(self.group.index) as u64) {
            return Some(false);
        }
        let (least, greatest) = match (file.schema.field(column).data_type(), statistics) {
            (DataType::Int64, Statistics::Int64(range)) => {
                (Value::Int(*range.min_opt()?), Value::Int(*range.max_opt()?))
            }
            (DataType::Int32, Statistics::Int32(range)) => {
                (Value::Int((*range.min_opt()?).into()), Value::Int((*range.max_opt()?).into()))
            }
            (DataType::Float64, Statistics::Double(range)) => {
                (Value::Real(*range.min_opt()?), Value::Real(*range.max_opt()?))
            }
            (DataType::Timestamp(TimeUnit::Microsecond, _), Statistics::Int64(range)) => {
                (seconds(*range.min_opt()?, 1_000_000), seconds(*range.max_opt()?, 1_000_000))
            }
            (DataType::Utf8, Statistics::ByteArray(range)) if !statistics.is_min_max_deprecated() => {
                // Equality ignores case, and every spelling lies between the upper and the lower case.
                let text = self.bound.as_str().filter(|_| matches!(self.op, BinaryOp::Eq | BinaryOp::Is))?;
                let (upper, lower) = (text.to_ascii_uppercase(), text.to_ascii_lowercase());
                return Some(range.min_bytes_opt()? <= &lower[..] && &upper[..] <= range.max_bytes_opt()?);
            }
            _ => return None,
        };
        // Rounding to reals keeps the order but can make numbers equal, so equality never rules a group out.
        let (least, greatest, bound) = (least.as_f64()?, greatest.as_f64()?, self.bound.as_f64()?);
        Some(!match self.op {
            BinaryOp::Lt | BinaryOp::Le => least > bound,
            BinaryOp::Gt | BinaryOp::Ge => greatest < bound,
            _ => least > bound || greatest < bound,
        })
    }
}
