//! Results as text and as Arrow batches.

mod common;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_schema::DataType;
use common::{ads, plan, select, text};
use fastlog_core::output::TextFormat::{Csv, Json, JsonLines, Long, Table};
use fastlog_core::output::arrow;
use fastlog_core::query::{Query, Step, parse};

const AWKWARD: &[u8] = b"A = 1\nB = \"x,\\\"y\\\"\"\n***\nA = 2.5\nB = \"=1+1\"\n***\nB = undefined\n***\n";

#[test]
fn csv_quotes_text_and_disarms_formulas() {
    let csv = text(&plan(AWKWARD, vec![select(&["A", "B"])]), Csv).unwrap();
    assert_eq!(csv.lines().collect::<Vec<_>>(), ["A,B", "1,\"x,\"\"y\"\"\"", "2.5,'=1+1", ","]);
}

#[test]
fn json_is_an_array_of_the_json_lines() {
    for (condition, count) in [("true", 3), ("false", 0)] {
        let plan = plan(AWKWARD, vec![Step::Filter(parse(condition.as_bytes()).unwrap())]);
        let lines = text(&plan, JsonLines).unwrap();
        let rows: Vec<serde_json::Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(rows.len(), count);
        assert_eq!(
            serde_json::from_str::<Vec<serde_json::Value>>(&text(&plan, Json).unwrap()).unwrap(),
            rows
        );
    }
}

#[test]
fn text_does_not_depend_on_threads_or_chunks() {
    let whole = plan(&ads(2000), vec![select(&["Id", "Owner", "Next", "Rare"])]);
    let mut divided = whole.clone();
    (divided.threads, divided.read.chunk_bytes) = (Some(4), 700);
    for format in [Table, Csv, JsonLines, Json, Long] {
        let expected = text(&whole, format).unwrap();
        assert!(expected.lines().count() >= 2000);
        assert_eq!(text(&divided, format).unwrap(), expected, "{format:?}");
    }
}

/// There are enough rows for pieces to be joined in one block of memory.
#[test]
fn arrow_batches_hold_every_value_in_order() {
    const ROWS: usize = 70_000;
    let query = Query::new(&plan(&ads(ROWS), Vec::new())).unwrap();
    let schema = arrow::schema::find(&query, &mut || Ok(())).unwrap();
    let types: Vec<_> = schema.fields().iter().map(|field| field.data_type().clone()).collect();
    assert_eq!(
        types,
        [DataType::Int64, DataType::Float64, DataType::Utf8, DataType::Int64, DataType::Boolean]
    );

    let (mut batches, mut n) = (arrow::batches(&query, &schema), 0);
    while let Some(batch) = batches.next(&mut || Ok(())).unwrap() {
        for row in 0..batch.num_rows() {
            assert_eq!(batch["Next"].as_primitive::<Int64Type>().value(row), n as i64 + 1);
            assert_eq!(batch["Owner"].as_string::<i32>().value(row), format!("é{}", n % 5));
            assert_eq!(batch["Rare"].is_valid(row), n % 7 == 3);
            n += 1;
        }
    }
    assert_eq!(n, ROWS);
}
