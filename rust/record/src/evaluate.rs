//! Evaluates any expressions over the selected rows of a batch.
//!
//! Fields that the batch cannot give as columns are gathered in one pass over its records, and the
//! [kernels](super::kernels) compute from the columns. What they cannot do is evaluated a record at a time,
//! again in one pass for all of the expressions.

use bumpalo::collections::Vec as BumpVec;
use classad::{Abort, Arena, BinaryOp, Expr, MAX_BYTES, Name, Value};

use super::kernels::{self, Kernels};
use super::{Column, Rows};

/// Expressions that are evaluated together, so that each field is decoded once.
#[derive(Clone, Default)]
pub struct Expressions {
    exprs: Vec<Expr>,
    /// For each expression that suits the kernels, the numbers of its fields.
    inputs: Vec<Option<Vec<usize>>>,
    /// The fields, each with whether an expression needs it in every row and not just in one branch.
    fields: Vec<(Name, bool)>,
}

impl Expressions {
    pub fn new<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Expressions {
        let exprs: Vec<_> = exprs.into_iter().map(Expr::optimized).collect();
        let mut fields = Vec::<(Name, bool)>::new();
        let mut number = |name: Name, expr: &Expr| {
            let number = fields.iter().position(|(known, _)| *known == name).unwrap_or(fields.len());
            let is_needed = always_reads(expr, &name);
            match fields.get_mut(number) {
                Some((_, was_needed)) => *was_needed |= is_needed,
                None => fields.push((name, is_needed)),
            }
            number
        };
        let inputs = exprs.iter().map(|expr| {
            kernels::suit(expr)
                .then(|| expr.references().into_iter().map(|name| number(name, expr)).collect())
        });
        Expressions { inputs: inputs.collect(), fields, exprs }
    }

    /// A column for each expression.
    pub fn evaluate<'a>(&'a self, rows: &Rows<'a>) -> &'a [Column<'a>] {
        let (fields, bump) = (self.read_fields(rows), rows.arena.bump());
        let kernels = Kernels { fields, len: rows.len(), arena: rows.arena };
        let columns = bump.alloc_slice_fill_copy(self.exprs.len(), Column::UNDEFINED);
        let mut left = BumpVec::new_in(bump);
        for (number, (expr, inputs)) in self.exprs.iter().zip(&self.inputs).enumerate() {
            let is_ready =
                inputs.as_ref().is_some_and(|inputs| inputs.iter().all(|&at| fields[at].1.is_some()));
            match is_ready.then(|| kernels.column(expr, &|_| true)).flatten() {
                Some(column) => columns[number] = column,
                None => left.push((number, Column::UNDEFINED.to_values(rows.len(), rows.arena))),
            }
        }
        if !left.is_empty() {
            self.by_record(rows, &mut left);
            left.into_iter().for_each(|(number, values)| columns[number] = Column::Values(values));
        }
        columns
    }

    /// The columns of the fields that can have one.
    fn read_fields<'a>(&'a self, rows: &Rows<'a>) -> &'a [(&'a Name, Option<Column<'a>>)] {
        let (arena, bump) = (rows.arena, rows.arena.bump());
        let direct =
            self.fields.iter().map(|(name, _)| (name, rows.batch.column(name, rows.selection, arena)));
        let fields = bump.alloc_slice_fill_iter(direct);
        let mut gathered = BumpVec::new_in(bump);
        for (number, (name, is_needed)) in self.fields.iter().enumerate() {
            if *is_needed && fields[number].1.is_none() && rows.len() > 1 {
                gathered.push((number, name, Some(Column::UNDEFINED.to_values(rows.len(), arena))));
            }
        }
        if gathered.is_empty() {
            return fields;
        }
        let mut index = 0;
        rows.for_each(|row| {
            let mut slot = Value::Undefined;
            for (_, name, column) in &mut gathered {
                let Some(values) = column else { continue };
                let Some(field) = &row.fields.get(name, row.arena) else { continue };
                // Only the record can tell how a list or an ad was written, and whether a limit matters.
                match row.arena.lend_plain(field, row.fields, &mut slot) {
                    Ok(value) if !is_bulky(value) => copy(value, &mut values[index], arena),
                    _ => *column = None,
                }
            }
            index += 1;
        });
        gathered.into_iter().for_each(|(at, _, values)| fields[at].1 = values.map(|all| Column::Values(all)));
        fields
    }

    /// Fills in the values of the numbered expressions.
    fn by_record<'a>(&self, rows: &Rows<'a>, columns: &mut [(usize, &mut [Value<'a>])]) {
        let mut index = 0;
        rows.for_each(|row| {
            let mut value = Value::Undefined;
            for (number, values) in &mut *columns {
                row.evaluate(&self.exprs[*number], &mut value);
                // The limit on one evaluation's memory also holds for all that a batch keeps.
                if is_bulky(&value) && rows.arena.bump().allocated_bytes() > 2 * MAX_BYTES {
                    row.past_limit(Abort::Bytes);
                } else {
                    copy(&value, &mut values[index], rows.arena);
                }
            }
            index += 1;
        });
    }
}

/// Whether evaluating `expr` reads the field whichever branches it takes.
fn always_reads(expr: &Expr, name: &Name) -> bool {
    match expr {
        Expr::Attr(read) => read == name,
        Expr::Conditional(parts) => always_reads(&parts[0], name),
        Expr::Binary(first, rest)
            if matches!(rest[..], [(BinaryOp::And | BinaryOp::Or | BinaryOp::Elvis, _), ..]) =>
        {
            always_reads(first, name)
        }
        _ => {
            let mut reads = false;
            expr.for_each_child(&mut |child| reads |= always_reads(child, name));
            reads
        }
    }
}

#[inline]
fn is_bulky(plain: &Value<'_>) -> bool {
    match plain {
        Value::Str(text) => text.len() > 16 << 10,
        other => matches!(other, Value::List(_) | Value::Map(_)),
    }
}

/// Copies a plain value into `arena`, so that it outlives its record.
#[inline]
fn copy<'a>(plain: &Value<'_>, out: &mut Value<'a>, arena: &'a Arena) {
    match *plain {
        Value::Int(number) => *out = Value::Int(number),
        Value::Real(number) => *out = Value::Real(number),
        Value::Str(text) => *out = Value::Str(arena.bump().alloc_slice_copy(text)),
        _ => *out = copied(plain, arena),
    }
}

fn copied<'a>(plain: &Value<'_>, arena: &'a Arena) -> Value<'a> {
    let bump = arena.bump();
    match *plain {
        Value::Undefined => Value::Undefined,
        Value::Error | Value::LazyList(_) | Value::LazyAd(_) => Value::Error,
        Value::Bool(truth) => Value::Bool(truth),
        Value::Int(number) => Value::Int(number),
        Value::Real(number) => Value::Real(number),
        Value::RelTime(seconds) => Value::RelTime(seconds),
        Value::AbsTime { seconds, offset } => Value::AbsTime { seconds, offset },
        Value::Str(text) => Value::Str(bump.alloc_slice_copy(text)),
        Value::List(items) => {
            Value::List(bump.alloc_slice_fill_iter(items.iter().map(|item| copied(item, arena))))
        }
        Value::Map(entries) => Value::Map(bump.alloc_slice_fill_iter(
            entries.iter().map(|(name, value)| (&*bump.alloc_slice_copy(name), copied(value, arena))),
        )),
    }
}
