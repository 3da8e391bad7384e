//! Results as Arrow batches. Workers fill the columns of each piece; the reader joins small pieces.

mod column;
mod join;
pub mod schema;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{ArrowError, SchemaRef};
use base::{Error, Result};
use classad::Value;
use column::Column;
pub use column::Misfit;
use engine::{Place, Sink, Stream, Wait};
use query::Query;
use query::schema::Names;
use record::{Origin, Position, Row, Rows};

/// A batch is full at either size.
const BATCH_ROWS: usize = 1 << 15;
const BATCH_BYTES: usize = 16 << 20;

/// The rows of `query` under the columns of `schema`. Other fields are left out.
pub fn batches(query: &Query, schema: &SchemaRef) -> Batches {
    Batches::joining(pieces(query, schema))
}

/// The same rows, before small batches are joined.
pub fn pieces(query: &Query, schema: &SchemaRef) -> Stream<Result<PartialBatch>> {
    let schema = schema.clone();
    query.run(move || Filler::new(schema.clone()))
}

/// The rows of one piece, and the end of the last one's text.
pub type PartialBatch = (RecordBatch, Position);

pub struct Batches {
    pieces: Stream<Result<PartialBatch>>,
    full_rows: usize,
    /// The end of the text of the last row that was given out.
    pub end: Position,
}

impl Batches {
    pub fn joining(pieces: Stream<Result<PartialBatch>>) -> Batches {
        Batches { pieces, full_rows: BATCH_ROWS, end: Position::default() }
    }

    /// Stops joining once a batch has this many rows.
    pub fn full_at(self, rows: usize) -> Batches {
        Batches { full_rows: rows, ..self }
    }

    pub fn next(&mut self, wait: Wait<'_>) -> Result<Option<RecordBatch>> {
        let (mut pieces, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < self.full_rows && bytes < BATCH_BYTES {
            let Some((piece, end)) = self.pieces.next(wait)?.transpose()? else { break };
            rows += piece.num_rows();
            bytes += piece.get_array_memory_size();
            pieces.push(piece);
            self.end = end;
        }
        if pieces.len() < 2 { Ok(pieces.pop()) } else { join::join(&pieces).map(Some).map_err(bug) }
    }
}

fn bug(error: ArrowError) -> Error {
    Error::Internal(error.to_string())
}

/// The columns of one piece, as they are filled row by row.
pub struct BatchBuilder {
    schema: SchemaRef,
    columns: Vec<Column>,
    /// The rows that are complete, and so the number of the one being filled.
    rows: usize,
    end: Position,
    failure: Option<Error>,
}

impl BatchBuilder {
    pub fn new(schema: SchemaRef) -> BatchBuilder {
        let columns = schema.fields().iter().map(|field| Column::new(field.data_type())).collect();
        BatchBuilder { schema, columns, rows: 0, end: Position::default(), failure: None }
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Sets a cell of the row being filled. `advice` is for the user if it does not fit.
    #[inline]
    pub fn set(&mut self, column: usize, plain: &Value<'_>, row: &Row<'_>, advice: &str) {
        if let Err(misfit) = self.columns[column].set(self.rows, plain) {
            self.reject(column, (row.origin, row.position), misfit, advice);
        }
    }

    pub fn set_if_it_fits(&mut self, column: usize, plain: &Value<'_>) {
        _ = self.columns[column].set(self.rows, plain);
    }

    /// Sets a column in the rows of a batch, which are the next to be filled.
    pub fn set_all(&mut self, column: usize, plain: &[Value<'_>], rows: &Rows<'_>, advice: &str) {
        if let Err((row, misfit)) = self.columns[column].set_all(self.rows, plain) {
            self.reject(column, (rows.origin, rows.position(row)), misfit, advice);
        }
    }

    /// The same, if the column holds just such numbers.
    pub fn set_numbers(&mut self, column: usize, numbers: record::Column<'_>) -> bool {
        self.columns[column].set_numbers(self.rows, numbers)
    }

    pub fn end_rows(&mut self, rows: &Rows<'_>) {
        self.rows += rows.len();
        self.end = rows.end();
    }

    #[inline]
    pub fn end_row(&mut self, row: &Row<'_>) {
        self.rows += 1;
        self.end = Position { offset: row.position.offset + row.text.len() as u64, ..row.position };
    }

    /// The piece will give this error, about the first value that did not fit, in place of its batch.
    #[cold]
    pub fn reject(
        &mut self,
        column: usize,
        (origin, position): (&Origin, Position),
        Misfit(value): Misfit,
        advice: &str,
    ) {
        let field = self.schema.field(column);
        let place = Place { path: origin.path.to_string(), offset: position.offset, line: None };
        let (name, wanted) = (field.name(), schema::type_name(field.data_type()));
        let why =
            format!("the value {value} does not fit the column {name}, whose type is {wanted}; {advice}");
        self.failure.get_or_insert(Error::format(&place.to_string(), why));
    }

    /// The batch so far, if it has any rows, leaving the columns empty.
    pub fn take(&mut self) -> Option<Result<PartialBatch>> {
        let rows = Some(std::mem::take(&mut self.rows)).filter(|&rows| rows > 0)?;
        let arrays: Result<Vec<_>, _> = self.columns.iter_mut().map(|column| column.take(rows)).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch = arrays
            .and_then(|arrays| RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options));
        Some(self.failure.take().map_or_else(|| Ok((batch.map_err(bug)?, self.end)), Err))
    }
}

const ADVICE: &str = "give it a wider type in schema=";

struct Filler {
    table: BatchBuilder,
    names: Names,
    /// The column of each field of the last row, which holds for the next one if it has the same shape.
    places: Vec<Option<usize>>,
    shape: Option<u64>,
}

impl Filler {
    fn new(schema: SchemaRef) -> Filler {
        let mut names = Names::default();
        schema.fields().iter().for_each(|field| _ = names.number(field.name().as_bytes()));
        Filler { table: BatchBuilder::new(schema), names, places: Vec::new(), shape: None }
    }

    fn record(&mut self, row: &Row<'_>) {
        let (fields, shape) = (row.fields.all(row.arena), row.fields.shape());
        if shape.is_none() || shape != self.shape {
            self.places.clear();
            self.places.extend(fields.iter().map(|(name, _)| self.names.find_text(name)));
            self.shape = shape;
        }
        let mut slot = Value::Undefined;
        for ((_, field), &place) in fields.iter().zip(&self.places) {
            let Some(place) = place else { continue };
            self.table.set(place, row.value(field, &mut slot), row, ADVICE);
        }
        self.table.end_row(row);
    }
}

impl Sink for Filler {
    type Output = Result<PartialBatch>;

    fn push(&mut self, rows: &Rows<'_>) {
        if rows.batch.shape().is_none() {
            return rows.for_each(|row| self.record(row));
        }
        for (place, name) in self.names.names().iter().enumerate() {
            match rows.batch.column(name, rows.selection, rows.arena) {
                Some(column) if !self.table.set_numbers(place, column) => {
                    self.table.set_all(place, column.values(rows.len(), rows.arena), rows, ADVICE);
                }
                _ => {}
            }
        }
        self.table.end_rows(rows);
    }

    fn flush(&mut self) -> Option<Self::Output> {
        self.table.take()
    }
}
