//! A query's result as one Parquet file.

use std::collections::BTreeSet;

use base::{Error, Result};
use engine::Wait;
use output::ByteStream;
use output::arrow::{self, Batches};
use query::Query;

use super::{DETAIL, Encoder, Layout, Writer, batches};

const NAME: &str = "the Parquet output";

/// A result that has columns of its own is a plain table. Whole records are stored as an archive has them.
pub fn export(query: &Query, wait: Wait<'_>) -> Result<Box<dyn ByteStream>> {
    let threads = query.context().threads;
    let (batches, writer) = if query.column_infos().is_some() {
        let schema = arrow::schema::find(query, wait)?;
        (batches(arrow::pieces(query, &schema)), Writer::of_table(Vec::new(), NAME, schema, threads)?)
    } else {
        let mut layout = Layout::default();
        layout.grow(&query.infer_schema_in(DETAIL, wait)?, &mut BTreeSet::new());
        (batches(query.run(Encoder::maker(&layout))), Writer::of_records(Vec::new(), NAME, &layout, threads)?)
    };
    Ok(Box::new(Export { batches: Some(batches), writer }))
}

struct Export {
    batches: Option<Batches>,
    writer: Writer<Vec<u8>>,
}

impl ByteStream for Export {
    fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
        let Some(batches) = &mut self.batches else { return Ok(None) };
        loop {
            let Some(batch) = batches.next(wait)? else {
                self.batches = None;
                break self.writer.finish()?;
            };
            self.writer.push(batch)?;
            if self.writer.is_between_groups() {
                break;
            }
        }
        self.writer.output().map(|bytes| Some(std::mem::take(bytes))).map_err(Error::io(NAME))
    }
}
