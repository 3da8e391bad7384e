//! Parquet files that the crate writes, read by the crate and by the `parquet` library.

mod common;

use common::{ads, joined, plan, select, text};
use fastlog_core::Error;
use fastlog_core::output::TextFormat::{JsonLines, Long};
use fastlog_core::parquet::export;
use fastlog_core::query::{Query, Step, parse};
use parquet::basic::ColumnOrder;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

fn exported(input: &[u8], steps: Vec<Step>) -> Vec<u8> {
    joined(export(&Query::new(&plan(input, steps)).unwrap(), &mut || Ok(())).unwrap()).unwrap()
}

fn metadata(file: &[u8]) -> ParquetMetaData {
    ParquetMetaDataReader::new().parse_and_finish(&bytes::Bytes::copy_from_slice(file)).unwrap()
}

#[test]
fn records_come_back_as_they_were_written() {
    let input = ads(300);
    let file = exported(&input, Vec::new());
    assert_eq!(text(&plan(&file, Vec::new()), Long).unwrap(), text(&plan(&input, Vec::new()), Long).unwrap());
}

#[test]
fn a_filter_over_several_row_groups_gives_the_rows_of_the_text() {
    let input = ads(70_000);
    let file = exported(&input, Vec::new());
    assert!(metadata(&file).num_row_groups() > 1);
    for (condition, count) in [("Id >= 69990", 10), ("Load < 3 || Next == 50000", 4), ("Owner == \"x\"", 0)] {
        let steps = || vec![Step::Filter(parse(condition.as_bytes()).unwrap())];
        let rows = text(&plan(&file, steps()), JsonLines).unwrap();
        assert_eq!(rows.lines().count(), count, "{condition}");
        assert_eq!(rows, text(&plan(&input, steps()), JsonLines).unwrap());
    }
}

#[test]
fn every_column_has_the_order_that_older_readers_know() {
    for steps in [Vec::new(), vec![select(&["Load", "Owner"])]] {
        let metadata = metadata(&exported(&ads(3), steps));
        let orders = metadata.file_metadata().column_orders().unwrap();
        assert!(orders.iter().all(|order| matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_))), "{orders:?}");
    }
}

#[test]
fn damage_fails_the_queries_that_read_it_and_no_others() {
    let mut file = exported(&ads(300), Vec::new());
    let ids = text(&plan(&file, vec![select(&["Id"])]), JsonLines).unwrap();
    let (start, len) = metadata(&file).row_group(0).column(1).byte_range();
    file[(start + len / 2) as usize] ^= 1;
    assert_eq!(text(&plan(&file, vec![select(&["Id"])]), JsonLines).unwrap(), ids);
    let error = text(&plan(&file, vec![select(&["Load"])]), JsonLines).unwrap_err();
    assert!(matches!(&error, Error::Format { why, .. } if why.contains("column Load")), "{error}");
}
