//! Everyday expressions are evaluated a column at a time on accounting text and on Parquet.

use std::sync::Arc;

use classad::{Arena, Name};
use fastlog_core::engine::Sink;
use fastlog_core::input::Location;
use fastlog_core::parquet;
use fastlog_core::query::{self, Plan, Query, Step};
use fastlog_core::record::{Batch, Column, EachRecord, Expressions, Rows, Selection};

const ACCOUNTING: &[u8] = include_bytes!("../../../tests/data/gridengine/synthetic.acct");

const EXPRESSIONS: [&str; 7] = [
    "project == \"physics\"",
    "account",
    "-cpu",
    "real(slots)",
    "ru_wallclock / 3600",
    "failed != 0 ? toUpper(owner) : hostname",
    "(end_time ?: timestamp) >= 1700000000",
];

/// A batch that fails the test if its records are visited.
struct OnlyColumns<'a>(&'a dyn Batch);

impl Batch for OnlyColumns<'_> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn records(&self, _: Selection<'_>, _: EachRecord<'_>) {
        panic!("an expression was evaluated record by record");
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        self.0.column(name, rows, arena)
    }
}

/// Counts the rows that come in batches of several. A line that needs special care is a batch of its own.
struct Evaluator(Expressions, usize);

impl Sink for Evaluator {
    type Output = usize;

    fn push(&mut self, rows: &Rows<'_>) {
        if rows.len() > 1 {
            self.0.evaluate(&rows.extended(&OnlyColumns(rows.batch)));
            self.1 += rows.len();
        }
    }

    fn finish(&mut self) -> Option<usize> {
        Some(self.1)
    }
}

fn rows_by_column(input: Arc<[u8]>) -> usize {
    let exprs = EXPRESSIONS.map(|text| query::parse(text.as_bytes()).unwrap());
    let columns =
        exprs.iter().map(|expr| query::Column { name: Name::new(expr.to_string()), expr: expr.clone() });
    let plan = Plan::new(fastlog_core::registry(), vec![Location::Bytes(input)]);
    let (query, mut count) = (Query::feeding(&plan, &[Step::Select(columns.collect())]).unwrap(), 0);
    query
        .run(move || Evaluator(Expressions::new(&exprs), 0))
        .drain(&mut || Ok(()), |rows| count += rows)
        .unwrap();
    count
}

#[test]
fn accounting_and_its_parquet_export_give_columns() {
    let rows = ACCOUNTING
        .split(|&byte| byte == b'\n')
        .filter(|line| line.contains(&b':') && line[0] != b'#')
        .count();
    assert!(rows_by_column(ACCOUNTING.into()) > rows * 9 / 10);

    let query =
        Query::new(&Plan::new(fastlog_core::registry(), vec![Location::Bytes(ACCOUNTING.into())])).unwrap();
    let (mut export, mut file) = (parquet::export(&query, &mut || Ok(())).unwrap(), Vec::new());
    while let Some(bytes) = export.next(&mut || Ok(())).unwrap() {
        file.extend(bytes);
    }
    assert_eq!(rows_by_column(file.into()), rows);
}
