//! Results as Arrow batches. Workers fill the columns of each piece; the reader joins small pieces.

mod column;
pub mod schema;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{ArrowError, SchemaRef};
use classad::Abort;
pub use column::{Column, Misfit};

use crate::engine::{Place, Row, Sink, Stream, Wait};
use crate::query::Query;
use crate::query::census::Names;
use crate::{Error, Result};

/// A batch is full at either size.
const BATCH_ROWS: usize = 1 << 16;
const BATCH_BYTES: usize = 8 << 20;

/// The rows of `query` under the columns of `schema`. Other fields are left out.
pub fn batches(query: &Query, schema: &SchemaRef) -> Batches {
    let schema = schema.clone();
    Batches::joining(query.run(move || Filler::new(schema.clone())))
}

pub struct Batches(Stream<Result<RecordBatch>>);

impl Batches {
    pub fn joining(pieces: Stream<Result<RecordBatch>>) -> Batches {
        Batches(pieces)
    }

    pub fn next(&mut self, wait: Wait<'_>) -> Result<Option<RecordBatch>> {
        let (mut pieces, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < BATCH_ROWS && bytes < BATCH_BYTES {
            let Some(piece) = self.0.next(wait)?.transpose()? else { break };
            rows += piece.num_rows();
            bytes += piece.columns().iter().map(|column| column.get_buffer_memory_size()).sum::<usize>();
            pieces.push(piece);
        }
        match &pieces[..] {
            [] | [_] => Ok(pieces.pop()),
            [first, ..] => {
                arrow_select::concat::concat_batches(first.schema_ref(), &pieces).map(Some).map_err(bug)
            }
        }
    }
}

fn bug(error: ArrowError) -> Error {
    Error::Internal(error.to_string())
}

/// The columns of one piece, as they are filled row by row.
pub struct Table {
    schema: SchemaRef,
    pub columns: Vec<Column>,
    /// The rows that are complete, and so the number of the one being filled.
    pub rows: usize,
    failure: Option<Error>,
}

impl Table {
    pub fn new(schema: SchemaRef) -> Table {
        let columns = schema.fields().iter().map(|field| Column::new(field.data_type())).collect();
        Table { schema, columns, rows: 0, failure: None }
    }

    /// The piece will give this error, about the first value that did not fit, in place of its batch.
    #[cold]
    pub fn reject(&mut self, column: usize, row: &Row<'_>, Misfit(value): Misfit, advice: &str) {
        let field = self.schema.field(column);
        let place = Place { path: row.origin.path.to_string(), offset: row.position.offset, line: None };
        let (name, wanted) = (field.name(), schema::type_name(field.data_type()));
        let why =
            format!("the value {value} does not fit the column {name}, whose type is {wanted}; {advice}");
        self.failure.get_or_insert(Error::format(&place.to_string(), why));
    }

    /// The batch so far, if it has any rows, leaving the columns empty.
    pub fn take(&mut self) -> Option<Result<RecordBatch>> {
        let rows = Some(std::mem::take(&mut self.rows)).filter(|&rows| rows > 0)?;
        let arrays: Result<Vec<_>, _> = self.columns.iter_mut().map(|column| column.take(rows)).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch = arrays
            .and_then(|arrays| RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options));
        Some(self.failure.take().map_or_else(|| batch.map_err(bug), Err))
    }
}

struct Filler {
    table: Table,
    names: Names,
    /// The column of each field of the last row, which holds for the next one if it has the same shape.
    places: Vec<Option<usize>>,
    shape: Option<u64>,
}

impl Filler {
    fn new(schema: SchemaRef) -> Filler {
        let mut names = Names::default();
        schema.fields().iter().for_each(|field| _ = names.number(field.name().as_bytes()));
        Filler { table: Table::new(schema), names, places: Vec::new(), shape: None }
    }
}

impl Sink for Filler {
    type Batch = Result<RecordBatch>;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        let (fields, shape) = (row.fields.all(row.arena), row.fields.shape());
        if shape.is_none() || shape != self.shape {
            self.places.clear();
            self.places.extend(fields.iter().map(|(name, _)| self.names.find_text(name)));
            self.shape = shape;
        }
        for ((_, field), &place) in fields.iter().zip(&self.places) {
            let Some(place) = place else { continue };
            if let Err(misfit) = self.table.columns[place].set_field(self.table.rows, field, row)? {
                self.table.reject(place, row, misfit, "give it a wider type in schema=");
            }
        }
        self.table.rows += 1;
        Ok(())
    }

    fn flush(&mut self) -> Option<Self::Batch> {
        self.table.take()
    }
}
